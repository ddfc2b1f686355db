//! The indented `key: value` lines that pnpm and Yarn write.
//!
//! Their lockfiles run to megabytes of a small, regular subset of YAML, and Yarn 1's is not YAML
//! at all, so they are read by line and what is nested too deep to matter is skipped.

use crate::detect::scan::{ParseError, Parsed};

/// The line that starts a new YAML document.
pub const NEW_DOCUMENT: &str = "---";

#[derive(Debug, PartialEq, Eq)]
pub struct IndentedLine<'a> {
    pub indent: usize,
    text: &'a str,
}

/// The lines that are neither blank nor comments. A line with no indent must be a key.
pub fn lines(text: &str) -> impl Iterator<Item = Parsed<IndentedLine<'_>>> {
    text.split('\n').zip(1..).filter_map(|(raw, number)| {
        let text = raw.trim_ascii();
        if text.is_empty() || text.starts_with('#') {
            return None;
        }
        let indent = raw.len() - raw.trim_ascii_start().len();
        let is_key =
            || text.ends_with(':') || text.contains(": ") || text.starts_with("? ") || text == NEW_DOCUMENT;
        Some(if indent > 0 || (is_key() && !text.starts_with(['<', '>', '{'])) {
            Ok(IndentedLine { indent, text })
        } else {
            Err(ParseError::new(number, "expected a key followed by `:`"))
        })
    })
}

impl<'a> IndentedLine<'a> {
    /// The line as one key, which may be a list of quoted ones.
    pub fn heading(&self) -> &'a str {
        // YAML writes a very long key after `? `.
        let text = self.text.strip_prefix("? ").unwrap_or(self.text);
        text.strip_suffix(':').unwrap_or(text)
    }

    /// The key and the value, which may be empty, without quotes.
    pub fn pair(&self) -> (&'a str, &'a str) {
        let text = self.text.strip_prefix(['?', ':']).map_or(self.text, str::trim_ascii_start);
        let (key, value) = match text.chars().next() {
            Some(quote @ ('"' | '\'')) => text[1..].split_once(quote).unwrap_or((text, "")),
            _ => text.split_once(' ').unwrap_or((text, "")),
        };
        let value = value.strip_prefix(':').unwrap_or(value).trim_ascii_start();
        let value = value.split_once(" #").map_or(value, |(value, _)| value.trim_ascii_end());
        (key.strip_suffix(':').unwrap_or(key), value.trim_matches(['"', '\'']))
    }
}
