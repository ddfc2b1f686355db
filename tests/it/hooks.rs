//! What each agent is told at each moment, from the agents' own payloads.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::sandbox::{BINARY, Folder, Run, Sandbox, can_trace, files_holding, files_in};

const AGENTS: [&str; 3] = ["claude", "codex", "gemini"];
const ERROR: &str = "thread 'main' panicked at src/main.rs:9:10:\nPath segments must not start with `:`. For capture groups, use `{capture}`.";
const LESSON: &str = "Write braces around a path parameter";

/// One session of one agent.
struct Session<'s> {
    repo: &'s Folder,
    agent: &'s str,
}

impl Session<'_> {
    /// Sends a recorded payload with these fields replaced, and returns the answer.
    fn send(&self, sample: &str, changes: &[(&str, Value)]) -> Value {
        let path =
            format!("{}/tests/fixtures/payloads/{}/{sample}.json", env!("CARGO_MANIFEST_DIR"), self.agent);
        let text = std::fs::read_to_string(path).unwrap();
        let folder = json!(self.repo.path).to_string();
        let mut payload: Value =
            serde_json::from_str(&text.replace("/home/dev/demo", folder.trim_matches('"'))).unwrap();
        changes.iter().for_each(|(place, value)| *payload.pointer_mut(place).unwrap() = value.clone());
        payload["session_id"] = json!("one");
        let run =
            self.repo.with_env("STACKLORE_DEBUG", 1).pipe(&["hook", self.agent], payload.to_string()).ok();
        assert_eq!(run.stderr, "");
        let answer = serde_json::from_str(&run.stdout).unwrap_or(Value::Null);
        if let Some(output) = answer.get("hookSpecificOutput") {
            assert_eq!(output["hookEventName"], payload["hook_event_name"]);
            assert_eq!(output.as_object().unwrap().len(), 2);
        }
        answer
    }

    fn told(&self, sample: &str, changes: &[(&str, Value)]) -> String {
        for_model(&self.send(sample, changes))
    }

    fn start(&self) -> String {
        self.told("SessionStart", &[])
    }

    fn prompt(&self, prompt: &str) -> String {
        self.told(
            if self.agent == "gemini" { "BeforeAgent" } else { "UserPromptSubmit" },
            &[("/prompt", json!(prompt))],
        )
    }

    /// An edit of `src/lib.rs`.
    fn edit(&self) -> String {
        self.told(if self.agent == "gemini" { "AfterTool.edit" } else { "PreToolUse" }, &[])
    }

    fn fail(&self, command: &str, output: &str) -> Value {
        let (sample, place, output) = match self.agent {
            "claude" => ("PostToolUseFailure", "/error", format!("Exit code 101\n{output}")),
            "codex" => ("PostToolUse", "/tool_response", output.to_owned()),
            _ => (
                "AfterTool",
                "/tool_response/llmContent",
                format!("<untrusted_context>\nOutput: {output}\nExit Code: 101\n</untrusted_context>"),
            ),
        };
        self.send(sample, &[("/tool_input/command", json!(command)), (place, json!(output))])
    }

    fn pass(&self, command: &str) -> String {
        let sample = match self.agent {
            "claude" => "PostToolUse",
            "codex" => "PostToolUse.shell-ok",
            _ => "AfterTool.shell-ok",
        };
        self.told(sample, &[("/tool_input/command", json!(command))])
    }
}

fn for_model(answer: &Value) -> String {
    answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
}

fn tokens(text: &str) -> usize {
    tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len()
}

fn repo_with_lesson(user: &Sandbox) -> Folder {
    let repo = user.cargo_repo("app", &[("axum", "0.8.4")]);
    repo.import([json!({"text": LESSON, "scopes": ["cargo:axum@>=0.8"], "error": ERROR})]);
    repo
}

