//! Detection, through `stacklore detect --json`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use crate::sandbox::{Folder, Sandbox, files_holding, files_in};

const REACT: &str = r#"{"dependencies": {"react": "^19"}}"#;

/// `dir name version`, with the requirement or `-` where there is no version.
fn row(row: &Value) -> String {
    let version = row["version"].as_str().or(row["requirement"].as_str()).unwrap_or("-");
    format!("{} {} {version}", row["dir"].as_str().unwrap(), row["name"].as_str().unwrap())
}

pub fn rows(repo: &Folder, list: &str, keep: impl Fn(&Value) -> bool) -> Vec<String> {
    let result = repo.json(&["detect"]);
    let rows: BTreeSet<String> =
        result[list].as_array().unwrap().iter().filter(|it| keep(it)).map(row).collect();
    rows.into_iter().collect()
}

pub fn direct(repo: &Folder) -> Vec<String> {
    rows(repo, "packages", |package| package["direct"] == true)
}

fn transitive(repo: &Folder) -> Vec<String> {
    rows(repo, "packages", |package| package["direct"] == false)
}

pub fn warnings(repo: &Folder) -> String {
    repo.run(&["detect"]).ok().stderr
}

/// A repo with the files of a case in `tests/fixtures/manifests`.
pub fn fixture(case: &str) -> Folder {
    let stored =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/manifests").join(case).join("repo");
    let repo = Sandbox::new().repo("repo");
    for file in files_in(&stored) {
        let name = file.strip_prefix(&stored).unwrap().to_str().unwrap().replace("stored__", "");
        repo.write(&name, fs::read(&file).unwrap());
    }
    repo
}

/// Lets the files grow old enough to be cached, and caches them.
fn warm(repo: &Folder) {
    std::thread::sleep(Duration::from_millis(50));
    repo.ok(&["detect"]);
}

#[test]
fn versions_are_those_that_the_package_managers_resolve() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/manifests");
    let answers: Vec<_> =
        files_in(&cases).into_iter().filter(|path| path.ends_with("expected.json")).collect();
    assert!(answers.len() >= 29);
    for answer in answers {
        let repo = fixture(answer.parent().unwrap().file_name().unwrap().to_str().unwrap());
        let expected: Value = serde_json::from_slice(&fs::read(&answer).unwrap()).unwrap();
        let key = |it: &Value| format!("{} {} {} {}", it["ecosystem"], it["name"], it["version"], it["dir"]);
        let wanted: BTreeSet<_> = expected["direct"].as_array().unwrap().iter().map(key).collect();
        let result = repo.json(&["detect"]);
        let packages = result["packages"].as_array().unwrap();
        assert_eq!(
            packages.iter().filter(|it| it["direct"] == true).map(key).collect::<BTreeSet<_>>(),
            wanted,
            "{answer:?}"
        );
        for package in packages {
            let subject =
                format!("{}:{}", package["ecosystem"].as_str().unwrap(), package["name"].as_str().unwrap());
            assert!(
                !expected["absent"].as_array().unwrap().contains(&subject.into()),
                "{answer:?}: {package}"
            );
        }
        assert_eq!(warnings(&repo), "", "{answer:?}");
    }
}

#[test]
fn a_broken_file_gives_a_located_warning_and_the_rest_of_the_stack() {
    let sandbox = Sandbox::new();
    let repo = sandbox.cargo_repo("repo", &[("axum", "0.8.4")]);
    repo.write("a/package.json", "{\n  \"name\": \"a\",\n}\n")
        .write("b/Cargo.toml", "[package]\nname = \n")
        .write("c/go.mod", "module c\n\nrequire (\n")
        .write("d/package.json", REACT)
        .write("d/yarn.lock", "# yarn lockfile v1\n<<<<<<< HEAD\n")
        .write("e/requirements.txt", "flask==3.0.3\nwhat is this\n");
    warm(&repo);
    let warnings = warnings(&repo);
    for place in [
        "a/package.json:3: ",
        "b/Cargo.toml:2: ",
        "c/go.mod:3: ",
        "d/yarn.lock:2: ",
        "e/requirements.txt:2: ",
    ] {
        assert!(warnings.contains(place), "{place} in {warnings}");
    }
    assert_eq!(direct(&repo), [". axum 0.8.4", "d react ^19", "e flask 3.0.3"]);
}

#[test]
fn a_manifest_over_the_limit_is_refused_by_name() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("repo");
    repo.write("package.json", " ".repeat(9 << 20));
    assert!(warnings(&repo).contains("package.json: cannot read it: it is larger than the limit of 8 MiB"));
}

