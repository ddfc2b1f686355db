//! The `work branch` command.

use clap::Subcommand;

use crate::cli::options::DryRun;
use crate::cli::terminal::Terminal;
use crate::features::context::{self, ContextRequest};
use crate::features::work::{self, PruneReport};
use crate::lore::Lore;
use crate::model::Result;
use crate::os::files::Effect;

#[derive(Subcommand, Default)]
pub enum Branch {
    /// List the branches that have private entries
    #[default]
    List,
    /// Print a branch's packet, without checking it out
    Show {
        name: String,
        /// The budget, in tokens
        #[arg(short, long, value_name = "N")]
        tokens: Option<usize>,
    },
    /// Say what a branch is for
    Purpose {
        text: String,
        /// The branch [default: the current one]
        #[arg(long, value_name = "NAME")]
        branch: Option<String>,
    },
    /// Link a branch to its pull request
    Link {
        /// The pull request's URL or number
        url: String,
        /// The branch [default: the current one]
        #[arg(long, value_name = "NAME")]
        branch: Option<String>,
    },
    /// Carry over a branch's decisions, notes and errors, if stacklore did not detect its merge
    Carry { name: String },
    /// Forget the private entries of deleted branches, except those that a merge carried over
    Prune {
        /// Prune only these branches, even if this clone never had them
        names: Vec<String>,
        #[command(flatten)]
        dry_run: DryRun,
    },
}

impl Branch {
    pub fn run(self, lore: &Lore, terminal: &Terminal) -> Result<()> {
        let report =
            |done: PruneReport, effect| terminal.result(&done, |page, it| _ = page.plain(it.text(effect)));
        match self {
            Self::List => terminal.result(&work::branch_notes(lore)?, |page, notes| {
                notes.branches.iter().for_each(|note| _ = page.line(note.text()));
            }),
            Self::Show { name, tokens } => {
                let request = ContextRequest { tokens, ..ContextRequest::default() };
                let packet = context::packet(&work::on_branch(lore, &name)?, &request)?;
                terminal.notice_if(packet.text.is_empty(), "Nothing is recorded for that branch.");
                terminal.result(&packet, |page, packet| _ = page.plain(&packet.text))
            }
            Self::Purpose { text, branch } => {
                terminal.written(&work::describe_branch(lore, branch.as_deref(), Some(&text), None)?)
            }
            Self::Link { url, branch } => {
                terminal.written(&work::describe_branch(lore, branch.as_deref(), None, Some(&url))?)
            }
            Self::Carry { name } => report(work::carry_branch(lore, &name)?, Effect::Write),
            Self::Prune { names, dry_run } => {
                report(work::prune_branches(lore, &names, dry_run.effect())?, dry_run.effect())
            }
        }
    }
}
