//! The `watch` command.

use clap::Args;

use super::page::Page;
use super::render::counted;
use super::terminal::Terminal;
use crate::features::watch::{self, WatchEvent, WatchStatus, WatcherInfo};
use crate::lore::Lore;
use crate::model::{Result, one_line};

const NOT_WATCHED: &str = "This project is not being watched.";

#[derive(Args)]
#[group(multiple = false)]
pub struct Watch {
    /// Watch in the background
    #[arg(long)]
    detach: bool,
    /// Say whether this project is watched, and show the last day's bursts of edits
    #[arg(long)]
    status: bool,
    /// Stop this project's watcher
    #[arg(long)]
    stop: bool,
}

impl Watch {
    pub fn run(self, lore: &Lore, terminal: &Terminal) -> Result<()> {
        match self {
            Self { detach: true, .. } => terminal.result(&watch::start_detached(lore)?, status),
            Self { status: true, .. } => terminal.result(&watch::status(lore), status),
            Self { stop: true, .. } => {
                let stopped = watch::stop(lore)?;
                let message = if stopped { "Stopped watching." } else { NOT_WATCHED };
                terminal.result_line(&serde_json::json!({"stopped": stopped}), message)
            }
            _ => watch::run(lore, |it| terminal.result(&it, event)),
        }
    }
}

fn status(page: &mut Page, status: &WatchStatus) {
    page.line(match &status.watcher {
        Some(watcher) => watching(watcher),
        None if status.running => "The watcher is starting.".to_owned(),
        None => NOT_WATCHED.to_owned(),
    });
    for (file, edits) in &status.churn {
        page.line(format!("- {}: {edits} edits in bursts in the last day", one_line(file)));
    }
}

fn event(page: &mut Page, event: &WatchEvent) {
    page.line(match event {
        WatchEvent::Started(watcher) => watching(watcher),
        WatchEvent::Burst(burst) => format!("{}: {} edits in a burst", one_line(&burst.file), burst.edits),
        WatchEvent::Stopped => "Stopped watching.".to_owned(),
        WatchEvent::Gone => "Stopped watching: the project's folder is gone.".to_owned(),
    });
}

fn watching(WatcherInfo { pid, since, folders, missed }: &WatcherInfo) -> String {
    let (folders, since) = (counted(*folders, "folder", "folders"), since.date());
    let text = format!("Watching {folders} since {since} (process {pid}); `stacklore watch --stop` ends it.");
    if *missed == 0 {
        return text;
    }
    format!("{text}\n{missed} more could not be watched; ignore large folders, or check permissions.")
}