#[test]
fn a_change_shows_in_the_very_next_call() {
    let sandbox = Sandbox::new();
    let repo = sandbox.cargo_repo("repo", &[("axum", "0.7.9")]);
    repo.write("apps/web/index.js", "");
    warm(&repo);
    repo.write("Cargo.lock", repo.read("Cargo.lock").replace("0.7.9", "0.8.4"));
    assert_eq!(direct(&repo), [". axum 0.8.4"]);
    warm(&repo);
    repo.write("apps/web/package.json", REACT);
    assert_eq!(direct(&repo), [". axum 0.8.4", "apps/web react ^19"]);
    warm(&repo);
    repo.write(".gitignore", "/apps\n");
    assert_eq!(direct(&repo), [". axum 0.8.4"]);
    warm(&repo);
    fs::remove_file(repo.path.join("Cargo.lock")).unwrap();
    assert_eq!(direct(&repo), [". axum 0.7.9"]);
}

#[test]
fn fixtures_count_only_where_a_workspace_names_them() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("repo");
    repo.write("package.json", r#"{"workspaces": ["fixtures/apps/*"]}"#);
    for folder in ["fixtures", "fixtures/apps/one", "fixtures/other", "src/testdata/x", ".next", "submodule"]
    {
        repo.write(&format!("{folder}/package.json"), REACT);
    }
    repo.write("submodule/.git", "gitdir: elsewhere");
    assert_eq!(direct(&repo), ["fixtures/apps/one react ^19"]);
}

#[cfg(unix)]
#[test]
fn nothing_outside_the_project_is_read() {
    let sandbox = Sandbox::new();
    sandbox.folder("outside").write("package.json", REACT).write("more.txt", "flask\n");
    let repo = sandbox.repo("repo");
    std::os::unix::fs::symlink("../outside", repo.path.join("linked")).unwrap();
    std::os::unix::fs::symlink("../outside/package.json", repo.path.join("package.json")).unwrap();
    repo.write("requirements.txt", "-r ../outside/more.txt\n-r linked/more.txt\n-r requirements.txt\nsix\n")
        .write("pnpm-workspace.yaml", "packages: ['../outside', 'linked']\n");
    assert_eq!(direct(&repo), [". six -"]);
    assert!(warnings(&repo).contains("requirements.txt:1: the file that it includes is outside"));
}

