//! The `precheck` command.

use std::process::ExitCode;

use clap::Args;

use super::render::{HEADING, counted};
use super::terminal::Terminal;
use crate::features::precheck;
use crate::features::score::{self, Cause};
use crate::lore::Lore;
use crate::model::{Error, Result};
use crate::storage::tally::Trigger;

#[derive(Args)]
pub struct Precheck {
    /// The files or folders to check; the staged files if none is given
    #[arg(value_name = "FILE")]
    files: Vec<String>,
    /// Fail if there is a failed attempt, an open issue or a known mistake in them
    #[arg(long)]
    strict: bool,
}

impl Precheck {
    pub fn run(self, lore: &Lore, terminal: &Terminal) -> Result<ExitCode> {
        let check = precheck::run(lore, &self.files)?;
        // The names of a commit's files are not kept, and each entry names its own.
        score::log_printed(lore, Trigger::Warning, Cause::Text(""), &check.entries);
        let count = check.entries.len() + check.mistakes.findings.len();
        terminal.result(&check, |page, check| {
            if count > 0 || !check.churn.is_empty() {
                page.styled_line(HEADING, "stacklore knows of trouble in these files:");
            }
            page.plain(check.text());
        })?;
        if self.strict && count > 0 {
            let found = counted(count, "warning", "warnings");
            return Err(Error::new(format!("{found} under --strict")).with_hint(
                "correct the code, close an issue with `stacklore fix`, or hide an entry with `stacklore mute ID`",
            ));
        }
        Ok(ExitCode::SUCCESS)
    }
}
