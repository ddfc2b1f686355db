//! Reads an overlay into a snapshot. A bad line is skipped with a warning.

use rustc_hash::FxHashSet;

use super::read_state::ReadState;
use super::{EVENTS, EventFile, Overlay};
use crate::git::{Repository, is_conflict_marker};
use crate::model::{Error, Event, MAX_LINE, Op, Result};
use crate::os::cache::{Cache, hash};
use crate::os::files::{self, MIB};
use crate::os::system;
use crate::storage::index::{LayerIndex, Origin, Snapshot, Space};
use crate::text::gate::Gate;

pub(super) const MAX_FILE: u64 = 128 * MIB;
const MAX_WARNINGS: usize = 10;
const CACHE_KIND: &str = "overlay";

impl Overlay {
    /// The current overlay. The cached snapshot is reused for files that have not changed.
    pub fn snapshot(&self, cache: &Cache, gate: Gate) -> Snapshot {
        let now = system::file_clock();
        let event_files = match self.event_files() {
            Ok(event_files) => event_files,
            Err(error) => return Snapshot::build([], &[error.to_string()], 0),
        };
        // A file that is this new could change again and keep its times, so the stamp must match no other.
        let is_settled = event_files.iter().all(|file| file.stamp.is_settled(now));
        let stamp = hash((gate, &event_files, (!is_settled).then_some(now)));
        let extended = match cache.read(CACHE_KIND, &self.root).and_then(Snapshot::from_bytes) {
            Some(cached) if cached.has_stamp(stamp) => return cached,
            cached => cached.and_then(|cached| self.extend(&cached, &event_files, gate, stamp)),
        };
        let snapshot = extended.unwrap_or_else(|| self.read_all(&event_files, gate, stamp));
        if is_settled {
            cache.write(CACHE_KIND, &self.root, snapshot.bytes());
        }
        snapshot
    }

    pub fn snapshot_at(git: &Repository, commit: &str, gate: Gate) -> Snapshot {
        let lines = git.read_folder_at(commit, EVENTS);
        let events = lines.lines().filter_map(|line| read_event(line, gate).ok()?);
        Snapshot::build(events.map(|event| (Space::Repo, event)), &[], 0)
    }

    /// Adds newly appended lines to `cached`. Returns `None`, so that the caller reads everything again, if a
    /// file changed in any other way, a line is bad, or a purge is involved.
    fn extend(&self, cached: &Snapshot, listing: &[EventFile], gate: Gate, stamp: u64) -> Option<Snapshot> {
        let mut known = ReadState::decode(cached.sources(), gate).filter(|_| cached.warnings().is_empty())?;
        let (mut added, mut states) = (Vec::new(), Vec::new());
        for file in listing {
            let earlier = known.remove(&ReadState::path_hash(file));
            if let Some(same) = earlier.filter(|earlier| earlier.stamp == file.stamp) {
                states.push(same);
                continue;
            }
            let text = files::read_text(&self.root.join(&file.path), MAX_FILE).ok()?;
            for (_, line) in non_blank_lines(earlier.map_or(Some(&*text), |earlier| earlier.appended(&text))?)
            {
                added.extend(read_event(line, gate).ok()?);
            }
            states.push(ReadState::of(file, &text));
        }
        let (index, mut before) = (LayerIndex::new(Space::Repo, Some(cached)), Vec::new());
        for id in FxHashSet::from_iter(added.iter().map(|event| event.entry)) {
            before.extend(index.events(id).ok()?);
        }
        if !known.is_empty() || before.iter().chain(&added).any(|event| event.is(Op::Purge)) {
            return None;
        }
        let origin = Origin { stamp, sources: ReadState::encode(&states, gate), warnings: Vec::new() };
        cached.extended(Space::Repo, &before, &added, &origin)
    }

    fn read_all(&self, event_files: &[EventFile], gate: Gate, stamp: u64) -> Snapshot {
        let (mut events, mut states, mut warnings, mut errors) = (Vec::new(), Vec::new(), Vec::new(), 0);
        let mut warn = |error: Error| {
            errors += 1;
            if errors <= MAX_WARNINGS {
                warnings.push(gate.text(&error.to_string()));
            }
        };
        for file @ EventFile { path, .. } in event_files {
            let text = files::read_text(&self.root.join(path), MAX_FILE).unwrap_or_else(|cause| {
                warn(Error::io("read", path.as_ref(), &cause));
                String::new()
            });
            states.push(ReadState::of(file, &text));
            for (number, line) in non_blank_lines(&text) {
                match read_event(line, gate) {
                    Ok(event) => events.extend(event),
                    Err(error) => warn(error.at(format_args!("{path}:{number}"))),
                }
            }
        }
        if errors > MAX_WARNINGS {
            warnings.push(format!("{} more lines of the overlay were skipped", errors - MAX_WARNINGS));
        }
        // A git merge can bring back the lines of a purged entry. Keep them out of the cache.
        let purged: FxHashSet<_> = events.iter().filter(|it| it.is(Op::Purge)).map(|it| it.entry).collect();
        events.retain(|event| event.is(Op::Purge) || !purged.contains(&event.entry));
        let origin = Origin { stamp, sources: ReadState::encode(&states, gate), warnings };
        Snapshot::with_origin(events.into_iter().map(|event| (Space::Repo, event)), &origin)
    }
}

/// With their line numbers.
fn non_blank_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty())
}

/// Parses and redacts a line. Votes are dropped: one that came with a clone is not the user's own.
fn read_event(line: &str, gate: Gate) -> Result<Option<Event>> {
    let event = parse(line)?;
    let is_vote = matches!(event.op.known(), Some(Op::Confirm | Op::Dispute));
    Ok((!is_vote).then(|| gate.event(event).into_event()))
}

pub fn parse(line: &str) -> Result<Event> {
    let skipped = |why: &str| Error::new(format!("skipped {why}")).with_hint("fix or delete that line");
    if line.len() > MAX_LINE {
        return Err(skipped("a line that is longer than the limit of 1 MiB"));
    }
    if is_conflict_marker(line) {
        let hint = "delete the marker, and keep the lines of both sides";
        return Err(skipped("a conflict marker").with_hint(hint));
    }
    let json = serde_json::from_str(line.trim_start_matches('\u{feff}'));
    let json = json.map_err(|_| skipped("a line that is not valid JSON"))?;
    Event::from_json(json).map_err(|error| match error.hint() {
        Some(_) => error,
        None => skipped(&format!("a line: {}", error.message())),
    })
}