#[test]
fn an_entry_is_given_once_a_session_and_once_more_for_its_error() {
    let user = Sandbox::new();
    let repo = repo_with_lesson(&user);
    repo.write("src/lib.rs", "use axum::Router;");
    for agent in AGENTS {
        let session = Session { repo: &repo, agent };
        assert_eq!(session.start(), repo.ok(&["context"]));
        assert_eq!(session.prompt("Write braces around the axum path parameter") + &session.edit(), "");
        assert_eq!(session.fail("cargo run", "error: something else went wrong"), Value::Null);
        assert!(for_model(&session.fail("cargo run", ERROR)).contains(LESSON), "{agent}");
        assert_eq!(session.fail("cargo run", ERROR), Value::Null);
        assert_eq!(session.pass("cargo run"), "");
    }
    let tally = std::fs::read_to_string(files_in(&user.store().join("tally")).remove(0)).unwrap();
    for occasion in ["start", "error", "passed"] {
        assert_eq!(tally.matches(&format!("\"{occasion}\"")).count(), 3, "{tally}");
    }
}

#[test]
fn an_error_behind_a_pipe_is_recalled() {
    let repo = repo_with_lesson(&Sandbox::new());
    let session = Session { repo: &repo, agent: "claude" };
    assert!(
        session.told("PostToolUse.shell-piped", &[("/tool_response/stdout", json!(ERROR))]).contains(LESSON)
    );
}

#[test]
fn a_fixed_issue_is_recalled_with_its_fix() {
    let repo = Sandbox::new().repo("app");
    repo.pipe(&["issue", "The server does not start", "--error-file", "-"], ERROR).ok();
    repo.ok(&["attempt", "Escaping the colon"]);
    repo.ok(&["fix", "Use braces"]);
    let told = for_model(&Session { repo: &repo, agent: "codex" }.fail("cargo run", ERROR));
    assert!(
        told.contains("does not start. Fix: Use braces") && told.contains("Did not work: Escaping"),
        "{told}"
    );
}

#[test]
fn the_packet_comes_again_after_compaction_and_not_on_resume() {
    let repo = repo_with_lesson(&Sandbox::new());
    let claude = Session { repo: &repo, agent: "claude" };
    assert!(claude.start().contains(LESSON));
    assert_eq!(claude.told("SessionStart.resume", &[]), "");
    assert!(claude.told("SessionStart", &[("/source", json!("compact"))]).contains(LESSON));

    let gemini = Session { repo: &repo, agent: "gemini" };
    gemini.start();
    for (trigger, comes_again) in [("auto", false), ("manual", true)] {
        let payload = json!({"session_id": "one", "hook_event_name": "PreCompress", "trigger": trigger});
        assert_eq!(repo.pipe(&["hook", "gemini"], payload.to_string()).ok().stdout, "");
        assert_eq!(gemini.prompt("go on").contains(LESSON), comes_again);
    }
}

#[test]
fn a_hook_that_is_killed_as_it_shortens_the_sessions_file_loses_no_summary() {
    if !can_trace() {
        return;
    }
    let repo = repo_with_lesson(&Sandbox::new());
    let gemini = Session { repo: &repo, agent: "gemini" };
    gemini.start();
    gemini.prompt("Rename the invoice table");
    gemini.edit();
    let compress = json!({"session_id": "one", "hook_event_name": "PreCompress", "trigger": "manual"});
    let mut hook = repo.program("strace");
    hook.args(["-f", "-o", "/dev/null", "-e", "inject=ftruncate:signal=KILL", BINARY, "hook", "gemini"]);
    assert_eq!(Run::of(&mut hook, compress.to_string().as_bytes()).code, None);
    gemini.send("SessionEnd", &[]);
    assert_eq!(repo.texts(&["list", "--kind", "session"]), ["Rename the invoice table"]);
}

