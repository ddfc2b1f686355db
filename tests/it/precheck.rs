//! `precheck`: failed attempts and open issues on the files about to change.

use crate::sandbox::{Folder, Sandbox, files_holding};

const CODE: &str = "fn pool() {}\nfn connect() {}\nfn close() {}\n";

fn repo_with_failed_attempt(sandbox: &Sandbox) -> Folder {
    let repo = sandbox.repo("api");
    repo.write("src/db.rs", CODE).write("src/web.rs", "fn serve() {}\n").commit("start");
    repo.ok(&["attempt", "Raised the pool", "--failed", "--file", "src/db.rs:2"]);
    repo
}

#[test]
fn it_gives_setbacks_and_open_issues_and_nothing_else() {
    let repo = repo_with_failed_attempt(&Sandbox::new());
    repo.ok(&["attempt", "Added an index", "--worked", "--file", "src/db.rs"]);
    repo.ok(&["note", "Owned by the data team", "--file", "src/db.rs"]);
    let forgotten = repo.id(&["attempt", "A mistake", "--failed", "--file", "src/db.rs"]);
    repo.ok(&["forget", &forgotten]);
    let issue = repo.id(&["issue", "Timeouts", "--file", "src/db.rs"]);
    repo.ok(&["attempt", "Retried", "--partial", "--issue", &issue]);
    assert_eq!(repo.texts(&["precheck", "src/db.rs"]), ["Retried", "Timeouts", "Raised the pool"]);
    assert_eq!(repo.ok(&["precheck", "src/web.rs", "--strict"]), "");
    repo.ok(&["fix", "Closed idle connections", "--issue", &issue]);
    assert_eq!(repo.texts(&["precheck", "src/db.rs"]), ["Retried", "Raised the pool"]);
}

#[test]
fn a_path_may_be_spelled_in_any_way() {
    let repo = repo_with_failed_attempt(&Sandbox::new());
    let absolute = repo.path.join("src/db.rs").display().to_string();
    for spelled in ["db.rs", "./db.rs", "../src/db.rs", "src/db.rs:9", ".", &absolute] {
        assert_eq!(repo.sub("src").texts(&["precheck", spelled]), ["Raised the pool"], "{spelled}");
    }
}

#[test]
fn it_checks_the_staged_files_and_fails_only_under_strict() {
    let repo = repo_with_failed_attempt(&Sandbox::new());
    repo.write("src/db.rs", "changed\n");
    assert_eq!(repo.ok(&["precheck", "--strict"]), "");
    repo.git(&["add", "-A"]);
    assert!(repo.ok(&["precheck"]).contains("src/db.rs: failed before: Raised the pool"));
    assert_eq!(repo.run(&["precheck", "--strict"]).code, Some(1));
}

#[test]
fn it_follows_staged_and_committed_renames_and_caches_no_name() {
    let sandbox = Sandbox::new();
    let repo = repo_with_failed_attempt(&sandbox);
    for (old, new) in
        [("src/db.rs", "src/pool é.rs"), ("src/pool é.rs", "src/two.rs"), ("src/two.rs", "x.rs")]
    {
        repo.git(&["mv", old, new]);
        assert!(repo.ok(&["precheck"]).contains(&format!("{new}: failed before")));
        repo.commit("rename");
        assert_eq!(repo.texts(&["precheck", new]), ["Raised the pool"]);
    }
    assert!(files_holding(&sandbox.store(), "two.rs").is_empty());
    std::fs::remove_dir_all(sandbox.store().join("cache")).unwrap();
    assert_eq!(repo.texts(&["precheck", "x.rs"]), ["Raised the pool"]);
    assert!(repo.texts(&["precheck", "src/web.rs"]).is_empty());
}

#[test]
fn it_mentions_overlay_files_that_are_not_staged() {
    let repo = Sandbox::new().repo("api");
    repo.ok(&["init"]);
    repo.ok(&["note", "Deploys run at noon"]);
    assert!(repo.ok(&["precheck", "--strict"]).contains("git add .stacklore"));
    repo.git(&["add", "-A"]);
    assert_eq!(repo.ok(&["precheck"]), "");
}

#[test]
fn it_works_on_named_files_without_git() {
    let folder = Sandbox::new().folder("plain");
    folder.ok(&["issue", "Slow start", "--file", "app.py"]);
    assert_eq!(folder.texts(&["precheck", "app.py"]), ["Slow start"]);
    assert!(folder.run(&["precheck"]).ok().stderr.contains("name the files"));
}
