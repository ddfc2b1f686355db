//! Tests that plan and apply changes in real folders.

use tempfile::TempDir;

use super::*;

const BODY: &str = "- A lesson.\n";

fn project(contents: &[(&str, &str)]) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for (path, text) in contents {
        files::replace(&root.path().join(path), text.as_bytes()).unwrap();
    }
    root
}

fn apply(changes: Result<Vec<Change>>) -> Vec<Change> {
    let changes = changes.unwrap();
    changes.iter().try_for_each(Change::apply).unwrap();
    changes
}

fn put(root: &TempDir, agents: &[&str]) -> Vec<Change> {
    let agents: Vec<Agent> = agents.iter().map(|name| Agent::named(name).unwrap()).collect();
    apply(plan(root.path(), &agents, BODY))
}

fn paths(changes: &[Change]) -> Vec<&str> {
    changes.iter().map(|change| change.path.as_str()).collect()
}

fn text(root: &TempDir, path: &str) -> String {
    fs::read_to_string(root.path().join(path)).unwrap()
}

fn everything(root: &TempDir) -> Vec<(PathBuf, Option<Vec<u8>>)> {
    let walk = ignore::WalkBuilder::new(root).standard_filters(false).sort_by_file_path(Path::cmp).build();
    walk.flatten().map(|item| (item.path().to_owned(), fs::read(item.path()).ok())).collect()
}

/// The block goes to `expected`, a second run changes nothing, and removal undoes it all.
#[track_caller]
fn check(contents: &[(&str, &str)], agents: &[&str], expected: &[&str]) {
    let root = project(contents);
    let before = everything(&root);
    assert_eq!(paths(&put(&root, agents)), expected);
    for again in [put(&root, agents), put(&root, &[]), apply(plan_refresh(root.path(), BODY))] {
        assert_eq!(paths(&again), expected);
        assert!(again.iter().all(|change| change.action == Action::Unchanged));
    }
    assert_eq!(paths(&apply(plan_removal(root.path()))), expected);
    assert_eq!(everything(&root), before);
}

#[test]
fn the_files_that_exist_get_the_block_else_agents_md() {
    check(&[], &[], &["AGENTS.md"]);
    check(&[("AGENTS.md", "")], &[], &["AGENTS.md"]);
    check(&[("CLAUDE.md", "a"), ("GEMINI.md", "b\r\n")], &[], &["CLAUDE.md", "GEMINI.md"]);
    check(&[(".claude/CLAUDE.md", "a\n")], &["claude"], &[".claude/CLAUDE.md"]);
    check(&[(".clinerules", "a\n"), (".cursorrules", "b\n")], &["cline"], &[".cursorrules", ".clinerules"]);
    check(&[(".cursor/rules/own.mdc", "a\n")], &[], &[".cursor/rules/stacklore.mdc"]);
    check(&[(".cursor/rules/own.mdc", "a\n"), ("AGENTS.md", "b\n")], &[], &["AGENTS.md"]);
}

#[test]
fn each_requested_agent_gets_a_file_that_it_reads() {
    check(&[], &["claude"], &["CLAUDE.md"]);
    check(&[], &["gemini", "codex"], &["AGENTS.md", "GEMINI.md"]);
    check(&[], &["windsurf", "cline"], &[".windsurf/rules/stacklore.md", ".clinerules/stacklore.md"]);
    check(&[], &["cursor", "copilot"], &[".cursor/rules/stacklore.mdc", ".github/copilot-instructions.md"]);
    check(&[(".devin/rules/own.md", "a\n")], &["windsurf"], &[".devin/rules/stacklore.md"]);
}

#[test]
fn agents_md_is_never_hidden_and_its_override_is_not_ignored() {
    check(&[("AGENTS.md", "a\n")], &["claude"], &["AGENTS.md"]);
    check(&[], &["claude", "codex"], &["AGENTS.md"]);
    check(&[("AGENTS.md", "a\n"), ("AGENTS.override.md", "")], &[], &["AGENTS.md", "AGENTS.override.md"]);
    let root = project(&[("AGENTS.md", "a\n"), ("CLAUDE.local.md", "mine\n")]);
    assert!(put(&root, &["claude"])[0].notice.as_ref().unwrap().contains("CLAUDE.local.md hides it"));
}

#[test]
fn a_file_of_ours_that_hides_a_later_agents_md_gets_a_notice() {
    let root = project(&[]);
    put(&root, &["claude"]);
    assert_eq!(put(&root, &["codex"])[1].notice, None);
    fs::write(root.path().join("AGENTS.md"), "The team's rules.\n").unwrap();
    assert!(put(&root, &[])[1].notice.as_ref().unwrap().contains("hides AGENTS.md"));
}

