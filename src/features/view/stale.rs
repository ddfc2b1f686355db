//! Staleness: an entry whose files are gone, or mostly rewritten, since it was written or confirmed.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use crate::git::ChangedFile;
use crate::lore::{Layers, Lore};
use crate::model::{Entry, Kind, Result, Stale, Status, path_of};
use crate::os::{files, system};
use crate::retrieval::resolve::Candidate;
use crate::storage::index::Space;
use crate::text::likeness::{self, MISSING};

const MOST_FILES: usize = 4;
const EXAMINED: u64 = 256 << 10;

/// How each of an entry's files now looks. Folders have no sketch.
pub fn sketches(lore: &Lore, files: &[String]) -> BTreeMap<String, String> {
    let sketch = |path: &str| {
        if file_exists(lore, path) {
            text_of(lore, path).map(|text| likeness::sketch(&text))
        } else {
            Some(MISSING.to_owned())
        }
    };
    paths(files).filter_map(|path| Some((path.to_owned(), sketch(path)?))).collect()
}

/// `files`, with each that git knows to have been renamed under its new name. `moves` is
/// filled when one is first found gone.
pub fn renamed_files(lore: &Lore, files: &[String], moves: &OnceCell<Vec<ChangedFile>>) -> Vec<String> {
    let renamed = |file: &String| {
        let path = Some(path_of(file)).filter(|path| !file_exists(lore, path))?;
        let git = lore.project().git.as_ref()?;
        let now = moves.get_or_init(|| git.renames()).iter().fold(path, |name, moved| {
            if moved.renamed_from.as_deref() == Some(name) { &moved.path } else { name }
        });
        file_exists(lore, now).then(|| lore.gate().text(now) + &file[path.len()..])
    };
    files.iter().map(|file| renamed(file).unwrap_or_else(|| file.clone())).collect()
}

pub fn file_exists(lore: &Lore, path: &str) -> bool {
    file_metadata(lore, path).is_some()
}

fn file_metadata(lore: &Lore, path: &str) -> Option<fs::Metadata> {
    let stays_inside = Path::new(path).is_relative() && path.split(['/', '\\']).all(|part| part != "..");
    stays_inside.then(|| fs::symlink_metadata(lore.project().root.join(path)).ok())?
}

fn text_of(lore: &Lore, path: &str) -> Option<String> {
    let real = files::inside(&lore.project().root, path.as_ref()).ok().filter(|real| real.is_file())?;
    let mut bytes = Vec::new();
    File::open(real).and_then(|file| file.take(EXAMINED).read_to_end(&mut bytes)).ok()?;
    Some(files::decode(bytes))
}

/// `confirmed` has the sketches from when the user last said that it holds.
fn staleness(lore: &Lore, entry: &Entry, confirmed: &BTreeMap<String, String>) -> Option<Stale> {
    let of_file = |path: &str| {
        let then = confirmed.get(path).or(entry.content.sketches.get(path));
        if then.is_some_and(|sketch| sketch == MISSING) {
            return None;
        }
        let Some(metadata) = file_metadata(lore, path) else { return Some(Stale::Gone) };
        let then = then?;
        // File times lag the clock by a tick. A file that is older than the entry need not be read.
        let modified = system::modified(&metadata)?;
        let is_rewritten =
            modified >= entry.created.minus_millis(20) && !likeness::survives_in(then, &text_of(lore, path)?);
        is_rewritten.then_some(Stale::Rewritten)
    };
    let stale: Vec<Stale> = paths(&entry.content.files).filter_map(of_file).collect();
    stale.first().copied().filter(|_| 2 * stale.len() >= paths(&entry.content.files).count())
}

/// A candidate's entry, with its staleness and its holder.
pub fn examined_entry(layers: &Layers, candidate: &Candidate) -> Result<Entry> {
    examine(layers, candidate.space, layers.entry(candidate)?)
}

/// `entry` with its staleness and its holder. Only a project's entries have files here.
pub fn examine(layers: &Layers, space: Space, mut entry: Entry) -> Result<Entry> {
    if entry.content.is(Kind::Task) && !entry.content.is_done() {
        entry.holder = layers.cached_team()?.holder(entry.family()).map(str::to_owned);
    }
    let is_history = entry.content.is(Kind::Session) || entry.content.is(Kind::Change);
    // The files of a branch that is not checked out cannot be looked at.
    if !space.layer().is_project()
        || entry.status != Status::Active
        || is_history
        || layers.lore().views_other_branch()
    {
        return Ok(entry);
    }
    entry.stale = staleness(layers.lore(), &entry, &entry.votes.sketches);
    if entry.stale.is_some() && space == Space::Repo {
        let confirmed = crate::model::Votes::of(&layers.index(Space::Annotations).events(entry.id)?).sketches;
        entry.stale = entry
            .stale
            .filter(|_| confirmed.is_empty())
            .or_else(|| staleness(layers.lore(), &entry, &confirmed));
    }
    Ok(entry)
}

fn paths(files: &[String]) -> impl Iterator<Item = &str> {
    files.iter().take(MOST_FILES).map(|file| path_of(file))
}
