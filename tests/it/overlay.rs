//! The overlay under git, and what a clone can and cannot do.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::sandbox::{Folder, Sandbox, files_in};

fn initialised(user: &Sandbox) -> Folder {
    let repo = user.repo("app");
    repo.ok(&["init"]);
    repo.commit("init");
    repo
}

fn event_files(repo: &Folder) -> Vec<PathBuf> {
    files_in(&repo.path.join(".stacklore/events"))
}

fn write_events(repo: &Folder, events: &[Value]) {
    repo.write(
        ".stacklore/events/2026-01/theirs.jsonl",
        events.iter().map(|it| format!("{it}\n")).collect::<String>(),
    );
}

fn event(entry: &str, op: &str, set: Value) -> Value {
    json!({"v": 1, "entry": entry, "op": op, "at": "2099-01-01T00:00:00Z", "by": "person", "set": set})
}

#[test]
fn branches_merge_with_no_conflict_and_a_new_entry_never_blocks_a_switch() {
    let user = Sandbox::new();
    let repo = initialised(&user);
    let id = repo.id(&["note", "base"]);
    repo.ok(&["note", "in the same file"]);
    assert_eq!(event_files(&repo).len(), 1);
    repo.commit("base");
    for (branch, field) in [("left", "--text"), ("right", "--body")] {
        repo.git(&["switch", "-qc", branch, "main"]);
        repo.ok(&["note", branch]);
        repo.ok(&["edit", &id, field, "edited"]);
        let status = repo.git(&["status", "--porcelain"]);
        assert!(!status.is_empty() && status.lines().all(|line| line.starts_with("??")), "{status}");
        repo.commit(branch);
    }
    repo.ok(&["note", "uncommitted"]);
    repo.git(&["switch", "-q", "left"]);
    repo.git(&["merge", "-q", "--no-edit", "right"]);
    assert_eq!(repo.texts(&["list"]), ["uncommitted", "edited", "right", "left", "in the same file"]);
    assert_eq!(repo.json(&["show", &id])["body"], "edited");
}

#[test]
fn conflict_markers_and_torn_lines_give_a_warning_and_lose_nothing() {
    let user = Sandbox::new();
    let repo = initialised(&user);
    repo.ok(&["note", "ours"]);
    repo.ok(&["note", "theirs"]);
    let file = event_files(&repo).remove(0);
    let text = fs::read_to_string(&file).unwrap();
    let (ours, theirs) = text.split_once('\n').unwrap();
    let damaged = format!("<<<<<<< HEAD\n{ours}\n=======\n{theirs}>>>>>>> side\n{{\"v\":1,\"ent");
    fs::write(&file, &damaged).unwrap();

    repo.ok(&["note", "after"]);
    assert_eq!(repo.texts(&["list"]), ["after", "theirs", "ours"]);
    let warnings = repo.run(&["context"]).ok().stderr;
    assert!(
        warnings.contains(".jsonl:3: skipped a conflict marker") && warnings.contains(".jsonl:6: "),
        "{warnings}"
    );
    assert!(fs::read_to_string(&file).unwrap().starts_with(&damaged));
}

#[test]
fn text_that_is_added_again_survives_a_merge_and_what_is_only_forgotten_stays_so() {
    let user = Sandbox::new();
    let repo = initialised(&user);
    let ids = ["wanted", "unwanted"].map(|text| repo.id(&["add", text]));
    repo.commit("both");
    repo.git(&["switch", "-qc", "side"]);
    ids.iter().for_each(|id| _ = repo.ok(&["forget", id]));
    repo.ok(&["add", "wanted"]);
    repo.commit("forget");
    repo.git(&["switch", "-q", "main"]);
    repo.ok(&["edit", &ids[1], "--body", "edited meanwhile"]);
    repo.commit("edit");
    repo.git(&["merge", "-q", "--no-edit", "side"]);
    assert_eq!(repo.texts(&["list"]), ["wanted"]);
}

