//! Reads the project's files, noting each one's stamp and whatever is wrong with it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde::Deserialize;

use super::paths;
use crate::files::{self, MIB, Stamp};
use crate::model::excerpt;
use crate::system;

/// More would bury the result.
const MAX_WARNINGS: usize = 50;

/// Who writes a file, which decides its size limit and how to mend it.
#[derive(Debug, Clone, Copy)]
pub enum Role {
    Manifest,
    Lockfile,
}

impl Role {
    fn limit(self) -> u64 {
        match self {
            Self::Manifest => 8 * MIB,
            Self::Lockfile => 128 * MIB,
        }
    }

    fn next_step(self) -> &'static str {
        match self {
            Self::Manifest => "correct it, or add it to `exclude` in .stacklore/config.toml",
            Self::Lockfile => "have its package manager write it again; until then its versions are unknown",
        }
    }
}

/// What is wrong in a file, and on which line.
#[derive(Debug)]
pub struct Flaw {
    line: usize,
    cause: String,
}

pub type Parsed<T> = Result<T, Flaw>;

impl Flaw {
    pub fn new(line: usize, cause: &str) -> Self {
        Self { line: line.max(1), cause: cause.to_owned() }
    }

    /// From a parser's message. That can quote the file, credentials and all, so only what is too
    /// short to be a secret stays quoted.
    pub fn from_parser(line: usize, message: &str) -> Self {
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

    pub fn from_toml(text: &str, error: &toml::de::Error) -> Self {
        let before = error.span().map_or(0, |span| span.start).min(text.trim_end().len());
        Self::from_parser(memchr::memchr_iter(b'\n', &text.as_bytes()[..before]).count() + 1, error.message())
    }
}

pub fn from_toml<'a, T: Deserialize<'a>>(text: &'a str) -> Parsed<T> {
    toml::from_str(text).map_err(|error| Flaw::from_toml(text, &error))
}

pub fn from_json<'a, T: Deserialize<'a>>(text: &'a str) -> Parsed<T> {
    serde_json::from_str(text).map_err(|error| Flaw::from_parser(error.line(), &error.to_string()))
}

/// The stamp of what `path` leads to, or `None` if nothing is there.
pub fn stamp(path: &Path) -> Option<Stamp> {
    fs::metadata(path).ok().as_ref().map(Stamp::of)
}

/// For a path whose text is to be taken from elsewhere, that text, or `None` if there is no such file.
pub type OtherTexts<'a> = &'a dyn Fn(&str) -> Option<Option<String>>;

/// The one way in which detection reads a file.
pub struct Source<'a> {
    root: &'a Path,
    other_texts: OtherTexts<'a>,
    stamps: BTreeMap<String, Option<Stamp>>,
    settled: bool,
    warnings: BTreeSet<String>,
    broken: BTreeSet<String>,
}

impl<'a> Source<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self {
            root,
            other_texts: &|_| None,
            stamps: BTreeMap::new(),
            settled: true,
            warnings: BTreeSet::new(),
            broken: BTreeSet::new(),
        }
    }

    pub fn with_other_texts(self, other_texts: OtherTexts<'a>) -> Self {
        Self { other_texts, ..self }
    }

    /// Whether `path` exists. The result then depends on its staying as it is.
    pub fn watch(&mut self, path: &str) -> bool {
        let stamp = stamp(&self.root.join(path));
        self.settled &= stamp.is_none_or(|stamp| stamp.is_settled(system::file_clock()));
        self.stamps.entry(path.to_owned()).or_insert(stamp);
        stamp.is_some()
    }

    pub fn read(&mut self, path: &str, role: Role) -> Option<String> {
        if let Some(text) = (self.other_texts)(path) {
            return text.map(|text| files::decode(text.into_bytes()));
        }
        self.watch(path);
        let Ok(real) = files::inside(self.root, Path::new(path)) else {
            self.warn(path, "it leads outside the project's files", "replace the link with a file");
            return None;
        };
        let text = files::read_text(&real, role.limit());
        let next_step = "check the file, or add it to `exclude` in .stacklore/config.toml";
        text.map_err(|error| self.warn(path, &format!("cannot read it: {error}"), next_step)).ok()
    }

    /// Reads and parses the file `name` in `folder`.
    pub fn parse<T>(
        &mut self,
        folder: &str,
        name: &str,
        role: Role,
        parse: impl FnOnce(&str) -> Parsed<T>,
    ) -> Option<T> {
        let path = paths::child(folder, name);
        parse(&self.read(&path, role)?).map_err(|flaw| self.report(&path, role, &flaw)).ok()
    }

    pub fn report(&mut self, path: &str, role: Role, flaw: &Flaw) {
        self.broken.insert(path.to_owned());
        self.warn(&format!("{path}:{}", flaw.line), &flaw.cause, role.next_step());
    }

    /// Whether a flaw in `path` has been reported.
    pub fn is_broken(&self, path: &str) -> bool {
        self.broken.contains(path)
    }

    pub fn warn(&mut self, place: &str, cause: &str, next_step: &str) {
        self.warnings.insert(format!("{place}: {cause}; {next_step}").replace(char::is_control, "\u{fffd}"));
    }

    pub fn warnings(&self) -> Vec<String> {
        let mut shown: Vec<String> = self.warnings.iter().take(MAX_WARNINGS).cloned().collect();
        if let Some(more @ 1..) = self.warnings.len().checked_sub(MAX_WARNINGS) {
            shown.push(format!("{more} more warnings about manifests; deal with those above to see them"));
        }
        shown
    }

    /// Every file that the result depends on. `None` if one is so new that it could change unseen.
    pub fn settled_files(&self) -> Option<Vec<(&str, Option<Stamp>)>> {
        self.settled.then(|| self.stamps.iter().map(|(path, stamp)| (path.as_str(), *stamp)).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parsers_message_does_not_repeat_a_value() {
        let flaw = from_json::<Vec<u8>>("\n\"https://me:\\\"hunter2@registry.example\"").unwrap_err();
        assert_eq!((flaw.line, flaw.cause.as_str()), (2, "invalid type: string \"…\", expected a sequence"));
    }
}
