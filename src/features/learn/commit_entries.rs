//! Records reverts and fixes as entries, and updates them when commits are amended, rebased or reapplied.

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
const MAX_FILES: usize = 8;
const MAX_PATH_BYTES: usize = 512;
/// What follows the subject in an attempt's text.
const REVERTED: &str = " (reverted";

/// The project's private entries, for matching with commits. Methods identify one by its index in `metas`.
struct Recorded<'l> {
    layers: &'l Layers<'l>,
    /// Oldest first.
    metas: Vec<(Space, EntryMeta<'l>)>,
    halves: FxHashMap<Half, usize>,
}

/// Half of an id. See [`entry_id`].
type Half = [u8; Id::LEN / 2];

/// If the last commit was amended, `commits` holds only that commit and `amended` is its former hash.
pub fn record_commits(
    lore: &Lore,
    batch: &mut Batch,
    commits: &CommitEntries,
    amended: Option<&str>,
    learned: &mut Learned,
) -> Result<()> {
    let (layers, now) = (batch.layers(), system::now());
    let recorded = Recorded::read(layers)?;
    let identities: Vec<CommitIdentity> =
        commits.found.iter().map(|item| CommitIdentity::of(&item.commit)).collect();
    let all = || identities.iter().chain(&commits.others);
    let amended = match amended.zip(all().next()) {
        Some((hash, identity)) => recorded.dated(identity.authored_at, |it| is_from(it, hash))?,
        None => None,
    };
    // Match commits to entries by date and subject first, and by diff only where that fails.
    let own = all().map(|identity| recorded.own(identity)).collect::<Result<Vec<_>>>()?;
    let unchanged: FxHashSet<usize> = own.iter().flatten().copied().collect();
    let (mut still_valid, mut added) = (FxHashSet::default(), FxHashSet::default());
    for ((item, identity), own) in commits.found.iter().zip(&identities).zip(own) {
        let own = own.or(amended);
        if let Some(at) = own.or_else(|| recorded.by_diff(identity)) {
            let meta = &recorded.metas[at].1;
            let is_reworded = is_dated(meta, identity.authored_at) && !unchanged.contains(&at);
            let is_back = meta.status != Status::Active && meta.kind == Some(item.kind);
            if (own.is_some() || is_reworded || is_back) && still_valid.insert(at) {
                let found = recorded.found(at)?;
                let count = match (found.entry.fate, item.kind) {
                    (Fate::Withdrawn, Kind::Attempt) => &mut learned.attempts,
                    (Fate::Withdrawn, _) => &mut learned.fixes,
                    _ => &mut learned.updated,
                };
                *count += usize::from(update_entry(lore, batch, &found, item)?);
            }
            // A change that is reverted for the second time has the diff of the first.
            still_valid.extend((item.kind == Kind::Attempt).then_some(at));
            continue;
        }
        let id = entry_id(identity);
        let is_new = !halves_of(id).iter().any(|half| added.contains(half));
        let Some(mut content) = is_new.then(|| content_of(lore, item)).flatten() else { continue };
        added.extend(halves_of(id));
        if item.kind == Kind::Attempt {
            let subject = short_line(lore, &item.subject, SUBJECT_CHARS);
            let files = content.files.join("\n");
            let fix = recorded.newest(Kind::Fix, &subject, |_, meta| meta.files == files)?;
            content.supersedes = fix.map(|at| recorded.metas[at].1.id);
            learned.attempts += 1;
        } else {
            learned.fixes += 1;
        }
        let event = Event::new(id, Op::Add, item.commit.authored_at.min(now), LEARN);
        batch.push(layers.private_space(), event.with_fields(content.to_fields()))?;
    }

    let reworded = commits.others.iter().filter_map(|identity| {
        recorded.by_diff(identity).filter(|&at| is_dated(&recorded.metas[at].1, identity.authored_at))
    });
    let mut outdated: FxHashSet<usize> =
        reworded.chain(amended).filter(|at| !unchanged.contains(at)).collect();
    for (subject, when) in commits.reapplied.iter().chain(&commits.redone) {
        let is_earlier =
            |at, meta: &EntryMeta| !still_valid.contains(&at) && meta.changed.minus_millis(999) <= *when;
        let subject = short_line(lore, subject, SUBJECT_CHARS);
        outdated.extend(recorded.newest(Kind::Attempt, &subject, is_earlier)?);
    }
    for &at in outdated.difference(&still_valid) {
        let found = recorded.found(at)?;
        if found.entry.status == Status::Active && is_untouched(layers, &found)? {
            change(batch, &found, Op::Withdraw, Fields::new())?;
            learned.updated += 1;
        }
    }
    Ok(())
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

    /// The entry for this exact commit. After an amend it keeps its old id, so it is found by date.
    fn own(&self, identity: &CommitIdentity) -> Result<Option<usize>> {
        let CommitIdentity { hash, authored_at, subject, .. } = identity;
        match self.halves.get(&halves_of(id_by_subject(identity))[0]).copied() {
            None => self.dated(*authored_at, |it| is_from(it, hash) || it.text == *subject),
            known => Ok(known),
        }
    }

    fn by_diff(&self, identity: &CommitIdentity) -> Option<usize> {
        self.halves.get(&halves_of(entry_id(identity))[1]).copied()
    }

    fn dated(&self, written: Time, is_match: impl Fn(&Content) -> bool) -> Result<Option<usize>> {
        let first = self.metas.partition_point(|(_, meta)| meta.changed < written);
        for at in (first..self.metas.len()).take_while(|&at| is_dated(&self.metas[at].1, written)) {
            if self.metas[at].1.learned && is_match(&self.found(at)?.entry.content) {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }

    /// The newest learned entry of `kind` that is about the change with this subject.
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

/// Updates an entry to match its rewritten commit. Returns whether the entry changed.
fn update_entry(lore: &Lore, batch: &mut Batch, found: &Found, item: &CommitEntry) -> Result<bool> {
    let (old, is_withdrawn) = (&found.entry.content, found.entry.fate == Fate::Withdrawn);
    if (is_from(old, &item.commit.hash) && !is_withdrawn) || !is_untouched(batch.layers(), found)? {
        return Ok(false);
    }
    let Some(content) = content_of(lore, item) else { return Ok(false) };
    let supersedes = old.supersedes.filter(|_| item.kind == Kind::Attempt);
    let changes = Content { supersedes, ..content }.changes_from(old);
    if !changes.is_empty() {
        change(batch, found, Op::Edit, changes)?;
    }
    if is_withdrawn {
        change(batch, found, Op::Restore, Fields::new())?;
    }
    Ok(true)
}

/// Returns `None` if the commit's subject has no printable text.
fn content_of(lore: &Lore, item: &CommitEntry) -> Option<Content> {
    let subject =
        Some(short_line(lore, &item.subject, SUBJECT_CHARS)).filter(|subject| !subject.is_empty())?;
    let (reason, is_attempt) = (lore.gate().text(&item.reason), item.kind == Kind::Attempt);
    let text = match (is_attempt, reason.is_empty()) {
        (false, _) => subject,
        (true, true) => format!("{subject}{REVERTED})"),
        (true, false) => format!("{subject}{REVERTED}: {})", excerpt(&one_line(&reason), REASON_CHARS)),
    };
    let is_in_text = is_attempt && reason.chars().count() <= REASON_CHARS;
    let reason = if is_in_text { String::new() } else { excerpt(&reason, BODY_CHARS) };
    let files = item.commit.files.iter().filter(|path| !is_within(path, overlay::FOLDER));
    let files =
        files.map(|path| lore.gate().text(path)).filter(|path| (1..=MAX_PATH_BYTES).contains(&path.len()));
    let files: Vec<String> = files.take(MAX_FILES).collect();
    let deleted = files.iter().filter(|path| item.commit.deleted.contains(path));
    Some(Content {
        kind: item.kind.into(),
        text,
        body: Some(format!("{reason}\n\n{}", source(&item.commit.hash)).trim_start().to_owned()),
        sketches: deleted.map(|path| (path.clone(), MISSING.to_owned())).collect(),
        files,
        outcome: is_attempt.then(|| Outcome::Failed.into()),
        ..Content::default()
    })
}

/// Redacts before it cuts, since half a secret would not be recognised.
fn short_line(lore: &Lore, text: &str, chars: usize) -> String {
    excerpt(&one_line(&lore.gate().text(text)), chars)
}

/// `learn` leaves an entry alone once someone has edited, forgotten, restored or voted on it.
pub(super) fn is_untouched(layers: &Layers, found: &Found) -> Result<bool> {
    Ok(layers.index(found.space).events(found.entry.id)?.iter().all(|event| event.by == LEARN))
}

/// Adds an event timed just after the entry's last one, so that the entry keeps its commit's date.
pub(super) fn change(batch: &mut Batch, found: &Found, op: Op, set: Fields) -> Result<()> {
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

/// Whether the entry's time is in the second in which the commit was authored. Git has no milliseconds.
fn is_dated(meta: &EntryMeta, written: Time) -> bool {
    (meta.changed.minus_millis(999)..=meta.changed).contains(&written)
}

fn source(hash: &str) -> String {
    format!("From commit {}.", hash.get(..12).unwrap_or_default())
}

fn is_from(content: &Content, hash: &str) -> bool {
    content.body.as_ref().is_some_and(|body| body.ends_with(&source(hash)))
}

/// Half of the id comes from the commit's date and subject, and half from its diff. A match of either half
/// means that the change is already recorded. The id is the same on every machine, so sync adds no duplicate.
fn entry_id(identity: &CommitIdentity) -> Id {
    let by_subject = id_by_subject(identity);
    let by_diff = identity.diff_hash.map_or(by_subject, |diff| Id::derive(&[LEARN, &diff.to_string()]));
    Id::parse([halves_of(by_subject)[0], halves_of(by_diff)[1]].concat()).unwrap_or(by_subject)
}

fn id_by_subject(identity: &CommitIdentity) -> Id {
    Id::derive(&[LEARN, &identity.authored_at.to_string(), &identity.subject])
}

fn halves_of(id: Id) -> [Half; 2] {
    [0, Id::LEN / 2].map(|start| std::array::from_fn(|at| id.as_bytes()[start + at]))
}
