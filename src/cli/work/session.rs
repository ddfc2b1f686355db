//! The `work session` command.

use clap::Subcommand;

use crate::cli::options::OutcomeFlags;
use crate::cli::render;
use crate::cli::terminal::Terminal;
use crate::features::view::Markup;
use crate::features::{curate, find, work};
use crate::lore::Lore;
use crate::model::{Kind, Result};

const DEFAULT_LIMIT: usize = 20;

#[derive(Subcommand)]
pub enum Session {
    /// List the sessions, newest first
    List {
        /// The maximum number of sessions; 0 for no limit
        #[arg(long, value_name = "N", default_value_t = DEFAULT_LIMIT)]
        limit: usize,
    },
    /// Show a session with its changed files
    Show { id: String },
    /// Save a summary of the running session, to be shown instead of its first prompt
    Save {
        /// What was done and what is next; lines after the first are its body
        summary: String,
        #[command(flatten)]
        outcome: OutcomeFlags,
    },
    /// Forget a session
    Delete {
        id: String,
        /// Erase its text permanently
        #[arg(long)]
        purge: bool,
    },
}

impl Default for Session {
    fn default() -> Self {
        Self::List { limit: DEFAULT_LIMIT }
    }
}

impl Session {
    pub fn run(self, lore: &Lore, terminal: &Terminal) -> Result<()> {
        match self {
            Self::List { limit } => {
                let sessions = work::sessions(lore, Some(limit).filter(|&limit| limit > 0))?;
                let none_yet = "No sessions yet. The hooks of `stacklore setup` record them.";
                terminal.notice_if(sessions.entries.is_empty(), none_yet);
                terminal.result(&sessions, |page, sessions| {
                    sessions.entries.iter().for_each(|it| _ = page.line(Markup::Plain.session(it)));
                    render::omitted_line(page, sessions.omitted);
                })
            }
            Self::Show { id } => terminal
                .result(&find::show(lore, work::find_session(lore, &id)?.id.as_str())?, render::details),
            Self::Save { summary, outcome } => {
                terminal.written(&work::save_session(lore, &summary, outcome.outcome())?)
            }
            Self::Delete { id, purge: false } => {
                terminal.written(&work::remove_of_kind(lore, &id, Kind::Session)?)
            }
            Self::Delete { id, purge: true } => {
                terminal.written(&curate::purge(lore, work::find_session(lore, &id)?.id.as_str())?)
            }
        }
    }
}
