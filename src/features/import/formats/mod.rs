//! Reads other memory tools' data for `import`. Only `source` and `sqlite` do I/O; the parsers are pure.

mod claude_project_memory;
mod devmind;
mod forgemind;
mod markdown;
mod projectmem;
mod record;
mod row;
mod source;
mod sqlite;

pub use record::{Audience, Item, Owner, Record, UnresolvedPackage};
pub use source::{DataFile, Tool, projectmem_log};
