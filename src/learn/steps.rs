//! Reverts as failed attempts, and fix commits as fixes.

use rustc_hash::FxHashSet;

use super::subject;
use crate::git::Commit;
use crate::model::Kind;

/// A commit that is worth an entry.
#[derive(Debug)]
pub struct Step {
    /// An attempt or a fix.
    pub kind: Kind,
    /// The subject of the fix, or of the change that was reverted.
    pub subject: String,
    /// What the commit's author wrote below the subject.
    pub reason: String,
    pub commit: Commit,
}

#[derive(Default)]
pub struct Steps {
    pub found: Vec<Step>,
    /// The subjects that later commits undid, and that have not been met yet.
    undone: FxHashSet<String>,
}

impl Steps {
    /// Takes the next commit, newest first. A fix that was reverted is no fix, and a revert that
    /// was taken back is no failure.
    pub fn add(&mut self, commit: &Commit) {
        if self.undone.remove(&commit.subject) {
            return;
        }
        let (kind, subject) = match subject::undone(&commit.subject) {
            Some(undone) => {
                self.undone.insert(undone.clone());
                if undone.starts_with("Revert \"") {
                    return;
                }
                (Kind::Attempt, undone)
            }
            None if subject::is_fix(&commit.subject) => (Kind::Fix, commit.subject.clone()),
            None => return,
        };
        self.found.push(Step { kind, subject, reason: reason(&commit.body), commit: commit.clone() });
    }
}

/// A commit's body, without its trailers and the lines that git wrote.
fn reason(body: &str) -> String {
    let is_trailer = |line: &str| {
        let key = line.split_once(": ").map_or("", |(key, _)| key).to_lowercase();
        !key.contains(' ') && (key.ends_with("-by") || key == "change-id")
    };
    let lines = body.lines().filter(|line| !is_trailer(line) && !line.starts_with("(cherry picked from"));
    let own = lines.map(|line| match line.strip_prefix("This reverts commit ") {
        Some(rest) => {
            rest.trim_start_matches(|c: char| c.is_ascii_hexdigit()).trim_start_matches(['.', ',', ' '])
        }
        None => line,
    });
    own.collect::<Vec<_>>().join("\n").trim().to_owned()
}
