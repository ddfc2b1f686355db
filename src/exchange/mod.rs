//! Other tools' memory, read into records. `source` and `sqlite` read files; each tool's reader is pure.

mod claude_project_memory;
mod devmind;
mod forgemind;
mod markdown;
mod projectmem;
mod record;
mod row;
mod source;
mod sqlite;

pub use record::{Audience, Item, Library, Owner, Record};
pub use source::{Source, Tool, projectmem_log};
