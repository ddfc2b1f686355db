//! A member's outline: its name, its entry points, and the commands that build and test it.

use std::fs;
use std::path::Path;

use serde::Serialize;

use super::paths;
use super::reader::{FileKind, Parsed, Reader};
use crate::os::files;

/// The most names that are read from one folder.
const MAX_NAMES: usize = 5000;

#[derive(Debug, Default, Serialize)]
pub struct Outline {
    /// The name in its manifest.
    pub name: Option<String>,
    pub entry_points: Vec<EntryPoint>,
    /// Each is run from the member's folder.
    pub commands: Vec<Task>,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct EntryPoint {
    /// The program that it starts, or `None` for a library or a main module.
    pub program: Option<String>,
    /// From the project's root.
    pub path: String,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Task {
    pub purpose: Purpose,
    pub command: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    Build,
    Test,
    Check,
    Run,
}

impl Purpose {
    /// What a script or target such as `test:e2e` is for, by its first word.
    fn of(name: &str) -> Option<Self> {
        match name.split([':', '-', '_', '.']).next()? {
            "build" | "compile" | "all" => Some(Self::Build),
            "test" | "tests" | "e2e" => Some(Self::Test),
            "check" | "lint" | "typecheck" => Some(Self::Check),
            "run" | "start" | "dev" | "serve" => Some(Self::Run),
            _ => None,
        }
    }
}

/// Builds one member's outline. Paths are relative to its folder, and cannot leave the project.
pub struct Outliner<'a, 'r> {
    pub root: &'a Path,
    pub folder: &'a str,
    pub reader: &'a mut Reader<'r>,
    pub outline: Outline,
}

impl<'a> Outliner<'a, '_> {
    /// The path from the root, if there is something at `relative`.
    fn find(&self, relative: &str) -> Option<String> {
        let path = paths::resolve(self.folder, relative)?;
        files::inside(self.root, Path::new(&path)).ok()?.exists().then_some(path)
    }

    pub fn has(&self, relative: &str) -> bool {
        self.find(relative).is_some()
    }

    /// The relative paths of this folder and of each above it, nearest first: `./`, `./../` and so on.
    pub fn upward(&self) -> impl Iterator<Item = String> + use<'a> {
        paths::upward(self.folder).enumerate().map(|(steps, _)| format!("./{}", "../".repeat(steps)))
    }

    pub fn names_in(&self, relative: &str) -> Vec<String> {
        let listing = self.find(relative).and_then(|path| fs::read_dir(self.root.join(path)).ok());
        let items = listing.into_iter().flatten().flatten().take(MAX_NAMES);
        let mut names: Vec<String> = items.filter_map(|item| item.file_name().into_string().ok()).collect();
        names.sort_unstable();
        names
    }

    pub fn parse<T>(&mut self, relative: &str, parse: impl FnOnce(&str) -> Parsed<T>) -> Option<T> {
        let path = self.find(relative)?;
        self.reader.parse(".", &path, FileKind::Manifest, parse)
    }

    pub fn text(&mut self, relative: &str) -> Option<String> {
        let path = self.find(relative)?;
        self.reader.read(&path, FileKind::Manifest)
    }

    pub fn set_name(&mut self, name: Option<&str>) {
        self.outline.name = self.outline.name.take().or(name.filter(|it| !it.is_empty()).map(str::to_owned));
    }

    /// Adds an entry point, if the file or folder exists.
    pub fn add_entry_point(&mut self, program: Option<&str>, relative: &str) {
        let found = self.find(relative).map(|path| EntryPoint { program: program.map(str::to_owned), path });
        self.outline.entry_points.extend(found);
    }

    pub fn add_task(&mut self, purpose: Purpose, command: impl Into<String>) {
        let task = Task { purpose, command: command.into() };
        if !self.outline.commands.contains(&task) {
            self.outline.commands.push(task);
        }
    }

    /// Adds a script or target if its name shows its purpose and has no shell metacharacters.
    pub fn add_script(&mut self, runner: &str, name: &str) {
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || ":-_.".contains(c));
        if let Some(purpose) = Purpose::of(name).filter(|_| is_plain) {
            self.add_task(purpose, format!("{runner} {name}"));
        }
    }
}
