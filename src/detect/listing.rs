//! Which names in a folder matter to detection.

use std::fs;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{npm, paths, python, toolchain};
use crate::catalog::Catalog;

/// The most names read from one folder, and from all folders of a walk.
pub const MAX_NAMES: usize = 500_000;

/// Whether a file of this name is a manifest or a lockfile that detection reads.
fn is_manifest(file_name: &str) -> bool {
    declares(file_name)
        || file_name == "Cargo.lock"
        || npm::is_lockfile(file_name)
        || python::is_lockfile(file_name)
}

/// Whether a file of this name declares dependencies or members.
pub fn declares(name: &str) -> bool {
    matches!(
        name,
        "Cargo.toml"
            | "go.mod"
            | "go.work"
            | "package.json"
            | "pnpm-workspace.yaml"
            | "pyproject.toml"
            | "Pipfile"
    ) || python::is_requirements(name)
}

/// Whether `name` fits a marker, which has at most one `*`.
pub fn fits(marker: &str, name: &str) -> bool {
    match marker.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => marker == name,
    }
}

/// The first part of each marker in the catalog. A snapshot keeps them, to need no catalog.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Markers {
    /// Sorted.
    names: Vec<String>,
    patterns: Vec<String>,
}

impl Markers {
    pub fn of(catalog: &Catalog) -> Self {
        let markers = catalog.files().iter().flat_map(|file| &file.markers);
        let firsts = markers.filter_map(|marker| marker.split('/').next()).map(str::to_owned);
        let (patterns, mut names): (Vec<_>, Vec<_>) = firsts.partition(|marker| marker.contains('*'));
        names.sort();
        Self { names, patterns }
    }

    fn has(&self, name: &str) -> bool {
        self.names.binary_search_by(|known| known.as_str().cmp(name)).is_ok()
            || self.patterns.iter().any(|pattern| fits(pattern, name))
    }
}

/// What a folder holds that can change the stack.
#[derive(Debug, Default)]
pub struct Listing {
    /// Manifests, lockfiles, pins, markers and what steers the walk. Sorted.
    pub files: Vec<String>,
    /// Subfolders, without links to folders. Sorted.
    pub folders: Vec<String>,
    /// How many names there were, of any kind.
    pub seen: usize,
}

impl Listing {
    pub fn read(root: &Path, folder: &str, markers: &Markers) -> io::Result<Self> {
        let mut listing = Self::default();
        let holds_requirements = paths::name(folder) == python::REQUIREMENTS_FOLDER;
        for item in fs::read_dir(root.join(folder))?.take(MAX_NAMES) {
            let item = item?;
            listing.seen += 1;
            // A name that cannot be shown safely is no member's.
            let Some(name) =
                item.file_name().into_string().ok().filter(|name| !name.contains(char::is_control))
            else {
                continue;
            };
            if name == ".git" || markers.has(&name) {
                listing.files.push(name.clone());
            }
            if item.file_type()?.is_dir() {
                listing.folders.push(name);
            } else if is_read(&name) || (holds_requirements && python::has_requirements_extension(&name)) {
                listing.files.push(name);
            }
        }
        listing.files.sort();
        listing.files.dedup();
        listing.folders.sort();
        Ok(listing)
    }

    pub fn has(&self, name: &str) -> bool {
        self.files.iter().any(|file| file == name)
    }

    /// Stays the same while only source files come and go.
    pub fn digest(&self) -> u64 {
        xxh3_64([self.files.join("/"), self.folders.join("/")].join("//").as_bytes())
    }
}

fn is_read(name: &str) -> bool {
    is_manifest(name)
        || toolchain::is_pin_file(name)
        || matches!(name, ".gitignore" | "pyvenv.cfg" | ".yarnrc.yml")
}
