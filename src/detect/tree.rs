//! Decides which folders and files belong to the project, by its ignore files.
//!
//! Only the `ignore` crate's matcher is used: its walker would follow a linked ignore file out of the project.

use std::collections::VecDeque;
use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};

use ignore::gitignore::Gitignore;
use rustc_hash::FxHashMap;

use super::{foreign_folder_markers, ignore_rules, is_skipped_folder};
use crate::git::Repository;
use crate::os::files::{self, MIB};

/// Where their rules disagree, the later file wins.
pub const IGNORE_FILES: [&str; 2] = [".gitignore", ".ignore"];

pub const MAX_FILES: usize = 200_000;

pub struct Tree<'a> {
    pub root: &'a Path,
    /// The rules of each entered folder that has any.
    own: FxHashMap<PathBuf, Gitignore>,
    exclude: Gitignore,
    /// The rules of `.git/info/exclude` and of the user's global ignore file, which any ignore file overrides.
    outer: [Gitignore; 2],
}

impl<'a> Tree<'a> {
    pub fn new(root: &'a Path, exclude: &[String]) -> Self {
        let git = Repository::at(root);
        let rules = |path: Option<PathBuf>| {
            ignore_rules(path.and_then(|path| files::read_text(&path, MIB).ok()).unwrap_or_default().lines())
        };
        let checkout = git.as_ref().and_then(|git| {
            files::real_path(&git.common.join("info/exclude")).ok().filter(|it| it.starts_with(&git.common))
        });
        let named = git.as_ref().and_then(Repository::excludes_file);
        let users = if named.is_some() { rules(named) } else { Gitignore::global().0 };
        Self {
            root,
            own: FxHashMap::default(),
            exclude: ignore_rules(exclude.iter().map(String::as_str)),
            outer: [rules(checkout), users],
        }
    }

    /// Visits the project's files at or below `start`, the shallowest first, but not those in a folder that
    /// `skips`. Returns whether there were more than the limit.
    pub fn walk(
        &mut self,
        start: &Path,
        skips: impl Fn(&str) -> bool,
        mut visit: impl FnMut(String, &DirEntry),
    ) -> bool {
        let (mut queue, mut count, root) = (VecDeque::from([start.to_owned()]), 0, self.root);
        start.ancestors().skip(1).take_while(|it| it.starts_with(root)).for_each(|it| self.enter(it));
        while let Some(folder) = queue.pop_front() {
            self.enter(&folder);
            for item in fs::read_dir(folder).into_iter().flatten().flatten() {
                let (path, Ok(kind)) = (item.path(), item.file_type()) else { continue };
                if count + queue.len() >= MAX_FILES {
                    return true;
                } else if kind.is_dir() && !skips(&item.file_name().to_string_lossy()) {
                    // Build tools mark their output folders with this file.
                    let is_own = self.is_own_folder(&path) && !path.join("CACHEDIR.TAG").exists();
                    queue.extend(is_own.then_some(path));
                } else if kind.is_file() && !self.is_ignored(&path, false) {
                    count += 1;
                    self.name_of(&path).into_iter().for_each(|name| visit(name, &item));
                }
            }
        }
        false
    }

    /// Reads the ignore files of `folder`, which apply to everything below it.
    pub fn enter(&mut self, folder: &Path) {
        let read = |name| {
            let path = Some(folder.join(name)).filter(|path| path.symlink_metadata().is_ok())?;
            files::read_text(&files::inside(self.root, &path).ok()?, MIB).ok()
        };
        match IGNORE_FILES.map(read) {
            [None, None] => self.own.remove(folder),
            texts => self
                .own
                .insert(folder.to_owned(), ignore_rules(texts.iter().flatten().flat_map(|it| it.lines()))),
        };
    }

    /// Whether `path` is part of the project: not ignored, another repository or a virtual environment.
    pub fn is_own_folder(&self, path: &Path) -> bool {
        !self.is_ignored(path, true) && !foreign_folder_markers().any(|sign| path.join(sign).exists())
    }

    pub fn is_ignored(&self, path: &Path, is_folder: bool) -> bool {
        let Ok(from_root) = path.strip_prefix(self.root) else { return true };
        let above = path.ancestors().skip(1).take(from_root.components().count());
        let own = above.filter_map(|folder| {
            Some(self.own.get(folder)?.matched(path.strip_prefix(folder).ok()?, is_folder))
        });
        let mut verdicts = own.chain(self.outer.iter().map(|rules| rules.matched(from_root, is_folder)));
        path.file_name().and_then(|name| name.to_str()).is_some_and(is_skipped_folder)
            || self.exclude.matched(from_root, is_folder).is_ignore()
            || verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }

    /// `path` relative to the root, with forward slashes.
    pub fn name_of(&self, path: &Path) -> Option<String> {
        Some(path.strip_prefix(self.root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
    }
}
