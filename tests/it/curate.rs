//! Promoting, demoting, editing, forgetting and finding entries.

use serde_json::json;

use crate::sandbox::{Folder, Sandbox, files_holding};

fn two_repos(user: &Sandbox) -> (Folder, Folder) {
    (user.cargo_repo("one", &[("sqlx", "0.8.6")]), user.cargo_repo("two", &[("sqlx", "0.8.2")]))
}

#[test]
fn promote_copies_a_lesson_and_demote_brings_it_home() {
    let user = Sandbox::new();
    let (one, two) = two_repos(&user);
    let original = one.id(&["add", "sqlx needs DATABASE_URL to build"]);
    let copy = one.json(&["promote", &original[..8]]);
    assert_eq!((&copy["layer"], &copy["origin"]), (&json!("global"), &json!(original)));
    assert_eq!(copy["scopes"], json!(["cargo:sqlx"]));
    assert_eq!((one.texts(&["context"]).len(), two.texts(&["context"]).len()), (1, 1));
    assert_eq!(one.id(&["promote", &original, "--scope", "cargo:sqlx@0.8"]), copy["id"]);

    assert_eq!(one.id(&["demote", copy["id"].as_str().unwrap()]), original);
    assert_eq!((one.texts(&["context"]).len(), two.texts(&["context"]).len()), (1, 0));
}

#[test]
fn demote_keeps_the_text_privately_where_there_is_no_original() {
    let user = Sandbox::new();
    let (one, two) = two_repos(&user);
    let global = one.id(&["add", "only true here", "--scope", "sqlx"]);
    assert_eq!(two.json(&["demote", &global])["layer"], "private");
    assert_eq!((one.texts(&["context"]).len(), two.texts(&["context"]).len()), (0, 1));
}

#[test]
fn a_fixed_issue_is_distilled_into_one_gotcha() {
    let user = Sandbox::new();
    let (one, two) = two_repos(&user);
    one.write("error.txt", "error: pool timed out");
    let issue = one.id(&["issue", "sqlx times out under load", "--error-file", "error.txt"]);
    one.ok(&["attempt", "Raising the pool to 50", "--failed"]);
    assert!(one.fails(&["promote", &issue]).contains("still open"));
    one.ok(&["fix", "Drop the transaction before the HTTP call"]);
    one.ok(&["promote", &issue]);
    let lesson = &two.json(&["context"])["entries"][0];
    assert_eq!(lesson["text"], "sqlx times out under load. Fix: Drop the transaction before the HTTP call");
    assert_eq!(
        (&lesson["body"], &lesson["error"]),
        (&json!("Did not work: Raising the pool to 50"), &json!("error: pool timed out"))
    );
}

#[test]
fn only_the_newer_decision_is_delivered_and_show_has_both() {
    let repo = Sandbox::new().repo("app");
    let old = repo.id(&["decision", "Sessions live in Redis"]);
    let new = repo.id(&["decision", "Sessions live in Postgres", "--supersedes", &old]);
    assert_eq!(repo.texts(&["context"]), ["Sessions live in Postgres"]);
    let shown = repo.json(&["show", &old]);
    assert_eq!((&shown["status"], &shown["superseded_by"]), (&json!("superseded"), &json!(new)));
    for id in [&old, &new] {
        let shown = repo.ok(&["show", id]);
        assert!(shown.contains("Redis") && shown.contains("Postgres"), "{shown}");
    }
    assert_eq!(repo.texts(&["list", "--status", "superseded"]), ["Sessions live in Redis"]);
    repo.ok(&["forget", &new]);
    assert_eq!(repo.texts(&["context"]), ["Sessions live in Redis"]);
}

#[test]
fn an_entry_is_superseded_only_where_the_newer_one_applies() {
    let user = Sandbox::new();
    let (one, two) = two_repos(&user);
    let old = one.id(&["add", "old way", "--scope", "cargo:sqlx"]);
    one.ok(&["add", "new way", "--scope", "cargo:sqlx@>=0.8.5", "--supersedes", &old]);
    assert_eq!(
        (one.texts(&["context"]), two.texts(&["context"])),
        (vec!["new way".into()], vec!["old way".into()])
    );
}

#[test]
fn a_mute_holds_in_one_project() {
    let user = Sandbox::new();
    let (one, two) = two_repos(&user);
    let id = one.id(&["add", "lesson", "--scope", "sqlx"]);
    assert_eq!(two.json(&["mute", &id])["muted"], true);
    assert_eq!((one.texts(&["context"]).len(), two.texts(&["context"]).len()), (1, 0));
    assert_eq!(two.texts(&["list", "--status", "muted"]), ["lesson"]);
    two.ok(&["unmute", &id]);
    assert_eq!(two.texts(&["context"]), ["lesson"]);
}

#[test]
fn evidence_orders_lessons_of_one_scope() {
    let user = Sandbox::new();
    let (one, two) = two_repos(&user);
    let ids = ["confirmed", "plain", "disputed"].map(|text| one.id(&["add", text, "--scope", "sqlx@0.8"]));
    two.ok(&["confirm", &ids[0]]);
    two.ok(&["dispute", &ids[2]]);
    assert_eq!(one.texts(&["context"]), ["confirmed", "plain", "disputed"]);
    assert!(one.ok(&["context"]).contains("disputed (disputed)"));
}

