//! Reverts as failed attempts, and fix commits as fixes.

use rustc_hash::FxHashMap;

use super::subject::{self, Turn};
use crate::git::Commit;
use crate::model::{Kind, Time};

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

/// What a commit is known by, also after an amend or a rebase has changed its hash.
#[derive(Debug)]
pub struct Trace {
    pub hash: String,
    pub written: Time,
    pub subject: String,
    pub diff: Option<u64>,
}

impl Trace {
    pub fn of(commit: &Commit) -> Self {
        Self {
            hash: commit.hash.clone(),
            written: commit.written,
            subject: commit.subject.clone(),
            diff: commit.diff,
        }
    }
}

/// Each list is newest first.
#[derive(Default)]
pub struct Steps {
    pub found: Vec<Step>,
    /// The subject of each change that was put back, and when.
    pub reapplied: Vec<(String, Time)>,
    /// The commits that are neither a revert nor a fix that stands.
    pub others: Vec<Trace>,
    /// The last turn of each change that has not been met yet, by its subject without numbers.
    turned: FxHashMap<String, Vec<(Turn, String)>>,
}

impl Steps {
    /// Takes the next commit, newest first. A fix that was reverted is no fix, and a revert that
    /// was taken back is no failure.
    pub fn add(&mut self, commit: &Commit) {
        let step = |kind, subject: &str| Step {
            kind,
            subject: subject.to_owned(),
            reason: reason(&commit.body),
            commit: commit.clone(),
        };
        if let Some((turn, change)) = subject::turn(&commit.subject) {
            let later = self.turned.entry(subject::unnumbered(change).to_owned()).or_default();
            if !later.iter().any(|(_, it)| subject::is_same_change(it, change)) {
                later.push((turn, change.to_owned()));
                self.found.extend((turn == Turn::Undone).then(|| step(Kind::Attempt, change)));
            }
            self.reapplied.extend((turn == Turn::Reapplied).then(|| (change.to_owned(), commit.written)));
            return;
        }
        let last_turn = self.turned.get_mut(subject::unnumbered(&commit.subject)).and_then(|later| {
            let at = later.iter().position(|(_, it)| subject::is_same_change(it, &commit.subject))?;
            Some(later.remove(at).0)
        });
        if last_turn != Some(Turn::Undone) && subject::is_fix(&commit.subject) {
            self.found.push(step(Kind::Fix, &commit.subject));
        } else {
            self.others.push(Trace::of(commit));
        }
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
