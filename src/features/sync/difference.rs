//! What the store has and the remote lacks, and the other way round.

use std::collections::BTreeMap;

use memchr::memmem;
use rustc_hash::FxHashSet;

use crate::git::Blob;
use crate::lore::Lore;
use crate::model::{Event, Id, Kind, Op, Result, distilled_family};
use crate::os::{files, system};
use crate::storage::index::{self, LayerIndex, Space, Table, Tables};
use crate::storage::remote::{
    self, EventHash, EventLine, FORMAT_FILE, MirrorCache, RemotePaths, SyncedProject,
};
use crate::text::gate::Clean;

/// The mark of a line that cannot be read. No store has it, so its file is tried again each time.
const UNREADABLE: EventHash = 0;
const MOST_WARNINGS: usize = 5;

#[derive(Default)]
pub struct Difference {
    pub blobs: Vec<Blob>,
    pub incoming: Vec<(Space, Clean)>,
    pub outgoing: Vec<(Space, Clean)>,
    /// Every machine's list of projects.
    pub projects: Vec<SyncedProject>,
    /// By path: this machine's list of projects and its newest file of events, as they are.
    pub own: BTreeMap<String, String>,
    /// By path: the files that hold purged text, without it.
    pub scrubbed: BTreeMap<String, String>,
    /// What the store had purged already.
    pub tombstones: FxHashSet<(Space, Id)>,
    /// The attachments that the remote neither has nor gets.
    pub kept_here: FxHashSet<Id>,
}

/// What the store holds.
#[derive(Default)]
struct Holdings {
    marks: FxHashSet<EventHash>,
    tombstones: FxHashSet<(Space, Id)>,
    /// The events that the remote was not known to have.
    unsent: Vec<(Space, Clean)>,
    /// Such events of sessions that stay here, if they hold no text. Each has the marks of its
    /// session's events, and goes only if the remote has one of those.
    textless: Vec<(Vec<EventHash>, Space, Clean)>,
}

/// A file of events that had to be read: each line, and its event if it has one.
type Read<'t> = Vec<(&'t str, Option<(EventHash, Space, Clean)>)>;

/// `blobs` are the files of the remote's tip, if it has one.
pub fn compare(
    lore: &Lore,
    ledger: &mut MirrorCache,
    blobs: Option<Vec<Blob>>,
    layout: RemotePaths,
) -> Result<Difference> {
    let (has_branch, blobs) = (blobs.is_some(), blobs.unwrap_or_default());
    let mut known: FxHashSet<EventHash> =
        blobs.iter().filter_map(|it| ledger.event_hashes(&it.id)).flatten().copied().collect();
    let mut held = read_holdings(lore, &known)?;

    let newest = blobs.iter().filter_map(|it| layout.number_of(&it.path)).max().map(|it| layout.events(it));
    let has_news = |blob: &Blob| {
        RemotePaths::is_event_file(&blob.path)
            && ledger
                .event_hashes(&blob.id)
                .is_none_or(|marks| !marks.iter().all(|it| held.marks.contains(it)))
    };
    let is_own = |path: &String| *path == layout.projects() || Some(path) == newest.as_ref();
    let is_wanted = |it: &&Blob| {
        it.path == FORMAT_FILE || RemotePaths::is_projects_file(&it.path) || is_own(&it.path) || has_news(it)
    };
    let wanted: Vec<&Blob> = blobs.iter().filter(is_wanted).collect();
    let texts: Vec<String> = ledger.mirror.read(&wanted)?.into_iter().map(files::decode).collect();
    let texts = || wanted.iter().copied().zip(&texts);
    if has_branch {
        remote::check_format(
            texts().find(|(blob, _)| blob.path == FORMAT_FILE).map(|(_, text)| text.as_str()),
        )?;
    }

    let (mut difference, mut read, mut warnings) = (Difference::default(), Vec::new(), Vec::new());
    for (blob, text) in texts() {
        difference.own.extend(is_own(&blob.path).then(|| (blob.path.clone(), text.clone())));
        if has_news(blob) {
            read.push((blob, read_events(lore, &blob.path, text, &mut warnings)));
        } else if RemotePaths::is_projects_file(&blob.path) {
            match serde_json::from_str::<Vec<SyncedProject>>(text) {
                Ok(listed) => difference.projects.extend(listed),
                Err(cause) => warnings.push(format!("the remote's {} is skipped: {cause}", blob.path)),
            }
        }
    }
    lore.warn(warnings.into_iter().take(MOST_WARNINGS));
    for (blob, lines) in &read {
        let marks: Vec<EventHash> =
            lines.iter().map(|(_, it)| it.as_ref().map_or(UNREADABLE, |it| it.0)).collect();
        known.extend(&marks);
        ledger.set_event_hashes(&blob.id, marks);
    }

    let textless = held.textless.drain(..).filter(|(marks, ..)| marks.iter().any(|it| known.contains(it)));
    held.unsent.extend(textless.map(|(_, space, event)| (space, event)));
    for (space, event) in std::mem::take(&mut held.unsent) {
        // The gate may have changed it, and what is sent must not come back as news.
        let mark = EventLine::hash(space, &event);
        held.marks.insert(mark);
        if !known.insert(mark) {
            continue;
        }
        if space == Space::Annotations && event.is(Op::Attach) && !lore.config().sync_attachments {
            difference.kept_here.insert(event.entry);
        } else {
            difference.outgoing.push((space, event));
        }
    }
    for (blob, lines) in read {
        let is_purged = |(_, it): &(&str, Option<(EventHash, Space, Clean)>)| {
            it.as_ref().is_some_and(|(_, space, event)| {
                !event.is(Op::Purge) && held.tombstones.contains(&(*space, event.entry))
            })
        };
        let (purged, lines): (Read, Read) = lines.into_iter().partition(is_purged);
        if !purged.is_empty() {
            difference.scrubbed.insert(blob.path.clone(), lines.iter().flat_map(|it| [it.0, "\n"]).collect());
        }
        let new = lines.into_iter().filter_map(|it| it.1).filter(|it| held.marks.insert(it.0));
        difference.incoming.extend(new.map(|(_, space, event)| (space, event)));
    }
    let late = purges_of_copies(lore, &difference, held.tombstones.clone());
    difference.incoming.extend(late);
    Ok(Difference { blobs, tombstones: held.tombstones, ..difference })
}

