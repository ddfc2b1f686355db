//! The lock that allows one watcher per project. A `.json` file beside it holds the watcher's status, and a
//! `.stop` file asks the watcher to exit, so no process is ever sent a signal.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::model::{Error, Id, Result, Time};
use crate::os::files::{self, MIB};

const POLL_INTERVAL: Duration = Duration::from_millis(25);
const TIMEOUT: Duration = Duration::from_secs(60);
/// A status check holds the lock for a moment, so one failure to lock does not mean that a watcher runs.
const TRIES: usize = 8;

/// The status that a running watcher publishes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct WatcherInfo {
    pub pid: u32,
    pub since: Time,
    pub folders: usize,
    /// How many folders could not be watched. Their subfolders are not watched either.
    pub missed: usize,
}

pub struct WatcherLock(PathBuf);

/// Holds the lock until it is dropped, or the process ends.
pub struct LockGuard<'p> {
    owner: &'p WatcherLock,
    _lock: File,
}

impl WatcherLock {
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

    /// `None` if another watcher holds the lock.
    pub fn try_lock(&self) -> Result<Option<LockGuard<'_>>> {
        let lock = self.open("lock")?;
        for _ in 0..TRIES {
            match lock.try_lock() {
                Ok(()) => {
                    self.clear();
                    return Ok(Some(LockGuard { owner: self, _lock: lock }));
                }
                Err(TryLockError::WouldBlock) => sleep(POLL_INTERVAL),
                Err(TryLockError::Error(cause)) => return Err(Error::io("lock", &self.file("lock"), &cause)),
            }
        }
        Ok(None)
    }

    fn clear(&self) {
        ["json", "stop"].iter().for_each(|extension| _ = fs::remove_file(self.file(extension)));
    }

    pub fn is_locked(&self) -> bool {
        File::open(self.file("lock"))
            .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// `None` if no watcher is running, or if one is still starting.
    pub fn status(&self) -> Option<WatcherInfo> {
        let bytes = self.is_locked().then(|| files::read_bytes(&self.file("json"), MIB))?.ok()?;
        serde_json::from_slice(&bytes).ok()
    }

    /// Asks the running watcher to exit, and waits until it has.
    pub fn stop_watcher(&self) -> Result<()> {
        self.wait_until("stop", || if self.is_locked() { self.open("stop").map(|_| false) } else { Ok(true) })
    }

    /// Polls until `is_done`. `action` names what the watcher should do, for the timeout's error message.
    pub fn wait_until(&self, action: &str, mut is_done: impl FnMut() -> Result<bool>) -> Result<()> {
        let began = Instant::now();
        while !is_done()? {
            if began.elapsed() > TIMEOUT {
                return Err(Error::new(format!("the watcher did not {action} within a minute"))
                    .with_hint("it may be suspended; `stacklore watch --status` shows its process id"));
            }
            sleep(POLL_INTERVAL);
        }
        Ok(())
    }
}

impl LockGuard<'_> {
    pub fn publish_status(&self, watching: &WatcherInfo) -> Result<()> {
        files::replace(&self.owner.file("json"), &serde_json::to_vec(watching).unwrap_or_default())
    }

    /// Also true if the lock file was deleted, because the watcher could then be neither found nor stopped.
    pub fn should_stop(&self) -> bool {
        self.owner.file("stop").exists() || !self.owner.file("lock").exists()
    }
}

impl Drop for LockGuard<'_> {
    fn drop(&mut self) {
        self.owner.clear();
    }
}
