//! The folders that are watched. Each has a watch of its own, so that an ignored one costs nothing.

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use ignore::gitignore::Gitignore;
use notify::event::ModifyKind;
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::detect::{SKIPPED, ignore_rules};
use crate::error::{Error, Result};
use crate::files::{self, MIB};

const MAX_FOLDERS: usize = 20_000;
/// The later file wins.
const IGNORE_FILES: [&str; 2] = [".gitignore", ".ignore"];
const EDITORS_OWN: [&str; 5] = ["~", "#", ".swp", ".swo", ".tmp"];

pub struct Folders<'a> {
    root: &'a Path,
    watcher: RecommendedWatcher,
    /// Each with the rules of its own ignore files.
    watched: BTreeMap<PathBuf, Gitignore>,
    missed: usize,
    exclude: Gitignore,
    /// The checkout's and the user's rules, which any ignore file overrides.
    outer: [Gitignore; 2],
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
        let checkout =
            files::real_path(&root.join(".git/info/exclude")).ok().filter(|it| it.starts_with(root));
        let checkout = checkout.and_then(|path| files::read_text(&path, MIB).ok()).unwrap_or_default();
        let mut folders = Self {
            root,
            watcher,
            watched: BTreeMap::from([(root.to_owned(), Gitignore::empty())]),
            missed: 0,
            exclude: ignore_rules(exclude.iter().map(String::as_str)),
            outer: [ignore_rules(checkout.lines()), Gitignore::global().0],
            is_stale: true,
        };
        folders.refresh();
        Ok(folders)
    }

    pub fn coverage(&self) -> (usize, usize) {
        (self.watched.len(), self.missed)
    }

    /// The paths that `event` may have written. It also notes whether the folders have changed.
    pub fn changed_by(&mut self, event: notify::Result<Event>) -> Vec<PathBuf> {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            self.is_stale = true;
            return Vec::new();
        };
        let moves = matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
        for path in &event.paths {
            if moves && self.watched.contains_key(path) {
                self.let_go(path);
            }
            self.is_stale |= IGNORE_FILES.iter().any(|name| path.ends_with(name))
                || (!self.watched.contains_key(path) && path.is_dir() && !self.is_ignored(path, true));
        }
        event.paths
    }

    /// A folder that comes back under the same name needs a new watch.
    fn let_go(&mut self, folder: &Path) {
        for (path, _) in self.watched.extract_if(.., |path, _| path.starts_with(folder)) {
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
        let mut queue = VecDeque::from([self.root.to_owned()]);
        self.missed = 0;
        while let Some(folder) = queue.pop_front() {
            let is_watched = self.watched.len() < MAX_FOLDERS
                && (before.remove(&folder).is_some()
                    || self.watcher.watch(&folder, RecursiveMode::NonRecursive).is_ok());
            if is_watched {
                self.watched.insert(folder.clone(), self.rules_in(&folder));
                queue.extend(self.subfolders(&folder));
            } else {
                self.missed += 1;
            }
        }
        before.keys().for_each(|path| _ = self.watcher.unwatch(path));
    }

    fn rules_in(&self, folder: &Path) -> Gitignore {
        let read = |name| files::read_text(&files::inside(self.root, &folder.join(name)).ok()?, MIB).ok();
        ignore_rules(IGNORE_FILES.map(read).iter().flatten().flat_map(|text| text.lines()))
    }

    /// Links, other repositories and virtual environments are left out.
    fn subfolders(&self, folder: &Path) -> Vec<PathBuf> {
        let items = fs::read_dir(folder).into_iter().flatten().flatten();
        let folders = items.filter(|item| item.file_type().is_ok_and(|it| it.is_dir())).map(|it| it.path());
        let is_foreign = |path: &Path| [".git", "pyvenv.cfg"].iter().any(|sign| path.join(sign).exists());
        folders.filter(|path| !self.is_ignored(path, true) && !is_foreign(path)).collect()
    }

    fn is_ignored(&self, path: &Path, is_folder: bool) -> bool {
        let Ok(from_root) = path.strip_prefix(self.root) else { return true };
        let own = path.ancestors().skip(1).filter_map(|folder| {
            Some(self.watched.get(folder)?.matched(path.strip_prefix(folder).ok()?, is_folder))
        });
        let mut verdicts = own.chain(self.outer.iter().map(|rules| rules.matched(from_root, is_folder)));
        SKIPPED.iter().any(|name| from_root.ends_with(name))
            || self.exclude.matched(from_root, is_folder).is_ignore()
            || verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }

    /// `path` from the root, if it is now one of the project's own files.
    pub fn file(&self, path: &Path) -> Option<String> {
        let name = path.strip_prefix(self.root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
        let counts = self.watched.contains_key(path.parent()?)
            && !EDITORS_OWN.iter().any(|end| name.ends_with(end))
            && !self.is_ignored(path, false)
            && path.symlink_metadata().is_ok_and(|it| it.is_file());
        counts.then_some(name)
    }
}
