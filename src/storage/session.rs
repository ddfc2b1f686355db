//! What the hooks remember about one agent session. It is a file in the cache, so a hook never waits for a
//! disk sync or for the store's writers. If the file is lost, the agent only sees a lesson twice.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::model::{Id, Time};
use crate::os::lock::{self, Mode};
use crate::os::{files, system};
use crate::text::correction::Failure;

const RETENTION: Duration = Duration::from_secs(14 * 24 * 3600);
const LOCK_WAIT: Duration = Duration::from_millis(1500);

/// What a session's contexts share. All text in it has been redacted.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub started: Option<Time>,
    /// The main conversation. Each sub-agent's has a file of its own.
    #[serde(flatten)]
    pub context: Context,
    /// The proposals that the user has been told about.
    pub told: BTreeSet<Id>,
    /// The messages of other agents that the model has been given.
    pub heard: BTreeSet<Id>,
    pub first_prompt: Option<String>,
    /// A hash of the main root of the project that it started in.
    pub first_repo: Option<Id>,
    /// Keyed by a hash of the project's root.
    pub projects: BTreeMap<Id, ProjectWork>,
    /// Newest first.
    pub background: Vec<BackgroundCommand>,
    /// How many edits were made while any command was in the background.
    pub edits: u32,
    /// When its whereabouts were last noted.
    pub located: Time,
}

/// What one conversation with a model has been told.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Context {
    /// The families of the entries that the model has been given.
    pub given: BTreeSet<Id>,
    /// The entries that the model has been given because their error appeared.
    pub recalled: BTreeSet<Id>,
    /// A hash of each file and lesson whose mistake the model was told of.
    pub flagged: BTreeSet<Id>,
    /// Whether the model has had its first packet, which may have been empty.
    pub has_started: bool,
    /// Whether the packet is due again, because the context was compacted.
    pub compacted: bool,
    /// The working folder at its last event.
    pub folder: Option<PathBuf>,
}

/// What a session has done in one project. A sub-agent may fix what its parent broke, so they share this.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ProjectWork {
    pub root: PathBuf,
    /// False for a plain folder, such as one that holds several repos.
    pub is_project: bool,
    /// The id of the session's summary there.
    pub summary: Id,
    /// The commit that the work started on.
    pub commit: Option<String>,
    pub edited: BTreeSet<String>,
    /// A hash of each direct dependency with its version.
    pub packages: Option<BTreeSet<u32>>,
    /// Keyed by a hash of the command.
    pub failing: BTreeMap<Id, FailingCommand>,
    /// The failures that this session has been counted for.
    pub observed: BTreeSet<Id>,
    /// Each context's failures since the last edit, newest first, each with the number of commands that the
    /// context has run since.
    pub failures: BTreeMap<Id, Vec<(Failure, u8)>>,
    pub suspects: Vec<Suspect>,
    /// What was edited while there were suspects.
    pub changes: Vec<CodeChange>,
}

/// A command whose result has not arrived.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BackgroundCommand {
    /// The agent's id for it.
    pub task: String,
    pub line: String,
    /// The folder that it started in.
    pub folder: PathBuf,
    pub output_file: Option<PathBuf>,
    pub context: Id,
    /// [`Session::edits`] when it started.
    pub edits_before: u32,
}

/// A command for whose error entries were recalled, and that has not passed since.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FailingCommand {
    pub since: Time,
    pub helped_by: BTreeSet<Id>,
}

/// An error that may come from a dependency, in a command that has not passed since.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Suspect {
    pub task: String,
    pub since: Time,
    /// The error's line, and the part of it that follows the place and the label.
    pub error: String,
    pub message: String,
    /// The name that it says is missing, and the type or variable that lacks it.
    pub name: Option<String>,
    pub owner: Option<String>,
    /// The module or the package that it points at.
    pub module: Option<String>,
}

/// Some lines of a file that an edit replaced.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CodeChange {
    pub at: Time,
    pub file: String,
    pub before: String,
    pub after: String,
}

/// A session that has not ended. The MCP server looks it up, because no agent tells it its session.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct RunningSession {
    pub id: Id,
    pub started: Time,
    /// The id of its summary in this project, if that is not `id`.
    #[serde(default)]
    pub summary: Option<Id>,
}

/// The waiting proposals that the user was last told of at the start of a session, and when.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Announced {
    pub at: Time,
    pub proposals: BTreeSet<Id>,
}

/// A value in a JSON file that stays locked until this is dropped. If the file cannot be opened, the value
/// starts as the default and is not saved.
pub struct LockedFile<T> {
    pub value: T,
    saved: T,
    file: Option<File>,
}

/// The folder of session files.
pub struct Sessions(pub(super) PathBuf);

impl Sessions {
    pub fn new(folder: PathBuf) -> Self {
        Self(folder)
    }

    pub fn session(&self, id: Id) -> LockedFile<Session> {
        LockedFile::open(&self.0.join(format!("{id}.json")))
    }

    pub fn subagent(&self, context: Id) -> LockedFile<Context> {
        LockedFile::open(&self.0.join(format!("context-{context}.json")))
    }

    /// Another session's saved state and save time. It takes no lock, so two hooks cannot deadlock.
    pub fn peek(&self, id: Id) -> Option<(Session, Time)> {
        let path = self.0.join(format!("{id}.json"));
        let saved = system::modified(&path.metadata().ok()?)?;
        Some((serde_json::from_slice(&fs::read(path).ok()?).ok()?, saved))
    }

    /// For each agent, the session in `root` that last started or got a prompt.
    pub fn live(&self, root: &Path) -> LockedFile<BTreeMap<String, RunningSession>> {
        LockedFile::open(&self.0.join(format!("live-{}.json", Id::of_path(root))))
    }

    pub fn announced(&self) -> LockedFile<Announced> {
        LockedFile::open(&self.0.join("announced.json"))
    }

    /// Deletes the files of sessions that ended long ago.
    pub fn delete_expired(&self) {
        files::remove_older_than(&self.0, RETENTION);
    }
}

impl<T: Default + Clone + PartialEq + Serialize + DeserializeOwned> LockedFile<T> {
    pub fn open(path: &Path) -> Self {
        let mut bytes = Vec::new();
        let mut open = || -> io::Result<File> {
            let mut file = files::open_private(path, fs::OpenOptions::new().read(true).write(true))?;
            // The copy shares its lock with `file`. A holder that is suspended must not stop every hook.
            lock::acquire_within(file.try_clone()?, Mode::Exclusive, LOCK_WAIT)?;
            file.read_to_end(&mut bytes).map(|_| file)
        };
        let file = open().ok();
        let value: T = serde_json::from_slice(&bytes).unwrap_or_default();
        Self { saved: value.clone(), value, file }
    }

    pub fn save(self) {
        let Some(mut file) = self.file.filter(|_| self.value != self.saved) else { return };
        let mut bytes = serde_json::to_vec(&self.value).unwrap_or_default();
        let length = bytes.len();
        // Spaces cover the rest of the old value, so the file is still JSON if a kill comes before it is cut.
        bytes.resize(length.max(file.metadata().map_or(0, |it| it.len() as usize)), b' ');
        // A read-only or full disk only makes the next hook repeat itself.
        if file.rewind().is_ok() && file.write_all(&bytes).is_ok() {
            let _ = file.set_len(length as u64);
        }
    }
}
