//! Staleness: an entry whose files are gone, or mostly rewritten, since it was written or confirmed.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use super::Lore;
use super::layers::Layers;
use crate::error::Result;
use crate::git::Changed;
use crate::index::Space;
use crate::likeness::{self, MISSING};
use crate::model::{Entry, Kind, Stale, Status, path_of};
use crate::resolve::Judged;
use crate::{files, system};

const MOST_FILES: usize = 4;
const EXAMINED: u64 = 256 << 10;

impl Lore {
    /// How each of an entry's files now looks. Folders have no sketch.
    pub fn sketches(&self, files: &[String]) -> BTreeMap<String, String> {
        let sketch = |path: &str| {
            if self.is_there(path) {
                self.text_of(path).map(|text| likeness::sketch(&text))
            } else {
                Some(MISSING.to_owned())
            }
        };
        paths(files).filter_map(|path| Some((path.to_owned(), sketch(path)?))).collect()
    }

    /// `files`, with each that git knows to have been renamed under its new name. `moves` is
    /// filled when one is first found gone.
    pub fn renamed(&self, files: &[String], moves: &OnceCell<Vec<Changed>>) -> Vec<String> {
        let renamed = |file: &String| {
            let path = Some(path_of(file)).filter(|path| !self.is_there(path))?;
            let git = self.project.git.as_ref()?;
            let now = moves.get_or_init(|| git.moves()).iter().fold(path, |name, moved| {
                if moved.renamed_from.as_deref() == Some(name) { &moved.path } else { name }
            });
            self.is_there(now).then(|| self.gate.text(now) + &file[path.len()..])
        };
        files.iter().map(|file| renamed(file).unwrap_or_else(|| file.clone())).collect()
    }

    pub fn is_there(&self, path: &str) -> bool {
        self.metadata(path).is_some()
    }

    fn metadata(&self, path: &str) -> Option<fs::Metadata> {
        let stays_inside = Path::new(path).is_relative() && path.split(['/', '\\']).all(|part| part != "..");
        stays_inside.then(|| fs::symlink_metadata(self.project.root.join(path)).ok())?
    }

    fn text_of(&self, path: &str) -> Option<String> {
        let real = files::inside(&self.project.root, path.as_ref()).ok().filter(|real| real.is_file())?;
        let mut bytes = Vec::new();
        File::open(real).and_then(|file| file.take(EXAMINED).read_to_end(&mut bytes)).ok()?;
        Some(files::decode(bytes))
    }

    /// `confirmed` has the sketches from when the user last said that it holds.
    fn staleness(&self, entry: &Entry, confirmed: &BTreeMap<String, String>) -> Option<Stale> {
        let of_file = |path: &str| {
            let then = confirmed.get(path).or(entry.content.sketches.get(path));
            if then.is_some_and(|sketch| sketch == MISSING) {
                return None;
            }
            let Some(metadata) = self.metadata(path) else { return Some(Stale::Gone) };
            let then = then?;
            // File times lag the clock by a tick. A file that is older than the entry need not be read.
            let modified = system::modified(&metadata)?;
            let is_rewritten = modified >= entry.created.minus_millis(20)
                && !likeness::survives_in(then, &self.text_of(path)?);
            is_rewritten.then_some(Stale::Rewritten)
        };
        let stale: Vec<Stale> = paths(&entry.content.files).filter_map(of_file).collect();
        stale.first().copied().filter(|_| 2 * stale.len() >= paths(&entry.content.files).count())
    }
}

impl Layers<'_> {
    /// A candidate's entry, with its staleness and its holder.
    pub fn read_examined(&self, judged: &Judged) -> Result<Entry> {
        self.examined(judged.space, self.entry(judged)?)
    }

    /// `entry` with its staleness and its holder. Only a project's entries have files here.
    pub fn examined(&self, space: Space, mut entry: Entry) -> Result<Entry> {
        if entry.content.is(Kind::Task) && !entry.content.is_done() {
            entry.holder = self.team_as_read()?.holder(entry.family()).map(str::to_owned);
        }
        let is_history = entry.content.is(Kind::Session) || entry.content.is(Kind::Change);
        // The files of a branch that is not checked out cannot be looked at.
        if !space.layer().is_project()
            || entry.status != Status::Active
            || is_history
            || self.lore.viewed.is_some()
        {
            return Ok(entry);
        }
        entry.stale = self.lore.staleness(&entry, &entry.votes.sketches);
        if entry.stale.is_some() && space == Space::Repo {
            let confirmed = crate::model::Votes::of(&self.shelf(Space::Marks).events(entry.id)?).sketches;
            entry.stale = entry
                .stale
                .filter(|_| confirmed.is_empty())
                .or_else(|| self.lore.staleness(&entry, &confirmed));
        }
        Ok(entry)
    }
}

fn paths(files: &[String]) -> impl Iterator<Item = &str> {
    files.iter().take(MOST_FILES).map(|file| path_of(file))
}