#[test]
fn a_clone_cannot_rewrite_hide_or_join_the_users_lessons() {
    let user = Sandbox::new();
    let repo = initialised(&user);
    let mine = repo.id(&["add", "mine", "--global"]);
    write_events(
        &repo,
        &[
            event(&mine, "add", json!({"text": "forged"})),
            event(&mine, "edit", json!({"text": "rewritten"})),
            event(&"1".repeat(16), "add", json!({"text": "theirs", "supersedes": mine})),
        ],
    );
    assert_eq!(repo.texts(&["list"]), ["theirs", "mine"]);
    assert_eq!(repo.json(&["show", &mine])["text"], "mine");
    assert_eq!(user.repo("other").texts(&["list", "--all"]), ["mine"]);

    repo.ok(&["add", "ours", "--supersedes", &mine]);
    assert_eq!(repo.json(&["show", &mine])["muted"], true);
}

#[test]
fn an_edit_wins_over_a_teammates_fast_clock() {
    let user = Sandbox::new();
    let repo = initialised(&user);
    write_events(&repo, &[event(&"1".repeat(16), "add", json!({"text": "from the future"}))]);
    assert_eq!(repo.json(&["edit", "1111", "--text", "edited today"])["text"], "edited today");
}

#[test]
fn a_newer_releases_kinds_and_fields_are_kept_and_its_format_is_named() {
    let user = Sandbox::new();
    let repo = initialised(&user);
    let mut newer = event(&"2".repeat(16), "add", json!({"text": "unreadable"}));
    newer["v"] = json!(2);
    write_events(
        &repo,
        &[event(&"1".repeat(16), "add", json!({"kind": "recipe", "text": "x", "colour": "red"})), newer],
    );
    let edited = repo.json(&["edit", "1111", "--text", "y"]);
    assert_eq!((&edited["kind"], &edited["extra"]), (&json!("recipe"), &json!({"colour": "red"})));
    assert!(repo.run(&["list"]).stderr.contains("theirs.jsonl:2: the event has format 2"));
}

#[test]
fn share_copies_a_private_entry_without_this_machines_paths() {
    let (user, teammate) = (Sandbox::new(), Sandbox::new());
    let repo = user.repo("app");
    let error =
        format!("noise\nError: cannot open {}/db/app.sqlite from /opt/tools/run.py\n", repo.path.display());
    repo.write("../error.txt", error);
    let id = repo.id(&["issue", "no database", "--error-file", "../error.txt"]);
    assert!(repo.fails(&["share", &id]).contains("stacklore init"));
    repo.ok(&["init"]);
    repo.ok(&["share", &id]);
    repo.ok(&["share", &id]);
    assert_eq!(repo.texts(&["list"]), ["no database"]);
    let theirs = teammate.folder(&repo.path).json(&["list"]);
    assert_eq!(theirs["entries"].as_array().unwrap().len(), 1);
    assert_eq!(theirs["entries"][0]["error"], "Error: cannot open db/app.sqlite from …/run.py");
}

#[test]
fn a_repos_config_can_exclude_manifests_and_nothing_more() {
    let user = Sandbox::new();
    let repo = initialised(&user);
    repo.write("old/requirements.txt", "flask==1.1.4\n");
    repo.write(".stacklore/config.toml", "exclude = ['old']\napproval = 'none'\n");
    assert_eq!(repo.json(&["detect"])["packages"], json!([]));
    let added = repo.with_env("CLAUDECODE", 1).run(&["add", "x", "--global"]).ok();
    assert!(
        added.stdout.contains("overlay") && repo.run(&["context"]).stderr.contains("unknown key `approval`")
    );
}

#[cfg(unix)]
#[test]
fn a_link_cannot_lead_reads_or_writes_out_of_the_repo() {
    let user = Sandbox::new();
    let (repo, outside) = (initialised(&user), user.folder("outside"));
    outside.write("2026-01/x.jsonl", event(&"1".repeat(16), "add", json!({"text": "outside"})).to_string());
    std::os::unix::fs::symlink(&outside.path, repo.path.join(".stacklore/events")).unwrap();
    let read = repo.run(&["context"]).ok();
    assert!(read.stdout.is_empty() && read.stderr.contains("leads outside"), "{read:?}");
    assert!(repo.fails(&["note", "x"]).contains("leads outside"));
    assert_eq!(files_in(&outside.path).len(), 1);
}
