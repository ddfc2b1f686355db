//! Reads the project's files. It records each file's stamp for the cache, and collects warnings.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::paths;
use crate::model::excerpt;
use crate::os::files::{self, MIB, Stamp};
use crate::os::system;

/// More warnings than this would hide the result.
const MAX_WARNINGS: usize = 50;

/// Decides a file's size limit, and the advice in a warning about it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    Manifest,
    Lockfile,
}

/// What is wrong in a file, and on which line.
#[derive(Debug)]
pub struct ParseError {
    line: usize,
    cause: String,
}

pub type Parsed<T> = Result<T, ParseError>;

impl ParseError {
    pub fn new(line: usize, cause: &str) -> Self {
        Self { line: line.max(1), cause: cause.to_owned() }
    }

    /// A parser's message can quote a credential from the file, so all but very short quotes are removed.
    pub(super) fn from_parser(line: usize, message: &str) -> Self {
        let message = message.lines().next().unwrap_or_default();
        let mut rest = message.rsplit_once(" at line ").map_or(message, |(cause, _)| cause);
        let mut cause = String::new();
        while let Some(open) = rest.find(['"', '`']) {
            let (before, quoted) = rest.split_at(open);
            let close = if quoted.starts_with('"') {
                quoted.rfind('"')
            } else {
                quoted[1..].find('`').map(|at| at + 1)
            };
            let end = close.filter(|&close| close > 0).map_or(quoted.len(), |close| close + 1);
            cause.extend([before, if end <= 10 { &quoted[..end] } else { "\"…\"" }]);
            rest = &quoted[end..];
        }
        Self::new(line, &excerpt(&(cause + rest), 160))
    }
}

pub fn from_toml<'a, T: Deserialize<'a>>(text: &'a str) -> Parsed<T> {
    toml::from_str(text).map_err(|error| {
        let before = error.span().map_or(0, |span| span.start).min(text.trim_end().len());
        ParseError::from_parser(line_at(text, before), error.message())
    })
}

pub fn from_json<'a, T: Deserialize<'a>>(text: &'a str) -> Parsed<T> {
    serde_json::from_str(text).map_err(|error| ParseError::from_parser(error.line(), &error.to_string()))
}

/// JSON with comments and trailing commas. An empty file is `null`.
pub fn from_jsonc(text: &str) -> Parsed<Value> {
    let value: Result<Option<Value>, _> = jsonc_parser::parse_to_serde_value(text, &Default::default());
    let located = |error: jsonc_parser::errors::ParseError| {
        ParseError::from_parser(error.line_display(), &error.kind().to_string())
    };
    value.map(Option::unwrap_or_default).map_err(located)
}

pub fn from_yaml(text: &str) -> Parsed<Value> {
    serde_saphyr::from_str(text).map_err(|error| {
        ParseError::new(error.location().map_or(1, |place| place.line() as usize), "this is not valid YAML")
    })
}

/// A lenient parser would read the versions of both sides.
fn refuse_conflict(text: &str) -> Parsed<()> {
    let mut markers = memchr::memmem::find_iter(text.as_bytes(), "<<<<<<< ");
    let start = markers.find(|&at| at == 0 || text[..at].ends_with('\n'));
    start.map_or(Ok(()), |at| Err(ParseError::new(line_at(text, at), "a merge conflict starts here")))
}

fn line_at(text: &str, offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count() + 1
}

/// The stamp of the file or folder at `path`, following links, or `None` if nothing is there.
pub fn stamp(path: &Path) -> Option<Stamp> {
    fs::metadata(path).ok().as_ref().map(Stamp::of)
}

/// Overrides a file's text: `Some(None)` treats the file as missing, and `None` reads it from disk.
pub type OtherTexts<'a> = &'a dyn Fn(&str) -> Option<Option<String>>;

