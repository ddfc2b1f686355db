//! The user's LMDB store: the global and private layers, proposals, user annotations and known projects.
//!
//! The store is opened for one read or one commit and then closed. Two file locks replace LMDB's own:
//! a writer holds `write.lock` from before it reads until it is done, and readers share `commit.lock`,
//! which a writer takes only while it commits. As a result a killed process leaves no stale lock, process
//! ids do not matter, a read-only store can be read, and the data file can be replaced while a server runs.

mod backups;
mod fault;
mod folder;
mod lmdb;
mod maintenance;
mod reader;
mod schema;
mod thread;
mod writer;

pub use fault::{OnFault, catch_faults};
pub use folder::{NEWER_RELEASE, Store};
pub use reader::Reader;
pub use schema::RowChange;
pub use writer::{Change, Writer};
