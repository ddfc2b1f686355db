//! `Gemfile.lock`.

use std::collections::{BTreeMap, BTreeSet};

use crate::detect::scan::{ParseError, Parsed, Use};
use crate::model::Ecosystem::Gem;

/// A gem's name, and the range that is asked of it.
type Wanted = (String, Option<String>);

#[derive(Debug, Default)]
pub struct Lock {
    versions: BTreeMap<String, BTreeSet<String>>,
    /// The repo's own gems.
    local: BTreeSet<String>,
    /// What the `Gemfile` declares.
    pub declared: Vec<Wanted>,
    /// The folders of the repo's own gems, each with what those gems need.
    pub folders: BTreeMap<String, Vec<Wanted>>,
    pub ruby: Option<String>,
}

impl Lock {
    pub fn parse(text: &str) -> Parsed<Self> {
        let (mut lock, mut section, mut folder) = (Self::default(), "", ".");
        for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
            let item = line.trim();
            match (section, line.len() - line.trim_start().len()) {
                _ if item.starts_with('#') => {}
                (_, 0) if item.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b' ') => {
                    section = item
                }
                (_, 0) | ("", _) => return Err(ParseError::new(number, "expected a section such as `GEM`")),
                ("PATH", 2) => folder = item.strip_prefix("remote: ").unwrap_or(folder),
                ("PATH", 4) => {
                    lock.local.insert(wanted(item).0);
                    lock.folders.entry(folder.to_owned()).or_default();
                }
                ("PATH", 6) => lock.folders.entry(folder.to_owned()).or_default().push(wanted(item)),
                ("GEM" | "GIT" | "PLUGIN SOURCE", 4) => {
                    let (name, version) = wanted(item);
                    // A platform may follow the version: `1.16.0-x86_64-linux`.
                    let version = version.as_ref().and_then(|it| it.split('-').next());
                    lock.versions.entry(name).or_default().extend(version.map(str::to_owned));
                }
                ("DEPENDENCIES", _) => lock.declared.push(wanted(item)),
                ("RUBY VERSION", _) => {
                    lock.ruby = item
                        .strip_prefix("ruby ")
                        .and_then(|it| it.split(['p', ' ']).next())
                        .map(str::to_owned)
                }
                _ => {}
            }
        }
        Ok(lock)
    }

    /// The gem at each of its locked versions. Nothing for one of the repo's own.
    pub fn uses(&self, (name, requirement): &Wanted) -> Vec<Use> {
        let used = |version: Option<&str>| Use::package(Gem, name, version, requirement.as_deref());
        match self.versions.get(name) {
            _ if self.local.contains(name) => Vec::new(),
            Some(versions) => versions.iter().filter_map(|version| used(Some(version))).collect(),
            None => used(None).into_iter().collect(),
        }
    }

    pub fn packages(&self) -> impl Iterator<Item = Use> {
        self.versions.keys().flat_map(|name| self.uses(&(name.clone(), None)))
    }
}

/// `rails (~> 7.1, >= 7.1.2)!`
fn wanted(item: &str) -> Wanted {
    let item = item.trim_end_matches('!');
    match item.split_once(" (") {
        Some((name, range)) => (name.to_owned(), Some(range.trim_end_matches(')').to_owned())),
        None => (item.to_owned(), None),
    }
}
