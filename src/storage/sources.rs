//! The user's list of sources, and the pinned copy of each.
//!
//! A copy is written under a new name before the list points to it, and the list is replaced by a rename. So a
//! command that is killed leaves the old pin or the new one.

use std::fs::{self, File, OpenOptions};
use std::path::PathBuf;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::model::{Ecosystem, Error, Event, Id, Result, Scope, Subject, Time};
use crate::os::files::{self, MIB};
use crate::os::system;

pub const MAX_SOURCES: usize = 50;
const LIST: &str = "list.json";
const LOCK: &str = "lock";
/// Git may still be fetching into a folder that is younger than this.
const LONGEST_FETCH: Duration = Duration::from_secs(3600);

pub struct SourceFolder(pub PathBuf);

/// A source as all the user's machines know it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Subscription {
    /// When it was added or removed. Between machines, the later one wins.
    pub changed: Time,
    pub name: String,
    /// `None` for a package, whose name is `ECOSYSTEM:PACKAGE`.
    pub url: Option<String>,
    pub removed: bool,
}

/// A row of the list.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    pub source: Subscription,
    /// `None` for a package, and until this machine has fetched it.
    pub pin: Option<Pin>,
}

#[derive(Debug, Clone, PartialEq, Hash, Serialize, Deserialize)]
pub struct Pin {
    pub commit: String,
    /// Names the file with its contents. It is new for each write, so it also identifies their index.
    pub copy: Id,
    /// Whether it defines a stack or renews a built-in lesson. If not, only reading its lessons opens it.
    pub changes_catalog: bool,
}

/// What a source says, after redaction.
#[derive(Default, Serialize, Deserialize)]
pub struct Contents {
    /// The name and text of each file that defines a stack.
    pub stacks: Vec<(String, String)>,
    /// The lessons that take the place of built-in ones and have their ids, in order.
    pub renewed: Vec<Id>,
    /// One that adds each lesson, and a second one for a lesson that is withdrawn.
    pub events: Vec<Event>,
}

/// The package that `typed` names, as in `npm:widget`.
pub fn package_named(typed: &str) -> Option<Result<Subject>> {
    Ecosystem::named(&typed.split_once(':')?.0.to_ascii_lowercase())?;
    Some(typed.parse::<Scope>().map(|scope| scope.subject))
}

/// Whether a git source may be called `name`. A packet shows it, so it is one short word.
pub fn is_source_name(name: &str) -> bool {
    let is_allowed = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' | b'.');
    (1..=40).contains(&name.len()) && name.bytes().all(is_allowed) && name != crate::model::REPO_SOURCE
}

/// The default name of the source at a URL or in a folder: the last part of its path.
pub fn name_of(location: &str) -> String {
    let path = location.trim_end_matches(['/', '\\']).trim_end_matches(".git").trim_end_matches(['/', '\\']);
    let last = path.rsplit(['/', '\\', ':']).next().unwrap_or_default().to_lowercase();
    let name = last.chars().map(|c| if is_source_name(&c.to_string()) { c } else { '-' }).take(40);
    Some(String::from_iter(name)).filter(|it| is_source_name(it)).unwrap_or_else(|| "team".to_owned())
}

impl Subscription {
    pub fn package(&self) -> Option<Subject> {
        package_named(&self.name)?.ok()
    }

    pub fn is_valid(&self) -> bool {
        if self.url.is_some() { is_source_name(&self.name) } else { self.package().is_some() }
    }
}

impl SourceFolder {
    /// Whoever changes the list holds this from before reading it.
    pub fn lock(&self) -> Result<File> {
        let path = self.0.join(LOCK);
        let lock = files::open_private(&path, OpenOptions::new().write(true));
        lock.and_then(|file| crate::os::lock::acquire(file, "another change to the sources"))
            .map_err(|cause| Error::io("lock", &path, &cause))
    }

    /// In order of name, with the removed ones.
    pub fn list(&self) -> Result<Vec<Listed>> {
        let hint = "delete that file, and add your sources again";
        self.read(LIST, MIB).map(Option::unwrap_or_default).map_err(|error| error.with_hint(hint))
    }

    /// Replaces the list. Then it deletes the copies that are not in it, and whatever a killed command left.
    pub fn save(&self, mut list: Vec<Listed>) -> Result<()> {
        list.sort_by(|a, b| a.source.name.cmp(&b.source.name));
        self.write(LIST, &list)?;
        let copies = list.iter().filter_map(|it| it.pin.as_ref()).map(Pin::file_name);
        let kept = Vec::from_iter(copies.chain([LIST, LOCK].map(str::to_owned)));
        for item in fs::read_dir(&self.0).into_iter().flatten().flatten() {
            let is_in_use = item.metadata().is_ok_and(|it| it.is_dir() && system::age(&it) < LONGEST_FETCH);
            if !is_in_use && kept.iter().all(|name| item.file_name() != name.as_str()) {
                let _ = fs::remove_file(item.path()).or_else(|_| fs::remove_dir_all(item.path()));
            }
        }
        Ok(())
    }

    pub fn contents(&self, pin: &Pin) -> Result<Contents> {
        let read = self.read(&pin.file_name(), 256 * MIB);
        read.and_then(|it| it.ok_or_else(|| Error::new("its pinned copy is missing")))
            .map_err(|error| error.with_hint("run `stacklore source update`"))
    }

    pub fn save_contents(&self, pin: &Pin, contents: &Contents) -> Result<()> {
        self.write(&pin.file_name(), contents)
    }

    /// A folder for git to fetch into, which is deleted when it is dropped.
    pub fn scratch(&self) -> Result<tempfile::TempDir> {
        files::create_private_folder(&self.0)
            .and_then(|()| tempfile::tempdir_in(&self.0))
            .map_err(|cause| Error::io("write to", &self.0, &cause))
    }

    fn read<T: DeserializeOwned>(&self, name: &str, limit: u64) -> Result<Option<T>> {
        let path = self.0.join(name);
        let text = files::optional(files::read_text(&path, limit));
        let parsed = text.and_then(|text| Ok(text.map(|it| serde_json::from_str(&it)).transpose()?));
        parsed.map_err(|cause| Error::io("read", &path, &cause))
    }

    fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        files::replace(&self.0.join(name), &serde_json::to_vec(value).unwrap_or_default())
    }
}

/// As much of a commit's id as is shown.
pub fn short_commit(commit: &str) -> &str {
    commit.get(..8).unwrap_or(commit)
}

impl Pin {
    fn file_name(&self) -> String {
        format!("{}.json", self.copy)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_is_named_after_the_end_of_its_path() {
        for (location, name) in [
            ("git@forge.example:Acme-Lore.git", "acme-lore"),
            ("https://forge.example/acme/lore.git/", "lore"),
            ("/srv/our lessons/.git", "our-lessons"),
            ("file:///srv/repo", "team"),
        ] {
            assert_eq!(name_of(location), name);
        }
    }
}
