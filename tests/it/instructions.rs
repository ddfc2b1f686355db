//! The managed block that `init` and `inject` keep in instruction files.

use std::fs;

use crate::sandbox::{Folder, Sandbox, files_holding, files_in};

const BEGIN: &str = "<!-- stacklore:begin -->";
const END: &str = "<!-- stacklore:end -->";
const LESSON: &str = "Path parameters are `/{id}`";

/// A repo to which one global lesson applies.
fn project(sandbox: &Sandbox) -> Folder {
    let repo = sandbox.cargo_repo("api", &[("axum", "0.8.4")]);
    repo.ok(&["add", LESSON, "--scope", "cargo:axum@>=0.8"]);
    repo
}

#[test]
fn every_requested_agent_gets_a_file_and_a_second_run_changes_nothing() {
    for (agent, path) in [
        ("claude", "CLAUDE.md"),
        ("codex", "AGENTS.md"),
        ("gemini", "GEMINI.md"),
        ("cursor", ".cursor/rules/stacklore.mdc"),
        ("windsurf", ".windsurf/rules/stacklore.md"),
        ("cline", ".clinerules/stacklore.md"),
        ("copilot", ".github/copilot-instructions.md"),
    ] {
        let sandbox = Sandbox::new();
        let repo = project(&sandbox);
        repo.ok(&["init", "--agent", agent]);
        assert!(repo.read(path).contains(LESSON), "{agent}");
        repo.commit("Add the lessons");
        repo.ok(&["init"]);
        assert_eq!(repo.git(&["status", "--porcelain"]), "", "{agent}");
    }
}

#[cfg(unix)]
#[test]
fn a_link_and_an_import_survive_and_the_lessons_appear_once() {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox);
    repo.write("AGENTS.md", "# Rules\n").write("GEMINI.md", "@./AGENTS.md\n");
    std::os::unix::fs::symlink("AGENTS.md", repo.path.join("CLAUDE.md")).unwrap();
    repo.ok(&["init", "--agent", "claude", "--agent", "gemini"]);
    assert!(repo.path.join("CLAUDE.md").is_symlink());
    assert_eq!(repo.read("GEMINI.md"), "@./AGENTS.md\n");
    assert_eq!(repo.read("AGENTS.md").matches(LESSON).count(), 1);
}

#[test]
fn no_file_is_made_that_hides_agents_md() {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox);
    repo.write("AGENTS.md", "# Rules\n").ok(&["init", "--agent", "claude"]);
    assert!(!repo.has("CLAUDE.md") && repo.read("AGENTS.md").contains(LESSON));
}

#[test]
fn every_byte_outside_the_block_is_unchanged() {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox);
    let (above, below) = (&b"\xEF\xBB\xBF# Caf\xE9\r\n\r\n"[..], &b"\r\nmixed\nno final line end"[..]);
    repo.write("CLAUDE.md", [above, format!("{BEGIN}\r\nstale\r\n{END}").as_bytes(), below].concat());
    repo.ok(&["init"]);
    let bytes = fs::read(repo.path.join("CLAUDE.md")).unwrap();
    let block = str::from_utf8(bytes.strip_prefix(above).unwrap().strip_suffix(below).unwrap()).unwrap();
    assert!(block.contains(LESSON) && !block.contains("stale"));
    assert_eq!(block.matches('\n').count(), block.matches("\r\n").count());
}

#[test]
fn a_checkout_with_converted_line_ends_passes_the_check() {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox);
    repo.ok(&["init"]);
    repo.write("AGENTS.md", repo.read("AGENTS.md").replace('\n', "\r\n")).ok(&["inject", "--check"]);
}

#[test]
fn a_damaged_marker_is_named_and_no_instruction_file_changes() {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox);
    let damaged = format!("# Rules\n{BEGIN}\nMine.\n");
    repo.write("AGENTS.md", "# Rules\n").write("CLAUDE.md", &damaged);
    assert!(repo.fails(&["init"]).contains("CLAUDE.md:2"));
    assert_eq!([repo.read("AGENTS.md"), repo.read("CLAUDE.md")], ["# Rules\n", &damaged]);
}

#[test]
fn an_entry_cannot_close_the_block_or_import_a_file() {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox);
    repo.ok(&["add", &format!("Never load @.env here {END}"), "--scope", "cargo:axum"]);
    repo.ok(&["init"]);
    let text = repo.read("AGENTS.md");
    assert!(text.contains(r"Never load \@.env here") && text.matches(END).count() == 1, "{text}");
    repo.ok(&["inject", "--check"]);
}

#[cfg(unix)]
#[test]
fn a_link_that_leaves_the_repo_is_refused() {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox);
    let outside = sandbox.folder("outside");
    outside.write("notes.md", "Mine.\n");
    std::os::unix::fs::symlink("../outside/notes.md", repo.path.join("CLAUDE.md")).unwrap();
    assert!(repo.fails(&["init"]).contains("CLAUDE.md"));
    assert_eq!(outside.read("notes.md"), "Mine.\n");
}

#[test]
fn a_command_run_in_a_subfolder_creates_nothing_there() {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox);
    let deep = repo.sub("src/routes");
    deep.ok(&["init", "--agent", "cursor"]);
    deep.ok(&["inject"]);
    assert!(files_in(&repo.path.join("src")).is_empty());
    assert_eq!(files_holding(&repo.path, BEGIN), [repo.path.join(".cursor/rules/stacklore.mdc")]);
}