#[test]
fn edits_keep_their_history_and_forget_can_be_undone() {
    let repo = Sandbox::new().repo("app");
    let id = repo.id(&["add", "first", "--body", "why", "--tag", "a"]);
    let edited = repo.json(&["edit", &id, "--text", "second", "--body", ""]);
    assert_eq!(
        (&edited["text"], &edited["body"], &edited["tags"]),
        (&json!("second"), &json!(null), &json!(["a"]))
    );
    assert!(repo.ok(&["show", &id]).contains("add by person: first"));
    assert_eq!(repo.json(&["forget", &id])["status"], "forgotten");
    assert_eq!(repo.texts(&["list", "--status", "forgotten"]), ["second"]);
    assert_eq!(repo.json(&["restore", &id])["status"], "active");
}

#[cfg(unix)]
#[test]
fn edit_with_no_option_opens_the_editor() {
    let repo = Sandbox::new().repo("app");
    let id = repo.id(&["add", "first", "--body", "why"]);
    assert!(repo.fails(&["edit", &id]).contains("EDITOR"));
    let edited = repo.with_env("EDITOR", "sed -i.bak s/first/second/").json(&["edit", &id]);
    assert_eq!((&edited["text"], &edited["body"]), (&json!("second"), &json!("why")));
}

#[test]
fn list_filters_combine() {
    let user = Sandbox::new();
    let (one, _) = two_repos(&user);
    one.ok(&["add", "a", "--scope", "sqlx@0.8", "--tag", "db"]);
    one.ok(&["add", "b", "--scope", "npm:react"]);
    one.ok(&["note", "c"]);
    one.import([json!({"text": "d", "created": "2020-01-01"})]);
    for (args, texts) in [
        ("", "c a d"),
        ("--all", "c b a d"),
        ("--layer global", "a"),
        ("--kind note", "c"),
        ("--scope sqlx", "a"),
        ("--scope cargo:sqlx@0.7", ""),
        ("--tag DB", "a"),
        ("--since 7d", "c a"),
        ("--limit 1", "c"),
    ] {
        let args: Vec<&str> = ["list"].into_iter().chain(args.split_whitespace()).collect();
        assert_eq!(one.texts(&args).join(" "), texts, "{args:?}");
    }
    assert_eq!(one.json(&["list", "--limit", "1"])["omitted"], 2);
}

#[test]
fn a_purge_leaves_the_text_in_no_byte_and_nothing_undoes_it() {
    let user = Sandbox::new();
    let (one, _) = two_repos(&user);
    let original = one.id(&["add", "sqlx zebrafish", "--body", "quokka"]);
    one.ok(&["add", "another lesson", "--scope", "sqlx"]);
    one.ok(&["promote", &original]);
    one.ok(&["init"]);
    one.commit("share");
    one.ok(&["wrap", "git", "--", "--version"]);

    let purge = one.run(&["forget", "--purge", &original]).ok();
    assert!(purge.stderr.contains("Git history may still hold"), "{purge:?}");
    for text in ["zebrafish", "quokka"] {
        assert_eq!(files_holding(&user.root, text), Vec::<std::path::PathBuf>::new());
    }
    assert!(one.fails(&["restore", &original]).contains("purged"));
    assert_eq!(one.texts(&["context"]), ["another lesson"]);
    one.git(&["checkout", "-q", "--", "."]);
    assert_eq!(one.texts(&["context"]), ["another lesson"]);
}

#[test]
fn going_back_to_a_superseded_decision_is_a_new_one() {
    let repo = Sandbox::new().repo("app");
    let redis = repo.id(&["decision", "Redis"]);
    let postgres = repo.id(&["decision", "Postgres", "--supersedes", &redis]);
    assert_ne!(repo.id(&["decision", "Redis", "--supersedes", &postgres]), redis);
    assert_eq!(repo.texts(&["context"]), ["Redis"]);
}

#[test]
fn an_issue_has_one_distilled_lesson_which_is_purged_with_it() {
    let user = Sandbox::new();
    let (one, two) = two_repos(&user);
    let issue = one.id(&["issue", "zebrafish"]);
    one.ok(&["fix", "mended"]);
    assert_eq!(one.id(&["promote", &issue, "--global"]), one.id(&["promote", &issue, "--scope", "sqlx"]));
    let exported = one.ok(&["export"]);
    one.ok(&["forget", "--purge", &issue]);
    one.pipe(&["import", "--private"], exported).ok();
    assert!(two.texts(&["context"]).is_empty() && files_holding(&user.store(), "zebrafish").is_empty());
}

#[test]
fn the_steps_of_a_private_issue_stay_private_until_they_are_shared() {
    let repo = Sandbox::new().repo("app");
    repo.ok(&["init"]);
    let issue = repo.id(&["issue", "mine", "--private"]);
    assert_eq!(repo.json(&["fix", "mended"])["layer"], "private");
    assert!(repo.run(&["share", &issue]).ok().stderr.contains("Its fix is still private"));
}
