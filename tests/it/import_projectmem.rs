//! `import --from projectmem`, on a week that the real tool recorded.

use serde_json::{Value, json};

use crate::sandbox::{Folder, Sandbox, files_holding};

const EVENTS: &str = include_str!("../fixtures/import/projectmem/events.jsonl");
const GOTCHAS: &str = include_str!("../fixtures/import/projectmem/global/library_gotchas.jsonl");
const PATTERNS: &str = include_str!("../fixtures/import/projectmem/global/patterns.jsonl");
const LOG: &str = ".projectmem/events.jsonl";
const IMPORT: &[&str] = &["import", "--from", "projectmem"];

/// Added, proposed, known and skipped, which must account for all that was read.
pub fn counts(report: &Value) -> [u64; 4] {
    let counts = ["added", "proposed", "known", "skipped"].map(|name| report[name].as_u64().unwrap());
    assert_eq!(counts.iter().sum::<u64>(), report["read"]);
    assert_eq!(report["records"].as_array().unwrap().len(), report["read"]);
    counts
}

/// The entry that the first record to start with `text` became.
pub fn entry(repo: &Folder, report: &Value, text: &str) -> Value {
    let mut records = report["records"].as_array().unwrap().iter();
    let record = records.find(|it| it["text"].as_str().is_some_and(|it| it.starts_with(text))).unwrap();
    repo.json(&["show", record["ids"][0].as_str().unwrap()])
}

fn week(sandbox: &Sandbox) -> Folder {
    let repo = sandbox.cargo_repo("orders-api", &[("axum", "0.8.4"), ("sqlx", "0.8.6"), ("time", "0.3.41")]);
    repo.write(LOG, EVENTS);
    let home = sandbox.folder("home/.projectmem");
    home.write("global/library_gotchas.jsonl", GOTCHAS).write("global/patterns.jsonl", PATTERNS);
    home.write("projects.json", json!([repo.path]).to_string());
    repo
}

#[test]
fn every_event_of_a_week_arrives_with_its_date_outcome_files_and_links() {
    let sandbox = Sandbox::new();
    let repo = week(&sandbox);
    assert!(repo.run(&["init"]).ok().stderr.contains("stacklore import --from projectmem"));
    let report = repo.json(IMPORT);
    assert_eq!(counts(&report), [27, 1, 0, 2]);

    let events: Vec<Value> = EVENTS.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let id_of = |at: Option<usize>| at.map_or(Value::Null, |at| report["records"][at]["ids"][0].clone());
    let snooze = events.len() - 1;
    assert!(report["records"][snooze]["reason"].as_str().unwrap().contains("snooze"));
    for (at, event) in events[..snooze].iter().enumerate() {
        let entry = repo.json(&["show", id_of(Some(at)).as_str().unwrap()]);
        let summary = event["summary"].as_str().unwrap();
        assert_eq!(entry["text"], summary.trim_start_matches("gotcha: "));
        assert_eq!(
            entry["kind"],
            if summary.starts_with("gotcha") { json!("gotcha") } else { event["type"].clone() }
        );
        assert_eq!(entry["created"].as_str().unwrap().replace(".000", ""), event["timestamp"]);
        assert_eq!(entry["outcome"], event["outcome"]);
        let issue =
            events[..at].iter().position(|it| it["type"] == "issue" && it["issue_id"] == event["issue_id"]);
        assert_eq!(entry["issue"], id_of(issue), "{summary}");
        let is_automatic = at < 3 || event["auto_captured"] == true;
        assert_eq!(entry["layer"], if is_automatic { "private" } else { "repo" }, "{summary}");
    }
    let entry = |text| entry(&repo, &report, text);
    assert_eq!(entry("Keep the pool")["superseded_by"], entry("Pool size comes")["id"]);
    let (pool, refunds) = (entry("Pool runs dry"), entry("Refunds are"));
    assert_eq!((&pool["state"], &pool["files"]), (&json!("fixed"), &json!(["src/db.rs:12"])));
    assert_eq!((&refunds["state"], &refunds["tags"][0]), (&json!("open"), &json!("Refund.total")));
    assert_eq!(repo.ok(&["context"]).matches("panics on colon captures").count(), 1);
    assert_eq!(repo.read(LOG), EVENTS);
}

