//! The project's files, and how much each has changed of late.

use std::collections::BTreeMap;
use std::path::Path;

use ignore::WalkBuilder;
use serde::Serialize;

use crate::detect::Walk;
use crate::error::Result;
use crate::git::Span;
use crate::lore::Lore;
use crate::lore::overview::Member;
use crate::system;

const MOST_FILES: usize = 20_000;
const DAYS: usize = 90;

#[derive(Debug, Serialize)]
pub struct Folders {
    /// By their paths from the root.
    pub files: BTreeMap<String, Changes>,
    /// Whether the walk stopped at its limit.
    pub is_partial: bool,
    /// How far back the changes go.
    pub days: usize,
    pub members: Vec<Member>,
}

#[derive(Debug, Default, Serialize)]
pub struct Changes {
    /// How many commits changed it on each date.
    pub commits: BTreeMap<String, usize>,
    /// How many edits `watch` saw in bursts on each date.
    pub edits: BTreeMap<String, usize>,
}

impl Lore {
    pub fn folders(&self) -> Result<Folders> {
        let mut paths = self.walk_files(MOST_FILES + 1);
        let is_partial = paths.len() > MOST_FILES;
        paths.truncate(MOST_FILES);
        let mut files: BTreeMap<String, Changes> =
            paths.into_iter().map(|path| (path, Changes::default())).collect();
        if let Some(git) = &self.project.git {
            let read = git.each_commit(Span::Days(DAYS), |commit| {
                for path in &commit.files {
                    if let Some(changes) = files.get_mut(path) {
                        *changes.commits.entry(commit.written.date()).or_default() += 1;
                    }
                }
            });
            self.warn(read.err().map(|error| error.to_string()));
        }
        for burst in self.churn(system::now().back(&format!("{DAYS}d"))?) {
            if let Some(changes) = files.get_mut(&burst.file) {
                *changes.edits.entry(burst.at.date()).or_default() += burst.edits;
            }
        }
        Ok(Folders { files, is_partial, days: DAYS, members: self.map()?.members })
    }

    /// The files that are neither hidden nor ignored.
    fn walk_files(&self, most: usize) -> Vec<String> {
        let root = &self.project.root;
        let walk = WalkBuilder::new(root)
            .require_git(false)
            .parents(false)
            .max_depth(matches!(self.project.walk, Walk::TopOnly).then_some(1))
            .filter_entry(|item| item.file_name() != "node_modules")
            .sort_by_file_path(Path::cmp)
            .build();
        let files = walk.flatten().filter(|item| item.file_type().is_some_and(|it| it.is_file()));
        let relative = |path: &Path| {
            let parts: Vec<_> = path.strip_prefix(root).ok()?.iter().map(|it| it.to_string_lossy()).collect();
            Some(parts.join("/"))
        };
        files.filter_map(|item| relative(item.path())).take(most).collect()
    }
}
