//! The entries for reverts and fixes, kept in line with a history that is amended and reapplied.

use rustc_hash::{FxHashMap, FxHashSet};

use super::commits::{CommitEntries, CommitEntry, CommitIdentity};
use super::run::Learned;
use super::subject::is_same_change;
use crate::lore::{Batch, Found, Layers, Lore};
use crate::model::{
    Content, Event, Fate, Fields, Id, Kind, LEARN, Op, Outcome, Result, Status, Time, excerpt, is_within,
    one_line,
};
use crate::os::system;
use crate::storage::index::{EntryMeta, Space};
use crate::storage::overlay;
use crate::text::likeness::MISSING;

/// How much of a commit an entry keeps.
const SUBJECT_CHARS: usize = 200;
const REASON_CHARS: usize = 200;
const BODY_CHARS: usize = 1000;
const FILES: usize = 8;
const PATH_BYTES: usize = 512;
/// What follows the subject in an attempt's text.
const REVERTED: &str = " (reverted";

/// `amended` is the hash that the one commit in `steps` had before.
pub fn keep_steps(
    lore: &Lore,
    batch: &mut Batch,
    steps: &CommitEntries,
    amended: Option<&str>,
    learned: &mut Learned,
) -> Result<()> {
    let (layers, now) = (batch.layers(), system::now());
    let recorded = Recorded::read(layers)?;
    let traces: Vec<CommitIdentity> =
        steps.found.iter().map(|step| CommitIdentity::of(&step.commit)).collect();
    let all = || traces.iter().chain(&steps.others);
    let amended = match amended.zip(all().next()) {
        Some((hash, trace)) => recorded.dated(trace.authored_at, |it| is_from(it, hash))?,
        None => None,
    };
    // The entries whose commit is still there under its own words.
    let own = all().map(|trace| recorded.own(trace)).collect::<Result<Vec<_>>>()?;
    let unchanged: FxHashSet<usize> = own.iter().flatten().copied().collect();
    let (mut standing, mut added) = (FxHashSet::default(), FxHashSet::default());
    for ((step, trace), own) in steps.found.iter().zip(&traces).zip(own) {
        let own = own.or(amended);
        if let Some(at) = own.or_else(|| recorded.by_diff(trace)) {
            let meta = &recorded.metas[at].1;
            let is_reworded = is_dated(meta, trace.authored_at) && !unchanged.contains(&at);
            let is_back = meta.status != Status::Active && meta.kind == Some(step.kind);
            if (own.is_some() || is_reworded || is_back) && standing.insert(at) {
                learned.updated += usize::from(follow_commit(lore, batch, &recorded.found(at)?, step)?);
            }
            // A change that is reverted for the second time has the diff of the first.
            standing.extend((step.kind == Kind::Attempt).then_some(at));
            continue;
        }
        let id = step_id(trace);
        let is_new = !halves_of(id).iter().any(|half| added.contains(half));
        let Some(mut content) = is_new.then(|| content_of_step(lore, step)).flatten() else { continue };
        added.extend(halves_of(id));
        if step.kind == Kind::Attempt {
            let subject = short_line(lore, &step.subject, SUBJECT_CHARS);
            let files = content.files.join("\n");
            let fix = recorded.newest(Kind::Fix, &subject, |_, meta| meta.files == files)?;
            content.supersedes = fix.map(|at| recorded.metas[at].1.id);
            learned.attempts += 1;
        } else {
            learned.fixes += 1;
        }
        let event = Event::new(id, Op::Add, step.commit.authored_at.min(now), LEARN);
        batch.push(layers.private(), event.with_fields(content.to_fields()))?;
    }

    let reworded = steps.others.iter().filter_map(|trace| {
        recorded.by_diff(trace).filter(|&at| is_dated(&recorded.metas[at].1, trace.authored_at))
    });
    let mut retired: FxHashSet<usize> =
        reworded.chain(amended).filter(|at| !unchanged.contains(at)).collect();
    for (subject, when) in &steps.reapplied {
        let is_earlier =
            |at, meta: &EntryMeta| !standing.contains(&at) && meta.changed.minus_millis(999) <= *when;
        retired.extend(recorded.newest(
            Kind::Attempt,
            &short_line(lore, subject, SUBJECT_CHARS),
            is_earlier,
        )?);
    }
    for &at in retired.difference(&standing) {
        let found = recorded.found(at)?;
        if found.entry.status == Status::Active && is_untouched(layers, &found)? {
            change(batch, &found, Op::Withdraw, Fields::new())?;
            learned.updated += 1;
        }
    }
    Ok(())
}

