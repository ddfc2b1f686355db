#!/usr/bin/env python3
"""Proves starter lessons against the real packages. docs/stacks.md describes a proof."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from projects import ECOSYSTEMS, Project, ProofError, run

REPO = Path(__file__).resolve().parents[2]
ESCAPES = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


@dataclass
class Prover:
    binary: Path
    work: Path
    stack_file: Path

    def prove(self, lesson: dict[str, Any]) -> None:
        proof = lesson["proof"]
        inside = proof["inside"]
        for version in [inside] if isinstance(inside, str) else inside:
            project = self.project(lesson, version, proof.get("with", []))
            self.holds(lesson, project)
        project = self.project(lesson, proof["outside"], proof.get("with_outside", proof.get("with", [])))
        passed, output = project.try_program(proof, "wrong")
        require(passed, f"the wrong way fails outside the range too, at {project.version}", output)
        require(not self.is_among(lesson, project, ["list", "--limit", "0"]), f"it shows at {project.version}")

    def holds(self, lesson: dict[str, Any], project: Project) -> None:
        at = f"at {project.version}"
        passed, output = project.try_program(lesson["proof"], "right")
        require(passed, f"the advice does not work {at}", output)
        passed, output = project.try_program(lesson["proof"], "wrong")
        require(not passed, f"the wrong way works {at}", output)
        require(self.is_among(lesson, project, ["list", "--limit", "0"]), f"it does not show {at}")
        if "error" in lesson:
            require(words(lesson["error"]) in words(output), f"its error is not what is printed {at}", output)
            require(self.is_among(lesson, project, ["recall"], output), f"`recall` misses it {at}", output)
        else:
            # Otherwise a typo in the wrong program would pass for the trap.
            require("TRAP" in output, f"with no `error`, the wrong way must print TRAP {at}", output)

    def project(self, lesson: dict[str, Any], version: str, others: list[str]) -> Project:
        prefix, _, rest = lesson["scopes"][0].partition(":")
        name = rest[0] + rest[1:].partition("@")[0]
        kind = ECOSYSTEMS[f"stack:{name}" if prefix == "stack" else prefix]
        return kind(self.work, name, version, others, lesson["proof"].get("features", []))

    def is_among(self, lesson: dict[str, Any], project: Project, command: list[str], stdin: str = "") -> bool:
        """Whether stacklore gives the lesson in the project, when it has this one stack file."""
        home = project.folder.with_suffix(".home")
        (home / "stacks").mkdir(parents=True, exist_ok=True)
        shutil.copy(self.stack_file, home / "stacks")
        env = {"PATH": os.environ["PATH"], "HOME": str(home), "STACKLORE_HOME": str(home)}
        done = subprocess.run(
            [self.binary, "--json", *command], cwd=project.folder, env=env, input=stdin, capture_output=True, text=True
        )
        require(done.returncode == 0, f"`stacklore {command[0]}` failed", done.stderr)
        return any(words(entry["text"]) == words(lesson["text"]) for entry in json.loads(done.stdout)["entries"])


def words(text: str) -> str:
    return " ".join(ESCAPES.sub("", text).split())


def require(condition: bool, problem: str, output: str = "") -> None:
    if not condition:
        raise ProofError(f"{problem}\n{output[-3000:]}".strip())


def changed_since(base: str) -> list[Path]:
    _, names = run(["git", "diff", "--name-only", "--diff-filter=d", base, "--", "stacks/*.toml"], REPO)
    return [REPO / name for name in names.split() if name.endswith(".toml")]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="stack files; all of stacks/ by default")
    parser.add_argument("--changed", metavar="COMMIT", help="only the files that differ from this commit")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the lessons whose id holds this")
    parser.add_argument("--binary", type=Path, help="a stacklore binary; by default one is built")
    parser.add_argument("--work", type=Path, default=REPO / "target/proofs", help="where packages are installed")
    args = parser.parse_args()
    files = changed_since(args.changed) if args.changed else args.files or sorted(REPO.glob("stacks/*.toml"))
    if not args.binary:
        subprocess.run(["cargo", "build", "--quiet"], cwd=REPO, check=True)
    binary = (args.binary or Path(os.environ.get("CARGO_TARGET_DIR", REPO / "target"), "debug/stacklore")).resolve()
    proved = failed = 0
    for file in files:
        for lesson in tomllib.loads(file.read_text(encoding="utf-8")).get("lesson", []):
            if args.only not in lesson["id"]:
                continue
            try:
                Prover(binary, args.work.resolve(), file).prove(lesson)
            except (ProofError, KeyError) as error:
                failed += 1
                print(f"FAILED {file.name}: {lesson['id']}: {'no ' * isinstance(error, KeyError)}{error}", flush=True)
            else:
                proved += 1
                print(f"proved {file.name}: {lesson['id']}", flush=True)
    print(f"{proved} proved, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
