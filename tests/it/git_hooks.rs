//! The git hooks that `init` installs, through real commits.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use crate::sandbox::{Folder, Run, Sandbox, files_in};

const WARNING: &str = "db.rs: failed before: Raised the pool";
/// Says under which name and in which folder it ran, and fails while a file `stop` exists.
const THEIRS: &str = "#!/bin/sh -e\necho \"theirs: $0\"\nexec test ! -e stop\n";

fn troubled_repo(sandbox: &Sandbox, name: &str) -> Folder {
    let repo = sandbox.repo(name);
    repo.write("db.rs", "").commit("start");
    repo.ok(&["attempt", "Raised the pool", "--failed", "--file", "db.rs"]);
    repo
}

fn commit(repo: &Folder) -> Run {
    repo.write("db.rs", repo.read("db.rs") + "more\n");
    Run::of(repo.program("git").args(["commit", "-qam", "change"]), b"")
}

fn config_and_hooks(repo: &Folder) -> Vec<(PathBuf, Vec<u8>)> {
    let git = repo.path.join(".git");
    let files = files_in(&git).into_iter();
    let files = files.filter(|path| path.ends_with("config") || path.to_string_lossy().contains("hooks/"));
    files.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

/// The user's hook runs once after ours and can fail the commit, and `uninstall` leaves no trace.
#[track_caller]
fn assert_coexists(repo: &Folder, their_path: &str) {
    repo.commit("their hook");
    let before = config_and_hooks(repo);
    repo.ok(&["init", "--private"]);
    assert!(repo.ok(&["init", "--private"]).contains("up to date"));
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    let said = commit(repo).ok().stderr;
    assert_eq!((said.matches(WARNING).count(), said.matches(their_path).count()), (1, 1), "{said}");
    assert_eq!(commit(repo.write("stop", "")).code, Some(1));
    repo.ok(&["uninstall", "--project"]);
    assert_eq!(config_and_hooks(repo), before);
    let run = commit(repo);
    assert!(run.code == Some(1) && !run.stderr.contains(WARNING), "{run:?}");
}

#[test]
fn a_commit_warns_and_goes_through_in_every_worktree() {
    let sandbox = Sandbox::new();
    let repo = troubled_repo(&sandbox, "José's api");
    assert!(repo.ok(&["init", "--private", "--dry-run"]).contains("Would install the git pre-commit hook"));
    assert!(!repo.has(".git/hooks/pre-commit"));
    repo.git(&["worktree", "add", "-q", "../second"]);
    let second = sandbox.folder("second");
    second.ok(&["init", "--private"]);
    for tree in [&repo, &second] {
        assert!(commit(tree).ok().stderr.contains(WARNING));
    }
}

#[test]
fn the_hook_follows_the_binary_and_the_commit_outlives_it() {
    let sandbox = Sandbox::new();
    let repo = troubled_repo(&sandbox, "api");
    repo.ok(&["init", "--private"]);
    let moved = sandbox.copy_of_binary("it's a $é folder");
    repo.run_with(&moved, &["init", "--private"]).ok();
    assert_eq!(commit(&repo).ok().stderr.matches(WARNING).count(), 1);
    fs::remove_file(moved).unwrap();
    assert_eq!(commit(&repo).ok().stderr, "");
}

#[test]
fn a_shell_hook_still_runs() {
    let repo = troubled_repo(&Sandbox::new(), "api");
    assert_coexists(repo.write_program(".git/hooks/pre-commit", THEIRS), "theirs: .git/hooks/pre-commit");
}

#[test]
fn a_hook_in_another_language_still_runs() {
    let repo = troubled_repo(&Sandbox::new(), "José's api");
    let awk = which::which("awk").unwrap();
    let program = r#"BEGIN { print "theirs: awk"; exit system("test ! -e stop") }"#;
    repo.write_program(".git/hooks/pre-commit", &format!("#!{} -f\n{program}\n", awk.display()));
    assert_coexists(&repo, "theirs: awk");
}

#[test]
fn a_link_to_a_tracked_hook_still_runs() {
    let repo = troubled_repo(&Sandbox::new(), "api");
    repo.write_program("scripts/check", THEIRS);
    symlink("../../scripts/check", repo.sub(".git/hooks").path.join("pre-commit")).unwrap();
    assert_coexists(&repo, "theirs: .git/hooks/pre-commit");
}

#[test]
fn a_tracked_hooks_folder_still_runs() {
    let repo = troubled_repo(&Sandbox::new(), "api");
    repo.write_program(".husky/pre-commit", THEIRS).git(&["config", "core.hooksPath", ".husky"]);
    assert_coexists(&repo, "theirs: .husky/pre-commit");
}

#[test]
fn a_global_hooks_folder_still_runs_and_other_repos_are_left_out() {
    let sandbox = Sandbox::new();
    let (repo, other) = (troubled_repo(&sandbox, "api"), troubled_repo(&sandbox, "other"));
    let home = sandbox.folder("home");
    home.write_program("hooks/pre-commit", THEIRS).git(&["config", "--global", "core.hooksPath", "~/hooks"]);
    assert_coexists(&repo, "home/hooks/pre-commit");
    repo.ok(&["init", "--private"]);
    assert!(!commit(&other).ok().stderr.contains(WARNING));
    assert_eq!(home.read("hooks/pre-commit"), THEIRS);
}

#[test]
fn their_other_hooks_run_after_a_change_of_folder_and_a_move() {
    let sandbox = Sandbox::new();
    let repo = troubled_repo(&sandbox, "api");
    repo.git(&["config", "core.hooksPath", "old"]);
    repo.ok(&["init", "--private"]);
    repo.write_program("new/commit-msg", "#!/bin/sh\ncat \"$1\"\n").git(&["config", "core.hooksPath", "new"]);
    let said = commit(&repo).ok().stderr;
    assert!(said.contains(WARNING) && said.ends_with("change\n"), "{said}");
    fs::rename(&repo.path, sandbox.root.join("moved")).unwrap();
    let moved = sandbox.folder("moved");
    assert_eq!(commit(&moved).ok().stderr, "change\n");
    moved.ok(&["init", "--private"]);
    assert_eq!(commit(&moved).ok().stderr, said);
}

#[test]
fn a_hook_that_was_turned_off_stays_off() {
    let repo = troubled_repo(&Sandbox::new(), "api");
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n").ok(&["init", "--private"]);
    assert!(commit(&repo).ok().stderr.contains(WARNING));
}

#[test]
fn uninstall_gives_back_the_instruction_file_and_leaves_the_overlay_and_the_agents() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("api");
    repo.write("AGENTS.md", "# Ours\r\nNo last line end").ok(&["init"]);
    repo.ok(&["setup", "cursor"]);
    assert!(repo.ok(&["uninstall", "--project", "--dry-run"]).contains("Would take"));
    assert!(repo.has(".git/hooks/pre-commit"));
    repo.ok(&["uninstall", "--project"]);
    assert_eq!(repo.read("AGENTS.md"), "# Ours\r\nNo last line end");
    assert!(repo.has(".stacklore") && !repo.has(".git/hooks/pre-commit"));
    assert!(sandbox.folder("home").has(".cursor/mcp.json"));
}

#[test]
fn init_needs_no_git() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.folder("plain").json(&["init"])["git_hooks"], serde_json::json!([]));
    let no_program = sandbox.repo("api").with_env("PATH", "");
    assert!(no_program.run(&["init"]).ok().stderr.contains("no git hook was installed"));
}
