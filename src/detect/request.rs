//! What a caller asks of detection, and what it gets back.

use std::path::Path;

use super::catalog::OwnStacks;
use crate::model::{DependencyDepth, Stack, Subject};

/// Which project to look at, and how closely.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    /// The real path of the project.
    pub root: &'a Path,
    /// The folder that the command runs in, relative to the root. It is read even past the walk's limits.
    pub start: &'a str,
    /// Patterns as in `.gitignore`, from the repo's config.
    pub exclude: &'a [String],
    /// With [`DependencyDepth::Direct`], transitive packages are left out.
    pub depth: DependencyDepth,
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

/// A project's stack, and what could not be read.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Detection {
    pub stack: Stack,
    /// Each reads `path:line: cause; next step`.
    pub warnings: Vec<String>,
}
