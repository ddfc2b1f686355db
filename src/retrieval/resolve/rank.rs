//! The order in which entries earn a place.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Candidate;
use crate::model::{Id, Kind, Progress, Time, is_within};

/// A named file outweighs any words, and words outweigh a file that merely changed.
const NAMED_FILE: u32 = 1 << 24;
const FOLDER_OF_NAMED_FILE: u32 = 1 << 23;
const CHANGED_FILE: u32 = 1;

/// What the agent is working on.
#[derive(Debug, Default)]
pub struct Focus<'t> {
    /// Files and folders, from the project's root.
    pub paths: Vec<String>,
    /// How well each entry matches the words.
    pub words: FxHashMap<Id, f32>,
    pub changed: FxHashSet<&'t str>,
}

/// Greater is better, field by field.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub focus: u32,
    is_users_own: bool,
    is_undoubted: bool,
    specificity: u8,
    confirmed: u16,
    changed: Time,
    id: Id,
}

impl Rank {
    /// The rank of an entry that has turned out to be stale. `None` if it is that low already.
    pub fn doubted(self) -> Option<Self> {
        // Rewriting its file is what made it stale, which must not also put it in focus.
        let focus = if self.focus == CHANGED_FILE { 0 } else { self.focus };
        self.is_undoubted.then_some(Self { is_undoubted: false, focus, ..self })
    }
}

impl Focus<'_> {
    pub fn rank(&self, candidate: &Candidate) -> Rank {
        let Candidate { meta, fit, .. } = candidate;
        let words = self.words.get(&meta.id).map_or(0, |score| 2 + (score * 1000.0).min(1e6) as u32);
        Rank {
            focus: words + meta.files.lines().map(|file| self.of_file(file)).max().unwrap_or(0),
            is_users_own: candidate.is_users_own(),
            is_undoubted: !meta.disputed && fit.other_line.is_none(),
            specificity: fit.specificity + u8::from(meta.progress == Some(Progress::Begun)),
            confirmed: meta.confirmed,
            // Tasks are done in the order that they were made.
            changed: if meta.kind == Some(Kind::Task) && meta.progress != Some(Progress::Done) {
                meta.changed.reversed()
            } else {
                meta.changed
            },
            id: meta.id,
        }
    }

    fn of_file(&self, file: &str) -> u32 {
        if self.paths.iter().any(|path| is_within(file, path)) {
            NAMED_FILE
        } else if self.paths.iter().any(|path| is_within(path, file)) {
            FOLDER_OF_NAMED_FILE
        } else {
            u32::from(self.changed.contains(file)) * CHANGED_FILE
        }
    }
}
