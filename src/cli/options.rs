//! The arguments that several commands share.

use std::path::PathBuf;

use clap::Args;

use super::terminal::{Terminal, read_output};
use crate::agents::Agent;
use crate::features::change::Written;
use crate::features::curate::Promotion;
use crate::features::find::{Filter, StatusFilter};
use crate::features::input::Mistake;
use crate::features::record::Destination;
use crate::lore::Lore;
use crate::model::{Error, Kind, Layer, Outcome, Result, Time};
use crate::os::files::Effect;
use crate::os::system;

// Chooses which of the project's two layers a write goes to.
#[derive(Args)]
pub struct ProjectLayerFlags {
    /// Put it in the repo's overlay, which the team shares
    #[arg(long, conflicts_with = "private")]
    repo: bool,
    /// Put it in this project's private layer, which only you see
    #[arg(long)]
    private: bool,
}

impl ProjectLayerFlags {
    pub fn or(&self, otherwise: Destination) -> Destination {
        match self {
            Self { repo: true, .. } => Destination::Repo,
            Self { private: true, .. } => Destination::Private,
            _ => otherwise,
        }
    }
}

#[derive(Args)]
pub struct LayerFlags {
    /// Put it in the global layer, even with no scope
    #[arg(long, conflicts_with_all = ["repo", "private"])]
    global: bool,
    #[command(flatten)]
    in_project: ProjectLayerFlags,
}

impl LayerFlags {
    pub fn destination(&self) -> Destination {
        self.in_project.or(if self.global { Destination::Global } else { Destination::ByScope })
    }
}

#[derive(Args, Clone, Copy, Default)]
pub struct DryRun {
    /// Say what would be done, and do nothing
    #[arg(long)]
    dry_run: bool,
}

impl DryRun {
    pub fn effect(self) -> Effect {
        if self.dry_run { Effect::DryRun } else { Effect::Write }
    }

    pub fn verb(self, did: &'static str, would: &'static str) -> &'static str {
        if self.dry_run { would } else { did }
    }
}

pub fn parse_agent(name: &str) -> Result<Agent> {
    let names = || Agent::ALL.map(Agent::name).join(", ");
    Agent::named(name)
        .ok_or_else(|| Error::usage("no such agent").with_hint(format!("choose from {}", names())))
}

/// Parses a date, or a duration before now such as `7d`.
pub fn parse_time(text: &str) -> Result<Time> {
    system::now().parse_relative(text)
}

#[derive(Args)]
pub struct Filters {
    /// starter, source, global, private or repo
    #[arg(long)]
    layer: Option<Layer>,
    /// gotcha, pattern, convention, decision, issue, attempt, fix, note, plan, task, bookmark, branch, session or change
    #[arg(long)]
    kind: Option<Kind>,
    /// active, proposed, rejected, forgotten, superseded, muted or any
    #[arg(long)]
    status: Option<StatusFilter>,
    /// Only entries about this package or stack
    #[arg(long)]
    scope: Option<String>,
    /// Only entries with this tag
    #[arg(long)]
    tag: Option<String>,
    /// Only this project's entries that were written on this branch
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Only entries changed since then, like 7d or 2026-01-31
    #[arg(long, value_name = "WHEN", value_parser = parse_time)]
    since: Option<Time>,
    /// The maximum number of entries; 0 for no limit
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Include entries for other stacks and versions
    #[arg(long)]
    all: bool,
}

impl Filters {
    pub fn with_default_limit(self, default: usize) -> Filter {
        self.with_defaults(default, StatusFilter::Shown)
    }

    pub fn with_defaults(self, default_limit: usize, default_status: StatusFilter) -> Filter {
        let Self { layer, kind, status, scope, tag, branch, since, limit, all } = self;
        let limit = Some(limit.unwrap_or(default_limit)).filter(|&it| it > 0);
        Filter {
            layer,
            kind,
            status: status.unwrap_or(default_status),
            branch,
            scope,
            tag,
            since,
            all,
            limit,
        }
    }
}

#[derive(Args)]
pub struct IdArg {
    /// An entry's full or short id
    pub id: String,
}

#[derive(Args)]
pub struct IdArgs {
    /// The entries' full or short ids
    #[arg(required = true, value_name = "ID")]
    pub ids: Vec<String>,
}

impl IdArgs {
    /// Prints what `act` wrote. In JSON that is the entry itself for one id, and a list for several.
    pub fn run(
        self,
        lore: &Lore,
        terminal: &Terminal,
        act: impl FnOnce(&Lore, &[String]) -> Result<Vec<Written>>,
    ) -> Result<()> {
        match act(lore, &self.ids)?.as_slice() {
            [written] if self.ids.len() == 1 => terminal.written(written),
            all => terminal.written_all(all),
        }
    }
}

#[derive(Args)]
pub struct ScopeArgs {
    /// The packages and versions that it applies to [default: its own scopes, else those that its text suggests]
    #[arg(long = "scope", value_name = "SCOPE")]
    scopes: Vec<String>,
    /// Without --scope, make it apply in every project
    #[arg(long)]
    global: bool,
}

impl ScopeArgs {
    pub fn promotion(self) -> Promotion {
        Promotion::new(self.scopes, self.global)
    }
}

#[derive(Args)]
#[group(multiple = false)]
pub struct OutcomeFlags {
    /// It did not work
    #[arg(long)]
    failed: bool,
    /// It worked
    #[arg(long)]
    worked: bool,
    /// It helped, but was not enough
    #[arg(long)]
    partial: bool,
}

impl OutcomeFlags {
    pub fn outcome(&self) -> Option<Outcome> {
        let flags = [
            (self.failed, Outcome::Failed),
            (self.worked, Outcome::Worked),
            (self.partial, Outcome::Partial),
        ];
        flags.into_iter().find_map(|(is_set, outcome)| is_set.then_some(outcome))
    }
}

#[derive(Args)]
pub struct MistakeArgs {
    /// A file with the error output that it explains; - for stdin. Repeat it for other wordings
    #[arg(long = "error-file", value_name = "FILE")]
    error_files: Vec<PathBuf>,
    /// A name that is at fault, like numpy.trapz [default: those that its error or text says are gone]
    #[arg(long = "symbol", value_name = "NAME")]
    symbols: Option<Vec<String>>,
    /// A regular expression for code that shows the mistake, in a file that imports the package
    #[arg(long = "match", value_name = "REGEX", allow_hyphen_values = true)]
    matches: Option<Vec<String>>,
    /// Apply --match to these files instead, like '*.css'
    #[arg(long = "in", value_name = "GLOB")]
    paths: Option<Vec<String>>,
}

impl MistakeArgs {
    /// The first error, and the rest.
    pub fn read(self, lore: &Lore) -> Result<(Option<String>, Mistake)> {
        let Self { error_files, symbols, matches, paths } = self;
        let mut outputs = error_files.iter().map(|path| read_output(lore, path));
        let first = outputs.next().transpose()?;
        let errors = first.as_ref().map(|_| outputs.collect()).transpose()?;
        Ok((first, Mistake { errors, symbols, matches, paths }))
    }
}
