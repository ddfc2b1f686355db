//! Parses a source file, to find its comments and the full path of each name that it takes from a package.

mod grammar;
mod names;
mod walk;

use std::ops::Range;

pub use grammar::{Grammar, Import, Role, children, field_text, text_of};
pub use names::Use;

/// What a lesson's rule needs to know of a file. Ranges are in bytes.
#[derive(Default)]
pub struct Syntax {
    pub uses: Vec<Use>,
    /// Comments and docstrings.
    pub comments: Vec<Range<usize>>,
    /// Code that runs only on the versions that it suits, such as a fallback import.
    pub guarded: Vec<Range<usize>>,
}

/// Code with a syntax error gives the names in its other parts.
pub fn parse(grammar: &Grammar, extension: &str, text: &str) -> Syntax {
    let (code, mut parser) = ((grammar.code_in)(extension, text), tree_sitter::Parser::new());
    let tree =
        parser.set_language(&(grammar.language)(extension)).ok().and_then(|()| parser.parse(&*code, None));
    let Some(tree) = tree else { return Syntax::default() };
    let mut file = walk::File::read(grammar, &code, &tree);
    file.comments.sort_by_key(|it| it.start);
    Syntax { uses: names::resolve(&file), comments: file.comments, guarded: file.guarded }
}
