//! Text: search terms, tokens, redaction, command lines, command output and error signatures.

pub mod gate;
pub mod likeness;
pub mod output;
pub mod pattern;
pub mod prompt;
pub mod redact;
pub mod shell;
pub mod signature;
pub mod terms;
pub mod tokens;
pub mod trivial_fix;
