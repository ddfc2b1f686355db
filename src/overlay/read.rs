//! Reading an overlay into a snapshot. A bad line costs only itself.

use std::hash::{Hash, Hasher};
use std::time::SystemTime;

use xxhash_rust::xxh3::Xxh3;

use super::{EventFile, Overlay};
use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::files::{self, MIB};
use crate::gate::Gate;
use crate::index::{Snapshot, Space};
use crate::model::{Event, MAX_LINE, Op};

pub(super) const MAX_FILE: u64 = 128 * MIB;
const MAX_WARNINGS: usize = 10;
const CACHE_KIND: &str = "overlay";

impl Overlay {
    /// The overlay as it is now, from the cache if none of its files has changed.
    pub fn snapshot(&self, cache: &Cache, gate: Gate) -> Snapshot {
        let now = SystemTime::now();
        let event_files = match self.event_files() {
            Ok(event_files) => event_files,
            Err(error) => return Snapshot::build([], &[error.to_string()], 0),
        };
        let mut hasher = Xxh3::new();
        gate.hash(&mut hasher);
        event_files.iter().for_each(|file| (&file.path, file.stamp).hash(&mut hasher));
        let stamp = hasher.finish();
        Snapshot::cached(cache, CACHE_KIND, &self.root, stamp).unwrap_or_else(|| {
            let (events, warnings) = self.read(&event_files, gate);
            let snapshot =
                Snapshot::build(events.into_iter().map(|event| (Space::Repo, event)), &warnings, stamp);
            if event_files.iter().all(|file| file.stamp.is_settled(now)) {
                snapshot.save(cache, CACHE_KIND, &self.root);
            }
            snapshot
        })
    }

    fn read(&self, event_files: &[EventFile], gate: Gate) -> (Vec<Event>, Vec<String>) {
        let (mut events, mut warnings, mut faults) = (Vec::new(), Vec::new(), 0);
        let mut warn = |error: Error| {
            faults += 1;
            if faults <= MAX_WARNINGS {
                warnings.push(gate.text(&error.to_string()));
            }
        };
        for EventFile { path, .. } in event_files {
            let text = files::read_text(&self.root.join(path), MAX_FILE).unwrap_or_else(|cause| {
                warn(Error::io("read", path.as_ref(), &cause));
                String::new()
            });
            for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
                match parse(line) {
                    // A vote that came with a clone is not the user's own evidence.
                    Ok(event) if matches!(event.op.known(), Some(Op::Confirm | Op::Dispute)) => {}
                    Ok(event) => events.push(gate.event(event).into_event()),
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
        let purged = rustc_hash::FxHashSet::from_iter(purged);
        events.retain(|event| event.is(Op::Purge) || !purged.contains(&event.entry));
        (events, warnings)
    }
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
