//! `watch`: records bursts of repeated edits to a file.

mod bursts;
mod folders;
mod lock;
mod power;
mod run;
mod watcher;

pub use lock::WatcherInfo;
pub use run::{WatchEvent, WatchStatus, bursts_since, recent_churn, run, start_detached, status, stop};