/// Detection reads every file through this, so that the cache knows what the result depends on.
pub struct Reader<'a> {
    root: &'a Path,
    other_texts: Option<OtherTexts<'a>>,
    stamps: BTreeMap<String, Option<Stamp>>,
    saw_recent_change: bool,
    warnings: BTreeSet<String>,
    broken: BTreeSet<String>,
}

impl<'a> Reader<'a> {
    pub fn new(root: &'a Path, other_texts: Option<OtherTexts<'a>>) -> Self {
        let (stamps, warnings, broken) = Default::default();
        Self { root, other_texts, stamps, saw_recent_change: false, warnings, broken }
    }

    /// Whether `path` exists. A later change to it invalidates the cached result.
    pub fn watch(&mut self, path: &str) -> bool {
        let stamp = stamp(&self.root.join(path));
        self.saw_recent_change |= stamp.is_some_and(|stamp| !stamp.is_settled(system::file_clock()));
        self.stamps.entry(path.to_owned()).or_insert(stamp);
        stamp.is_some()
    }

    pub fn read(&mut self, path: &str, kind: FileKind) -> Option<String> {
        if let Some(text) = self.other_texts.and_then(|text_of| text_of(path)) {
            return text.map(|text| files::decode(text.into_bytes()));
        }
        self.watch(path);
        let Ok(real) = files::inside(self.root, Path::new(path)) else {
            self.warn(path, "it leads outside the project's files", "replace the link with a file");
            return None;
        };
        let text = files::read_text(&real, if kind == FileKind::Lockfile { 128 * MIB } else { 8 * MIB });
        let next_step = "check the file, or add it to `exclude` in .stacklore/config.toml";
        text.map_err(|error| self.warn(path, &format!("cannot read it: {error}"), next_step)).ok()
    }

    /// Reads and parses the file `name` in `folder`.
    pub fn parse<T>(
        &mut self,
        folder: &str,
        name: &str,
        kind: FileKind,
        parse: impl FnOnce(&str) -> Parsed<T>,
    ) -> Option<T> {
        let path = paths::child(folder, name);
        let text = self.read(&path, kind)?;
        let parsed = refuse_conflict(&text).and_then(|()| parse(&text));
        parsed.map_err(|error| self.report(&path, kind, &error)).ok()
    }

    pub fn report(&mut self, path: &str, kind: FileKind, error: &ParseError) {
        self.broken.insert(path.to_owned());
        let next_step = match kind {
            FileKind::Manifest => "correct it, or add it to `exclude` in .stacklore/config.toml",
            FileKind::Lockfile => {
                "regenerate it with its package manager; until then its versions are unknown"
            }
        };
        self.warn(&format!("{path}:{}", error.line), &error.cause, next_step);
    }

    /// Whether a parse error in `path` has been reported.
    pub fn is_broken(&self, path: &str) -> bool {
        self.broken.contains(path)
    }

    pub fn warn(&mut self, place: &str, cause: &str, next_step: &str) {
        self.warnings.insert(format!("{place}: {cause}; {next_step}").replace(char::is_control, "\u{fffd}"));
    }

    pub fn warnings(&self) -> Vec<String> {
        let mut shown: Vec<String> = self.warnings.iter().take(MAX_WARNINGS).cloned().collect();
        if let Some(more @ 1..) = self.warnings.len().checked_sub(MAX_WARNINGS) {
            shown.push(format!("{more} more warnings about manifests; fix those above to see them"));
        }
        shown
    }

    /// Every file that the result depends on. `None` if one is so new that a change could keep its stamp.
    pub fn settled_files(&self) -> Option<&BTreeMap<String, Option<Stamp>>> {
        (!self.saw_recent_change).then_some(&self.stamps)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parsers_message_does_not_repeat_a_value() {
        let error = from_json::<Vec<u8>>("\n\"https://me:\\\"hunter2@registry.example\"").unwrap_err();
        assert_eq!(
            (error.line, error.cause.as_str()),
            (2, "invalid type: string \"…\", expected a sequence")
        );
    }
}
