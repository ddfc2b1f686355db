//! Staleness: an entry whose files are gone, or mostly rewritten, since it was written or confirmed.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use super::Lore;
use super::layers::Layers;
use crate::error::Result;
use crate::files;
use crate::index::Space;
use crate::likeness::{self, MISSING};
use crate::model::{Entry, Kind, Stale, Status, Time, path_of};

const MOST_FILES: usize = 4;
const EXAMINED: u64 = 256 << 10;

impl Lore {
    /// How each of an entry's files now looks. Folders have no sketch.
    pub(super) fn sketches(&self, files: &[String]) -> BTreeMap<String, String> {
        let sketch =
            |path: &str| if self.is_there(path) { self.sketch(path) } else { Some(MISSING.to_owned()) };
        paths(files).filter_map(|path| Some((path.to_owned(), sketch(path)?))).collect()
    }

    fn is_there(&self, path: &str) -> bool {
        self.metadata(path).is_some()
    }

    fn metadata(&self, path: &str) -> Option<fs::Metadata> {
        let stays_inside = Path::new(path).is_relative() && path.split(['/', '\\']).all(|part| part != "..");
        stays_inside.then(|| fs::symlink_metadata(self.project.root.join(path)).ok())?
    }

    fn sketch(&self, path: &str) -> Option<String> {
        let real = files::inside(&self.project.root, path.as_ref()).ok().filter(|real| real.is_file())?;
        let mut bytes = Vec::new();
        File::open(real).and_then(|file| file.take(EXAMINED).read_to_end(&mut bytes)).ok()?;
        Some(likeness::sketch(&files::decode(bytes)))
    }

    /// `confirmed` has the sketches from when the user last said that it holds.
    fn staleness(&self, entry: &Entry, confirmed: &BTreeMap<String, String>) -> Option<Stale> {
        let of_file = |path: &str| {
            let Some(metadata) = self.metadata(path) else {
                return confirmed.get(path).is_none_or(|sketch| sketch != MISSING).then_some(Stale::Gone);
            };
            let then =
                confirmed.get(path).or(entry.content.sketches.get(path)).filter(|it| *it != MISSING)?;
            // File times lag the clock by a tick. A file that is older than the entry need not be read.
            let modified = Time::from_timestamp(metadata.modified().ok()?.try_into().ok()?);
            let is_rewritten =
                modified >= entry.created.minus_millis(20) && !likeness::are_alike(then, &self.sketch(path)?);
            is_rewritten.then_some(Stale::Rewritten)
        };
        let stale: Vec<Stale> = paths(&entry.content.files).filter_map(of_file).collect();
        stale.first().copied().filter(|_| 2 * stale.len() >= paths(&entry.content.files).count())
    }
}

impl Layers<'_> {
    /// `entry` with its staleness. Only a project's entries have files here.
    pub fn examined(&self, space: Space, mut entry: Entry) -> Result<Entry> {
        if !space.layer().is_project() || entry.status != Status::Active || entry.content.is(Kind::Session) {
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
