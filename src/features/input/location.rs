//! Parses the location that an agent gives for an entry: a file, a component or a library.

use std::path::Path;

use crate::lore::Lore;
use crate::model::{excerpt, path_of};

const MAX_CHARS: usize = 200;

/// `file` is the project file that a location names. `words` is the whole location, unless it is only a file.
#[derive(Debug, Default)]
pub struct Location {
    pub file: Option<String>,
    pub words: Option<String>,
}

/// Accepts any text, such as `src/db.rs:12`, `src/db.rs::connect` or `login form`.
pub fn locate(lore: &Lore, typed: &str) -> Location {
    let typed = typed.trim();
    if is_file(lore, typed) {
        return Location { file: Some(typed.to_owned()), words: None };
    }
    let head = typed.split([':', '#', ' ', ',', '(']).next().filter(|head| head.contains(['/', '.']));
    let file = head.filter(|head| is_file(lore, head)).map(str::to_owned);
    // Redact before shortening, because redaction would not recognize half a secret.
    Location { file, words: Some(excerpt(&lore.gate().text(typed), MAX_CHARS)) }
}

/// Whether `typed` exists in the project, or looks like a path inside it.
fn is_file(lore: &Lore, typed: &str) -> bool {
    let Ok(file) = lore.project().relative_path(typed) else { return false };
    let path = path_of(&file);
    let looks_like_path = (typed.ends_with('/') || Path::new(path).extension().is_some())
        && !path.contains(|c: char| c.is_whitespace() || ":#(,".contains(c));
    file.len() <= 4 * MAX_CHARS
        && !file.contains(char::is_control)
        && (looks_like_path || lore.project().root.join(path).exists())
}
