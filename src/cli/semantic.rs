//! The `semantic` command.

use clap::{Args, Subcommand};

use super::page::Page;
use super::terminal::Terminal;
use crate::features::semantic::{self, SemanticStatus};
use crate::lore::Lore;
use crate::model::Result;
use crate::retrieval::semantic::{DownloadProgress, ENGLISH, MULTILINGUAL};

/// Embedding fewer texts than this is too quick to need a progress line.
const MIN_TEXTS_FOR_PROGRESS: usize = 32;
const MB: u64 = 1_000_000;

#[derive(Args)]
pub struct Semantic {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Download a model, or use one from a folder, and turn semantic search on
    Enable {
        /// A BERT sentence encoder: its name on Hugging Face, or its folder
        #[arg(default_value = ENGLISH)]
        model: String,
        /// Use a multilingual model (480 MB) instead of the English one (91 MB)
        #[arg(long, conflicts_with = "model")]
        multilingual: bool,
    },
    /// Turn semantic search off, and search by keywords only
    Disable {
        /// Also delete the downloaded models and the vectors
        #[arg(long)]
        delete: bool,
    },
    /// Say whether semantic search is on, and whether its model loads
    Status,
}

impl Semantic {
    pub fn run(self, lore: &Lore, terminal: &Terminal) -> Result<()> {
        let status = match self.action {
            Action::Enable { model, multilingual } => {
                let model = if multilingual { MULTILINGUAL } else { &model };
                let is_announced = std::cell::Cell::new(false);
                let enabled = semantic::enable(lore, model, &|download| {
                    terminal.notices((!is_announced.replace(true)).then(|| format!("Downloading {model}.")));
                    show_download(terminal, download);
                });
                terminal.progress("");
                enabled
            }
            Action::Disable { delete } => semantic::disable(lore, delete),
            Action::Status => semantic::status(lore),
        };
        terminal.result(&status?, render)
    }
}

fn show_download(terminal: &Terminal, DownloadProgress { file, bytes, total }: DownloadProgress) {
    let total = total.map(|total| format!(" of {}", total.div_ceil(MB))).unwrap_or_default();
    terminal.progress(&format!("{file}: {}{total} MB", bytes.div_ceil(MB)));
}

/// Shows the progress of a search that has many texts to embed. The last call clears the line.
pub fn show_embedding(terminal: &Terminal, done: usize, total: usize) {
    if total >= MIN_TEXTS_FOR_PROGRESS {
        let line = format!("Embedding: {done} of {total}");
        terminal.progress(if done < total { &line } else { "" });
    }
}

fn render(page: &mut Page, status: &SemanticStatus) {
    page.line(match status {
        SemanticStatus { ready: true, .. } => "Semantic search is on.",
        SemanticStatus { enabled: true, .. } => "Semantic search is on, but `search` uses keywords only.",
        SemanticStatus { available: true, .. } => {
            "Semantic search is off. `stacklore semantic enable` turns it on."
        }
        _ => "Semantic search is off.",
    });
    let folder = status.folder.as_ref().map(|folder| folder.display().to_string());
    let folder = folder.filter(|folder| Some(folder) != status.model.as_ref());
    for (label, value) in [("model", &status.model), ("folder", &folder), ("problem", &status.problem)] {
        value.iter().for_each(|value| _ = page.line(format!("  {label:8} {value}")));
    }
}
