//! The tools for workspaces, projects and their entries.

use crate::features::find::{self, Filter};
use crate::features::projects::{self, Profile};
use crate::features::{attach, work};
use crate::mcp::entries;
use crate::mcp::lessons::ID;
use crate::mcp::parameter::{Parameter, Shape};
use crate::mcp::reply::{MAX_TOKENS, Reply, line};
use crate::mcp::tool::{Effect, Tool};

#[rustfmt::skip]
const KINDS: Shape = Shape::OneOf(&[
    "gotcha", "pattern", "convention", "decision", "issue", "attempt", "fix", "note",
    "plan", "task", "bookmark", "branch", "session", "change",
]);

pub const LIST_WORKSPACES: Tool = Tool {
    name: "list_workspaces",
    description: "This project's workspaces, with their numbers of entries. * marks the selected one.",
    parameters: &[],
    effect: Effect::Reads,
    run: |lore, _| Ok(Reply::new(work::workspaces(lore)?.text())),
};

pub const SELECT_WORKSPACE: Tool = Tool {
    name: "select_workspace",
    description: "Switch this checkout to a workspace with its own plan, tasks and notes.",
    parameters: &[Parameter::required(
        "name",
        Shape::Line(60),
        "A new name creates one; `default` goes back",
    )],
    effect: Effect::Writes,
    run: |lore, arguments| Ok(Reply::new(work::select_workspace(lore, arguments.required("name"))?.text())),
};

pub const LIST_PROJECTS: Tool = Tool {
    name: "list_projects",
    description: "The user's known projects, whose names and paths work as `project`.",
    parameters: &[],
    effect: Effect::Reads,
    run: |lore, _| {
        let row = |it: &Profile| {
            let folder = it.root.as_ref().map_or("not on this machine".into(), |root| root.to_string_lossy());
            let (count, stacks) = (it.private + it.repo, it.stacks.join(", "));
            line(&format!("- {} ({folder}): {count} entries. {stacks}", it.name)) + "\n"
        };
        let rows: Vec<String> = projects::list(lore)?.projects.iter().map(row).collect();
        Ok(if rows.is_empty() {
            Reply::new("No project is known yet.")
        } else {
            Reply::fitting(rows.len(), MAX_TOKENS, |count| rows[..count].concat())
        })
    },
};

pub const CURRENT_PROJECT: Tool = Tool {
    name: "current_project",
    description: "The project, branch and workspace that calls go to.",
    parameters: &[],
    effect: Effect::Reads,
    run: |lore, _| {
        lore.require_project()?;
        let (project, workspace) = (lore.project(), work::workspaces(lore)?.selected);
        let branch = project.branch().map(|branch| format!(", branch {branch}")).unwrap_or_default();
        let (name, root) = (project.name(), project.root.display());
        Ok(Reply::new(line(&format!("{name} ({root}){branch}, workspace {workspace}"))))
    },
};

pub const LIST_ENTRIES: Tool = Tool {
    name: "list_entries",
    description: "The entries that apply here, of every branch, newest first.",
    parameters: &[
        Parameter::optional("kind", KINDS, "Only this kind"),
        Parameter::optional("limit", Shape::Integer(1, 100), "Default 20"),
    ],
    effect: Effect::Reads,
    run: |lore, arguments| {
        let filter = Filter {
            kind: arguments.parsed("kind")?,
            limit: arguments.number("limit").or(Some(20)),
            ..Filter::default()
        };
        Ok(entries::listing("Entries, newest first.", &find::list(lore, &filter)?, "There are none."))
    },
};

pub const FORGET_ENTRY: Tool = Tool {
    name: "forget_entry",
    description: "Forget one of this project's own entries. The user can restore it.",
    parameters: &[ID],
    effect: Effect::Writes,
    run: |lore, arguments| Ok(entries::written(&work::forget_project_entry(lore, arguments.required("id"))?)),
};

pub const ATTACH_FILE: Tool = Tool {
    name: "attach_file",
    description: "Attach a screenshot or a PDF to an entry, privately. It is not redacted. get_entry returns it.",
    parameters: &[
        ID,
        Parameter::required("file_path", Shape::Text, "A PNG, JPEG, GIF, WebP or PDF; at most 25 MiB"),
    ],
    effect: Effect::Writes,
    run: |lore, arguments| {
        let file = arguments.required("file_path");
        Ok(entries::written(&attach::add(lore, arguments.required("id"), file.as_ref())?))
    },
};
