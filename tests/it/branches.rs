//! Private entries follow their branch, and what is worth keeping outlives it.

use serde_json::json;

use crate::mcp_client::Client;
use crate::sandbox::{Folder, Sandbox};

const CARRIED: [&str; 3] = ["Use Postgres", "Staging resets", "Timeouts"];

fn started(user: &Sandbox) -> Folder {
    let repo = user.repo("app");
    repo.write("a.txt", "1\n2\n3\n4\n5\n").commit("Start");
    repo
}

/// Records one of each kind, and then commits twice.
fn work_on(repo: &Folder) {
    repo.ok(&["decision", CARRIED[0]]);
    repo.ok(&["note", CARRIED[1]]);
    repo.ok(&["issue", CARRIED[2]]);
    repo.ok(&["work", "plan", "set", "Move the sessions"]);
    repo.ok(&["work", "task", "add", "Write the migration"]);
    repo.write("a.txt", "one\n2\n3\n4\n5\n").commit("First");
    repo.write("b.txt", "new\n").commit("Second");
}

fn shown(repo: &Folder) -> Vec<String> {
    let mut texts = repo.texts(&["context"]);
    texts.sort_by_key(|text| CARRIED.iter().position(|it| it == text));
    texts
}

#[test]
fn every_way_of_merging_carries_decisions_notes_and_errors_but_no_plan_or_task() {
    let ways: [&[&[&str]]; 5] = [
        &[&["merge", "--ff-only", "feature"]],
        &[&["merge", "--no-ff", "-m", "Merge", "feature"]],
        &[&["merge", "--squash", "feature"], &["commit", "-m", "Sessions (#12)"]],
        &[&["merge", "--squash", "feature"], &["rm", "-f", "b.txt"], &["commit", "--no-edit"]],
        &[&["cherry-pick", "main..feature"]],
    ];
    for (number, way) in ways.iter().enumerate() {
        let repo = started(&Sandbox::new());
        repo.git(&["switch", "-qc", "feature"]);
        work_on(&repo);
        assert_eq!(shown(&repo).len(), 5);
        repo.git(&["switch", "-q", "main"]);
        if number > 0 {
            repo.write("a.txt", "1\n2\nthree\n4\n5\n").commit("Meanwhile");
        }
        // Half of the time nothing runs between the work and the end of the branch.
        assert!(number % 2 == 0 || shown(&repo).is_empty());
        way.iter().for_each(|command| _ = repo.git(command));
        repo.write("a.txt", "rewritten since\n").commit("Later");
        repo.git(&["branch", "-D", "feature"]);
        assert_eq!(shown(&repo), CARRIED, "{way:?}");

        let pruned = repo.json(&["work", "branch", "prune"]);
        assert_eq!([&pruned["carried"], &pruned["forgotten"]].map(|it| it.as_array().unwrap().len()), [3, 2]);
        repo.git(&["reflog", "expire", "--expire=now", "--all"]);
        assert_eq!(shown(&repo), CARRIED);
    }
}

#[test]
fn a_squash_is_found_after_the_worktree_and_its_branch_are_gone() {
    let user = Sandbox::new();
    let repo = started(&user);
    repo.ok(&["init", "--private"]);
    repo.git(&["worktree", "add", "-q", "../tree"]);
    work_on(&user.folder("tree"));
    repo.git(&["merge", "--squash", "tree"]);
    repo.commit("Sessions");
    repo.git(&["worktree", "remove", "../tree"]);
    repo.git(&["branch", "-D", "tree"]);
    assert_eq!(shown(&repo), CARRIED);
}

#[test]
fn an_abandoned_branch_is_pruned_with_or_without_commits_and_can_be_restored() {
    let repo = started(&Sandbox::new());
    let kept = repo.id(&["decision", "Use Redis"]);
    repo.git(&["switch", "-qc", "idea"]);
    let idea = repo.id(&["decision", "Use files", "--supersedes", &kept]);
    repo.ok(&["add", "The pool leaks"]);
    assert_eq!(repo.texts(&["context"]), ["The pool leaks", "Use files"]);
    repo.git(&["switch", "-qc", "alive", "main"]);
    repo.ok(&["note", "Still going"]);
    repo.git(&["switch", "-q", "main"]);
    repo.commit("Main moves on");
    assert_eq!(repo.texts(&["context"]), ["The pool leaks", "Use Redis"]);
    assert_eq!(repo.json(&["show", &idea])["withheld"], "it belongs to branch idea");
    assert_eq!(repo.texts(&["search", "files"]), ["Use files"]);

    repo.git(&["branch", "-D", "idea"]);
    assert!(repo.ok(&["work", "branch", "prune", "--dry-run"]).contains("Would forget 1"));
    assert!(repo.fails(&["work", "branch", "prune", "alive"]).contains("still exists"));
    assert!(
        Client::named("test", &repo, &["--tools", "work"])
            .ok("prune_branches", json!({}))
            .contains("Use files")
    );
    assert_eq!(repo.texts(&["list"]), ["Still going", "The pool leaks", "Use Redis"]);
    repo.ok(&["restore", &idea]);
    assert_eq!(repo.texts(&["context"]), ["The pool leaks", "Use files"]);
    repo.ok(&["work", "branch", "carry", "alive"]);
    assert_eq!(repo.texts(&["context"]), ["The pool leaks", "Use files", "Still going"]);
}

