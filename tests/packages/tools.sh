# shellcheck shell=bash
# Sourced from the repo's root. Installs the packaging tools under target/ci, and puts them on PATH.
tools=$PWD/target/ci/packages
export PATH=$tools/bin:$PATH

# A registry can fail for a moment.
retry() { "$@" || { sleep 5 && "$@"; } || { sleep 20 && "$@"; }; }

if ! cmp -s tests/packages/requirements.txt "$tools/installed"; then
    rm -rf "$tools"
    python3 -m venv "$tools"
    retry "$tools/bin/pip" install --quiet --disable-pip-version-check -r tests/packages/requirements.txt
    cp tests/packages/requirements.txt "$tools/installed"
fi
