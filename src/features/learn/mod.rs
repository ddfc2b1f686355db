//! `learn`: conventions, reverts and fixes from the git history.

mod branches;
mod commit_entries;
mod commits;
mod conventions;
mod history;
mod run;
mod subject;

pub use run::{Learned, Sources, last_commit, run};
