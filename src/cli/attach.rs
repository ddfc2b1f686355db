//! The `attach` command.

use std::path::PathBuf;

use clap::Args;

use super::options::IdArg;
use super::render;
use super::terminal::Terminal;
use crate::features::{attach, find};
use crate::lore::Lore;
use crate::model::Result;

#[derive(Args)]
pub struct Attach {
    #[command(flatten)]
    entry: IdArg,
    /// A PNG, JPEG, GIF, WebP or PDF of at most 25 MiB; it is not redacted
    file: PathBuf,
    /// Remove an attachment; FILE is then its name or the start of its hash
    #[arg(long)]
    remove: bool,
}

impl Attach {
    pub fn run(self, lore: &Lore, terminal: &Terminal) -> Result<()> {
        let Self { entry: IdArg { id }, file, remove } = self;
        let written = if remove { attach::remove(lore, &id, &file) } else { attach::add(lore, &id, &file) }?;
        let details = find::show(lore, written.entry.id.as_str())?;
        terminal.result(&details, |page, _| render::written(page, &written))?;
        terminal.notices(&written.notices);
        Ok(())
    }
}
