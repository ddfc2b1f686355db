//! `why`, and the deliveries that `show` lists.

use serde_json::{Value, json};

use crate::mcp_client::Client;
use crate::sandbox::{Folder, Sandbox, files_holding, files_in};

const ERROR: &str = "error: Path segments must not start with `:`. For capture groups, use `{capture}`.";
const LESSON: &str = "Write braces around a path parameter";

fn project(user: &Sandbox) -> (Folder, String) {
    let repo = user.cargo_repo("app", &[("axum", "0.8.4")]);
    repo.write("error.txt", ERROR).write("src/lib.rs", "use axum::Router;\n");
    let id = repo.id(&["add", LESSON, "--scope", "axum@>=0.8", "--error-file", "error.txt"]);
    (repo, id)
}

fn start(repo: &Folder, session: &str) {
    repo.hook("claude", session, json!({"hook_event_name": "SessionStart", "source": "startup"}));
}

fn fail(repo: &Folder, session: &str, output: &str) {
    let input = json!({"command": "cargo test"});
    let event = json!({"hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "tool_input": input, "error": output});
    repo.hook("claude", session, event);
}

fn field(repo: &Folder, args: &[&str], name: &str) -> Value {
    repo.json(args)["deliveries"].as_array().unwrap().iter().map(|it| it[name].clone()).collect()
}

#[test]
fn each_delivery_has_its_cause_and_the_newest_comes_first() {
    let user = Sandbox::new();
    let (repo, id) = project(&user);
    let empty = repo.run(&["why"]).ok();
    assert!(empty.stdout.is_empty() && empty.stderr.contains("stacklore setup"));
    let tool = |name: &str, input: Value| json!({"hook_event_name": "PostToolUse", "tool_name": name, "tool_input": input, "tool_response": {"stdout": ""}});
    start(&repo, "a");
    let prompt = "For Zanzibar, add an axum path parameter";
    repo.hook("claude", "b", json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt}));
    repo.hook("claude", "c", tool("Read", json!({"file_path": repo.path.join("src/lib.rs")})));
    fail(&repo, "d", &format!("   Compiling app\nerror: unused import\n{ERROR}\n"));
    repo.hook("claude", "e", tool("Bash", json!({"command": "cargo add axum"})));
    Client::start(&repo).ok("search_events", json!({"query": "braces"}));

    assert_eq!(
        field(&repo, &["why"], "trigger"),
        json!(["search", "dependency", "error", "file", "prompt", "start"])
    );
    let causes =
        json!(["braces", "axum", ERROR, "src/lib.rs", "axum, path, parameter", "the session started"]);
    assert_eq!(field(&repo, &["why"], "cause"), causes);
    assert_eq!(field(&repo, &["show", &id], "cause"), causes);
    assert!(files_holding(&user.store().join("tally"), "anzibar").is_empty());
    let text = repo.ok(&["why", "--limit", "3"]);
    assert!(
        text.contains(&format!("because a known error appeared: {ERROR}")) && text.contains("3 more"),
        "{text}"
    );
    assert_eq!(text.matches(LESSON).count(), 3);
    assert!(repo.ok(&["show", &id]).contains("because the agent read or edited a file: src/lib.rs"));
    assert_eq!(field(&user.repo("other"), &["why"], "cause"), json!([]));
}

#[test]
fn a_session_is_found_by_either_id_and_an_entry_by_its_copy() {
    let user = Sandbox::new();
    let (repo, _) = project(&user);
    let (one, two) = ("0199aaaa-4c1e-7b52-9d3a-5f6e7a8b9c0d", "0199bbbb-4c1e-7b52-9d3a-5f6e7a8b9c0d");
    start(&repo, one);
    start(&repo, two);
    Client::named("claude-code", &repo, &[]).ok("search_events", json!({"query": "braces"}));
    let ours = field(&repo, &["why"], "session")[0].as_str().unwrap().to_owned();
    for typed in [two, &two[..8], &ours, &ours[..8]] {
        assert_eq!(
            field(&repo, &["why", "--session", typed], "trigger"),
            json!(["search", "start"]),
            "{typed}"
        );
    }
    assert!(repo.fails(&["why", "--session", "0199"]).contains("several sessions"));
    assert!(repo.run(&["why", "--session", "unknown"]).ok().stderr.contains("Nothing is logged"));

    let copy = repo.json(&["init"])["copied"][0]["id"].as_str().unwrap().to_owned();
    assert_eq!(field(&repo, &["why", &copy, "--session", one], "agent_session"), json!([one]));
    assert_eq!(field(&repo, &["why", &repo.id(&["note", "Never given"])], "at"), json!([]));
    assert!(repo.fails(&["why", "zzzzzzzz"]).contains("no entry here"));
}

#[test]
fn a_cause_is_redacted_and_short_and_goes_with_a_purge() {
    let user = Sandbox::new();
    let (repo, id) = project(&user);
    let (tally, secret) = (user.store().join("tally"), format!("ghp_{}", "a1B2c3".repeat(6)));
    repo.ok(&["note", "Walrus tusks"]);
    let mut client = Client::start(&repo);
    client.ok("search_events", json!({"query": format!("braces {secret} {}", "zebra ".repeat(99))}));
    client.ok("search_events", json!({"query": "walrus"}));
    fail(&repo, "one", ERROR);
    assert!(field(&repo, &["why"], "cause")[2].as_str().unwrap().chars().count() <= 161);
    assert!(files_holding(&tally, &secret).is_empty() && !files_holding(&tally, "Path segments").is_empty());

    repo.ok(&["forget", "--purge", &id]);
    assert!(files_holding(&tally, "Path segments").is_empty() && files_holding(&tally, "zebra").is_empty());
    assert_eq!(field(&repo, &["why"], "cause"), json!([null, "walrus", null]));
    assert!(repo.ok(&["why"]).contains("(purged)"));
}

#[test]
fn a_line_of_the_first_release_is_shown_without_a_cause() {
    let user = Sandbox::new();
    let (repo, id) = project(&user);
    start(&repo, "one");
    let log = files_in(&user.store().join("tally")).remove(0);
    let new: Value = serde_json::from_slice(&std::fs::read(&log).unwrap()).unwrap();
    let old = json!({"at": new["at"], "folder": new["folder"], "agent": "codex", "occasion": "file", "entries": [id, "0".repeat(16)], "tokens": 40});
    std::fs::write(log, format!("{old}\nnot a line\n")).unwrap();
    let text = repo.ok(&["why"]);
    assert!(
        text.contains("codex\nGiven 2 entries (40 tokens) because the agent read or edited a file\n"),
        "{text}"
    );
    assert!(text.contains(LESSON) && text.contains("00000000  (no longer exists)"), "{text}");
}
