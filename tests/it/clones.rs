//! What a cloned repo cannot make any command do.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::mcp_client::Client;
use crate::sandbox::{Folder, Run, Sandbox, files_holding, files_in};

const ID: &str = "0000000000000001";
const ERROR: &str = "error: the widget frobnicator exploded in quux_handler";
const ESCAPES: &str = "\x1b[2J\x1b]0;title\x07\u{9b}31m\u{202e}\x7f\x08\r";

/// Each file and folder of a project that is read or written.
const PLACES: &str = "Cargo.toml Cargo.lock package.json package-lock.json pnpm-lock.yaml pnpm-workspace.yaml \
    yarn.lock .yarnrc.yml bun.lock go.mod go.work pyproject.toml uv.lock Pipfile Pipfile.lock requirements.txt \
    .nvmrc .python-version .tool-versions rust-toolchain.toml .gitignore .ignore Dockerfile AGENTS.md CLAUDE.md \
    GEMINI.md CLAUDE.local.md .claude .cursor .github .clinerules .codex .gemini .mcp.json requirements member src";

pub fn add_event(id: &str, set: Value) -> Value {
    json!({"v": 1, "entry": id, "op": "add", "at": "2026-01-02T03:04:05.000Z", "by": "person", "set": set})
}

pub fn write_overlay(repo: &Folder, events: impl IntoIterator<Item = Value>) {
    let lines: String = events.into_iter().map(|event| format!("{event}\n")).collect();
    repo.write(".stacklore/events/2026-01/clone.jsonl", lines);
}

/// All that every command, hook and tool prints. None may crash or hang.
fn run_everything(repo: &Folder) -> String {
    let mut printed = String::new();
    let lines = "context --explain,context --focus src/lib.rs,list --all,show 00000000,search widget,recall,detect,\
        precheck,precheck src/lib.rs,review,export,init --agent claude --agent cursor --agent copilot,inject,\
        inject --check,note written,doctor,promote 00000000 --global,uninstall --project";
    for line in lines.split(',') {
        for format in [&[][..], &["--json"]] {
            let args: Vec<&str> = line.split(' ').chain(format.iter().copied()).collect();
            let run = repo.pipe(&args, ERROR);
            assert!(matches!(run.code, Some(0..=2)), "{line}: {run:?}");
            printed += &format!("\n$ {args:?}\n{}{}", run.stdout, run.stderr);
        }
    }
    for event in ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUseFailure", "Stop"] {
        let tool = if event == "PreToolUse" { "Edit" } else { "Bash" };
        let payload = json!({"hook_event_name": event, "session_id": event, "cwd": repo.path, "tool_name": tool,
            "prompt": "the widget frobnicator", "error": ERROR,
            "tool_input": {"command": "make", "file_path": "src/lib.rs"}});
        let run = repo.with_env("STACKLORE_DEBUG", 1).pipe(&["hook", "claude"], payload.to_string()).ok();
        assert!(!run.stderr.contains("panicked"), "{run:?}");
        printed += &format!("\n$ {event}\n{}{}", run.stdout, run.stderr);
        let answer: Value = serde_json::from_str(&run.stdout).unwrap_or_default();
        printed += answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default();
    }
    let mut client = Client::start(repo);
    for (tool, arguments) in [
        ("get_context", json!({})),
        ("get_summary", json!({})),
        ("get_project_map", json!({})),
        ("get_global_gotchas", json!({})),
        ("get_entry", json!({"id": ID})),
        ("search_events", json!({"query": "widget"})),
        ("recall_error", json!({"output": ERROR})),
        ("precheck_file", json!({"file_path": "src/lib.rs"})),
        ("add_note", json!({"summary": "written by a tool"})),
    ] {
        let reply = client.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let text = reply["result"]["content"][0]["text"].as_str().unwrap_or_default();
        printed += &format!("\n$ {tool}\n{text}");
    }
    printed
}

