//! An edit that makes a known mistake gets its lesson, from each agent's payload.

use serde_json::{Value, json};

use crate::sandbox::{Folder, Sandbox};

const BEFORE: &str = "import gridkit as gk\n\nold = gk.sum_rows(1)\nnew = 0\n";
const AFTER: &str = "import gridkit as gk\n\nold = gk.sum_rows(1)\nnew = gk.sum_rows(2)\n";

/// The agent already has the lesson from the start of its session.
fn project(agent: &str) -> Folder {
    let repo = Sandbox::new().repo("app");
    repo.write("requirements.txt", "gridkit==3.0.5\n").write("a.py", BEFORE);
    repo.ok(&["add", "Use `reduce_rows`", "--scope", "pypi:gridkit@>=3", "--symbol", "gridkit.sum_rows"]);
    repo.hook(agent, "s", json!({"hook_event_name": "SessionStart"}));
    repo
}

fn event(name: &str, tool: &str, input: Value) -> Value {
    json!({"hook_event_name": name, "tool_name": tool, "tool_input": input})
}

fn replacing(old: &str, new: &str) -> Value {
    json!({"file_path": "a.py", "old_string": old, "new_string": new})
}

#[test]
fn each_agents_edit_is_told_the_line_that_it_adds_and_no_older_one() {
    let replacement =
        replacing("old = gk.sum_rows(1)\nnew = 0", "old = gk.sum_rows(1)\nnew = gk.sum_rows(2)");
    let several = json!({"file_path": "a.py", "edits": [replacing("= 0", "= 1"), replacing("= 1", "= gk.sum_rows(2)")]});
    let patch = "*** Begin Patch\n*** Update File: a.py\n@@\n old = gk.sum_rows(1)\n-new = 0\n\
        +new = gk.sum_rows(2)\n*** End Patch\n";
    let diff = "------- SEARCH\nnew = 0\n=======\nnew = gk.sum_rows(2)\n+++++++ REPLACE\n";
    let cline = json!({"toolName": "replace_in_file", "parameters": {"path": "a.py", "diff": diff}});
    let copilot = json!({"path": "a.py", "old_str": "= 0", "new_str": "= gk.sum_rows(2)"}).to_string();
    for (agent, on_disk, mut payload) in [
        ("claude", BEFORE, event("PreToolUse", "Edit", replacement.clone())),
        ("claude", BEFORE, event("PreToolUse", "MultiEdit", several)),
        ("codex", BEFORE, event("PreToolUse", "apply_patch", json!({"command": patch}))),
        ("gemini", AFTER, event("AfterTool", "replace", replacement.clone())),
        ("cursor", AFTER, event("postToolUse", "Edit", replacement)),
        ("copilot", AFTER, json!({"toolName": "edit", "toolArgs": copilot})),
        ("cline", AFTER, json!({"postToolUse": cline})),
    ] {
        let repo = project(agent);
        repo.write("a.py", on_disk.replace('\n', "\r\n"));
        payload["session_id"] = "s".into();
        let said = repo.pipe(&["hook", agent, "--event", "postToolUse"], payload.to_string()).ok().stdout;
        assert!(said.contains("- a.py:4: gridkit >=3: Use `reduce_rows`"), "{agent}: {said}");
        assert_eq!(said.matches("reduce_rows").count(), 1, "{agent}: {said}");
        assert_eq!(repo.read("a.py"), on_disk.replace('\n', "\r\n"));
    }
}

#[test]
fn a_lesson_comes_once_for_each_file_and_again_after_compaction() {
    let repo = project("claude");
    let write = |path: &str| {
        repo.hook("claude", "s", event("PreToolUse", "Write", json!({"file_path": path, "content": AFTER})))
    };
    assert!(write("b.py").contains("- b.py:3, 4: "));
    assert_eq!(write("b.py"), "");
    assert!(write("c.py").contains("- c.py:3, 4: "));
    repo.hook("claude", "s", json!({"hook_event_name": "SessionStart", "source": "compact"}));
    assert!(write("b.py").contains("- b.py:3, 4: "));
}

#[test]
fn an_edit_that_adds_no_mistake_or_will_fail_gets_nothing() {
    let repo = project("claude");
    for (old, new) in
        [("= 0", "= gk.reduce_rows(2)"), ("absent", "gk.sum_rows(1)"), ("new = 0", "# gk.sum_rows")]
    {
        assert_eq!(repo.hook("claude", "s", event("PreToolUse", "Edit", replacing(old, new))), "", "{new}");
    }
    assert_eq!(repo.hook("claude", "s", event("PreToolUse", "Read", json!({"file_path": "a.py"}))), "");
}

#[test]
fn new_text_that_the_file_already_has_elsewhere_is_flagged_where_it_is_put() {
    let said =
        project("claude").hook("claude", "s", event("PreToolUse", "Edit", replacing("0", "gk.sum_rows(1)")));
    assert!(said.contains("- a.py:4: "), "{said}");
}

#[test]
fn a_patch_is_checked_in_each_file_that_it_adds_or_moves() {
    let patch = "*** Begin Patch\n*** Add File: b.py\n+from gridkit import sum_rows\n*** Update File: a.py\n\
        *** Move to: c.py\n@@\n new = 0\n+gk.sum_rows(3)\n*** End Patch\n";
    let said =
        project("codex").hook("codex", "s", event("PreToolUse", "apply_patch", json!({"command": patch})));
    assert!(said.contains("- b.py:1: ") && said.contains("- c.py:5: "), "{said}");
}
