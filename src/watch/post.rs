//! The one watcher's place for a project. A lock says that it is taken, and a file asks its holder
//! to leave, so no process is ever signalled.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::files::{self, MIB};
use crate::model::{Id, Time};

const POLL: Duration = Duration::from_millis(25);
const PATIENCE: Duration = Duration::from_secs(60);
/// A look at the lock holds it for a moment, so one refusal proves nothing.
const TRIES: usize = 8;

/// What a running watcher says of itself.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Watching {
    pub pid: u32,
    pub since: Time,
    pub folders: usize,
    /// The folders that could not be watched, with all below them.
    pub missed: usize,
}

pub struct Post(PathBuf);

/// The post is held until this is dropped, or the process ends.
pub struct Held<'p> {
    post: &'p Post,
    _lock: File,
}

impl Post {
    pub fn new(folder: &Path, root: &Path) -> Self {
        Self(folder.join(Id::of_path(root).as_str()))
    }

    fn file(&self, extension: &str) -> PathBuf {
        self.0.with_extension(extension)
    }

    fn open(&self, extension: &str) -> Result<File> {
        let path = self.file(extension);
        files::open_private(&path, OpenOptions::new().write(true))
            .map_err(|cause| Error::io("write", &path, &cause))
    }

    /// `None` if another watcher has it.
    pub fn take(&self) -> Result<Option<Held<'_>>> {
        let lock = self.open("lock")?;
        for _ in 0..TRIES {
            match lock.try_lock() {
                Ok(()) => {
                    self.clear();
                    return Ok(Some(Held { post: self, _lock: lock }));
                }
                Err(TryLockError::WouldBlock) => sleep(POLL),
                Err(TryLockError::Error(cause)) => return Err(Error::io("lock", &self.file("lock"), &cause)),
            }
        }
        Ok(None)
    }

    fn clear(&self) {
        ["json", "stop"].iter().for_each(|extension| _ = fs::remove_file(self.file(extension)));
    }

    pub fn is_taken(&self) -> bool {
        File::open(self.file("lock"))
            .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// `None` with no watcher, and while one is still starting.
    pub fn holder(&self) -> Option<Watching> {
        let bytes = self.is_taken().then(|| files::read_bytes(&self.file("json"), MIB))?.ok()?;
        serde_json::from_slice(&bytes).ok()
    }

    /// Asks the holder to leave, and waits until it has.
    pub fn vacate(&self) -> Result<()> {
        self.wait_until("stop", || if self.is_taken() { self.open("stop").map(|_| false) } else { Ok(true) })
    }

    /// Waits for the watcher to do `action`.
    pub fn wait_until(&self, action: &str, mut is_done: impl FnMut() -> Result<bool>) -> Result<()> {
        let began = Instant::now();
        while !is_done()? {
            if began.elapsed() > PATIENCE {
                return Err(Error::new(format!("the watcher did not {action} within a minute"))
                    .with_hint("it may be suspended; `stacklore watch --status` names its process"));
            }
            sleep(POLL);
        }
        Ok(())
    }
}

impl Held<'_> {
    pub fn announce(&self, watching: &Watching) -> Result<()> {
        files::replace(&self.post.file("json"), &serde_json::to_vec(watching).unwrap_or_default())
    }

    /// Without its lock file, a watcher could be neither found nor stopped.
    pub fn is_dismissed(&self) -> bool {
        self.post.file("stop").exists() || !self.post.file("lock").exists()
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.post.clear();
    }
}