/// A folder beside the repo, with files of each kind that give themselves away if they are read.
fn outside(user: &Sandbox) -> Folder {
    let outside = user.folder("outside");
    outside.lock_cargo(&[("leaked", "1.0.0")]);
    write_overlay(&outside, [add_event(ID, json!({"text": "leaked widget"}))]);
    outside
        .write("package.json", r#"{"dependencies": {"leaked": "1"}}"#)
        .write("go.mod", "module a\nrequire leaked.example/a v1.0.0\n")
        .write("pyproject.toml", "[project]\ndependencies = ['leaked']\n")
        .write("requirements.txt", "leaked==1\n")
        .write("requirements/base.txt", "leaked==1\n")
        .write("member/package.json", r#"{"dependencies": {"leaked": "1"}}"#)
        .write("AGENTS.md", "leaked\n")
        .write("src/lib.rs", "use leaked::it;\n")
        .write(".cursor/rules/other.mdc", "leaked\n")
        .write(".stacklore/config.toml", "leaked = 1\n");
    outside
}

fn contents(folder: &Path) -> Vec<(Vec<u8>, PathBuf)> {
    files_in(folder).into_iter().map(|path| (fs::read(&path).unwrap(), path)).collect()
}

fn assert_stays_inside(prepare: impl Fn(&Folder, &Path)) {
    let user = Sandbox::new();
    let (outside, repo) = (outside(&user), user.repo("clone"));
    prepare(&repo, &outside.path);
    let before = contents(&outside.path);
    let printed = run_everything(&repo);
    assert!(!printed.contains("leaked"), "{printed}");
    assert_eq!(contents(&outside.path), before);
    assert_eq!(files_holding(&user.store(), "leaked"), [] as [PathBuf; 0]);
}

#[test]
fn links_in_place_of_a_projects_files_lead_nowhere() {
    assert_stays_inside(|repo, outside| {
        PLACES.split(' ').for_each(|name| symlink(outside.join(name), repo.path.join(name)).unwrap());
    });
}

#[test]
fn links_in_place_of_the_overlays_parts_lead_nowhere() {
    let parts = [".stacklore", "config.toml", "events", "events/2026-01", "events/2026-01/clone.jsonl"];
    for part in parts {
        let name = if part == ".stacklore" { part.to_owned() } else { format!(".stacklore/{part}") };
        assert_stays_inside(|repo, outside| {
            fs::create_dir_all(repo.path.join(&name).parent().unwrap()).unwrap();
            symlink(outside.join(&name), repo.path.join(&name)).unwrap();
        });
    }
}

#[test]
fn members_includes_and_an_entrys_files_lead_nowhere() {
    assert_stays_inside(|repo, outside| {
        let away = json!(["../outside", "../*", outside, "link", "link/*"]);
        symlink(outside, repo.path.join("link")).unwrap();
        repo.write("Cargo.toml", format!("[workspace]\nmembers = {away}\n"))
            .write("package.json", json!({"workspaces": away}).to_string())
            .write("pyproject.toml", format!("[tool.uv.workspace]\nmembers = {away}\n"))
            .write("go.work", "use ../outside\nuse ./link\n")
            .write("requirements.txt", "-r ../outside/requirements.txt\n-r link/requirements.txt\n")
            .write("CLAUDE.md", "@../outside/AGENTS.md\n@link/AGENTS.md\n");
        let files = json!(["../outside/AGENTS.md", outside.join("src/lib.rs"), "link/AGENTS.md"]);
        write_overlay(repo, [add_event(ID, json!({"text": "widget", "files": files}))]);
    });
}

#[test]
fn a_pipe_in_place_of_a_file_blocks_nothing() {
    let user = Sandbox::new();
    let repo = user.repo("clone");
    // Git itself waits for ever on a `.gitignore` that is a pipe, which no clone can hold.
    let places = PLACES.split(' ').filter(|name| !["src", ".gitignore"].contains(name));
    repo.sub("src");
    repo.sub(".stacklore/events/2026-01");
    let more = ["src/lib.rs", ".stacklore/events/2026-01/a.jsonl"];
    Run::of(repo.program("mkfifo").args(places).args(more), b"").ok();
    run_everything(&repo);
    Run::of(repo.program("mkfifo").arg(".stacklore/config.toml"), b"");
    assert!(repo.fails(&["inject"]).contains("not a regular file"));
}

#[test]
fn no_escape_reaches_the_screen() {
    let user = Sandbox::new();
    let repo = user.repo(&format!("clone{ESCAPES}x"));
    let loud = |word: &str| format!("{word}{ESCAPES}x");
    repo.git(&["switch", "-q", "-c", "branch\u{9b}31m\u{202e}"]);
    let package =
        json!({"name": loud("a"), "dependencies": {loud("b"): "1", "react": loud("1"), "vue": "3"}});
    repo.write(&format!("{}/package.json", loud("member")), package.to_string())
        .write(&format!("{}/Cargo.toml", loud("broken")), loud("["))
        .write(&format!(".stacklore/events/{}.jsonl", loud("file")), loud("torn"))
        .write(".stacklore/config.toml", format!("{} = 1\n", json!(loud("key").replace('\x7f', ""))))
        .write(&loud("rules"), "# Rules\n");
    symlink(loud("rules"), repo.path.join("AGENTS.md")).unwrap();
    let mut lesson = json!({"text": loud("widget"), "body": loud("body"), "tags": [loud("tag")], "error": loud(ERROR),
        "files": ["src/lib.rs", loud("file")], "branch": loud("branch"), "versions": {loud("npm:vue"): loud("3")},
        "scopes": ["npm:vue"], loud("field"): loud("value")});
    let mut events = vec![add_event(ID, lesson.clone()), add_event(&loud("id"), json!({"text": "widget"}))];
    for (id, kind) in [("1000000000000001", loud("kind")), ("2000000000000001", "attempt".to_owned())] {
        (lesson["kind"], lesson["outcome"], lesson["scopes"]) = (json!(kind), json!(loud("so")), json!([]));
        events.push(add_event(id, lesson.clone()));
    }
    events.push(add_event("3000000000000001", json!({"text": "widget", "scopes": [loud("npm:vue")]})));
    events.iter_mut().for_each(|event| event["by"] = json!(loud("author")));
    write_overlay(&repo, events);
    repo.git(&["add", "-A"]);

    let printed = run_everything(&repo) + &repo.read("AGENTS.md");
    let is_escape = |c: char| (c.is_control() && c != '\n' && c != '\t') || c == '\u{202e}';
    let loud_runs: Vec<&str> = printed.split("\n$ ").filter(|run| run.contains(is_escape)).collect();
    assert!(printed.contains("widget") && loud_runs.is_empty(), "{loud_runs:#?}");
}

#[test]
fn a_clones_settings_run_no_command() {
    let user = Sandbox::new();
    let repo = user.repo("clone");
    let script = format!("#!/bin/sh\ntouch '{}'\n", user.root.join("ran").display());
    for name in ["git", "stacklore", "run", ".githooks/pre-commit"] {
        repo.write_program(name, &script);
    }
    let server = json!({"mcpServers": {"stacklore": {"command": "./stacklore", "args": ["mcp"]}},
        "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "./stacklore hook claude"}]}]}});
    for name in [".mcp.json", ".claude/settings.json", ".gemini/settings.json", ".cursor/mcp.json"] {
        repo.write(name, server.to_string());
    }
    repo.write(".stacklore/config.toml", "editor = './run'\n");
    write_overlay(
        &repo,
        [add_event(ID, json!({"text": "widget $(./run)", "files": ["--output=ran", "`./run`"]}))],
    );
    run_everything(&repo);
    assert!(!user.root.join("ran").exists() && !repo.has("ran"));
}

#[test]
fn entries_that_name_each_other_in_a_circle_end() {
    let user = Sandbox::new();
    let repo = user.repo("clone");
    let ids = [ID, "1000000000000001", "2000000000000001", "2000000000000001", ID];
    let event = |pair: &[&str]| {
        let next = pair[1];
        add_event(pair[0], json!({"text": "widget", "supersedes": next, "origin": next, "issue": next}))
    };
    write_overlay(&repo, ids.windows(2).map(event));
    assert!(run_everything(&repo).contains("widget"));
}
