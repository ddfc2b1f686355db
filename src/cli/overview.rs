//! The `map` and `summary` commands.

use std::path::PathBuf;

use clap::Args;

use super::render::counted;
use super::terminal::Terminal;
use crate::features::overview;
use crate::features::view::{Markup, Overview};
use crate::lore::Lore;
use crate::model::Result;

#[derive(Args)]
pub struct Output {
    /// Write it to FILE as Markdown, replacing what is there; - prints the Markdown
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Output {
    pub fn run(self, overview: &impl Overview, lore: &Lore, terminal: &Terminal) -> Result<()> {
        let markup = if self.out.is_some() { Markup::Markdown } else { Markup::Plain };
        let Some(path) = self.out.filter(|path| path.as_os_str() != "-") else {
            return terminal.result(overview, |page, it| _ = page.plain(it.text(markup, usize::MAX)));
        };
        let saved = overview::save(lore, overview, &path)?;
        terminal.result_line(&saved, format!("Wrote {}.", saved.path))?;
        if saved.private > 0 {
            let count = counted(saved.private, "private or global entry", "private or global entries");
            terminal.warn(vec![format!("{} holds {count}; read it before you commit it", saved.path)]);
        }
        Ok(())
    }
}
