//! `learn`: conventions, reverts and fixes from the git history.

mod branches;
mod commit_entries;
mod commits;
mod conventions;
mod history;
mod redone;
mod run;
mod subject;
mod undo;

pub use run::{Learned, Sources, last_commit, run};
pub use undo::{Undone, undo};