fn read_events<'t>(lore: &Lore, path: &str, text: &'t str, warnings: &mut Vec<String>) -> Read<'t> {
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let read = |(line, number): (&'t str, usize)| {
        let parsed = EventLine::parse(line)
            .inspect_err(|error| warnings.push(format!("the remote's {path}:{number} is skipped: {error}")));
        let clean = parsed.ok().map(|EventLine { space, event }| (space, lore.gate().event(event)));
        (line, clean.map(|(space, event)| (EventLine::hash(space, &event), space, event)))
    };
    lines.map(read).collect()
}

fn read_holdings(lore: &Lore, known: &FxHashSet<EventHash>) -> Result<Holdings> {
    let mut held = Holdings::default();
    let Some(store) = lore.home().store().read()? else { return Ok(held) };
    held.marks.reserve(known.len());
    let (purge, mut unsent) = (memmem::Finder::new(r#""op":"purge""#), Vec::new());
    store.scan(Table::Events, b"", &mut |key, value| {
        let mark = remote::event_hash(key);
        held.marks.insert(mark);
        if known.contains(&mark) && purge.find(value).is_none() {
            return Ok(());
        }
        let (entry, event) =
            Space::of_event(key).zip(index::read_event(key, value)).ok_or_else(|| store.damaged())?;
        held.tombstones.extend(event.is(Op::Purge).then_some(entry));
        unsent.extend((!known.contains(&mark)).then_some((entry.0, event)));
        Ok(())
    })?;
    for history in unsent.chunk_by(|a, b| (a.0, a.1.entry) == (b.0, b.1.entry)) {
        if !stays_here(lore, &*store, history)? {
            held.unsent
                .extend(history.iter().map(|(space, event)| (*space, lore.gate().event(event.clone()))));
            continue;
        }
        for (space, event) in history.iter().filter(|(_, it)| it.set.is_empty() || it.is(Op::Forget)) {
            let mut marks = Vec::new();
            store.scan(Table::Events, &space.key(&[event.entry.as_bytes()]), &mut |key, _| {
                marks.push(remote::event_hash(key));
                Ok(())
            })?;
            held.textless.push((marks, *space, lore.gate().event(event.clone())));
        }
    }
    Ok(held)
}

/// Whether these events of one entry are a session's, whose text is a prompt.
fn stays_here(lore: &Lore, store: &dyn Tables, history: &[(Space, Event)]) -> Result<bool> {
    let Some((space @ Space::Private(_), first)) = history.first().filter(|_| !lore.config().sync_sessions)
    else {
        return Ok(false);
    };
    let is_session = |(_, event): &(Space, Event)| {
        event.set.get("kind").and_then(|kind| kind.as_str()?.parse().ok()) == Some(Kind::Session)
    };
    let meta = LayerIndex::new(*space, Some(store)).meta(first.entry)?;
    Ok(history.iter().any(is_session) || meta.is_some_and(|meta| meta.kind == Some(Kind::Session)))
}

/// Tombstones for the copies of a purged entry that the machine which purged it had not seen.
fn purges_of_copies(
    lore: &Lore,
    difference: &Difference,
    mut tombstones: FxHashSet<(Space, Id)>,
) -> Vec<(Space, Clean)> {
    let arriving = difference.incoming.iter().filter(|(_, event)| event.is(Op::Purge));
    tombstones.extend(arriving.map(|(space, event)| (*space, event.entry)));
    let purged: FxHashSet<Id> = tombstones.iter().flat_map(|&(_, id)| [id, distilled_family(id)]).collect();
    let is_copy = |event: &Event| {
        let named =
            ["family", "origin"].into_iter().filter_map(|field| Id::parse(event.set.get(field)?.as_str()?));
        named.chain([event.entry]).any(|id| purged.contains(&id))
    };
    let news = difference.incoming.iter().chain(&difference.outgoing);
    let copies = news.filter(|(space, event)| *space != Space::Annotations && is_copy(event));
    let copies = copies.filter(|(space, event)| tombstones.insert((*space, event.entry)));
    copies.map(|(space, event)| (*space, tombstone(lore, event))).collect()
}

/// The purge of what `event` is about.
pub fn tombstone(lore: &Lore, event: &Event) -> Clean {
    let at = system::now().max(event.at.next());
    lore.gate().event(Event::new(event.entry, Op::Purge, at, lore.author().name()))
}
