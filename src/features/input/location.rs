//! Where an agent says that something is: a file, a component or a library.

use std::path::Path;

use crate::lore::Lore;
use crate::model::{excerpt, path_of};

const MAX_CHARS: usize = 200;

/// A location, as far as it is a file of this project, and as words where it says more.
#[derive(Debug, Default)]
pub struct Location {
    pub file: Option<String>,
    pub words: Option<String>,
}

/// Reads `src/db.rs:12`, `src/db.rs::connect` and `login form` alike, and refuses nothing.
pub fn locate(lore: &Lore, typed: &str) -> Location {
    let typed = typed.trim();
    if is_file(lore, typed) {
        return Location { file: Some(typed.to_owned()), words: None };
    }
    let head = typed.split([':', '#', ' ', ',', '(']).next().filter(|head| head.contains(['/', '.']));
    let file = head.filter(|head| is_file(lore, head)).map(str::to_owned);
    // The gate goes first, because it would not know half a secret.
    Location { file, words: Some(excerpt(&lore.gate().text(typed), MAX_CHARS)) }
}

/// Whether `typed` is in the project, or is spelled like a path that may be.
fn is_file(lore: &Lore, typed: &str) -> bool {
    let Ok(file) = lore.project().relative_path(typed) else { return false };
    let path = path_of(&file);
    let is_spelled_so = (typed.ends_with('/') || Path::new(path).extension().is_some())
        && !path.contains(|c: char| c.is_whitespace() || ":#(,".contains(c));
    file.len() <= 4 * MAX_CHARS
        && !file.contains(char::is_control)
        && (is_spelled_so || lore.project().root.join(path).exists())
}
