//! The `work` command.

mod board;
mod branch;
mod session;
mod team;

use clap::{Args, Subcommand};

use super::render::{self, counted};
use super::terminal::Terminal;
use crate::features::work;
use crate::lore::Lore;
use crate::model::Result;

#[derive(Args)]
pub struct Work {
    #[command(subcommand)]
    topic: Option<Topic>,
}

#[derive(Subcommand)]
enum Topic {
    /// Show or change this branch's plan
    Plan(Action<board::Plan>),
    /// List, add and update tasks
    Task(Action<board::Task>),
    /// List, add and remove bookmarks in files
    Bookmark(Action<board::Bookmark>),
    /// Describe a branch, print its packet, or prune deleted branches
    Branch(Action<branch::Branch>),
    /// List, show, save and delete agents' sessions
    Session(Action<session::Session>),
    /// List and select workspaces, each with its own plan, tasks and notes
    Workspace(Action<Workspace>),
    /// Register agents, pass messages, and assign and claim tasks
    Team(team::Team),
    /// Forget this branch's private plan, tasks, bookmarks and notes
    Clear {
        /// Bring back what was cleared last
        #[arg(long)]
        undo: bool,
    },
}

// The action is optional. Without one, the topic's entries are shown.
#[derive(Args)]
struct Action<T: Subcommand> {
    #[command(subcommand)]
    action: Option<T>,
}

#[derive(Subcommand)]
enum Workspace {
    /// List the workspaces with their numbers of entries
    List,
    /// Use a workspace in this checkout; a new name creates one, and `default` is the initial one
    Select { name: String },
}

impl Work {
    pub fn run(self, lore: &Lore, terminal: &Terminal) -> Result<()> {
        match self.topic {
            None => terminal.overview(&work::board(lore)?),
            Some(Topic::Plan(plan)) => plan.action.unwrap_or_default().run(lore, terminal),
            Some(Topic::Task(task)) => task.action.unwrap_or_default().run(lore, terminal),
            Some(Topic::Bookmark(bookmark)) => bookmark.action.unwrap_or_default().run(lore, terminal),
            Some(Topic::Branch(branch)) => branch.action.unwrap_or_default().run(lore, terminal),
            Some(Topic::Session(session)) => session.action.unwrap_or_default().run(lore, terminal),
            Some(Topic::Team(team)) => team.run(lore, terminal),
            Some(Topic::Workspace(workspace)) => {
                let workspaces = match workspace.action {
                    Some(Workspace::Select { name }) => work::select_workspace(lore, &name)?,
                    _ => work::workspaces(lore)?,
                };
                terminal.result(&workspaces, |page, it| _ = page.plain(it.text()))
            }
            Some(Topic::Clear { undo }) => {
                let entries = if undo { work::undo_clear(lore)? } else { work::clear_work(lore)? };
                terminal.result(&serde_json::json!({"entries": entries}), |page, _| {
                    let count = counted(entries.len(), "entry", "entries");
                    page.line(format!("{} {count}.", if undo { "Restored" } else { "Cleared" }));
                    entries.iter().for_each(|entry| render::row(page.plain("  "), entry));
                })?;
                let can_undo = !undo && !entries.is_empty();
                terminal.notices(can_undo.then_some("`stacklore work clear --undo` brings them back."));
                Ok(())
            }
        }
    }
}