#[test]
fn what_the_block_or_wrap_has_given_is_left_out() {
    let user = Sandbox::new();
    let repo = repo_with_lesson(&user);
    repo.ok(&["init"]);
    repo.write("../packet.md", repo.ok(&["context"]));
    repo.ok(&["note", "Only the hook knows this"]);
    let start = |repo, agent| Session { repo, agent }.start();
    let wrapped = repo.with_env("STACKLORE_CONTEXT_FILE", user.root.join("packet.md").display());
    for told in [start(&repo, "claude"), start(&repo, "codex"), start(&wrapped, "gemini")] {
        assert!(told.contains("Only the hook") && !told.contains(LESSON), "{told}");
    }
    // Gemini CLI does not read AGENTS.md, and the block does not have an edit until the next `inject`.
    assert!(start(&repo, "gemini").contains(LESSON));
    let id = repo.json(&["list", "--layer", "global"])["entries"][0]["id"].clone();
    repo.ok(&["edit", id.as_str().unwrap(), "--text", "Edited since"]);
    assert!(start(&repo, "claude").contains("Edited since"));
}

#[test]
fn a_prompt_brings_only_what_it_is_plainly_about() {
    let repo = repo_with_lesson(&Sandbox::new());
    for agent in AGENTS {
        let session = Session { repo: &repo, agent };
        assert_eq!(session.prompt("Write the release notes"), "");
        assert!(session.prompt("Why does axum want braces around a path parameter?").contains(LESSON));
    }
}

#[test]
fn a_file_brings_its_failed_attempts_and_the_lessons_for_its_imports() {
    let user = Sandbox::new();
    let repo = user.cargo_repo("app", &[("axum", "0.8.4"), ("sqlx", "0.8.6")]);
    repo.write("src/lib.rs", "use sqlx::PgPool;\n").write("src/other.rs", "");
    repo.import(
        (0..60).map(|n| json!({"text": format!("One of many traps, number {n}"), "scopes": ["sqlx"]})),
    );
    repo.ok(&["add", "For axum", "--scope", "axum"]);
    repo.ok(&["issue", "Timeouts", "--file", "src/lib.rs:3"]);
    repo.ok(&["attempt", "Raising the pool", "--failed"]);
    repo.ok(&["attempt", "Elsewhere", "--failed", "--file", "src/main.rs"]);

    let claude = Session { repo: &repo, agent: "claude" };
    assert_eq!(claude.told("PreToolUse.read", &[("/tool_input/file_path", json!("src/other.rs"))]), "");
    let gemini = Session { repo: &repo, agent: "gemini" };
    assert_eq!(gemini.told("BeforeTool", &[]), "");
    for told in
        [claude.told("PreToolUse.read", &[]), Session { repo: &repo, agent: "codex" }.edit(), gemini.edit()]
    {
        assert!(
            told.contains("Raising the pool") && told.contains("many traps") && tokens(&told) <= 400,
            "{told}"
        );
        assert!(!told.contains("For axum") && !told.contains("Elsewhere"));
    }
}

#[test]
fn a_dependency_that_was_just_added_or_upgraded_brings_its_lessons() {
    let user = Sandbox::new();
    let repo = user.cargo_repo("app", &[("axum", "0.7.9")]);
    repo.ok(&["add", LESSON, "--scope", "cargo:axum@>=0.8"]);
    repo.ok(&["add", "For rand", "--scope", "cargo:rand"]);
    let session = Session { repo: &repo, agent: "claude" };
    assert_eq!(session.start() + &session.pass("cargo build"), "");
    repo.lock_cargo(&[("axum", "0.8.4")]);
    assert!(session.pass("./upgrade.sh").contains(LESSON));
    repo.lock_cargo(&[("axum", "0.8.4"), ("rand", "0.9.2")]);
    let told = Session { repo: &repo, agent: "codex" }.pass("cargo add rand@0.9");
    assert!(told.contains("For rand") && !told.contains(LESSON));
}

