//! What is staged or tracked, and what files used to be called.

use std::fs;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Repository;
use crate::cache::Cache;
use crate::files::Stamp;
use crate::system;

const CACHE_KIND: &str = "renames";
const TRACKED_KIND: &str = "tracked";
/// How far back one call looks for renames.
const HISTORY: &str = "--max-count=2000";
const NAME_STATUS: [&str; 4] = ["--name-status", "-z", "--find-renames", "--no-ext-diff"];

/// A file that a commit touches.
#[derive(Debug, PartialEq, Eq)]
pub struct Changed {
    pub path: String,
    pub renamed_from: Option<String>,
}

/// A path as a hash, since a file's name can hold a secret and these are cached.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Name(u64);

impl Name {
    fn of(path: &str) -> Self {
        Self(xxh3_64(path.as_bytes()))
    }
}

/// Old and new names, the latest rename first.
type Renames = Vec<(Name, Name)>;

#[derive(Default, Serialize, Deserialize)]
struct History {
    /// Of the index and the head's log, when `staged` was read.
    stamps: Option<[Stamp; 2]>,
    staged: Renames,
    head: String,
    committed: Renames,
}

/// For each earlier name of some files, what the file is called now.
pub struct FormerNames<'f>(FxHashMap<Name, &'f str>);

impl<'f> FormerNames<'f> {
    pub fn now(&self, path: &str) -> Option<&'f str> {
        self.0.get(&Name::of(path)).copied()
    }
}

impl Repository {
    /// What the next commit holds. `None` if git cannot be asked.
    pub fn staged(&self) -> Option<Vec<Changed>> {
        self.run(&[&["diff", "--cached"], &NAME_STATUS[..]].concat()).as_deref().map(parse)
    }

    /// The files at or below `path` that are new or changed, and neither staged nor ignored.
    pub fn unstaged(&self, path: &str) -> Vec<String> {
        let listed =
            self.run(&["ls-files", "-z", "--others", "--modified", "--exclude-standard", "--", path]);
        listed.unwrap_or_default().split_terminator('\0').map(str::to_owned).collect()
    }

    /// Follows `files` back through staged and committed renames.
    pub fn former_names<'f>(&self, files: &'f [String], cache: &Cache) -> FormerNames<'f> {
        let history = self.history(cache);
        let mut names: FxHashMap<Name, &str> = files.iter().map(|file| (Name::of(file), &**file)).collect();
        for (old, new) in history.staged.iter().chain(&history.committed) {
            if let Some(&file) = names.get(new) {
                names.entry(*old).or_insert(file);
            }
        }
        FormerNames(names)
    }

    /// Those of `names` in `folder` that git does not track. None if git cannot be asked.
    pub fn untracked(&self, folder: &str, mut names: Vec<String>, cache: &Cache) -> Vec<String> {
        let Some(tracked) = self.tracked(folder, cache) else { return Vec::new() };
        names.retain(|name| !tracked.contains(&Name::of(&format!("{folder}/{name}"))));
        names
    }

    /// Git is asked only after the index has changed.
    fn tracked(&self, folder: &str, cache: &Cache) -> Option<Vec<Name>> {
        let state = self.stamps().map(|stamps| (stamps, Name::of(folder)));
        let cached =
            cache.read(TRACKED_KIND, &self.folder).and_then(|bytes| postcard::from_bytes(&bytes).ok());
        if let Some((_, tracked)) = cached.filter(|(known, _): &(_, Vec<Name>)| Some(*known) == state) {
            return Some(tracked);
        }
        let listing = self.run(&["ls-files", "-z", "--", folder])?;
        let tracked: Vec<Name> = listing.split_terminator('\0').map(Name::of).collect();
        if let Some(state) = state {
            cache.write(
                TRACKED_KIND,
                &self.folder,
                &postcard::to_stdvec(&(state, &tracked)).unwrap_or_default(),
            );
        }
        Some(tracked)
    }

    /// Git is asked only after the index or the head has changed, and only about the new commits.
    fn history(&self, cache: &Cache) -> History {
        let cached = cache.read(CACHE_KIND, &self.folder);
        let mut history: History =
            cached.and_then(|bytes| postcard::from_bytes(&bytes).ok()).unwrap_or_default();
        let stamps = self.stamps();
        if stamps.is_some() && stamps == history.stamps {
            return history;
        }
        let Some(staged) = self.staged() else { return history };
        (history.stamps, history.staged) = (stamps, renames(&staged));
        let head = self.run(&["rev-parse", "-q", "--verify", "HEAD"]).unwrap_or_default().trim().to_owned();
        if !head.is_empty() && head != history.head {
            let newer = Some(&history.head).filter(|seen| !seen.is_empty());
            match newer.and_then(|seen| self.renames_in(&format!("{seen}..{head}"))) {
                Some(newer) => {
                    history.committed.retain(|rename| !newer.contains(rename));
                    history.committed.splice(..0, newer);
                }
                None => history.committed = self.renames_in(&head).unwrap_or_default(),
            }
            history.head = head;
        }
        cache.write(CACHE_KIND, &self.folder, &postcard::to_stdvec(&history).unwrap_or_default());
        history
    }

    fn renames_in(&self, commits: &str) -> Option<Renames> {
        Some(renames(&self.moves_in(commits)?))
    }

    fn moves_in(&self, commits: &str) -> Option<Vec<Changed>> {
        let log = ["log", "--format=", "--no-show-signature", "--topo-order", HISTORY];
        let mut changes = parse(&self.run(&[&log[..], &NAME_STATUS, &[commits, "--"]].concat())?);
        changes.retain(|change| change.renamed_from.is_some());
        Some(changes)
    }

    /// The committed and staged renames, oldest first.
    pub fn moves(&self) -> Vec<Changed> {
        let staged = self.staged().into_iter().flatten().filter(|change| change.renamed_from.is_some());
        self.moves_in("HEAD").into_iter().flatten().rev().chain(staged).collect()
    }

    fn stamps(&self) -> Option<[Stamp; 2]> {
        // During `git commit -a` the index is another file.
        if std::env::var_os("GIT_INDEX_FILE").is_some() {
            return None;
        }
        let now = system::file_clock();
        let stamp = |name| {
            Some(Stamp::of(&fs::metadata(self.folder.join(name)).ok()?)).filter(|it| it.is_settled(now))
        };
        Some([stamp("index")?, stamp("logs/HEAD").or_else(|| stamp("HEAD"))?])
    }
}

fn renames(changes: &[Changed]) -> Renames {
    let pair = |change: &Changed| Some((Name::of(change.renamed_from.as_ref()?), Name::of(&change.path)));
    changes.iter().filter_map(pair).collect()
}

/// Reads `--name-status -z`: a status and a path, or two paths for a rename or a copy.
fn parse(listing: &str) -> Vec<Changed> {
    let mut fields = listing.split_terminator('\0');
    let next = || {
        let status = fields.next()?.trim_start();
        let source = if status.starts_with(['R', 'C']) { fields.next() } else { None };
        let renamed_from = source.filter(|_| status.starts_with('R')).map(str::to_owned);
        Some(Changed { path: fields.next()?.to_owned(), renamed_from })
    };
    std::iter::from_fn(next).collect()
}