#[test]
fn global_lessons_show_only_where_their_library_and_range_hold() {
    let sandbox = Sandbox::new();
    week(&sandbox);
    let plain = sandbox.repo("plain");
    let said = plain.ok(IMPORT);
    assert!(said.contains("the ecosystem of `celery` is not known here; import again"), "{said}");
    assert_eq!(plain.texts(&["list"]), ["Keep migrations reversible"]);

    let packet =
        |name, axum| sandbox.cargo_repo(name, &[("axum", axum), ("time", "0.3.41")]).ok(&["context"]);
    let (old, new) = (packet("old", "0.7.9"), packet("new", "0.8.4"));
    assert!(old.contains("async_trait") && !new.contains("async_trait"));
    assert!(new.contains("failing test") && !new.contains("a second time"));
    let proposal = &plain.json(&["review"])["entries"][0];
    plain.ok(&["approve", proposal["id"].as_str().unwrap()]);
    assert!(packet("new", "0.8.4").contains("a second time") && !plain.ok(&["context"]).contains("second"));

    let worker = sandbox.repo("worker");
    worker.write("requirements.txt", "celery==5.4.0\n");
    let report = worker.json(IMPORT);
    assert_eq!(counts(&report), [1, 0, 7, 0]);
    assert_eq!(entry(&worker, &report, "Jobs are lost")["scopes"], json!(["pypi:celery"]));
}

#[test]
fn a_later_import_adds_only_what_is_new_and_brings_nothing_back() {
    let sandbox = Sandbox::new();
    let repo = week(&sandbox);
    let rehearsed = repo.json(&[IMPORT, &["--dry-run"]].concat());
    assert!(repo.texts(&["list", "--all"]).is_empty());
    let report = repo.json(IMPORT);
    assert_eq!(counts(&rehearsed), counts(&report));

    let id = |text| entry(&repo, &report, text)["id"].as_str().unwrap().to_owned();
    repo.ok(&["forget", &id("Staging is")]);
    repo.ok(&["forget", &id("Query macros"), "--purge"]);
    repo.ok(&["reject", repo.json(&["review"])["entries"][0]["id"].as_str().unwrap()]);
    repo.ok(&["init"]);
    let new = json!({"type": "fix", "summary": "Round half to even", "issue_id": "0003"});
    repo.write(LOG, format!("{EVENTS}{new}\n"));
    assert_eq!(counts(&repo.json(IMPORT)), [1, 0, 25, 5]);
    assert_eq!(entry(&repo, &report, "Refunds are")["state"], "fixed");
    assert_eq!(counts(&repo.json(IMPORT)), [0, 0, 26, 5]);
}

#[test]
fn neither_a_file_in_a_repository_nor_an_agent_reaches_the_global_layer() {
    let sandbox = Sandbox::new();
    let repo = week(&sandbox);
    repo.write("team/patterns.jsonl", PATTERNS);
    assert_eq!(counts(&repo.json(&[IMPORT, &["team"]].concat())), [2, 0, 0, 0]);
    assert_eq!(counts(&repo.with_env("CLAUDECODE", 1).json(IMPORT)), [21, 7, 0, 2]);
    assert!(repo.texts(&["list", "--all", "--layer", "global"]).is_empty());
}

#[test]
fn a_merged_and_torn_log_loses_only_its_torn_line_and_its_secrets() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("app");
    let secret = ["ghp_", &"a1B2".repeat(9)].concat();
    let step =
        |kind, text: &str, at| json!({"type": kind, "summary": text, "issue_id": "0003", "location": at});
    let (a, b) = (step("issue", "bug on a", "a.rs"), step("issue", "bug on b", "b.rs"));
    let fix = step("fix", &format!("use {secret}"), "a.rs:3");
    repo.write(LOG, format!("\u{feff}<<<<<<< HEAD\r\n{a}\r\n=======\r\n{b}\r\n>>>>>>> b\r\n{{\"ty\r\n{fix}"));
    let report = repo.json(IMPORT);
    assert_eq!(counts(&report), [3, 0, 0, 1]);
    assert!(report["records"][2]["source"].as_str().unwrap().ends_with("events.jsonl:6"));
    assert_eq!(entry(&repo, &report, "use ")["issue"], entry(&repo, &report, "bug on a")["id"]);
    assert!(!report.to_string().contains(&secret) && files_holding(&sandbox.store(), &secret).is_empty());
}

#[test]
fn one_log_imported_on_two_machines_shows_once_after_a_sync() {
    let (_remote, _machines, [a, b]) = crate::sync::pair();
    let listed = |clone: &Folder| {
        ["active", "proposed"]
            .map(|status| clone.texts(&["list", "--all", "--status", status, "--limit", "0"]))
    };
    for clone in [&a, &b] {
        clone.write(LOG, EVENTS).write("AGENTS.md", "- Small commits\n").ok(IMPORT);
        clone.ok(&["import", "--from", "markdown"]);
    }
    let before = listed(&a);
    crate::sync::sync(&[&a, &b, &a]);
    assert_eq!([listed(&a), listed(&b)], [before.clone(), before]);
    a.git(&["remote", "set-url", "origin", "https://forge.example/renamed"]);
    assert_eq!(a.json(IMPORT)["added"], 0);
}
