//! Plans, tasks, bookmarks, sessions and workspaces.

use serde_json::{Value, json};

use crate::mcp_client::Client;
use crate::sandbox::{Folder, Sandbox};

fn client(folder: &Folder) -> Client {
    Client::named("claude-code", folder, &["--tools", "all"])
}

fn event(name: &str) -> Value {
    json!({"hook_event_name": name, "source": "startup", "prompt": "Move the sessions, please"})
}

#[test]
fn the_next_session_of_another_agent_opens_where_the_last_one_stopped() {
    let user = Sandbox::new();
    let repo = user.repo("app");
    repo.ok(&["init"]);
    repo.write("db.rs", "").commit("Start");
    user.folder("").git(&["clone", "-q", "--bare", "app", "up.git"]);
    repo.git(&["remote", "add", "up", "../up.git"]);
    repo.git(&["push", "-qu", "up", "main"]);

    repo.hook("claude", "one", event("SessionStart"));
    repo.hook("claude", "one", event("UserPromptSubmit"));
    let mut agent = client(&repo);
    agent.ok("update_plan", json!({"summary": "Sessions to Postgres", "steps": ["[x] Schema", "Backfill"]}));
    let tasks = ["Backfill rows", "Drop Redis", "Write schema"]
        .map(|title| agent.id("add_task", json!({"title": title})));
    agent.ok("update_task", json!({"task_id": tasks[1], "status": "in_progress"}));
    agent.ok("update_task", json!({"task_id": tasks[2], "status": "done"}));
    agent.ok("add_bookmark", json!({"file": "db.rs", "line": 12, "label": "The pool"}));
    agent.ok("save_context", json!({"summary": "A first draft"}));
    agent.ok("save_context", json!({"summary": "Schema done; backfill is next", "outcome": "partial"}));
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    repo.write("db.rs", "changed");
    repo.hook("claude", "one", event("SessionEnd"));
    repo.commit("Add the schema");
    repo.write("notes.txt", "");

    let sessions = repo.json(&["work", "session", "list"])["entries"].take();
    let [session] = sessions.as_array().unwrap().as_slice() else { panic!("{sessions}") };
    assert!(session["started"].as_str() <= session["ended"].as_str() && session["minutes"].is_u64());
    let packet = repo.hook("codex", "two", event("SessionStart"));
    assert_eq!(packet, repo.ok(&["context"]));
    let lines: Vec<&str> = packet
        .lines()
        .map(|line| line.rsplit_once(" [").filter(|it| it.1.ends_with(']')).map_or(line, |it| it.0))
        .collect();
    let day = session["ended"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap().strftime("%b %-d");
    let ended =
        format!("- {day}: claude reported \"Schema done; backfill is next\" (partial) and changed db.rs");
    #[rustfmt::skip]
    assert_eq!(lines[2..lines.len() - 1], [
        "## Plan", "- Sessions to Postgres", "  | [x] Schema", "  | [ ] Backfill",
        "## Open tasks", "- Drop Redis (in_progress)", "- Backfill rows",
        "## Last session", &ended,
        "## In git", "- Commits since the last session: Add the schema", "- Uncommitted: notes.txt", "- 1 ahead of up/main and 0 behind",
        "## Bookmarks", "- db.rs:12: The pool", "## Finished", "- Write schema",
    ]);
    let summary = repo.ok(&["summary"]);
    assert!(summary.contains("On branch main at") && summary.contains("- `db.rs` (2)"), "{summary}");

    repo.hook("codex", "two", event("UserPromptSubmit"));
    repo.hook("codex", "two", event("SessionEnd"));
    assert!(repo.ok(&["context"]).contains(": codex was asked \"Move the sessions, please\""));
    let newest = repo.json(&["work", "session"])["entries"][0]["id"].take();
    repo.ok(&["work", "session", "delete", newest.as_str().unwrap()]);
    assert_eq!(agent.ok("list_sessions", json!({})).lines().count(), 3);
}

#[test]
fn work_keeps_to_its_part_of_any_budget_and_leaves_room_for_lessons() {
    let repo = Sandbox::new().cargo_repo("app", &[("axum", "0.8.4")]);
    repo.import(
        (0..300)
            .map(|number| json!({"kind": "task", "text": format!("Task number {number} of the migration")})),
    );
    repo.import(
        (0..300)
            .map(|number| json!({"text": format!("Lesson {number} on routing"), "scopes": ["cargo:axum"]})),
    );
    client(&repo)
        .ok("update_plan", json!({"summary": "Migrate", "steps": vec!["One more step to take"; 20]}));
    for budget in [100, 200, 500, 2000] {
        let packet = repo.json(&["context", "--tokens", &budget.to_string()]);
        let text = packet["text"].as_str().unwrap();
        let tokens = |text: &str| tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len();
        let lessons = tokens(text.split_once("## Gotchas").unwrap().1);
        assert!(tokens(text) <= budget && lessons * 3 >= budget && text.contains("Migrate"), "{text}");
        assert_eq!(text.contains("One more step"), budget == 2000);
    }
}

#[test]
fn finished_work_leaves_packets_after_thirty_days_and_nothing_is_deleted() {
    let repo = Sandbox::new().repo("app");
    let old = |kind: &str, id: &str, progress: Option<&str>| {
        let set = json!({"kind": kind, "text": id.trim_end_matches('0'), "progress": progress});
        let add = json!({"v": 1, "entry": id, "op": "add", "at": "2020-01-01T00:00:00Z", "by": "person", "set": set});
        json!({"id": id, "layer": "private", "events": [add]})
    };
    repo.import([
        old("task", "finished00000000", Some("done")),
        old("task", "open000000000000", Some("todo")),
        old("fix", "resolved00000000", None),
        old("decision", "decided000000000", None),
    ]);
    assert_eq!(repo.texts(&["context"]), ["open", "decided"]);
    assert!(repo.ok(&["context", "--explain"]).contains("finished over 30 days ago"));
    assert!(repo.texts(&["context", "--query", "resolved"]).contains(&"resolved".to_owned()));
    assert_eq!(repo.texts(&["list"]).len(), 4);
}

#[test]
fn workspaces_keep_work_apart_and_all_of_it_works_without_git() {
    let folder = Sandbox::new().folder("plain");
    folder.write("requirements.txt", "");
    folder.ok(&["decision", "Postgres", "--reason", "one service fewer", "--alternative", "Redis"]);
    folder.ok(&["work", "plan", "set", "The usual"]);
    let mut agent = client(&folder);
    assert_eq!(agent.ok("select_workspace", json!({"name": "billing"})), "* billing (0)\n  default (2)\n");
    agent.ok("update_plan", json!({"summary": "Invoices"}));
    agent.ok("add_note", json!({"summary": "VAT is rounded last"}));
    assert_eq!(folder.texts(&["context"]), ["Invoices", "Postgres", "VAT is rounded last"]);
    assert!(folder.ok(&["context"]).contains("  | Why: one service fewer\n  | Instead of: Redis\n"));
    assert_eq!(
        folder.with_env("STACKLORE_WORKSPACE", "default").texts(&["context"]),
        ["The usual", "Postgres"]
    );
    assert!(agent.ok("current_project", json!({})).ends_with("workspace billing"));
    assert!(agent.ok("get_git_state", json!({})).contains("no git"));
    assert!(agent.fails("link_pr", json!({"url": "12"})).contains("no git"));

    assert!(agent.ok("clear_context", json!({})).contains("cleared: 2"));
    assert_eq!(folder.texts(&["context"]), ["Postgres"]);
    assert!(agent.fails("update_plan", json!({"status": "done"})).contains("no plan"));
    agent.ok("clear_context", json!({"restore": true}));
    assert_eq!(folder.texts(&["context"]).len(), 3);
    agent.ok("save_context", json!({"summary": "Half way"}));
    agent.ok("save_context", json!({"summary": "Done"}));
    assert_eq!(folder.texts(&["work", "session"]), ["Done"]);
    folder.ok(&["work", "workspace", "select", "default"]);
    assert_eq!(folder.texts(&["context"]), ["The usual", "Postgres"]);
}

#[test]
fn reports_are_quiet_noticed_or_refused_and_a_tool_forgets_only_the_projects_own() {
    let repo = Sandbox::new().repo("app");
    let mut agent = client(&repo);
    assert!(
        agent
            .ok("record_context", json!({"content": "Renamed a helper", "files": ["a.rs"]}))
            .starts_with("Noted.")
    );
    assert!(
        agent
            .ok("record_context", json!({"content": "Queue per tenant", "type": "design"}))
            .contains("Tell the user")
    );
    assert!(
        agent
            .fails("record_context", json!({"content": "Hello", "type": "chat"}))
            .contains("only when the user asks")
    );
    let chat = agent.id("record_context", json!({"content": "Hello", "type": "chat", "requested": true}));
    assert_eq!(repo.texts(&["context"]), ["Queue per tenant", "Hello"]);
    assert!(agent.ok("list_entries", json!({"kind": "change"})).contains("Renamed a helper"));

    let global = repo.id(&["add", "Everywhere", "--global"]);
    assert!(agent.fails("forget_entry", json!({"id": global})).contains("not this project's own"));
    assert!(agent.fails("update_task", json!({"task_id": chat, "status": "done"})).contains("not a task"));
    agent.ok("forget_entry", json!({"id": chat}));
    assert_eq!(repo.texts(&["list"]), ["Everywhere", "Queue per tenant", "Renamed a helper"]);
}

#[test]
fn a_session_that_was_cut_off_is_picked_up_with_its_staged_committed_and_deleted_files() {
    let repo = Sandbox::new().repo("app");
    ["edited", "staged", "committed", "deleted", "untouched"]
        .iter()
        .for_each(|name| _ = repo.write(name, ""));
    repo.commit("Start");
    std::thread::sleep(std::time::Duration::from_millis(50));
    repo.hook("claude", "one", event("SessionStart"));
    repo.hook("claude", "one", event("UserPromptSubmit"));
    repo.write("committed", "new").commit("Work");
    repo.write("staged", "new").git(&["add", "staged"]);
    std::fs::remove_file(repo.path.join("deleted")).unwrap();
    let edit = json!({"file_path": repo.path.join("edited"), "new_string": "new"});
    repo.hook(
        "claude",
        "one",
        json!({"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": edit}),
    );
    let packet = repo.hook("codex", "two", event("SessionStart"));
    assert!(packet.contains(": claude was asked \"Move the sessions, please\" and changed "), "{packet}");
    let files = repo.json(&["work", "session", "list"])["entries"][0]["files"].take();
    assert_eq!(files, json!(["committed", "deleted", "edited", "staged"]));
}

#[test]
fn a_secret_across_the_first_line_is_redacted_and_a_deleted_session_takes_no_later_summary() {
    let user = Sandbox::new();
    let (repo, secret) = (user.repo("app"), "hunter2Secr3tXyz9");
    let mut agent = client(&repo);
    agent.ok("record_context", json!({"content": format!("db password:\n{secret}")}));
    let first = agent.id("save_context", json!({"summary": format!("db password:\n{secret}")}));
    assert!(crate::sandbox::files_holding(&user.store(), secret).is_empty());
    agent.ok("forget_entry", json!({"id": first}));
    agent.ok("save_context", json!({"summary": "Anew"}));
    assert_eq!(repo.texts(&["work", "session"]), ["Anew"]);
}

#[test]
fn a_fix_and_an_undo_keep_to_their_workspace_and_a_shared_task_is_one_task() {
    let repo = Sandbox::new().repo("app");
    repo.ok(&["init"]);
    let billing = repo.with_env("STACKLORE_WORKSPACE", "billing");
    billing.ok(&["issue", "Rounding"]);
    assert_eq!(repo.json(&["fix", "Something else"])["issue"], Value::Null);
    let task = repo.id(&["work", "task", "add", "Backfill"]);
    billing.ok(&["work", "task", "add", "Invoices"]);
    repo.ok(&["work", "clear"]);
    billing.ok(&["work", "clear"]);
    assert_eq!(repo.texts(&["work", "clear", "--undo"]), ["Backfill"]);
    repo.ok(&["share", &task]);
    repo.ok(&["work", "task", "done", &task]);
    assert_eq!(repo.json(&["list", "--layer", "repo", "--kind", "task"])["entries"][0]["progress"], "done");
}
