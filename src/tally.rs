//! A private count of what was delivered, and of whether it helped. It holds ids and no text.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::files::{self, MIB};
use crate::model::{Id, Time};

const KEPT_FOR: Duration = Duration::from_secs(400 * 24 * 3600);

/// One line of the tally.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Count {
    pub at: Time,
    /// A hash of the project's folder, since the store may not know the project yet.
    pub folder: Id,
    /// The folder's alias, which follows it through a move.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alias: Option<Id>,
    pub agent: String,
    pub occasion: Occasion,
    pub entries: Vec<Id>,
    pub tokens: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Occasion {
    Start,
    Prompt,
    File,
    Error,
    Dependency,
    /// A failed attempt or an open issue on a file.
    Warning,
    /// The agent looked for them.
    Search,
    /// A command passed after these entries were recalled for its error.
    Passed,
    /// The agent was asked to record a cause.
    Asked,
}

/// A folder with a file of JSON lines for each month.
pub struct Tally(PathBuf);

impl Tally {
    pub fn new(folder: PathBuf) -> Self {
        Self(folder)
    }

    /// A count that cannot be written is not worth a failure.
    pub fn add(&self, count: &Count) {
        let line = serde_json::to_string(count).unwrap_or_default() + "\n";
        let file = files::open_private(
            &self.0.join(format!("{}.jsonl", count.at.month())),
            OpenOptions::new().append(true),
        );
        let _ = file.and_then(|mut file| file.write_all(line.as_bytes()));
    }

    /// The counts of one project from `since` on. A line that cannot be read is passed over.
    pub fn read(&self, folder: Id, alias: Option<Id>, since: Time) -> Vec<Count> {
        let months = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let months = months.filter(|month| *month.file_name().to_string_lossy() >= *since.month());
        let mut counts: Vec<Count> = Vec::new();
        for text in months.filter_map(|month| files::read_text(&month.path(), 1024 * MIB).ok()) {
            let lines = text
                .lines()
                .filter(|line| [folder].iter().chain(&alias).any(|id| line.contains(id.as_str())));
            counts.extend(lines.filter_map(|line| serde_json::from_str(line).ok()));
        }
        counts.retain(|count| {
            (count.folder == folder || (alias.is_some() && count.alias == alias)) && count.at >= since
        });
        counts
    }

    pub fn sweep(&self) {
        files::remove_older_than(&self.0, KEPT_FOR);
    }
}
