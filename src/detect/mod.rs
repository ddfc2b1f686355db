//! Works out a project's stack from its manifests, lockfiles, toolchain pins and marker files.

mod cargo;
mod findings;
#[cfg(fuzzing)]
pub mod fuzzing;
mod go;
mod listing;
mod npm;
mod outline;
mod paths;
mod python;
mod snapshot;
mod source;
mod stacks;
mod toml_lock;
mod toolchain;
mod walk;
mod workspace;

use std::path::Path;

pub use outline::{EntryPoint, Outline, Purpose, outlines};
pub use walk::{SKIPPED, compile as ignore_rules};
pub use workspace::root_without_git;

use crate::cache::Cache;
use crate::catalog::{Catalog, OwnStacks};
use crate::model::{Reach, Stack, Subject};
use findings::Findings;
use listing::Markers;
use source::{OtherTexts, Source};

/// Which project to look at, and how closely.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    /// The real path of the project.
    pub root: &'a Path,
    /// The folder that the command runs in, relative to the root. It is read even if the walk stops.
    pub start: &'a str,
    /// Patterns as in `.gitignore`, from the repo's config.
    pub exclude: &'a [String],
    /// With [`Reach::Direct`], transitive packages are left out.
    pub reach: Reach,
    pub walk: Walk,
    pub own_stacks: &'a OwnStacks,
}

/// How far below the root to look.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Walk {
    Project,
    /// Only the root itself: it is a home folder or `/`.
    TopOnly,
}

/// Which transitive packages the caller will look up.
#[derive(Debug, Clone, Copy)]
pub enum Subjects<'a> {
    All,
    AtLeast(&'a [Subject]),
}

impl Subjects<'_> {
    fn has(self, subject: &[u8]) -> bool {
        match self {
            Self::All => true,
            Self::AtLeast(subjects) => subjects.iter().any(|it| it.as_str().as_bytes() == subject),
        }
    }
}

/// A project's stack, and what could not be read.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Detection {
    pub stack: Stack,
    /// Each reads `path:line: cause; next step`.
    pub warnings: Vec<String>,
}

/// The project's stack as it is now. A file that cannot be read costs a warning, not the rest.
pub fn detect(request: &Request, subjects: Subjects, cache: &Cache) -> Detection {
    if let Some(detection) = snapshot::load(request, subjects, cache) {
        return detection;
    }
    let mut source = Source::new(request.root);
    let (mut detection, markers, coverage) = read(request, &mut source);
    if let Some(files) = source.settled_files() {
        snapshot::save(request, cache, &detection, &markers, &coverage, &files);
    }
    detection.stack.components.retain(|row| row.reach <= request.reach);
    detection
}

/// Detects as if some files held other text, as in an earlier commit. Nothing is cached.
pub fn with_other_texts(request: &Request, other_texts: OtherTexts) -> Detection {
    read(request, &mut Source::new(request.root).with_other_texts(other_texts)).0
}

fn read(request: &Request, source: &mut Source) -> (Detection, Markers, walk::Coverage) {
    let catalog = Catalog::without_lessons(request.own_stacks);
    let markers = Markers::of(&catalog);
    let (tree, coverage) = walk::walk(request, &markers, source);
    let mut findings = Findings::default();
    for read in [cargo::read, go::read, npm::read, python::read, toolchain::read] {
        read(&tree, source, &mut findings);
    }
    stacks::add(&catalog, &tree, source, &mut findings);
    (Detection { stack: findings.into_stack(), warnings: source.warnings() }, markers, coverage)
}
