//! The `add`, `issue`, `attempt`, `fix`, `decision` and `note` commands.

use clap::Args;

use super::options::{LayerFlags, MistakeArgs, OutcomeFlags, ProjectLayerFlags};
use crate::features::change::Written;
use crate::features::input::Draft;
use crate::features::record::{self, Destination};
use crate::lore::Lore;
use crate::model::{Kind, Result};

// The arguments that every kind of entry takes.
#[derive(Args)]
struct Fields {
    /// The entry's text, in one line
    text: String,
    /// The package and versions that it applies to, like 'cargo:axum@>=0.8'; with several, all must match
    #[arg(long = "scope", value_name = "SCOPE")]
    scopes: Vec<String>,
    /// More detail, which a packet includes when there is room
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    body: Option<String>,
    #[command(flatten)]
    mistake: MistakeArgs,
    /// A file that it is about
    #[arg(long = "file", visible_alias = "at", value_name = "PATH[:LINE]")]
    files: Vec<String>,
    /// A keyword to find it by
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// The entry that this one replaces
    #[arg(long, value_name = "ID")]
    supersedes: Option<String>,
}

impl Fields {
    fn draft(self, lore: &Lore, kind: Kind) -> Result<Draft> {
        let Self { text, scopes, body, mistake, files, tags, supersedes } = self;
        let (error, mistake) = mistake.read(lore)?;
        Ok(Draft { kind, text, body, scopes, files, tags, error, mistake, supersedes, ..Draft::default() })
    }
}

#[derive(Args)]
pub struct Add {
    /// gotcha, pattern, convention or decision
    #[arg(long, default_value = "gotcha")]
    kind: Kind,
    #[command(flatten)]
    fields: Fields,
    #[command(flatten)]
    layer: LayerFlags,
}

impl Add {
    pub fn run(self, lore: &Lore) -> Result<Written> {
        record::add(lore, &self.fields.draft(lore, self.kind)?, self.layer.destination())
    }
}

// An entry that stays in its project.
#[derive(Args)]
pub struct ProjectEntry {
    #[command(flatten)]
    fields: Fields,
    #[command(flatten)]
    layer: ProjectLayerFlags,
}

impl ProjectEntry {
    pub fn run(self, lore: &Lore, kind: Kind) -> Result<Written> {
        self.record(lore, kind, |draft| draft)
    }

    /// `complete` adds the fields that only this kind has.
    fn record(self, lore: &Lore, kind: Kind, complete: impl FnOnce(Draft) -> Draft) -> Result<Written> {
        record::add(lore, &complete(self.fields.draft(lore, kind)?), self.layer.or(Destination::Project))
    }
}

#[derive(Args)]
pub struct Decision {
    /// Why the decision was made
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// An option that was turned down
    #[arg(long = "alternative", value_name = "TEXT")]
    alternatives: Vec<String>,
    #[command(flatten)]
    entry: ProjectEntry,
}

impl Decision {
    pub fn run(self, lore: &Lore) -> Result<Written> {
        let Self { reason, alternatives, entry } = self;
        entry.record(lore, Kind::Decision, |draft| Draft { reason, alternatives, ..draft })
    }
}

#[derive(Args)]
pub struct Fix {
    /// The issue's id [default: this branch's newest open issue]
    #[arg(long, value_name = "ID")]
    issue: Option<String>,
    #[command(flatten)]
    entry: ProjectEntry,
}

impl Fix {
    pub fn run(self, lore: &Lore) -> Result<Written> {
        self.entry.record(lore, Kind::Fix, |draft| Draft { issue: self.issue, ..draft })
    }
}

#[derive(Args)]
pub struct Attempt {
    #[command(flatten)]
    outcome: OutcomeFlags,
    #[command(flatten)]
    step: Fix,
}

impl Attempt {
    pub fn run(self, lore: &Lore) -> Result<Written> {
        let (Fix { issue, entry }, outcome) = (self.step, self.outcome.outcome());
        entry.record(lore, Kind::Attempt, |draft| Draft { issue, outcome, ..draft })
    }
}
