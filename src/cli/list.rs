//! The `list` command.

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
        let filter = self.filters.with_default_limit(50);
        let listing = find::list(lore, &filter)?;
        terminal.notice_if(listing.entries.is_empty(), render::none_found("No entries", filter.all));
        terminal.result(&listing, render::listing)
    }
}