#[test]
fn each_agents_correction_in_two_sessions_is_in_its_next_packet() {
    for agent in AGENTS {
        let user = Sandbox::new();
        let repo = user.repo("app");
        let session = Session { repo: &repo, agent };
        for _ in 0..2 {
            assert!(!session.start().contains("python3"));
            session.fail("python job.py", "sh: 1: python: not found");
            session.pass("python3 job.py");
            std::fs::remove_dir_all(user.store().join("cache/sessions")).unwrap();
        }
        assert!(session.start().contains("`python3 …` works."), "{agent}");
    }
}

#[test]
fn an_unapproved_lesson_of_another_project_is_mentioned_only_to_the_person() {
    for agent in AGENTS {
        let user = Sandbox::new();
        let (repo, other) =
            (user.cargo_repo("app", &[("axum", "0.8.4")]), user.cargo_repo("other", &[("axum", "0.8.1")]));
        repo.write("error.txt", ERROR);
        let lesson =
            repo.with_env("CLAUDECODE", 1).json(&["add", "axum wants braces", "--error-file", "error.txt"]);
        let elsewhere = Session { repo: &other, agent };
        assert!(
            elsewhere.send("SessionStart", &[])["systemMessage"].as_str().unwrap().contains("1 proposal")
        );
        let (answer, id) = (elsewhere.fail("cargo run", ERROR), &lesson["id"].as_str().unwrap()[..8]);
        assert!(answer["systemMessage"].as_str().unwrap().contains(&format!("`stacklore approve {id}`")));
        assert_eq!(for_model(&answer), "");
        other.ok(&["approve", id]);
        assert!(for_model(&elsewhere.fail("cargo run", ERROR)).contains("axum wants braces"));
    }
}

