//! The symbols that a lesson is about.

use crate::model::Content;

/// The symbols that are looked for in code.
pub fn in_code(content: &Content) -> Vec<String> {
    content.symbols.clone()
}