#[test]
fn a_file_that_imports_the_block_gets_none_of_its_own() {
    let shared = ("AGENTS.md", "a\n");
    check(&[shared, ("CLAUDE.md", "@AGENTS.md\n"), ("GEMINI.md", "See @./AGENTS.md")], &[], &["AGENTS.md"]);
    check(&[shared, ("CLAUDE.md", "@docs/a.md\n"), ("docs/a.md", "@../AGENTS.md\n")], &[], &["AGENTS.md"]);
    check(&[shared, ("CLAUDE.md", "`@AGENTS.md`\n")], &[], &["AGENTS.md", "CLAUDE.md"]);
    check(&[("CLAUDE.md", "@GEMINI.md\n"), ("GEMINI.md", "@CLAUDE.md\n")], &[], &["GEMINI.md"]);
    let settings = (".gemini/settings.json", r#"{"context": {"fileName": ["AGENTS.md"]}} // shared"#);
    check(&[shared, settings], &["gemini"], &["AGENTS.md"]);
}

#[test]
fn a_link_checked_out_as_a_plain_file_is_left_alone() {
    check(&[("AGENTS.md", "a\n"), ("CLAUDE.md", "AGENTS.md")], &[], &["AGENTS.md"]);
    check(
        &[("AGENTS.md", "a\n"), ("CLAUDE.md", "@AGENTS.md\n"), ("GEMINI.md", "CLAUDE.md")],
        &[],
        &["AGENTS.md"],
    );
}

#[test]
fn a_block_goes_once_its_file_imports_another() {
    let root = project(&[("AGENTS.md", "a\n"), ("CLAUDE.md", "b\n")]);
    put(&root, &[]);
    fs::write(root.path().join("CLAUDE.md"), format!("@AGENTS.md\n{}", text(&root, "CLAUDE.md"))).unwrap();
    assert_eq!(put(&root, &[])[1].action, Action::Remove);
    assert_eq!(text(&root, "CLAUDE.md"), "@AGENTS.md\nb\n");
}

#[cfg(unix)]
#[test]
fn a_link_survives_and_one_that_leaves_the_project_is_refused() {
    use std::os::unix::fs::symlink;
    let root = project(&[("AGENTS.md", "a\n")]);
    symlink("AGENTS.md", root.path().join("CLAUDE.md")).unwrap();
    assert_eq!(paths(&put(&root, &["claude"])), ["AGENTS.md"]);
    assert!(root.path().join("CLAUDE.md").is_symlink());

    let outside = project(&[]);
    symlink(outside.path(), root.path().join(".cursor")).unwrap();
    assert!(plan(root.path(), &[Agent::named("cursor").unwrap()], BODY).is_err());
    symlink(outside.path().join("notes.md"), root.path().join("GEMINI.md")).unwrap();
    assert!(plan(root.path(), &[], BODY).unwrap_err().message().contains("GEMINI.md leads outside"));
}

#[test]
fn rule_files_open_with_their_front_matter() {
    let root = project(&[]);
    put(&root, &["cursor", "windsurf"]);
    assert!(text(&root, ".cursor/rules/stacklore.mdc").contains("\nalwaysApply: true\n---\n"));
    assert!(text(&root, ".windsurf/rules/stacklore.md").starts_with("---\ntrigger: always_on\n---\n"));
}

#[test]
fn a_checkout_with_converted_line_ends_is_unchanged_and_still_ours() {
    let root = project(&[]);
    let path = put(&root, &["cursor"]).remove(0).path;
    fs::write(root.path().join(&path), text(&root, &path).replace('\n', "\r\n")).unwrap();
    assert_eq!(put(&root, &[])[0].action, Action::Unchanged);
    apply(plan_removal(root.path()));
    assert!(!root.path().join(".cursor").exists());
}

#[test]
fn a_file_longer_than_its_agent_reads_gets_the_block_on_top_and_a_notice() {
    let long = "A rule of the team.\n".repeat(2000);
    let root = project(&[("AGENTS.md", &long), (".windsurfrules", &long[..13_000]), ("CLAUDE.md", &long)]);
    for change in put(&root, &[]) {
        let is_cut = change.path != "CLAUDE.md";
        assert_eq!(text(&root, &change.path).starts_with("<!-- stacklore:begin -->"), is_cut);
        assert_eq!(change.notice.is_some(), is_cut);
    }
}

#[test]
fn a_body_with_a_marker_or_an_open_fence_is_refused() {
    let root = project(&[]);
    for body in ["a\n<!-- stacklore:end -->\nb", "```\na"] {
        assert!(plan(root.path(), &[], body).is_err());
        assert!(plan(root.path(), &[], &escape_markdown(body)).is_ok());
    }
}

#[test]
fn an_edit_made_after_the_plan_is_not_overwritten() {
    let root = project(&[("AGENTS.md", "a\n")]);
    let changes = plan(root.path(), &[], BODY).unwrap();
    fs::write(root.path().join("AGENTS.md"), "b\n").unwrap();
    assert!(changes[0].apply().is_err());
    assert_eq!(text(&root, "AGENTS.md"), "b\n");
}
