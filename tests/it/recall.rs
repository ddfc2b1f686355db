//! `recall`.

use serde_json::{Value, json};

use crate::sandbox::{Folder, Sandbox};

const PANIC: &str = "thread 'main' panicked at /opt/app/src/main.rs:9:10:\n\
                     Path segments must not start with `:`. For capture groups, use `{capture}`.";

fn recalled(repo: &Folder, args: &[&str], output: impl AsRef<[u8]>) -> Vec<String> {
    let stdout = repo.pipe(&[&["recall", "--json"], args].concat(), output).ok().stdout;
    let listing: Value = serde_json::from_str(&stdout).unwrap();
    listing["entries"].as_array().unwrap().iter().map(|it| it["text"].as_str().unwrap().to_owned()).collect()
}

fn rows(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The best answer to each output of the fixture, beside the right one.
fn answers(repo: &Folder) -> Vec<(Option<String>, Option<String>)> {
    repo.import(rows(include_str!("../fixtures/recall/lessons.jsonl")));
    let answer = |case: &Value| {
        let got = recalled(repo, &[], case["output"].as_str().unwrap()).into_iter().next();
        (got, case["lesson"].as_str().map(str::to_owned))
    };
    rows(include_str!("../fixtures/recall/outputs.jsonl")).iter().map(answer).collect()
}

#[test]
fn real_errors_are_recalled_alike_from_the_store_and_from_an_overlay() {
    let private = answers(&Sandbox::new().repo("app"));
    let (known, unknown): (Vec<_>, Vec<_>) = private.iter().partition(|(_, wanted)| wanted.is_some());
    let wrong = |cases: &[&(_, _)]| cases.iter().filter(|(got, wanted)| got != wanted).count();
    assert!(wrong(&known) * 10 <= known.len(), "{known:?}");
    assert!(wrong(&unknown) * 25 <= unknown.len(), "{unknown:?}");
    let shared = Sandbox::new().repo("app");
    shared.ok(&["init"]);
    assert_eq!(answers(&shared), private);
}

#[test]
fn a_lesson_is_recalled_on_its_versions_with_its_advice() {
    let sandbox = Sandbox::new();
    let new = sandbox.cargo_repo("new", &[("axum", "0.8.4")]);
    new.import([
        json!({"text": "Use braces", "body": "Write /{id}.", "scopes": ["cargo:axum@>=0.8"], "error": PANIC}),
    ]);
    assert!(new.pipe(&["recall"], PANIC).ok().stdout.contains("Use braces\n  Write /{id}.\n"));
    let old = sandbox.cargo_repo("old", &[("axum", "0.7.9")]);
    assert!(recalled(&old, &[], PANIC).is_empty());
    assert_eq!(recalled(&old, &["--all"], PANIC), ["Use braces"]);
}

#[test]
fn an_issue_is_recalled_once_it_is_fixed() {
    let repo = Sandbox::new().repo("app");
    repo.pipe(&["issue", "The server dies at start", "--error-file", "-"], PANIC).ok();
    repo.ok(&["attempt", "Pinned tokio", "--failed"]);
    assert!(recalled(&repo, &[], PANIC).is_empty());
    repo.ok(&["fix", "Wrote the routes with braces"]);
    assert_eq!(recalled(&repo, &[], PANIC), ["The server dies at start"]);
    let text = repo.pipe(&["recall"], PANIC).ok().stdout;
    assert!(
        text.contains("Wrote the routes with braces") && text.contains("Pinned tokio (failed)"),
        "{text}"
    );
}

#[test]
fn what_supersedes_a_lesson_answers_for_it_and_a_forgotten_one_is_silent() {
    let repo = Sandbox::new().repo("app");
    repo.import([json!({"text": "Old advice", "error": PANIC})]);
    let old = repo.json(&["list"])["entries"][0]["id"].as_str().unwrap().to_owned();
    let new = repo.id(&["add", "New advice", "--supersedes", &old]);
    assert_eq!(recalled(&repo, &[], PANIC), ["New advice"]);
    repo.ok(&["forget", &new]);
    repo.ok(&["forget", &old]);
    assert!(recalled(&repo, &[], PANIC).is_empty());
}

#[test]
fn a_quoted_error_is_recalled_exactly_but_not_from_our_own_packet() {
    let repo = Sandbox::new().repo("app");
    let text = "Install setuptools on `No module named 'distutils'`";
    repo.ok(&["add", text]);
    assert_eq!(recalled(&repo, &[], "ModuleNotFoundError: No module named 'distutils'"), [text]);
    assert!(recalled(&repo, &[], "ModuleNotFoundError: No module named 'setuptools'").is_empty());
    let packet = repo.ok(&["context"]);
    assert!(packet.contains("distutils"));
    for echoed in
        [&packet, &packet.replace('<', "&lt;").replace('>', "&gt;"), &packet.replace("</stacklore>", "")]
    {
        assert!(recalled(&repo, &[], echoed).is_empty(), "{echoed}");
    }
}

#[test]
fn what_every_run_of_a_tool_prints_recalls_nothing() {
    let repo = Sandbox::new().repo("app");
    let pytest = |error: &str| {
        format!("platform linux -- Python 3.11.7\ncollected 2 items\nE   {error}\n1 failed, 1 passed in 0.1s")
    };
    repo.import([json!({"text": "Totals are rounded per line", "error": pytest("assert 1 == 2")})]);
    assert!(recalled(&repo, &[], pytest("KeyError: 'id'")).is_empty());
}

#[test]
fn output_of_any_size_and_encoding_is_read() {
    let repo = Sandbox::new().repo("app");
    repo.import([json!({"text": "Use braces", "error": PANIC})]);
    let noise: String = (0..30_000).map(|n| format!("warning: item {n} is not used\n")).collect();
    let utf16 = format!("\u{feff}{}", PANIC.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for output in
        [format!("{noise}{PANIC}").into_bytes(), utf16, [b"\xff\x00\xc3\n", PANIC.as_bytes()].concat()]
    {
        assert_eq!(recalled(&repo, &[], output), ["Use braces"]);
    }
    assert!(recalled(&repo, &[], "").is_empty());
}