#[test]
fn a_url_reaches_neither_the_result_nor_the_cache() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("repo");
    let url = "git+https://me:hunter2@registry.example/a.git";
    repo.write("package.json", format!(r#"{{"dependencies": {{"a": "{url}"}}}}"#))
        .write("package-lock.json", format!(r#"{{"dependencies": {{"a": {{"version": "{url}"}}}}}}"#))
        .write("requirements.txt", format!("b @ {url}\n-e {url}#egg=c\n"))
        .write("Cargo.toml", format!("[dependencies]\nd = {{ git = '{url}' }}\n"))
        .write("broken/Cargo.toml", format!("dependencies = '{url}'\n"));
    warm(&repo);
    assert_eq!(direct(&repo), [". a -", ". b -", ". c -", ". d -"]);
    assert!(!format!("{:?}", repo.run(&["--json", "detect"])).contains("hunter2"));
    assert!(files_holding(&sandbox.store(), "hunter2").is_empty());
}

#[test]
fn stacks_take_their_versions_from_pins_manifests_and_packages() {
    let sandbox = Sandbox::new();
    let repo = sandbox.cargo_repo("repo", &[("axum", "0.8.4")]);
    repo.write("rust-toolchain.toml", "[toolchain]\nchannel = '1.85.1'\n")
        .write("deploy/Dockerfile", "")
        .write(".github/workflows/ci.yml", "")
        .write("web/package.json", r#"{"engines": {"node": ">=18"}, "dependencies": {"next": "^15.1"}}"#)
        .write("web/.nvmrc", "lts/jod\n")
        .write("ml/pyproject.toml", "[project]\nname = 'ml'\nrequires-python = '~=3.11'\n")
        .write("queue/go.mod", "module queue\n\ngo 1.22\n");
    let expected = [
        ". axum 0.8.4",
        ". docker -",
        ". github-actions -",
        ". rust 1.85.1",
        "ml python >=3.11,<4",
        "queue go 1.22",
        "web nextjs >=15.1,<16",
        "web node 22",
    ];
    assert_eq!(rows(&repo, "stacks", |_| true), expected);
}

#[test]
fn requirements_take_versions_from_constraints_and_compiled_files() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("repo");
    repo.write("requirements/base.in", "-c ../constraints.txt\nflask\nsix>=1\n")
        .write("constraints.txt", "six==1.16.0\nunused==1.0\n")
        .write(
            "requirements/base.txt",
            "flask==3.0.3\n    # via -r base.in\njinja2==3.1.4 \\ # via flask\n\nwerkzeug==3.0.3\n    # via\n    #   flask\n",
        );
    assert_eq!(direct(&repo), [". flask 3.0.3", ". six 1.16.0"]);
    assert_eq!(transitive(&repo), [". jinja2 3.1.4", ". werkzeug 3.0.3"]);
}

#[test]
fn older_pnpm_lockfiles_give_aliases_and_drop_peer_suffixes() {
    let five = "lockfileVersion: 5.4\ndependencies:\n  a: 1.0.0_b@2.0.0\n  c: /@s/d/3.0.0_b@2.0.0\npackages:\n  /b/2.0.0:\n    dev: false\n";
    let six = "lockfileVersion: '6.0'\ndependencies:\n  a:\n    version: 1.0.0(b@2.0.0)\n  c:\n    version: /@s/d@3.0.0(b@2.0.0)\npackages:\n  /b@2.0.0:\n    dev: false\n";
    for lock in [five, six] {
        let sandbox = Sandbox::new();
        let repo = sandbox.repo("repo");
        repo.write("package.json", r#"{"dependencies": {"a": "1", "c": "npm:@s/d@3"}}"#)
            .write("pnpm-lock.yaml", lock);
        assert_eq!(direct(&repo), [". @s/d 3.0.0", ". a 1.0.0"]);
        assert_eq!(transitive(&repo), [". b 2.0.0"]);
    }
}

#[test]
fn yarn_resolutions_move_a_version_out_of_its_range() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("repo");
    repo.write("package.json", r#"{"dependencies": {"ms": "^2.1.2"}, "resolutions": {"ms": "2.0.0"}}"#)
        .write("yarn.lock", "\"ms@npm:2.0.0\":\n  version: 2.0.0\n\n\"old@npm:ms@0.7\":\n  version: 0.7.3\n");
    assert_eq!(direct(&repo), [". ms 2.0.0"]);
}

#[test]
fn a_manifest_for_a_newer_cargo_keeps_its_dependencies() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("repo");
    repo.write("Cargo.toml", "[package]\nname = 'a'\nedition = '2099'\n[dependencies]\naxum = '0.8'\n");
    assert_eq!(direct(&repo), [". axum 0.8"]);
}

#[test]
fn members_keep_their_versions_while_the_cargo_workspace_is_broken() {
    let sandbox = Sandbox::new();
    let repo = sandbox.cargo_repo("repo", &[("axum", "0.8.4")]);
    repo.write("Cargo.toml", "[workspace\n")
        .write("app/Cargo.toml", "[package]\nname = 'app'\n[dependencies]\naxum.workspace = true\n");
    assert_eq!(direct(&repo), ["app axum 0.8.4"]);
}

#[test]
fn pdm_locks_a_package_once_however_many_extras_it_has() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("repo");
    let package = |name: &str, more: &str| format!("[[package]]\nname = '{name}'\nversion = '2.0'\n{more}\n");
    let lock = [
        package("httpx", "dependencies = ['idna>=2']"),
        package("httpx", "extras = ['socks']"),
        package("idna", "groups = ['default']"),
        package("core", "editable = true\npath = './core'"),
    ];
    repo.write("pdm.lock", lock.concat()).write(
        "pyproject.toml",
        "[project]\ndependencies = ['httpx[socks]']\n[tool.pdm.dev-dependencies]\ndev = ['-e file:///${PROJECT_ROOT}/core#egg=core']\n",
    );
    assert_eq!(direct(&repo), [". httpx 2.0"]);
    assert_eq!(transitive(&repo), [". idna 2.0"]);
}

#[test]
fn a_walk_that_stops_says_so_and_still_reads_the_current_folder() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("repo");
    (0..20_000).for_each(|number| fs::create_dir(repo.path.join(format!("d{number}"))).unwrap());
    let deep = repo.sub("z/deep");
    deep.write("package.json", REACT);
    std::thread::sleep(Duration::from_millis(50));
    assert!(warnings(&repo).contains("the search for manifests stopped here"));
    assert_eq!(direct(&deep), ["z/deep react ^19"]);
}

#[test]
fn a_string_in_pyproject_that_is_no_requirement_gives_a_located_warning() {
    let repo = Sandbox::new().folder("app");
    repo.write("pyproject.toml", "[project]\ndependencies = [\n  'httpx>=0.28',\n  'flask=3',\n]\n");
    assert!(warnings(&repo).contains("pyproject.toml:4: this is not a requirement"));
    assert_eq!(direct(&repo).len(), 1);
}

#[test]
fn members_keep_their_versions_while_the_npm_workspace_is_broken() {
    let npm = r#"{"lockfileVersion": 3, "packages": {"": {}, "web": {}, "node_modules/vue": {"version": "3.5.1"}}}"#;
    let pnpm =
        "lockfileVersion: '9.0'\nimporters:\n  web:\n    dependencies:\n      vue:\n        version: 3.5.1\n";
    for (broken, name, lock) in
        [("package.json", "package-lock.json", npm), ("pnpm-workspace.yaml", "pnpm-lock.yaml", pnpm)]
    {
        let repo = Sandbox::new().folder("app");
        repo.write(broken, "{\"packages\": [").write(name, lock);
        repo.write("web/package.json", r#"{"dependencies": {"vue": "^3"}}"#);
        assert_eq!(repo.json(&["detect"])["packages"][0]["version"], "3.5.1", "{broken}");
    }
}

#[test]
fn a_requirement_goes_on_for_one_line_however_many_backslashes_end_it() {
    let repo = Sandbox::new().repo("app");
    repo.write("requirements.txt", "./vendor\\\\\\\n\nflask==3.0.3\n");
    assert_eq!(direct(&repo), [". flask 3.0.3"]);
}
