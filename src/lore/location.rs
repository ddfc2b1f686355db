//! Where an agent says that something is: a file, a component or a library.

use std::path::Path;

use super::Lore;
use super::draft::Draft;
use super::record::{Destination, Written};
use crate::error::Result;
use crate::model::{Kind, excerpt, lesson_in, path_of};

const MAX_CHARS: usize = 200;

/// A location, as far as it is a file of this project, and as words where it says more.
#[derive(Debug, Default)]
pub struct Location {
    pub file: Option<String>,
    pub words: Option<String>,
}

impl Lore {
    /// Reads `src/db.rs:12`, `src/db.rs::connect` and `login form` alike, and refuses nothing.
    pub fn locate(&self, typed: &str) -> Location {
        let typed = typed.trim();
        if self.is_file(typed) {
            return Location { file: Some(typed.to_owned()), words: None };
        }
        let head = typed.split([':', '#', ' ', ',', '(']).next().filter(|head| head.contains(['/', '.']));
        let file = head.filter(|head| self.is_file(head)).map(str::to_owned);
        // The gate goes first, because it would not know half a secret.
        Location { file, words: Some(excerpt(&self.gate.text(typed), MAX_CHARS)) }
    }

    /// Whether `typed` is in the project, or is spelled like a path that may be.
    fn is_file(&self, typed: &str) -> bool {
        let Ok(file) = self.project.file(typed) else { return false };
        let path = path_of(&file);
        let is_spelled_so = (typed.ends_with('/') || Path::new(path).extension().is_some())
            && !path.contains(|c: char| c.is_whitespace() || ":#(,".contains(c));
        file.len() <= 4 * MAX_CHARS
            && !file.contains(char::is_control)
            && (is_spelled_so || self.project.root.join(path).exists())
    }

    /// Records `draft` in the project. A location that is no file is kept as a tag.
    pub fn record_at(&self, mut draft: Draft, location: Option<&str>) -> Result<Written> {
        let Location { file, mut words } = location.map(|typed| self.locate(typed)).unwrap_or_default();
        let mut destination = Destination::Project;
        if let Some(lesson) = lesson_in(&draft.text).filter(|_| draft.kind == Kind::Note) {
            (draft.kind, draft.text, destination) = (Kind::Gotcha, lesson.to_owned(), Destination::ByScope);
            draft.scopes.extend(words.take_if(|library| self.scope(library).is_ok()));
        }
        draft.files.extend(file);
        draft.tags.extend(words);
        self.record(&draft, destination)
    }
}
