//! Watches a project's files for bursts of edits.

mod bursts;
mod folders;
mod post;
mod power;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant, SystemTime};

pub use post::{Post, Watching};

use crate::churn::Burst;
use crate::error::Result;
use crate::git::Repository;
use crate::system;
use bursts::Edits;
use folders::Folders;
use power::Power;

/// Changes count as one round until a pause, or for at most this many times its length.
const PAUSES_A_ROUND: u32 = 5;

pub struct Watcher<'a> {
    folders: Folders<'a>,
    events: Receiver<notify::Result<notify::Event>>,
    edits: Edits,
    power: Power,
    git: Option<&'a Repository>,
    head_moved: Option<SystemTime>,
}

impl<'a> Watcher<'a> {
    /// `exclude` has patterns as in `.gitignore`.
    pub fn start(root: &'a Path, git: Option<&'a Repository>, exclude: &[String]) -> Result<Self> {
        let (sender, events) = mpsc::channel();
        Ok(Self {
            folders: Folders::watch(root, exclude, sender)?,
            events,
            edits: Edits::default(),
            power: Power::now(),
            head_moved: git.and_then(Repository::head_moved),
            git,
        })
    }

    /// How many folders are watched, and how many could not be.
    pub fn coverage(&self) -> (usize, usize) {
        self.folders.coverage()
    }

    /// Waits for one round of changes, or for a pause, and gives the bursts that it completes.
    pub fn round(&mut self) -> Vec<Burst> {
        let pause = if self.power.is_battery() { Duration::from_secs(2) } else { Duration::from_millis(300) };
        let (began, mut changed) = (Instant::now(), BTreeSet::new());
        while began.elapsed() < pause * PAUSES_A_ROUND {
            let Ok(event) = self.events.recv_timeout(pause) else { break };
            changed.extend(self.folders.changed_by(event));
        }
        self.folders.refresh();
        // What a checkout, a merge or a rebase writes is nobody's edit.
        if self.head_has_moved() {
            return Vec::new();
        }
        let files = changed.iter().filter_map(|path| self.folders.file(path));
        self.edits.add(files.collect(), system::now())
    }

    fn head_has_moved(&mut self) -> bool {
        let moved = self.git.and_then(Repository::head_moved);
        std::mem::replace(&mut self.head_moved, moved) != moved
    }
}
