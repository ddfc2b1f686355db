//! Entries, events, the fold, scopes and versions. Nothing here does I/O.

mod range;
mod scope;
mod stack;
mod version;

pub use range::Range;
pub use scope::{Ecosystem, Scope, Subject};
pub use stack::{Component, Members, Reach, Stack};
pub use version::Version;

/// The first `limit` characters of `text`, with `…` if there were more.
pub fn excerpt(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Whether `path` is `folder` or lies in it. Both are relative to the project's root, `.`.
pub fn is_within(path: &str, folder: &str) -> bool {
    folder == "." || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
