//! The watched folders. Each gets a non-recursive watch, so that ignored folders use up no watches.

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use notify::event::ModifyKind;
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::detect::tree::{IGNORE_FILES, Tree};
use crate::model::{Error, Result};

const MAX_FOLDERS: usize = 20_000;
const EDITOR_TEMP_SUFFIXES: [&str; 5] = ["~", "#", ".swp", ".swo", ".tmp"];

pub struct Folders<'a> {
    tree: Tree<'a>,
    watcher: RecommendedWatcher,
    watched: BTreeSet<PathBuf>,
    missed: usize,
    is_stale: bool,
}

impl<'a> Folders<'a> {
    pub fn watch(root: &'a Path, exclude: &[String], events: Sender<notify::Result<Event>>) -> Result<Self> {
        let config = Config::default().with_event_kinds(EventKindMask::CORE - EventKindMask::MODIFY_META);
        let failure = |cause: notify::Error| {
            Error::new(format!("cannot watch {}: {cause}", root.display()))
                .with_hint("close other programs that watch files, or raise the system's limit on watches")
        };
        let mut watcher = RecommendedWatcher::new(events, config).map_err(failure)?;
        watcher.watch(root, RecursiveMode::NonRecursive).map_err(failure)?;
        let (tree, watched) = (Tree::new(root, exclude), BTreeSet::from([root.to_owned()]));
        let mut folders = Self { tree, watcher, watched, missed: 0, is_stale: true };
        folders.refresh();
        Ok(folders)
    }

    pub fn coverage(&self) -> (usize, usize) {
        (self.watched.len(), self.missed)
    }

    /// The paths that `event` may have changed. Also notes whether the watches need a refresh.
    pub fn changed_by(&mut self, event: notify::Result<Event>) -> Vec<PathBuf> {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            self.is_stale = true;
            return Vec::new();
        };
        let moves = matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
        for path in &event.paths {
            if moves && self.watched.contains(path) {
                self.unwatch(path);
            }
            self.is_stale |= IGNORE_FILES.iter().any(|name| path.ends_with(name))
                || (!self.watched.contains(path) && path.is_dir() && !self.tree.is_ignored(path, true));
        }
        event.paths
    }

    /// Drops the watches at and below `folder`. If the folder is created again, it needs new ones.
    fn unwatch(&mut self, folder: &Path) {
        for path in self.watched.extract_if(.., |path| path.starts_with(folder)) {
            let _ = self.watcher.unwatch(&path);
        }
        self.is_stale = true;
    }

    /// Brings the watches up to date, shallow folders first.
    pub fn refresh(&mut self) {
        if !std::mem::take(&mut self.is_stale) {
            return;
        }
        let mut before = std::mem::take(&mut self.watched);
        let mut queue = VecDeque::from([self.tree.root.to_owned()]);
        self.missed = 0;
        while let Some(folder) = queue.pop_front() {
            let is_watched = self.watched.len() < MAX_FOLDERS
                && (before.remove(&folder)
                    || self.watcher.watch(&folder, RecursiveMode::NonRecursive).is_ok());
            if is_watched {
                self.watched.insert(folder.clone());
                self.tree.enter(&folder);
                queue.extend(self.subfolders(&folder));
            } else {
                self.missed += 1;
            }
        }
        before.iter().for_each(|path| _ = self.watcher.unwatch(path));
    }

    fn subfolders(&self, folder: &Path) -> Vec<PathBuf> {
        let items = fs::read_dir(folder).into_iter().flatten().flatten();
        let folders = items.filter(|item| item.file_type().is_ok_and(|it| it.is_dir())).map(|it| it.path());
        folders.filter(|path| self.tree.is_own_folder(path)).collect()
    }

    /// `path` relative to the root, if it is a regular file of the project that is not ignored.
    pub fn file(&self, path: &Path) -> Option<String> {
        let name = self.tree.name_of(path)?;
        let counts = self.watched.contains(path.parent()?)
            && !EDITOR_TEMP_SUFFIXES.iter().any(|end| name.ends_with(end))
            && !self.tree.is_ignored(path, false)
            && path.symlink_metadata().is_ok_and(|it| it.is_file());
        counts.then_some(name)
    }
}