#[test]
fn work_follows_a_rename_and_a_branch_sees_the_one_that_it_was_started_on() {
    let repo = started(&Sandbox::new());
    repo.git(&["switch", "-qc", "feature"]);
    work_on(&repo);
    repo.ok(&["work", "branch", "purpose", "Sessions"]);
    repo.git(&["branch", "-m", "good"]);
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["branch", "-m", "good", "better"]);
    assert!(repo.ok(&["work", "branch", "prune"]).starts_with("No entry"));
    repo.git(&["switch", "-q", "better"]);
    repo.ok(&["work", "branch", "link", "12"]);
    assert_eq!(repo.ok(&["work", "branch"]), "* better (6 private) Sessions 12\n");
    assert_eq!(shown(&repo).len(), 6);
    repo.git(&["switch", "-qc", "stacked"]);
    assert_eq!(shown(&repo), CARRIED);
    repo.ok(&["note", "Only on top"]);
    repo.commit("On top");
    repo.git(&["switch", "-q", "better"]);
    repo.commit("The parent moves on");
    assert_eq!(shown(&repo).len(), 6);
    repo.git(&["switch", "-q", "stacked"]);
    assert_eq!(shown(&repo).len(), 4);
}

#[test]
fn another_branch_is_read_without_a_checkout_with_its_overlay_purpose_and_link() {
    let repo = started(&Sandbox::new());
    repo.ok(&["init"]);
    repo.commit("Init");
    repo.git(&["switch", "-qc", "feature"]);
    work_on(&repo);
    repo.ok(&["work", "branch", "link", "https://forge.example/pull/12"]);
    repo.git(&["switch", "-q", "main"]);
    repo.ok(&["work", "branch", "purpose", "Sessions in the database", "--branch", "feature"]);
    assert!(repo.texts(&["context"]).is_empty());

    let mut client = Client::named("test", &repo, &["--tools", "work"]);
    let packet = client.ok("switch_branch_context", json!({"branch": "feature"}));
    assert_eq!(packet, repo.ok(&["work", "branch", "show", "feature"]));
    for words in ["Sessions in the database (https://forge.example/pull/12)", "Move the sessions", CARRIED[0]]
    {
        assert!(packet.contains(words), "{packet}");
    }
    assert!(client.ok("export_context", json!({"branch": "feature"})).contains(CARRIED[1]));
    assert!(client.fails("switch_branch_context", json!({"branch": "../HEAD"})).contains("no branch"));
    assert_eq!(repo.git(&["branch", "--show-current"]), "main\n");
    assert!(repo.ok(&["work", "branch"]).contains("feature (3 private) Sessions in the database"));
}

#[test]
fn work_that_was_reset_or_came_after_the_merge_is_not_merged() {
    let repo = started(&Sandbox::new());
    repo.git(&["switch", "-qc", "reset"]);
    work_on(&repo);
    repo.git(&["reset", "-q", "--hard", "main"]);
    repo.git(&["switch", "-qc", "feature", "main"]);
    repo.ok(&["note", "Before"]);
    repo.write("c.txt", "").commit("Work");
    repo.git(&["push", "-q", ".", "feature:main"]);
    repo.ok(&["note", "After"]);
    repo.git(&["switch", "-q", "main"]);
    assert_eq!(shown(&repo), ["Before"]);
}

#[test]
fn a_name_that_is_used_again_is_a_new_branch() {
    let repo = started(&Sandbox::new());
    repo.git(&["switch", "-qc", "fix"]);
    work_on(&repo);
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["branch", "-D", "fix"]);
    // Git's log has whole seconds.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    repo.git(&["switch", "-qc", "fix"]);
    repo.ok(&["note", "Another fix"]);
    assert_eq!(shown(&repo), ["Another fix"]);
    repo.write("c.txt", "").commit("Work");
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["merge", "fix"]);
    assert_eq!(shown(&repo), ["Another fix"]);
    assert!(repo.ok(&["work", "branch", "prune"]).contains("Forgot 5"));
}

#[test]
fn a_branch_that_was_squashed_into_another_is_not_pruned() {
    let repo = started(&Sandbox::new());
    repo.git(&["switch", "-qc", "feature"]);
    work_on(&repo);
    repo.git(&["switch", "-qc", "release", "main"]);
    repo.git(&["merge", "--squash", "feature"]);
    repo.commit("Sessions");
    repo.git(&["branch", "-D", "feature"]);
    assert!(repo.ok(&["work", "branch", "prune"]).starts_with("No entry"));
    assert_eq!(shown(&repo), CARRIED);
}
