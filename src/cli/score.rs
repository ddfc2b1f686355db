//! The `score` command.

use clap::{Args, ValueEnum};

use super::options::parse_time;
use super::terminal::Terminal;
use crate::features::score;
use crate::lore::Lore;
use crate::model::{Result, Time};

#[derive(Args)]
pub struct Score {
    /// How to print it
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Count from this time on, like 7d or 2026-01-31 [default: 30d]
    #[arg(long, value_name = "WHEN", value_parser = parse_time)]
    since: Option<Time>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    /// A line of Markdown for a README
    Badge,
}

impl Score {
    pub fn run(self, lore: &Lore, terminal: &Terminal) -> Result<()> {
        let terminal = Terminal::new(terminal.json || self.format == Format::Json);
        terminal.result(&score::run(lore, self.since)?, |page, score| {
            page.plain(if self.format == Format::Badge { score.badge() } else { score.text() });
        })
    }
}
