//! `index`, and the output of `search --code`.

use clap::Args;

use super::render::{FAINT, HEADING, LABEL};
use super::terminal::Terminal;
use crate::features::code::{self, Reading};
use crate::lore::Lore;
use crate::model::{Result, excerpt};

const SHOWN_LINES: usize = 5;
const SHOWN_CHARS: usize = 200;

#[derive(Args)]
pub struct Index {
    /// Read every file again
    #[arg(long)]
    force: bool,
    /// Delete this project's index
    #[arg(long, conflicts_with = "force")]
    delete: bool,
}

impl Index {
    pub fn run(self, lore: &Lore, terminal: &Terminal) -> Result<()> {
        if self.delete {
            let deleted = code::delete_index(lore)?;
            let said = if deleted {
                "Deleted this project's code index."
            } else {
                "This project has no code index."
            };
            return terminal.result(&serde_json::json!({"deleted": deleted}), |page, _| _ = page.line(said));
        }
        let indexed = code::index(
            lore,
            if self.force { Reading::All } else { Reading::Changed },
            &|what, done, all| {
                if done.is_multiple_of(16) {
                    terminal.progress(&format!("{what}: {done} of {all}"));
                }
            },
        );
        terminal.progress("");
        terminal.result(&indexed?, |page, indexed| _ = page.line(indexed.text()))
    }
}

pub fn search(words: &str, limit: Option<usize>, lore: &Lore, terminal: &Terminal) -> Result<()> {
    let hits =
        code::search(lore, words, limit, &|done, all| super::semantic::show_embedding(terminal, done, all))?;
    if hits.passages.is_empty() && !terminal.json {
        terminal.say(["No passage matches."]);
    }
    terminal.result(&hits, |page, hits| {
        for hit in &hits.passages {
            page.styled(LABEL, &hit.location).plain("\n");
            for (number, line) in hit.lines(SHOWN_LINES) {
                let style = if number == hit.line { HEADING } else { anstyle::Style::new() };
                page.styled(FAINT, format!("{number:>6}  "))
                    .styled(style, excerpt(line, SHOWN_CHARS))
                    .plain("\n");
            }
        }
        super::render::more(page, hits.omitted);
    })
}
