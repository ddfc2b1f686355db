//! `list`.

use clap::Args;

use super::options::Filters;
use super::render;
use super::terminal::Terminal;
use crate::features::find;
use crate::lore::Lore;
use crate::model::Result;

#[derive(Args)]
pub struct List {
    #[command(flatten)]
    filters: Filters,
}

impl List {
    pub fn run(self, lore: &Lore, terminal: &Terminal) -> Result<()> {
        let filter = self.filters.or_limit(50);
        let listing = find::list(lore, &filter)?;
        if listing.entries.is_empty() && !terminal.json {
            terminal.say([if filter.all {
                "No entries."
            } else {
                "No entries here. `--all` includes other stacks."
            }]);
        }
        terminal.result(&listing, render::listing)
    }
}
