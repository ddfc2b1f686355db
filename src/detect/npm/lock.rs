//! What the four lockfile formats have in common: a table from keys to packages.

use rustc_hash::{FxHashMap, FxHashSet};

use super::manifest::Manifest;
use super::{bun, package_lock, pnpm, yarn};
use crate::detect::findings::Use;
use crate::detect::paths;
use crate::detect::source::{Parsed, Role, Source};
use crate::detect::walk::Tree;
use crate::model::Ecosystem::Npm;

/// Bun's binary format, which only Bun can read.
const BUN_BINARY: &str = "bun.lockb";

struct Format {
    file: &'static str,
    manager: &'static str,
    parse: fn(&str) -> Parsed<Lock>,
}

/// Of several in one folder, the first wins unless `packageManager` names another.
const FORMATS: [Format; 5] = [
    Format { file: "pnpm-lock.yaml", manager: "pnpm", parse: pnpm::parse },
    Format { file: "bun.lock", manager: "bun", parse: bun::parse },
    Format { file: "yarn.lock", manager: "yarn", parse: yarn::parse },
    Format { file: "npm-shrinkwrap.json", manager: "npm", parse: package_lock::parse },
    Format { file: "package-lock.json", manager: "npm", parse: package_lock::parse },
];

pub fn is_lockfile(name: &str) -> bool {
    name == BUN_BINARY || FORMATS.iter().any(|format| format.file == name)
}

/// One member's dependency.
pub struct Wanted<'a> {
    /// The member's folder, relative to the lockfile's.
    pub place: &'a str,
    pub member_name: Option<&'a str>,
    pub key: &'a str,
    pub specifier: &'a str,
    /// What `resolutions` put in the specifier's place.
    pub forced: Option<&'a str>,
}

/// What a dependency resolves to.
#[derive(Debug, Clone)]
pub enum Locked {
    /// A folder of the repo.
    Own,
    /// `name` is there where the lockfile gives the registry's name.
    Package { name: Option<String>, version: Option<String> },
}

impl Locked {
    pub fn package(name: Option<&str>, version: Option<&str>) -> Self {
        Self::Package { name: name.map(str::to_owned), version: version.map(str::to_owned) }
    }
}

pub struct Lock {
    /// The keys under which a dependency may stand, best first.
    keys: fn(&Wanted) -> Vec<String>,
    pub entries: FxHashMap<String, Locked>,
    /// The members that it lists, in the formats that do.
    pub places: FxHashSet<String>,
    /// Sorted, once the lockfile is read.
    pub packages: Vec<Use>,
}

impl Lock {
    pub fn new(keys: fn(&Wanted) -> Vec<String>) -> Self {
        Self { keys, entries: FxHashMap::default(), places: FxHashSet::default(), packages: Vec::new() }
    }

    pub fn read(folder: &str, manifest: &Manifest, tree: &Tree, source: &mut Source) -> Option<Self> {
        let present = FORMATS.iter().filter(|format| tree.has(folder, format.file));
        let Some(format) = present.min_by_key(|format| Some(format.manager) != manifest.package_manager())
        else {
            if tree.has(folder, BUN_BINARY) {
                let cause = "Bun's binary lockfile cannot be read, so its versions are unknown";
                source.warn(
                    &paths::child(folder, BUN_BINARY),
                    cause,
                    "run `bun install --save-text-lockfile`",
                );
            }
            return None;
        };
        let mut lock = source.parse(folder, format.file, Role::Lockfile, format.parse)?;
        lock.packages.sort();
        Some(lock)
    }

    pub fn add_package(&mut self, name: &str, version: Option<&str>) {
        self.packages.extend(Use::package(Npm, name, version, None));
    }

    pub fn covers(&self, place: &str) -> bool {
        self.places.is_empty() || self.places.contains(place)
    }

    pub fn find(&self, wanted: &Wanted) -> Option<&Locked> {
        (self.keys)(wanted).iter().find_map(|key| self.entries.get(key))
    }

    /// The version of a package that Yarn lists under a key of its own making, as it does for a
    /// patch, a git URL or a `resolutions` entry with a range: known if there is only one.
    pub fn only_version(&self, name: &str) -> Option<&str> {
        if !self.places.is_empty() {
            return None;
        }
        let from = self.packages.partition_point(|used| used.subject.name() < name);
        let named = self.packages[from..].iter().take_while(|used| used.subject.name() == name);
        let mut versions = named.map(|used| used.version.as_deref());
        let first = versions.next()?;
        versions.all(|version| version == first).then_some(first)?
    }
}

#[cfg(fuzzing)]
pub fn fuzz(text: &str) -> [Option<Vec<Use>>; 5] {
    FORMATS.map(|format| (format.parse)(text).ok().map(|lock| lock.packages))
}
