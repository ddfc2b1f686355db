//! A local log of which entries agents were given, and whether they helped. It holds ids and no entry text.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::{Id, Time};
use crate::os::files::{self, MIB};

const RETENTION: Duration = Duration::from_secs(400 * 24 * 3600);

/// One line of the log.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Delivery {
    pub at: Time,
    /// A hash of the project's folder, since the store may not know the project yet.
    pub folder: Id,
    /// The folder's alias, which still matches after the folder is moved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alias: Option<Id>,
    pub agent: String,
    pub occasion: Trigger,
    pub entries: Vec<Id>,
    pub tokens: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Trigger {
    Start,
    Prompt,
    File,
    Error,
    Dependency,
    /// A failed attempt or an open issue on a file.
    Warning,
    /// The agent searched for these entries.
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

    /// Write errors are ignored, because the log is not worth failing a command for.
    pub fn add(&self, delivery: &Delivery) {
        let line = serde_json::to_string(delivery).unwrap_or_default() + "\n";
        let path = self.0.join(format!("{}.jsonl", delivery.at.month()));
        let file = files::open_private(&path, OpenOptions::new().append(true));
        let _ = file.and_then(|mut file| file.write_all(line.as_bytes()));
    }

    /// One project's records from `since` on. Unreadable lines are skipped.
    pub fn read(&self, folder: Id, alias: Option<Id>, since: Time) -> Vec<Delivery> {
        let months = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let months = months.filter(|month| *month.file_name().to_string_lossy() >= *since.month());
        let has_id = |line: &&str| [folder].iter().chain(&alias).any(|id| line.contains(id.as_str()));
        let mut deliveries: Vec<Delivery> = Vec::new();
        for text in months.filter_map(|month| files::read_text(&month.path(), 1024 * MIB).ok()) {
            deliveries.extend(text.lines().filter(has_id).filter_map(|line| serde_json::from_str(line).ok()));
        }
        deliveries
            .retain(|it| it.at >= since && (it.folder == folder || (alias.is_some() && it.alias == alias)));
        deliveries
    }

    pub fn delete_expired(&self) {
        files::remove_older_than(&self.0, RETENTION);
    }
}
