//! `add`, `issue`, `attempt`, `fix`, `decision` and `note`.

use std::path::PathBuf;

use clap::Args;

use super::options::{AnyLayer, InProject, OutcomeFlags};
use super::terminal::read_input;
use crate::features::change::Written;
use crate::features::input::Draft;
use crate::features::record::{self, Destination};
use crate::lore::Lore;
use crate::model::{Kind, Outcome, Result};
use crate::text::output;

// What every kind of entry takes.
#[derive(Args)]
struct Fields {
    /// One line
    text: String,
    /// Where it holds, like 'cargo:axum@>=0.8'; with several, all must match
    #[arg(long = "scope", value_name = "SCOPE")]
    scopes: Vec<String>,
    /// More detail, which a packet has when there is room
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    body: Option<String>,
    /// The raw error that it explains; - for stdin
    #[arg(long, value_name = "FILE")]
    error_file: Option<PathBuf>,
    /// A file that it is about
    #[arg(long = "file", visible_alias = "at", value_name = "PATH[:LINE]")]
    files: Vec<String>,
    /// A word to find it by
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// The entry that this one replaces
    #[arg(long, value_name = "ID")]
    supersedes: Option<String>,
}

impl Fields {
    fn draft(self, lore: &Lore, kind: Kind) -> Result<Draft> {
        let Self { text, scopes, body, error_file, files, tags, supersedes } = self;
        let error =
            error_file.map(|path| read_input(lore, &path, |source| output::read(source))).transpose()?;
        Ok(Draft { kind, text, body, scopes, files, tags, error, supersedes, ..Draft::default() })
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
    layer: AnyLayer,
}

impl Add {
    pub fn run(self, lore: &Lore) -> Result<Written> {
        record::add(lore, &self.fields.draft(lore, self.kind)?, self.layer.destination())
    }
}

// An entry that stays in its project.
#[derive(Args)]
pub struct Plain {
    #[command(flatten)]
    fields: Fields,
    #[command(flatten)]
    layer: InProject,
}

impl Plain {
    pub fn run(self, lore: &Lore, kind: Kind) -> Result<Written> {
        self.record(lore, kind, None, None)
    }

    fn record(
        self,
        lore: &Lore,
        kind: Kind,
        issue: Option<String>,
        outcome: Option<Outcome>,
    ) -> Result<Written> {
        let draft = Draft { issue, outcome, ..self.fields.draft(lore, kind)? };
        record::add(lore, &draft, self.layer.or(Destination::Project))
    }
}

#[derive(Args)]
pub struct Decision {
    /// Why it was taken
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// An option that was turned down
    #[arg(long = "alternative", value_name = "TEXT")]
    alternatives: Vec<String>,
    #[command(flatten)]
    entry: Plain,
}

impl Decision {
    pub fn run(self, lore: &Lore) -> Result<Written> {
        let Self { reason, alternatives, entry } = self;
        let draft = Draft { reason, alternatives, ..entry.fields.draft(lore, Kind::Decision)? };
        record::add(lore, &draft, entry.layer.or(Destination::Project))
    }
}

#[derive(Args)]
pub struct Fix {
    /// Its issue [default: this branch's newest open one]
    #[arg(long, value_name = "ID")]
    issue: Option<String>,
    #[command(flatten)]
    entry: Plain,
}

impl Fix {
    pub fn run(self, lore: &Lore) -> Result<Written> {
        self.entry.record(lore, Kind::Fix, self.issue, None)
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
        self.step.entry.record(lore, Kind::Attempt, self.step.issue, self.outcome.outcome())
    }
}