/// Makes an entry say what its commit now says. Returns whether it changed.
fn follow_commit(lore: &Lore, batch: &mut Batch, found: &Found, step: &CommitEntry) -> Result<bool> {
    let (old, is_withdrawn) = (&found.entry.content, found.entry.fate == Fate::Withdrawn);
    if (is_from(old, &step.commit.hash) && !is_withdrawn) || !is_untouched(batch.layers(), found)? {
        return Ok(false);
    }
    let Some(content) = content_of_step(lore, step) else { return Ok(false) };
    let supersedes = old.supersedes.filter(|_| step.kind == Kind::Attempt);
    let changes = Content { supersedes, ..content }.changes_from(old);
    if !changes.is_empty() {
        change(batch, found, Op::Edit, changes)?;
    }
    if is_withdrawn {
        change(batch, found, Op::Restore, Fields::new())?;
    }
    Ok(true)
}

/// `None` if nothing of its subject can be shown.
fn content_of_step(lore: &Lore, step: &CommitEntry) -> Option<Content> {
    let subject =
        Some(short_line(lore, &step.subject, SUBJECT_CHARS)).filter(|subject| !subject.is_empty())?;
    let (reason, is_attempt) = (lore.gate().text(&step.reason), step.kind == Kind::Attempt);
    let text = match (is_attempt, reason.is_empty()) {
        (false, _) => subject,
        (true, true) => format!("{subject}{REVERTED})"),
        (true, false) => format!("{subject}{REVERTED}: {})", excerpt(&one_line(&reason), REASON_CHARS)),
    };
    let is_in_text = is_attempt && reason.chars().count() <= REASON_CHARS;
    let reason = if is_in_text { String::new() } else { excerpt(&reason, BODY_CHARS) };
    let files = step.commit.files.iter().filter(|path| !is_within(path, overlay::FOLDER));
    let files =
        files.map(|path| lore.gate().text(path)).filter(|path| (1..=PATH_BYTES).contains(&path.len()));
    let files: Vec<String> = files.take(FILES).collect();
    let deleted = files.iter().filter(|path| step.commit.deleted.contains(path));
    Some(Content {
        kind: step.kind.into(),
        text,
        body: Some(format!("{reason}\n\n{}", source(&step.commit.hash)).trim_start().to_owned()),
        sketches: deleted.map(|path| (path.clone(), MISSING.to_owned())).collect(),
        files,
        outcome: is_attempt.then(|| Outcome::Failed.into()),
        ..Content::default()
    })
}

/// Secrets go before the cut, since the gate would not know half of one.
fn short_line(lore: &Lore, text: &str, chars: usize) -> String {
    excerpt(&one_line(&lore.gate().text(text)), chars)
}

/// The private entries, and the commits that they may stand for. An entry is its place in `cards`.
struct Recorded<'l> {
    layers: &'l Layers<'l>,
    /// Oldest first.
    metas: Vec<(Space, EntryMeta<'l>)>,
    halves: FxHashMap<Half, usize>,
}

impl<'l> Recorded<'l> {
    fn read(layers: &'l Layers<'l>) -> Result<Self> {
        let mut metas = Vec::new();
        for index in layers.private_indexes() {
            index.each_meta(|meta| metas.push((index.space, meta)))?;
        }
        let mut seen = FxHashSet::default();
        metas.retain(|(_, meta)| seen.insert(meta.id));
        metas.sort_by_key(|(_, meta)| meta.changed);
        let halves =
            metas.iter().enumerate().flat_map(|(at, (_, meta))| halves_of(meta.id).map(|half| (half, at)));
        Ok(Self { layers, halves: halves.collect(), metas })
    }

