//! The `work plan`, `work task` and `work bookmark` commands.

use clap::Subcommand;
use serde_json::json;

use crate::cli::render;
use crate::cli::terminal::Terminal;
use crate::features::view::{Listing, Markup};
use crate::features::work::{self, PlanChange, TaskChange};
use crate::lore::Lore;
use crate::model::{Kind, Progress, Result};

#[derive(Subcommand, Default)]
pub enum Plan {
    /// Show the plan with the tasks and bookmarks
    #[default]
    Show,
    /// Create or change the plan
    #[command(arg_required_else_help = true)]
    Set {
        /// The plan's goal, in one line
        summary: Option<String>,
        /// A step; the steps given replace the old ones, and one that starts with `[x]` is done
        #[arg(long = "step", value_name = "TEXT")]
        steps: Vec<String>,
    },
    /// Mark the plan as finished
    Done,
}

impl Plan {
    pub fn run(self, lore: &Lore, terminal: &Terminal) -> Result<()> {
        let change = match self {
            Self::Show => return terminal.overview(&work::board(lore)?),
            Self::Set { summary, steps } => {
                PlanChange { summary, steps: Some(steps).filter(|it| !it.is_empty()), progress: None }
            }
            Self::Done => PlanChange { progress: Some(Progress::Done), ..PlanChange::default() },
        };
        terminal.written(&work::update_plan(lore, &change)?)
    }
}

#[derive(Subcommand, Default)]
pub enum Task {
    /// List this branch's tasks
    #[default]
    List,
    /// Add a task
    Add {
        title: String,
        /// A longer description
        #[arg(long, value_name = "TEXT")]
        details: Option<String>,
    },
    /// Change a task
    Update {
        id: String,
        /// todo, in_progress, blocked or done
        #[arg(long)]
        status: Option<Progress>,
        /// The new title
        #[arg(long, value_name = "TEXT")]
        title: Option<String>,
        /// The new details
        #[arg(long, value_name = "TEXT")]
        details: Option<String>,
    },
    /// Mark a task as finished
    Done { id: String },
}

impl Task {
    pub fn run(self, lore: &Lore, terminal: &Terminal) -> Result<()> {
        terminal.written(&match self {
            Self::List => {
                let tasks = work::board(lore)?.tasks;
                terminal.notice_if(tasks.is_empty(), "No tasks on this branch.");
                return terminal.result(&json!({"entries": tasks, "omitted": 0}), |page, _| {
                    tasks.iter().for_each(|task| _ = page.line(Markup::Plain.task(task)));
                });
            }
            Self::Add { title, details } => work::add_task(lore, &title, details.as_deref())?,
            Self::Update { id, status, title, details } => {
                work::update_task(lore, &id, &TaskChange { title, details, progress: status })?
            }
            Self::Done { id } => {
                let change = TaskChange { progress: Some(Progress::Done), ..TaskChange::default() };
                work::update_task(lore, &id, &change)?
            }
        })
    }
}

#[derive(Subcommand, Default)]
pub enum Bookmark {
    /// List the bookmarks
    #[default]
    List,
    /// Add a bookmark
    Add {
        #[arg(value_name = "PATH[:LINE]")]
        place: String,
        label: String,
    },
    /// Forget a bookmark
    Remove { id: String },
}

impl Bookmark {
    pub fn run(self, lore: &Lore, terminal: &Terminal) -> Result<()> {
        match self {
            Self::List => {
                let entries = work::board(lore)?.bookmarks;
                terminal.notice_if(entries.is_empty(), "No bookmarks here.");
                terminal.result(&Listing { entries, omitted: 0 }, render::listing)
            }
            Self::Add { place, label } => terminal.written(&work::add_bookmark(lore, &place, &label)?),
            Self::Remove { id } => terminal.written(&work::remove_of_kind(lore, &id, Kind::Bookmark)?),
        }
    }
}
