//! The catalog of stacks: languages, frameworks and tools, with their starter lessons.

use serde::Deserialize;

use crate::error::{Error, Result};
use crate::model::{Ecosystem, Scope, Subject};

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
    pub title: String,
    /// Subjects such as `npm:next`. The first that a member has gives the stack its version.
    #[serde(default)]
    pub packages: Vec<String>,
    /// Names of files or folders, with at most one `*`, or a path such as `.github/workflows`.
    #[serde(default)]
    pub markers: Vec<String>,
    /// For a language, the ecosystem whose manifests show it.
    pub ecosystem: Option<Ecosystem>,
    #[serde(default, rename = "lesson")]
    pub lessons: Vec<StarterLesson>,
}

/// A lesson that comes with a stack.
#[derive(Debug, Clone, Deserialize)]
pub struct StarterLesson {
    pub id: String,
    pub kind: Option<String>,
    pub text: String,
    pub body: Option<String>,
    #[serde(default)]
    pub scopes: Vec<String>,
    pub error: Option<String>,
    #[serde(default)]
    pub tags: Vec<String>,
    #[serde(default)]
    pub files: Vec<String>,
}

impl Catalog {
    /// Parses the stacks in the binary. A test keeps every one of them valid.
    pub fn builtin() -> Self {
        Self { files: BUILTIN.iter().filter_map(|(name, text)| StackFile::parse(name, text).ok()).collect() }
    }

    /// The stacks alone. Their lessons come last in each file, and are most of it.
    pub fn without_lessons() -> Self {
        let parse =
            |(name, text): &(&str, &str)| StackFile::parse(name, text.split("\n[[lesson]]").next()?).ok();
        Self { files: BUILTIN.iter().filter_map(parse).collect() }
    }

    pub fn files(&self) -> &[StackFile] {
        &self.files
    }
}

/// Whether `name` is a built-in stack. Parses nothing, since a stack's file is named after it.
pub fn is_known(name: &str) -> bool {
    BUILTIN.iter().any(|(file_name, _)| file_name.strip_suffix(".toml") == Some(name))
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
            return Err(error.with_hint("rename one of them").at(file_name));
        }
        for package in &mut file.packages {
            *package = package.parse::<Scope>().map_err(|error| error.at(file_name))?.subject.to_string();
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
            assert!(is_known(&file.name) && !file.title.is_empty(), "{name}");
            assert!(file.ecosystem.is_some() || file.packages.len() + file.markers.len() > 0, "{name}");
        }
        assert_eq!(Catalog::without_lessons().files().len(), BUILTIN.len());
        assert!(!is_known("cobol"));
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
