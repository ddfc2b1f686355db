//! Access to git. Most facts are read straight from git's files, because starting a child process takes as
//! long as the rest of a stacklore command.

mod changes;
mod diff;
mod hooks;
mod log;
mod merges;
mod mirror;
mod pulls;
mod reflog;
mod refs;
mod reftable;
mod repository;
mod source;
mod state;

pub use changes::{ChangedFile, FormerNames};
pub use hooks::{HookChange, HookState};
pub use log::{Commit, HistoryRange};
pub use mirror::{Ancestry, Blob, Mirror, SYNC_BRANCH};
pub use pulls::PullRequest;
pub use reflog::{Rewrite, Tip};
pub use repository::{Repository, normalise_url};
pub use state::GitState;

/// Whether git wrote this line into a file that it could not merge.
pub fn is_conflict_marker(line: &str) -> bool {
    ["<<<<<<<", "=======", ">>>>>>>", "|||||||"].iter().any(|marker| line.starts_with(marker))
}

/// Any text can be read as git's log, as a reflog and as the header of a hunk.
#[cfg(fuzzing)]
pub fn fuzz(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    log::parse(bytes, |commit| _ = crate::text::trivial_fix::is_trivial_fix(&commit.subject, &commit.files));
    assert!(reflog::entries(&text).count() <= text.lines().count());
    assert!(text.lines().filter_map(diff::hunk_lines).all(|lines| !lines.is_empty()));
    normalise_url(&text, "/shop".as_ref());
}
