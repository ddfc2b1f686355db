//! Recognises a reverted change that an ordinary commit has made again since.

use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::subject;
use crate::git::Commit;

/// Hashes of what the commits seen so far were called, and of what they left in each file.
#[derive(Default)]
pub struct LaterCommits {
    subjects: FxHashSet<u64>,
    contents: FxHashSet<u64>,
}

impl LaterCommits {
    pub fn add(&mut self, commit: &Commit) {
        self.subjects.insert(hash(subject::strip_redo(&commit.subject)));
        self.contents.extend(commit.contents.iter().map(|content| content.after));
    }

    /// Whether one of them has the subject of the reverted `change`, or they have brought most of the files of
    /// `revert` back to what they were before it.
    pub fn redo(&self, change: &str, revert: &Commit) -> bool {
        let restored = revert.contents.iter().filter(|it| self.contents.contains(&it.before)).count();
        self.subjects.contains(&hash(change)) || 2 * restored > revert.contents.len()
    }
}

fn hash(subject: &str) -> u64 {
    xxh3_64(subject::strip_pr_number(subject).as_bytes())
}
