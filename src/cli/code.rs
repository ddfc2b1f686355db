//! The `index` command, and `search --code`.

use clap::Args;

use super::render::{FAINT, HEADING, LABEL};
use super::terminal::Terminal;
use crate::features::code::{self, IndexMode};
use crate::lore::Lore;
use crate::model::{Result, excerpt};

const MAX_PASSAGE_LINES: usize = 5;
const MAX_LINE_CHARS: usize = 200;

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
            let message = if deleted {
                "Deleted this project's code index."
            } else {
                "This project has no code index."
            };
            return terminal.result_line(&serde_json::json!({"deleted": deleted}), message);
        }
        let reading = if self.force { IndexMode::All } else { IndexMode::Changed };
        let indexed = code::index(lore, reading, &|what, done, all| {
            if done.is_multiple_of(16) {
                terminal.progress(&format!("{what}: {done} of {all}"));
            }
        });
        terminal.progress("");
        terminal.result(&indexed?, |page, indexed| _ = page.line(indexed.text()))
    }
}

pub fn search(words: &str, limit: Option<usize>, lore: &Lore, terminal: &Terminal) -> Result<()> {
    let hits =
        code::search(lore, words, limit, &|done, all| super::semantic::show_embedding(terminal, done, all))?;
    terminal.notice_if(hits.passages.is_empty(), "No passage matches.");
    terminal.result(&hits, |page, hits| {
        for hit in &hits.passages {
            page.styled_line(LABEL, &hit.location);
            for (number, line) in hit.lines(MAX_PASSAGE_LINES) {
                let style = if number == hit.line { HEADING } else { anstyle::Style::new() };
                page.styled(FAINT, format!("{number:>6}  "));
                page.styled_line(style, excerpt(line, MAX_LINE_CHARS));
            }
        }
        super::render::omitted_line(page, hits.omitted);
    })
}
