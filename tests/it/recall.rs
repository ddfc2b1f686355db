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

#[test]
fn an_error_is_recalled_in_other_tools_words_and_a_look_alike_is_not() {
    let repo = Sandbox::new().repo("app");
    repo.import(rows(include_str!("../fixtures/recall/reworded/lessons.jsonl")));
    let cases = rows(include_str!("../fixtures/recall/reworded/outputs.jsonl"));
    let (known, alike): (Vec<_>, Vec<_>) = cases.iter().partition(|it| it["lesson"].is_string());
    let wrong = |cases: &[&Value]| -> Vec<String> {
        let output = |case: &Value| case["output"].as_str().unwrap().to_owned();
        let best = |case: &Value| recalled(&repo, &["--all"], output(case)).into_iter().next();
        cases.iter().filter(|it| best(it).as_deref() != it["lesson"].as_str()).map(|it| output(it)).collect()
    };
    let (missed, alarms) = (wrong(&known), wrong(&alike));
    println!("recalled {} of {}", known.len() - missed.len(), known.len());
    println!("false alarms {} of {}", alarms.len(), alike.len());
    assert!(known.len() >= 60 && missed.len() * 4 <= known.len(), "{missed:#?}");
    assert!(alike.len() >= 60 && alarms.len() * 60 <= alike.len(), "{alarms:#?}");
}

#[test]
fn every_wording_of_an_error_recalls_its_lesson() {
    let repo = Sandbox::new().repo("app");
    let other = "error: wildcard routes need a name between braces";
    repo.import([json!({"text": "Use braces", "error": PANIC, "errors": [other]})]);
    for output in [PANIC, other] {
        assert_eq!(recalled(&repo, &[], output), ["Use braces"]);
    }
}

#[test]
fn the_same_wording_about_another_owner_or_an_absent_package_recalls_nothing() {
    let repo = Sandbox::new().repo("app");
    let keyword =
        |class: &str| format!("TypeError: {class}.__init__() got an unexpected keyword argument 'proxies'");
    let module = |name: &str| format!("ModuleNotFoundError: No module named '{name}'");
    let attribute = |class: &str| format!("AttributeError: '{class}' object has no attribute 'model_dump'");
    repo.import([
        json!({"text": "Pass `proxy=`, not `proxies=`", "scopes": ["pypi:httpx"], "error": keyword("Client")}),
        json!({"text": "`rand::thread_rng` is gone", "scopes": ["cargo:rand"]}),
        json!({"text": "`grid.legacy` is gone", "scopes": ["pypi:grid"], "error": module("grid.legacy")}),
        json!({"text": "There is no `model_dump` yet", "scopes": ["pypi:pydantic@<2"], "error": attribute("User")}),
    ]);
    // The last is a subclass, which has another name in each project.
    for output in [keyword("AsyncClient"), module("grid.legacy"), attribute("Order")] {
        assert_eq!(recalled(&repo, &["--all"], &output).len(), 1, "{output}");
    }
    let own_module =
        "Compiling rand v0.10.0\nerror[E0425]: cannot find function `thread_rng` in module `dice`";
    for output in [keyword("Crawler"), module("grid"), own_module.into()] {
        assert!(recalled(&repo, &["--all"], &output).is_empty(), "{output}");
    }
}

#[test]
fn add_and_edit_warn_of_an_error_that_would_not_recall_its_lesson() {
    let repo = Sandbox::new().repo("app");
    let warns = |args: &[&str], error: &str| {
        let run = repo.pipe(&[args, &["--error-file", "-"]].concat(), error).ok();
        (run.stdout + &run.stderr).contains("would not recall this lesson")
    };
    let summary = "error: could not compile `app` (lib) due to 2 previous errors";
    assert!(warns(&["add", "Pin the toolchain"], summary));
    assert!(!warns(&["add", "Use braces"], PANIC));
    let id = repo.id(&["add", "Name each capture"]);
    assert!(warns(&["edit", &id], summary));
    assert!(!warns(&["edit", &id], PANIC));
}
