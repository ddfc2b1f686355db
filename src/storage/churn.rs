//! The log of edit bursts that `watch` detects. It stays on this machine, and expires after 30 days.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::{Error, Id, Result, Time};
use crate::os::files::{self, MIB};

const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Burst {
    /// The time of its last edit.
    pub at: Time,
    /// Relative to the project's root, and already redacted.
    pub file: String,
    pub edits: usize,
}

/// One project's bursts. All projects share a folder, with one JSON Lines file per project and day.
pub struct BurstLog {
    folder: PathBuf,
    project: Id,
}

impl BurstLog {
    pub fn new(folder: PathBuf, root: &Path) -> Self {
        Self { folder, project: Id::of_path(root) }
    }

    fn file_name_for(&self, day: Time) -> String {
        format!("{}-{}.jsonl", self.project, day.date())
    }

    pub fn add(&self, burst: &Burst) -> Result<()> {
        files::remove_older_than(&self.folder, KEPT_FOR);
        let path = self.folder.join(self.file_name_for(burst.at));
        let line = serde_json::to_string(burst).unwrap_or_default() + "\n";
        files::open_private(&path, OpenOptions::new().append(true))
            .and_then(|mut file| file.write_all(line.as_bytes()))
            .map_err(|cause| Error::io("write", &path, &cause))
    }

    /// The bursts since `start`, oldest first. A damaged line is skipped.
    pub fn since(&self, start: Time) -> Vec<Burst> {
        files::remove_older_than(&self.folder, KEPT_FOR);
        let (first, mut bursts) = (self.file_name_for(start), Vec::<Burst>::new());
        let days = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        for name in days.filter_map(|day| day.file_name().into_string().ok()) {
            if name.starts_with(self.project.as_str()) && name >= first {
                let text = files::read_text(&self.folder.join(name), 16 * MIB).unwrap_or_default();
                bursts.extend(text.lines().filter_map(|line| serde_json::from_str(line).ok()));
            }
        }
        bursts.retain(|burst| burst.at >= start);
        bursts.sort_by_key(|burst| burst.at);
        bursts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reader_gives_this_projects_bursts_from_a_moment_on() {
        let scratch = tempfile::tempdir().unwrap();
        let churn = |root: &str| BurstLog::new(scratch.path().to_owned(), Path::new(root));
        let time = |text| Time::parse(text).unwrap();
        for (root, at, file) in [
            ("/a", "2026-03-02T09:00Z", "last"),
            ("/a", "2026-03-01T09:00Z", "early"),
            ("/a", "2026-03-01T13:00Z", "first"),
            ("/b", "2026-03-02T09:00Z", "other"),
        ] {
            churn(root).add(&Burst { at: time(at), file: file.to_owned(), edits: 4 }).unwrap();
        }
        let files = churn("/a").since(time("2026-03-01T12:00Z")).into_iter().map(|burst| burst.file);
        assert_eq!(files.collect::<Vec<_>>(), ["first", "last"]);
    }
}
