//! `wrap`, with shell scripts standing in for the agents.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use crate::sandbox::{BINARY, Folder, Sandbox, files_holding, files_in};

const LESSON: &str = "Path parameters are `/{id}`";

/// A committed repo to which one global lesson applies, with `script` first on `PATH` as `program`.
fn project(sandbox: &Sandbox, program: &str, script: &str) -> Folder {
    let bin = sandbox.folder("the agent's bin");
    // Written by a child, as a file that this process has open for writing cannot be run.
    let install = r#"printf '#!/bin/sh\n%s\n' "$2" > "$1" && chmod +x "$1""#;
    assert!(bin.program("sh").args(["-c", install, "sh", program, script]).status().unwrap().success());
    let repo = sandbox.cargo_repo("api", &[("axum", "0.8.4")]);
    repo.ok(&["add", LESSON, "--scope", "cargo:axum@>=0.8"]);
    repo.commit("Start");
    repo.with_env("PATH", format!("{}:{}", bin.path.display(), std::env::var("PATH").unwrap()))
}

#[test]
fn each_agent_gets_the_packet_its_own_way_and_the_repo_stays_clean() {
    for (agent, program, script) in [
        ("claude", "claude", r#"[ "$1" = --append-system-prompt-file ] && cat "$2""#),
        ("codex", "codex", r#"[ "$1" = -c ] && printf %s "$2""#),
        ("gemini", "gemini", r#"cat "${1#--include-directories=}/GEMINI.md""#),
        ("cursor", "cursor-agent", r#"printf %s "$1""#),
        ("aider", "aider", r#"[ "$1" = --read ] && cat "$2""#),
        ("opencode", "opencode", r#"file=${OPENCODE_CONFIG_CONTENT#*\[\"}; cat "${file%\"\]*}""#),
        ("copilot", "copilot", r#"cat "$COPILOT_CUSTOM_INSTRUCTIONS_DIRS"/*.instructions.md"#),
        ("other", "other", r#"[ $# = 0 ] && cat "$STACKLORE_CONTEXT_FILE""#),
    ] {
        let sandbox = Sandbox::new();
        let repo = project(&sandbox, program, script);
        assert!(repo.ok(&["wrap", agent]).contains(LESSON), "{agent}");
        assert_eq!(repo.git(&["status", "--porcelain", "--ignored"]), "", "{agent}");
    }
}

#[test]
fn arguments_input_and_the_exit_code_pass_through() {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox, "claude", r#"shift 2; printf '[%s]' "$@"; cat; exit 42"#);
    let run = repo.pipe(&["wrap", "claude", "--", "-p", "it's $HOME", "", "--json"], "typed");
    assert_eq!((run.code, run.stdout.as_str()), (Some(42), "[-p][it's $HOME][][--json]typed"));
    let latin1 = OsStr::from_bytes(b"caf\xE9");
    let output = repo.program(BINARY).args(["wrap", "claude", "--"]).arg(latin1).output().unwrap();
    assert_eq!(output.stdout, b"[caf\xE9]");
}

#[test]
fn the_agent_takes_over_the_process_and_so_its_signals() {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox, "claude", "echo $$; kill -PIPE $$");
    let child = repo.program(BINARY).args(["wrap", "claude"]).stdout(Stdio::piped()).spawn().unwrap();
    let id = child.id();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.stdout, output.status.signal()), (format!("{id}\n").into_bytes(), Some(13)));
}

#[test]
fn codex_keeps_the_users_own_instructions() {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox, "codex", r#"printf %s "$2""#);
    sandbox.folder("home/.codex").write("config.toml", "developer_instructions = 'Be brief.'\n");
    let setting: toml::Table = repo.ok(&["wrap", "codex"]).parse().unwrap();
    let instructions = setting["developer_instructions"].as_str().unwrap();
    assert!(instructions.starts_with("Be brief.\n\n") && instructions.contains(LESSON), "{instructions}");
}

#[test]
fn a_packet_passed_as_an_argument_fits_whatever_the_budget() {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox, "codex", r#"printf %s "$2""#);
    let lesson =
        |n| format!("{{\"text\": \"{n} {}\", \"scopes\": [\"cargo:axum\"]}}\n", "a long lesson ".repeat(70));
    repo.write("many.jsonl", (0..300).map(lesson).collect::<String>()).ok(&[
        "import",
        "many.jsonl",
        "--global",
    ]);
    assert!((50_000..128 * 1024).contains(&repo.ok(&["wrap", "codex", "--tokens", "100000"]).len()));
}

#[test]
fn the_packet_file_is_private() {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox, "other", r#"printf %s "$STACKLORE_CONTEXT_FILE""#);
    assert_eq!(fs::metadata(repo.ok(&["wrap", "other"])).unwrap().permissions().mode() & 0o077, 0);
}

#[test]
fn a_preview_starts_nothing_and_writes_no_packet() {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox, "claude", "touch started");
    let run = repo.run(&["wrap", "claude", "--preview"]).ok();
    assert!(format!("{}{}", run.stdout, run.stderr).contains("claude --append-system-prompt-file"));
    assert!(
        !repo.has("started") && files_in(&sandbox.store()).iter().all(|path| !path.ends_with("lessons.md"))
    );
}

#[test]
fn with_nothing_to_say_the_agent_starts_plainly() {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox, "claude", r#"printf '[%s]' "$@"; cat "$STACKLORE_CONTEXT_FILE""#);
    repo.lock_cargo(&[("axum", "0.7.9")]);
    assert_eq!(repo.ok(&["wrap", "claude", "--", "hello"]), "[hello]");
}

#[test]
fn the_clipboard_gets_the_packet() {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox, "pbcopy", r#"cat > "$HOME/clipboard""#);
    repo.ok(&["wrap", "clipboard"]);
    assert_eq!(files_holding(&sandbox.home(), LESSON), [sandbox.home().join("clipboard")]);
}

#[test]
fn a_missing_program_is_named() {
    let sandbox = Sandbox::new();
    let repo = sandbox.cargo_repo("api", &[]);
    assert!(repo.fails(&["wrap", "no-such-agent"]).contains("`no-such-agent`: it is not on PATH"));
    assert!(repo.fails(&["wrap", "./Cargo.toml"]).contains("not an executable file"));
}
