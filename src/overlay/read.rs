//! Reading an overlay into a snapshot. A bad line costs only itself.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::Xxh3;

use super::seen::Seen;
use super::{EventFile, Overlay};
use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::files::{self, MIB};
use crate::gate::Gate;
use crate::git::Repository;
use crate::index::{Origin, Shelf, Snapshot, Space};
use crate::model::{Event, MAX_LINE, Op};
use crate::system;

pub(super) const MAX_FILE: u64 = 128 * MIB;
const MAX_WARNINGS: usize = 10;
const CACHE_KIND: &str = "overlay";

impl Overlay {
    /// The overlay as it is now, from the cache as far as its files have not changed.
    pub fn snapshot(&self, cache: &Cache, gate: Gate) -> Snapshot {
        let now = system::file_clock();
        let event_files = match self.event_files() {
            Ok(event_files) => event_files,
            Err(error) => return Snapshot::build([], &[error.to_string()], 0),
        };
        let mut hasher = Xxh3::new();
        gate.hash(&mut hasher);
        event_files.iter().for_each(|file| (&file.path, file.stamp).hash(&mut hasher));
        let stamp = hasher.finish();
        let grown = match Snapshot::cached(cache, CACHE_KIND, &self.root) {
            Some(cached) if cached.has_stamp(stamp) => return cached,
            cached => cached.and_then(|cached| self.grown(&cached, &event_files, gate, stamp)),
        };
        let snapshot = grown.unwrap_or_else(|| self.read(&event_files, gate, stamp));
        if event_files.iter().all(|file| file.stamp.is_settled(now)) {
            snapshot.save(cache, CACHE_KIND, &self.root);
        }
        snapshot
    }

    /// The overlay as `commit` has it.
    pub fn snapshot_at(git: &Repository, commit: &str, gate: Gate) -> Snapshot {
        let lines = git.lines_below(commit, &format!("{}/events", super::FOLDER));
        let events = lines.lines().filter_map(|line| event_in(line, gate).ok()?);
        Snapshot::build(events.map(|event| (Space::Repo, event)), &[], 0)
    }

    /// `cached` with the lines that were added since. `None` if anything else has happened to the
    /// files, or if a line is bad or a purge is involved: those are left to [`Self::read`].
    fn grown(
        &self,
        cached: &Snapshot,
        event_files: &[EventFile],
        gate: Gate,
        stamp: u64,
    ) -> Option<Snapshot> {
        let mut known = Seen::decode(cached.sources(), gate).filter(|_| cached.warnings().is_empty())?;
        let (mut added, mut seen) = (Vec::new(), Vec::new());
        for file in event_files {
            let earlier = known.remove(&Seen::name_of(file));
            if let Some(same) = earlier.filter(|earlier| earlier.stamp == file.stamp) {
                seen.push(same);
                continue;
            }
            let text = files::read_text(&self.root.join(&file.path), MAX_FILE).ok()?;
            for (_, line) in filled_lines(earlier.map_or(Some(&*text), |earlier| earlier.rest_of(&text))?) {
                added.extend(event_in(line, gate).ok()?);
            }
            seen.push(Seen::of(file, &text));
        }
        let (shelf, mut before) = (Shelf::new(Space::Repo, Some(cached)), Vec::new());
        for id in FxHashSet::from_iter(added.iter().map(|event| event.entry)) {
            before.extend(shelf.events(id).ok()?);
        }
        if !known.is_empty() || before.iter().chain(&added).any(|event| event.is(Op::Purge)) {
            return None;
        }
        let origin = Origin { stamp, sources: Seen::encode(&seen, gate), warnings: Vec::new() };
        cached.extended(Space::Repo, &before, &added, &origin)
    }

    fn read(&self, event_files: &[EventFile], gate: Gate, stamp: u64) -> Snapshot {
        let (mut events, mut seen, mut warnings, mut faults) = (Vec::new(), Vec::new(), Vec::new(), 0);
        let mut warn = |error: Error| {
            faults += 1;
            if faults <= MAX_WARNINGS {
                warnings.push(gate.text(&error.to_string()));
            }
        };
        for file @ EventFile { path, .. } in event_files {
            let text = files::read_text(&self.root.join(path), MAX_FILE).unwrap_or_else(|cause| {
                warn(Error::io("read", path.as_ref(), &cause));
                String::new()
            });
            seen.push(Seen::of(file, &text));
            for (number, line) in filled_lines(&text) {
                match event_in(line, gate) {
                    Ok(event) => events.extend(event),
                    Err(error) => warn(error.at(format_args!("{path}:{number}"))),
                }
            }
        }
        if faults > MAX_WARNINGS {
            warnings.push(format!("{} more lines of the overlay were skipped", faults - MAX_WARNINGS));
        }
        // A merge can bring back the lines of an entry that was purged. They stay out of the cache.
        let purged: Vec<_> =
            events.iter().filter(|event| event.is(Op::Purge)).map(|event| event.entry).collect();
        let purged = FxHashSet::from_iter(purged);
        events.retain(|event| event.is(Op::Purge) || !purged.contains(&event.entry));
        let origin = Origin { stamp, sources: Seen::encode(&seen, gate), warnings };
        Snapshot::with_origin(events.into_iter().map(|event| (Space::Repo, event)), &origin)
    }
}

/// The lines that are not blank, with their numbers.
fn filled_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty())
}

/// `None` for a vote: one that came with a clone is not the user's own evidence.
fn event_in(line: &str, gate: Gate) -> Result<Option<Event>> {
    let event = parse(line)?;
    let is_vote = matches!(event.op.known(), Some(Op::Confirm | Op::Dispute));
    Ok((!is_vote).then(|| gate.event(event).into_event()))
}

pub fn parse(line: &str) -> Result<Event> {
    let skipped = |why: &str| Error::new(format!("skipped {why}")).with_hint("mend or delete that line");
    if line.len() > MAX_LINE {
        return Err(skipped("a line that is longer than the limit of 1 MiB"));
    }
    if ["<<<<<<<", "=======", ">>>>>>>", "|||||||"].iter().any(|marker| line.starts_with(marker)) {
        return Err(
            skipped("a conflict marker").with_hint("delete the marker, and keep the lines of both sides")
        );
    }
    let json = serde_json::from_str(line.trim_start_matches('\u{feff}'));
    Event::from_json(json.map_err(|_| skipped("a line that is not whole JSON"))?).map_err(|error| match error
        .hint()
    {
        Some(_) => error,
        None => skipped(&format!("a line: {}", error.message())),
    })
}
