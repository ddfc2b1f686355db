//! What the four lockfile formats have in common: a table from keys to packages.

use rustc_hash::{FxHashMap, FxHashSet};

use super::manifest::is_folder;
use crate::detect::scan::Use;
use crate::model::Ecosystem::Npm;

/// One member's dependency.
pub struct Dependency<'a> {
    /// The member's folder, relative to the lockfile's.
    pub folder: &'a str,
    pub member_name: Option<&'a str>,
    pub key: &'a str,
    pub specifier: &'a str,
    /// The specifier that `resolutions` forces instead.
    pub forced: Option<&'a str>,
}

/// What a dependency resolves to.
#[derive(Debug, Clone)]
pub enum Locked {
    /// A folder of the repo.
    Local,
    /// `name` is the name in the registry, if the lockfile gives it.
    Package { name: Option<String>, version: Option<String> },
}

impl Locked {
    pub fn package(name: Option<&str>, version: Option<&str>) -> Self {
        Self::Package { name: name.map(str::to_owned), version: version.map(str::to_owned) }
    }
}

pub struct Lock {
    /// The keys under which the format may list a dependency, best first.
    keys: fn(&Dependency) -> Vec<String>,
    pub entries: FxHashMap<String, Locked>,
    /// The folders of the members that it lists. Empty for Yarn, which lists none.
    pub folders: FxHashSet<String>,
    /// Sorted, once the lockfile is read.
    pub packages: Vec<Use>,
}

impl Lock {
    pub fn new(keys: fn(&Dependency) -> Vec<String>) -> Self {
        Self { keys, entries: FxHashMap::default(), folders: FxHashSet::default(), packages: Vec::new() }
    }

    /// Adds what `key` resolves to. `version` is a folder's specifier for a package of the repo.
    pub fn add_entry(&mut self, key: String, name: &str, version: &str) {
        if is_folder(version) {
            self.entries.insert(key, Locked::Local);
        } else {
            self.add_package(name, Some(version));
            self.entries.insert(key, Locked::package(Some(name), Some(version)));
        }
    }

    pub fn add_package(&mut self, name: &str, version: Option<&str>) {
        self.packages.extend(Use::package(Npm, name, version, None));
    }

    pub fn covers(&self, folder: &str) -> bool {
        self.folders.is_empty() || self.folders.contains(folder)
    }

    pub fn find(&self, dependency: &Dependency) -> Option<&Locked> {
        (self.keys)(dependency).iter().find_map(|key| self.entries.get(key))
    }

    /// The version of `name`, if a Yarn lockfile has only one. Yarn rewrites the key of a patch, a git URL
    /// or a `resolutions` entry with a range, so [`Self::find`] misses those.
    pub fn only_version(&self, name: &str) -> Option<&str> {
        if !self.folders.is_empty() {
            return None;
        }
        let from = self.packages.partition_point(|used| used.subject.name() < name);
        let named = self.packages[from..].iter().take_while(|used| used.subject.name() == name);
        let mut versions = named.map(|used| used.version.as_deref());
        let first = versions.next()?;
        versions.all(|version| version == first).then_some(first)?
    }
}
