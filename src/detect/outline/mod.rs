//! Where each member starts, and how it is built and tested. Only `map` asks, so nothing is cached.

mod cargo;
mod go;
mod npm;
mod python;
mod recipes;

use std::fs;
use std::path::Path;

use serde::Serialize;

use super::paths;
use super::source::{Parsed, Role, Source};
use crate::files;

/// The most names that are read from one folder.
const MAX_NAMES: usize = 5000;

#[derive(Debug, Default, Serialize)]
pub struct Outline {
    /// What its manifest calls it.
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

/// The outline of each of `members`, in their order, and what could not be read.
pub fn outlines(root: &Path, members: &[String]) -> (Vec<Outline>, Vec<String>) {
    let mut source = Source::new(root);
    let outline = |folder: &String| {
        let mut member = Member { root, folder, source: &mut source, outline: Outline::default() };
        for read in [cargo::read, go::read, npm::read, python::read, recipes::read] {
            read(&mut member);
        }
        member.outline
    };
    (members.iter().map(outline).collect(), source.warnings())
}

/// A member that is being read. Paths are from its folder, and none leads out of the project.
struct Member<'a, 'r> {
    root: &'a Path,
    folder: &'a str,
    source: &'a mut Source<'r>,
    outline: Outline,
}

impl<'a> Member<'a, '_> {
    /// The path from the root, if there is something at `written`.
    fn find(&self, written: &str) -> Option<String> {
        let path = paths::resolve(self.folder, written)?;
        files::inside(self.root, Path::new(&path)).ok()?.exists().then_some(path)
    }

    fn has(&self, written: &str) -> bool {
        self.find(written).is_some()
    }

    /// The ways to this folder and to each above it, nearest first: `./`, `./../` and so on.
    fn upward(&self) -> impl Iterator<Item = String> + use<'a> {
        paths::upward(self.folder).enumerate().map(|(steps, _)| format!("./{}", "../".repeat(steps)))
    }

    fn names_in(&self, written: &str) -> Vec<String> {
        let listing = self.find(written).and_then(|path| fs::read_dir(self.root.join(path)).ok());
        let items = listing.into_iter().flatten().flatten().take(MAX_NAMES);
        let mut names: Vec<String> = items.filter_map(|item| item.file_name().into_string().ok()).collect();
        names.sort_unstable();
        names
    }

    fn parse<T>(&mut self, written: &str, parse: impl FnOnce(&str) -> Parsed<T>) -> Option<T> {
        let path = self.find(written)?;
        self.source.parse(".", &path, Role::Manifest, parse)
    }

    fn text(&mut self, written: &str) -> Option<String> {
        let path = self.find(written)?;
        self.source.read(&path, Role::Manifest)
    }

    fn call(&mut self, name: Option<&str>) {
        self.outline.name = self.outline.name.take().or(name.filter(|it| !it.is_empty()).map(str::to_owned));
    }

    /// Adds an entry point, if it is there.
    fn enter(&mut self, program: Option<&str>, written: &str) {
        let found = self.find(written).map(|path| EntryPoint { program: program.map(str::to_owned), path });
        self.outline.entry_points.extend(found);
    }

    fn task(&mut self, purpose: Purpose, command: impl Into<String>) {
        let task = Task { purpose, command: command.into() };
        if !self.outline.commands.contains(&task) {
            self.outline.commands.push(task);
        }
    }

    /// Adds a script or target whose name says what it is for, and means nothing to a shell.
    fn script(&mut self, runner: &str, name: &str) {
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || ":-_.".contains(c));
        if let Some(purpose) = Purpose::of(name).filter(|_| is_plain) {
            self.task(purpose, format!("{runner} {name}"));
        }
    }
}
