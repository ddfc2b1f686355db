//! What an ecosystem's readers work with. Nothing here knows any one ecosystem.

mod context;
mod findings;
mod outline;
pub mod paths;
mod reader;
pub mod toml_lock;
mod toolchain;
mod workspace;

pub use context::{Scan, Tree};
pub use findings::{Findings, MemberUse, Use, is_version};
pub use outline::{EntryPoint, Outline, Outliner, Purpose};
pub use reader::{FileKind, OtherTexts, ParseError, Parsed, Reader, from_json, from_toml, stamp};
pub use toolchain::{Toolchains, first_pin, pin_lines};
pub use workspace::Workspace;