    fn found(&self, at: usize) -> Result<Found> {
        let (space, meta) = &self.metas[at];
        Ok(Found { space: *space, entry: self.layers.index(*space).entry_of(meta)? })
    }

    /// The entry of this very commit. One that has followed an amend has an id from before it.
    fn own(&self, trace: &CommitIdentity) -> Result<Option<usize>> {
        match self.halves.get(&halves_of(id_by_words(trace))[0]).copied() {
            None => self.dated(trace.authored_at, |it| is_from(it, &trace.hash) || it.text == trace.subject),
            known => Ok(known),
        }
    }

    fn by_diff(&self, trace: &CommitIdentity) -> Option<usize> {
        self.halves.get(&halves_of(step_id(trace))[1]).copied()
    }

    fn dated(&self, written: Time, is_it: impl Fn(&Content) -> bool) -> Result<Option<usize>> {
        let first = self.metas.partition_point(|(_, meta)| meta.changed < written);
        for at in (first..self.metas.len()).take_while(|&at| is_dated(&self.metas[at].1, written)) {
            if self.metas[at].1.learned && is_it(&self.found(at)?.entry.content) {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }

    /// The last attempt or fix that is about the change with this subject.
    fn newest(
        &self,
        kind: Kind,
        subject: &str,
        is_wanted: impl Fn(usize, &EntryMeta) -> bool,
    ) -> Result<Option<usize>> {
        let mut metas: Vec<(usize, &EntryMeta)> =
            self.metas.iter().map(|(_, meta)| meta).enumerate().collect();
        metas.retain(|&(at, meta)| meta.learned && meta.kind == Some(kind) && is_wanted(at, meta));
        metas.sort_by_key(|(_, meta)| std::cmp::Reverse((meta.changed, meta.status == Status::Active)));
        for (at, _) in metas {
            let text = self.found(at)?.entry.content.text;
            if is_same_change(text.split(REVERTED).next().unwrap_or_default(), subject) {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }
}

/// What someone has edited, forgotten, restored or voted on is theirs.
fn is_untouched(layers: &Layers, found: &Found) -> Result<bool> {
    Ok(layers.index(found.space).events(found.entry.id)?.iter().all(|event| event.by == LEARN))
}

/// Stamped just after the entry's last event, so that it keeps its commit's date.
fn change(batch: &mut Batch, found: &Found, op: Op, set: Fields) -> Result<()> {
    let (id, layers) = (found.entry.id, batch.layers());
    let event = Event::new(id, op, found.entry.latest.next(), LEARN).with_fields(set);
    // A project that has several ids may hold the entry under each.
    for index in layers.private_indexes() {
        if index.meta(id)?.is_some() {
            batch.push(index.space, event.clone())?;
        }
    }
    Ok(())
}

/// Whether it is from the second in which a commit was written.
fn is_dated(meta: &EntryMeta, written: Time) -> bool {
    (meta.changed.minus_millis(999)..=meta.changed).contains(&written)
}

fn source(hash: &str) -> String {
    format!("From commit {}.", hash.get(..12).unwrap_or_default())
}

fn is_from(content: &Content, hash: &str) -> bool {
    content.body.as_ref().is_some_and(|body| body.ends_with(&source(hash)))
}

type Half = [u8; Id::LEN / 2];

/// Half of the id comes from the commit's date and subject, and half from its diff, and either half
/// tells that the change is known. It is the same on every machine, so a sync does not double it.
fn step_id(trace: &CommitIdentity) -> Id {
    let by_words = id_by_words(trace);
    let by_diff = trace.diff_hash.map_or(by_words, |diff| Id::derive(&[LEARN, &diff.to_string()]));
    Id::parse([halves_of(by_words)[0], halves_of(by_diff)[1]].concat()).unwrap_or(by_words)
}

fn id_by_words(trace: &CommitIdentity) -> Id {
    Id::derive(&[LEARN, &trace.authored_at.to_string(), &trace.subject])
}

fn halves_of(id: Id) -> [Half; 2] {
    [0, Id::LEN / 2].map(|start| std::array::from_fn(|at| id.as_bytes()[start + at]))
}
