//! What holds for every command.

use std::process::Stdio;

use serde_json::json;

use crate::sandbox::{BINARY, Sandbox};

#[test]
fn exit_codes_tell_nothing_found_failure_and_wrong_usage_apart() {
    let repo = Sandbox::new().repo("app");
    for (args, code) in [
        ("list", 0),
        ("context", 0),
        ("show zzzzzzzz", 1),
        ("-C nowhere list", 1),
        ("context --tokens many", 2),
        ("list --since soon", 2),
        ("add x --repo --private", 2),
        ("frobnicate", 2),
    ] {
        let run = repo.run(&args.split(' ').collect::<Vec<_>>());
        assert_eq!((run.code, run.stdout.as_str()), (Some(code), ""), "{args}");
    }
    assert!(repo.fails(&["forget", "zzzzzzzz"]).contains("`zzzzzzzz`"));
}

#[test]
fn dash_c_chooses_the_project() {
    let user = Sandbox::new();
    let repo = user.repo("app");
    user.folder(".").ok(&["-C", "app", "note", "from outside", "--file", "src/a.rs"]);
    assert_eq!(repo.json(&["list"])["entries"][0]["files"], json!(["src/a.rs"]));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let repo = Sandbox::new().repo("app");
    repo.import((0..400).map(|n| json!({"text": format!("entry {n}")})));
    let mut child =
        repo.program(BINARY).arg("export").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn an_unknown_setting_warns_and_a_bad_one_is_located() {
    let user = Sandbox::new();
    let repo = user.repo("app");
    user.configure("tokens = 123\ntokns = 5");
    assert!(repo.run(&["context"]).ok().stderr.contains("unknown key `tokns`"));
    assert_eq!(repo.json(&["context"])["budget"], 123);
    user.configure("approval = 'al'");
    assert!(repo.fails(&["context"]).contains("config.toml:2: "));
}
