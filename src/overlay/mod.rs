//! The overlay: one project's shared events, in `.stacklore/events/YYYY-MM/NAME.jsonl`.

mod mask;
mod read;
mod seen;
mod settings;
mod write;

use std::fs;
use std::path::{Path, PathBuf};

pub use mask::Mask;
#[cfg(fuzzing)]
pub use read::parse;
pub use settings::{SETTINGS_FILE, Settings};

use crate::error::{Error, Result};
use crate::files::{self, Stamp};

pub const FOLDER: &str = ".stacklore";
pub const EVENTS: &str = ".stacklore/events";

/// The overlay of the project in `root`, whether or not it exists yet.
#[derive(Debug, Clone)]
pub struct Overlay {
    root: PathBuf,
}

/// One file of events.
struct EventFile {
    /// From the project's root.
    path: String,
    stamp: Stamp,
}

impl Overlay {
    pub fn of(root: &Path) -> Self {
        Self { root: root.to_owned() }
    }

    pub fn exists(&self) -> bool {
        self.root.join(FOLDER).symlink_metadata().is_ok_and(|metadata| !metadata.is_file())
    }

    /// The real path of a file or folder of the overlay. A link out of the project is refused.
    fn locate(&self, path: &str) -> Result<PathBuf> {
        files::inside(&self.root, Path::new(path))
    }

    /// The event files in order. No link below the events folder is followed.
    fn event_files(&self) -> Result<Vec<EventFile>> {
        let mut found = Vec::new();
        let mut pending = vec![(self.locate(EVENTS)?, EVENTS.to_owned())];
        while let Some((folder, shown)) = pending.pop() {
            let cannot = |cause| Error::io("read", Path::new(&shown), &cause);
            for item in files::optional(fs::read_dir(&folder)).map_err(cannot)?.into_iter().flatten() {
                let item = item.map_err(cannot)?;
                // A checkout may be taking it away right now.
                let Ok(metadata) = item.metadata() else { continue };
                let path = format!("{shown}/{}", item.file_name().to_string_lossy());
                if metadata.is_dir() && shown == EVENTS {
                    pending.push((item.path(), path));
                } else if metadata.is_file() && path.ends_with(".jsonl") {
                    found.push(EventFile { path, stamp: Stamp::of(&metadata) });
                }
            }
        }
        found.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(found)
    }
}
