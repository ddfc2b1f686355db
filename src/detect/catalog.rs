//! The catalog of stacks: languages, frameworks and tools, with their starter lessons.

use std::fs;
use std::path::Path;

use serde::Deserialize;

use crate::model::{Ecosystem, Error, Kind, Result, Scope, StackRole, Subject};
use crate::os::files::{self, MIB};

/// The name and text of each file in `stacks/`.
const BUILTIN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/stacks.rs"));

/// Every stack that `stack:` can name.
#[derive(Debug, Clone)]
pub struct Catalog {
    files: Vec<StackFile>,
}

/// One stack, and how a project is known to use it.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StackFile {
    pub name: String,
    #[serde(default)]
    pub title: String,
    /// A packet's header names the stacks that have one.
    pub role: Option<StackRole>,
    /// Subjects such as `npm:next`. The first that a member has gives the stack its version.
    #[serde(default)]
    pub packages: Vec<String>,
    /// Names of files or folders, with at most one `*`, or a path such as `.github/workflows`.
    #[serde(default)]
    pub markers: Vec<String>,
    /// For a language: a member with a manifest of this ecosystem uses it.
    pub ecosystem: Option<Ecosystem>,
    #[serde(default, rename = "lesson")]
    pub lessons: Vec<StarterLesson>,
}

/// A lesson that comes with a stack.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StarterLesson {
    pub id: String,
    #[serde(default)]
    pub kind: Kind,
    pub text: String,
    pub body: Option<String>,
    #[serde(default)]
    pub scopes: Vec<String>,
    pub error: Option<String>,
    #[serde(default)]
    pub errors: Vec<String>,
    #[serde(default)]
    pub symbols: Vec<String>,
    #[serde(default)]
    pub matches: Vec<String>,
    #[serde(default)]
    pub paths: Vec<String>,
    #[serde(default)]
    pub key: bool,
    #[serde(default)]
    pub tags: Vec<String>,
    #[serde(default)]
    pub files: Vec<String>,
    /// Read only by the tests in `tests/proofs/`.
    #[serde(default, rename = "proof")]
    _proof: serde::de::IgnoredAny,
}

/// The user's own stack files, as text. They are parsed only when a cache is rebuilt.
#[derive(Debug, Clone, Default, Hash)]
pub struct OwnStacks {
    /// Each file's name and text.
    files: Vec<(String, String)>,
}

impl OwnStacks {
    /// The `.toml` files in `folder`, and a warning for each that cannot be read.
    pub fn read(folder: &Path) -> (Self, Vec<String>) {
        let (mut files, mut warnings) = (Vec::new(), Vec::new());
        for item in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = item.file_name().to_string_lossy().into_owned();
            match name.ends_with(".toml").then(|| files::read_text(&item.path(), 8 * MIB)) {
                Some(Ok(text)) => files.push((name, text)),
                Some(Err(cause)) => warnings.push(Error::io("read", &item.path(), &cause).to_string()),
                None => {}
            }
        }
        files.sort();
        (Self { files }, warnings)
    }

    /// Whether `name` is a built-in stack or the user's. A stack's file is named after it, so nothing is parsed.
    pub fn knows(&self, name: &str) -> bool {
        let mut names = BUILTIN.iter().map(|file| file.0).chain(self.files.iter().map(|file| &*file.0));
        names.any(|file_name| file_name.strip_suffix(".toml") == Some(name))
    }

    pub fn parse(&self) -> impl Iterator<Item = Result<StackFile>> {
        self.files.iter().map(|(name, text)| StackFile::parse(name, text))
    }
}

impl Catalog {
    /// Parses the stacks in the binary. A test keeps every one of them valid.
    pub fn builtin() -> Self {
        Self { files: BUILTIN.iter().filter_map(|(name, text)| StackFile::parse(name, text).ok()).collect() }
    }

    /// The built-in stacks and the user's, for detection. A file that repeats a name adds to that stack.
    pub fn without_lessons(own: &OwnStacks) -> Self {
        // Lessons come last in each built-in file, and are most of it.
        let parse =
            |(name, text): &(&str, &str)| StackFile::parse(name, text.split("\n[[lesson]]").next()?).ok();
        let mut files: Vec<StackFile> = BUILTIN.iter().filter_map(parse).collect();
        for file in own.parse().flatten() {
            match files.iter_mut().find(|known| known.name == file.name) {
                Some(known) => {
                    known.role = file.role.or(known.role);
                    known.packages.extend(file.packages);
                    known.markers.extend(file.markers);
                }
                None => files.push(file),
            }
        }
        Self { files }
    }

    pub fn files(&self) -> &[StackFile] {
        &self.files
    }
}

impl StackFile {
    pub fn parse(file_name: &str, text: &str) -> Result<Self> {
        let mut file: Self = toml::from_str(text).map_err(|error| {
            let before = error.span().map_or(0, |span| span.start);
            let line = text.bytes().take(before).filter(|&byte| byte == b'\n').count() + 1;
            Error::new(error.message()).with_hint("correct the stack file").at(format!("{file_name}:{line}"))
        })?;
        if file_name.strip_suffix(".toml") != Some(&file.name) || !Subject::is_name(&file.name) {
            let error = Error::new("`name` is not the file's name without `.toml`");
            return Err(error.with_hint("change `name`, or rename the file").at(file_name));
        }
        for package in &mut file.packages {
            *package = package.parse::<Scope>().map_err(|error| error.at(file_name))?.subject.to_string();
        }
        for lesson in &mut file.lessons {
            let place = format!("{file_name}: lesson `{}`", lesson.id);
            if !lesson.kind.is_lesson() || lesson.text.trim().is_empty() {
                let cause =
                    "a lesson needs `text`, and its `kind` must be gotcha, pattern, convention or decision";
                return Err(Error::new(cause).with_hint("correct the stack file").at(place));
            }
            let plain = lesson.scopes.iter().map(|scope| Ok(scope.parse::<Scope>()?.to_string()));
            lesson.scopes = plain.collect::<Result<_>>().map_err(|error| error.at(&place))?;
            if lesson.scopes.is_empty() {
                lesson.scopes.push(Subject::stack(&file.name).to_string());
            }
        }
        Ok(file)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_builtin_stack_is_valid_and_can_be_detected() {
        for (name, text) in BUILTIN {
            let file = StackFile::parse(name, text).unwrap();
            assert!(OwnStacks::default().knows(&file.name) && !file.title.is_empty(), "{name}");
            assert!(file.ecosystem.is_some() || file.packages.len() + file.markers.len() > 0, "{name}");
        }
        let Catalog { files } = Catalog::without_lessons(&OwnStacks::default());
        assert_eq!(files.len(), BUILTIN.len());
        for ecosystem in Ecosystem::ALL {
            assert!(files.iter().any(|it| it.ecosystem == Some(ecosystem)), "{ecosystem:?} has no language");
        }
        assert!(!OwnStacks::default().knows("cobol"));
    }

    #[test]
    fn a_lesson_is_read_without_its_proof() {
        let text = "name = 'a'\ntitle = 'A'\n[[lesson]]\nid = 'x'\ntext = 'Mind it'\nproof = { run = 'y' }";
        assert_eq!(StackFile::parse("a.toml", text).unwrap().lessons[0].text, "Mind it");
    }

    #[test]
    fn a_misspelled_key_is_located() {
        let error = StackFile::parse("a.toml", "name = 'a'\ntitle = 'A'\nmarker = []").unwrap_err();
        assert!(error.message().starts_with("a.toml:3: "), "{error}");
    }
}