#[test]
fn the_end_of_a_session_stores_one_private_summary_and_no_secret() {
    let (user, key) = (Sandbox::new(), ["ghp", "aB3dE5fG7hJ9kL1mN3pQ5rS7tU9vW1xY3zA5"].join("_"));
    let repo = user.repo("app");
    repo.ok(&["init"]);
    repo.commit("init");
    let session = Session { repo: &repo, agent: "gemini" };
    session.prompt(&format!("<hook_context>from another hook</hook_context>\n\nDeploy with {key}"));
    session.prompt("And then this");
    session.edit();
    session.fail(&format!("deploy --token {key}"), &format!("error: {key} is refused"));
    assert_eq!(
        (session.send("SessionEnd", &[]), session.send("SessionEnd", &[])),
        (Value::Null, Value::Null)
    );

    let listed = repo.json(&["list", "--kind", "session"]);
    let [summary] = listed["entries"].as_array().unwrap().as_slice() else { panic!("{listed}") };
    assert!(
        summary["text"].as_str().unwrap().starts_with("Deploy with [REDACTED:")
            && summary["layer"] == "private"
    );
    assert!(summary["files"].as_array().unwrap().contains(&json!("src/lib.rs")));
    assert!(files_holding(&user.store(), &key).is_empty());
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_packet_that_is_fed_back_triggers_nothing() {
    let repo = repo_with_lesson(&Sandbox::new());
    let packet = format!("<stacklore>\n- {LESSON}\n{ERROR}\n</stacklore>");
    let session = Session { repo: &repo, agent: "claude" };
    assert_eq!(session.prompt(&packet) + &for_model(&session.fail("./run", &packet)), "");
    assert_eq!(session.fail("stacklore show 1234", ERROR), Value::Null);
    session.send("SessionEnd", &[]);
    assert!(repo.texts(&["list"]).iter().all(|text| text == LESSON || text.contains("no prompt")));
}

#[test]
fn the_packet_fits_the_hosts_cap_whatever_the_budget() {
    let user = Sandbox::new();
    user.configure("tokens = 50000");
    let repo = user.repo("app");
    repo.import((0..600).map(|n| json!({"text": format!("升级之后路由失效，参数要写成花括号 {n}")})));
    for agent in ["claude", "codex"] {
        let told = Session { repo: &repo, agent }.start();
        assert!((9000..=10_000).contains(&told.len()) && told.ends_with("</stacklore>\n"), "{}", told.len());
    }
}

#[test]
fn cursor_cline_and_copilot_are_answered_in_their_own_words() {
    let repo = repo_with_lesson(&Sandbox::new());
    let (root, command) = (&repo.path, json!({"command": "cargo run"}));
    let cursor = json!({"hook_event_name": "postToolUse", "cursor_version": "2", "workspace_roots": [root], "tool_name": "Shell",
        "tool_input": command, "tool_output": json!({"exitCode": 1, "stdout": ERROR}).to_string()});
    let cline = json!({"hookName": "PostToolUse", "workspaceRoots": [root],
        "postToolUse": {"toolName": "execute_command", "parameters": command, "result": ERROR, "success": true}});
    let copilot = json!({"cwd": root, "toolName": "bash", "toolArgs": command.to_string(), "toolResult": {"textResultForLlm": ERROR}});
    let elsewhere = repo.sub("..");
    assert_eq!(elsewhere.pipe(&["hook", "claude"], cursor.to_string()).ok().stdout, "");
    for (args, payload, key) in [
        (&["hook", "cursor"][..], cursor, "additional_context"),
        (&["hook", "cline"], cline, "contextModification"),
        (&["hook", "copilot", "--event", "postToolUse"], copilot, "additionalContext"),
    ] {
        let answer: Value =
            serde_json::from_str(&elsewhere.pipe(args, payload.to_string()).ok().stdout).unwrap();
        assert!(answer[key].as_str().unwrap().contains(LESSON));
    }
}

#[test]
fn hooks_can_be_turned_off_for_one_project_or_for_all() {
    let user = Sandbox::new();
    let (repo, other) = (repo_with_lesson(&user), user.cargo_repo("other", &[("axum", "0.8.4")]));
    let start = |repo| Session { repo, agent: "claude" }.start();
    let off = repo.with_env("STACKLORE_OFF", 1);
    assert_eq!(start(&off), "");
    user.configure(&format!("hooks_off = [{}]", json!(repo.path)));
    assert!(start(&repo).is_empty() && start(&other).contains(LESSON));
    other.write(".stacklore/config.toml", "hooks = false");
    assert_eq!(start(&other), "");
}

#[test]
fn whatever_goes_wrong_a_hook_is_silent_and_exits_0() {
    let user = Sandbox::new();
    let repo = repo_with_lesson(&user);
    let start = json!({"hook_event_name": "SessionStart"}).to_string();
    let silent = |args: &[&str], stdin: &str| {
        let run = repo.pipe(args, stdin).ok();
        assert_eq!(run.stdout + &run.stderr, "", "{args:?} {stdin}");
    };
    for stdin in [
        "",
        "{",
        "[]",
        "null",
        "{\"hook_event_name\": 5}",
        "{\"hook_event_name\": \"Stop\"}",
        &"[".repeat(9999),
    ] {
        silent(&["hook", "claude"], stdin);
    }
    for args in [&["hook"][..], &["hook", "nobody", "--wrong"], &["-C", "nowhere", "hook", "claude"]] {
        silent(args, &start);
    }
    user.configure("tokens = 'many'");
    silent(&["hook", "claude"], &start);
}

#[test]
fn a_stdin_that_is_never_closed_does_not_hold_a_hook() {
    let repo = repo_with_lesson(&Sandbox::new());
    for (sent, is_answered) in [("{\"hook_event_name\": \"SessionStart\"}", true), ("{\"hook_ev", false)] {
        let mut hook = repo
            .program(BINARY)
            .args(["hook", "claude"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdin = hook.stdin.take().unwrap();
        stdin.write_all(sent.as_bytes()).unwrap();
        let output = hook.wait_with_output().unwrap();
        assert!(output.status.success() && output.stdout.is_empty() != is_answered);
    }
}
