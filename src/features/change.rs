//! The steps that the use cases which write entries share, and how they report a write.

use super::view::{self, EntryView};
use crate::lore::{Batch, Found, Lore};
use crate::model::{Aim, Content, Entry, Error, Event, Id, Layer, Op, Result, Status};
use crate::storage::index::Space;

/// What a use case did, before the entry is read again.
pub struct Done {
    pub found: Found,
    pub summary: String,
    pub notices: Vec<String>,
}

impl Done {
    /// `Forgot gotcha k3f9x2ab in the global layer.`
    pub fn new(verb: &str, found: Found, preposition: &str) -> Self {
        let (kind, id) = (&found.entry.content.kind, found.entry.id.short());
        let place =
            if found.space == Space::Review { "the review queue" } else { place_name(found.space.layer()) };
        Self::saying(format!("{verb} {kind} {id} {preposition} {place}."), found)
    }

    pub fn saying(summary: String, found: Found) -> Self {
        Self { found, summary, notices: Vec::new() }
    }

    pub fn noting(mut self, notices: impl IntoIterator<Item = String>) -> Self {
        self.notices.extend(notices);
        self
    }
}

/// Runs a use case on the entry with this id.
pub fn one_entry(
    lore: &Lore,
    id: &str,
    act: impl FnOnce(&mut Batch, Found) -> Result<Done>,
) -> Result<Written> {
    lore.write(|batch| act(batch, batch.layers().find_unpurged(id)?)).and_then(|done| finish(lore, done))
}

/// Runs a use case on each of these entries, and commits all of them or none.
pub fn all_entries(
    lore: &Lore,
    ids: &[String],
    act: impl Fn(&mut Batch, Found) -> Result<Done>,
) -> Result<Vec<Written>> {
    let done = lore.write(|batch| {
        let mut entries =
            ids.iter().map(|id| batch.layers().find_unpurged(id)).collect::<Result<Vec<_>>>()?;
        let mut seen = rustc_hash::FxHashSet::default();
        entries.retain(|found| seen.insert(found.entry.id));
        entries.into_iter().map(|found| act(batch, found)).collect::<Result<Vec<_>>>()
    })?;
    done.into_iter().map(|done| finish(lore, done)).collect()
}

pub fn finish(lore: &Lore, Done { found, summary, notices }: Done) -> Result<Written> {
    Ok(Written { entry: view::after_write(lore, found)?, summary, notices })
}

/// A vote stays with an entry in the store, and in the marks for any other.
pub fn vote_on(lore: &Lore, batch: &mut Batch, found: &Found, op: Op) -> Result<()> {
    let Found { space, entry } = found;
    let sketches = view::sketches(lore, if space.layer().is_project() { &entry.content.files } else { &[] });
    let mut set = Content { versions: lore.versions(&entry.content.scopes), sketches, ..Content::default() }
        .to_fields();
    set.retain(|name, _| name == "versions" || name == "sketches");
    if !space.layer().is_in_store() {
        return batch.annotate(entry.id, op, set);
    }
    batch.push(*space, batch.event_here(entry.id, op, entry.latest).with_fields(set))
}

pub fn refuse_agent_on_global(lore: &Lore, found: &Found, command: &str) -> Result<()> {
    if found.space == Space::Global && !lore.changes_global() {
        Err(only_a_person(command, found))
    } else {
        Ok(())
    }
}

/// A repeat may bring what the entry lacked, such as its error.
pub fn fill_in(lore: &Lore, batch: &mut Batch, found: &Found, new: Content) -> Result<()> {
    let old = &found.entry.content;
    let merged = |old: &[String], new: Vec<String>| {
        old.iter().cloned().chain(new.into_iter().filter(|item| !old.contains(item))).collect()
    };
    let mut filled = Content {
        body: new.body.or(old.body.clone()),
        error: new.error.or(old.error.clone()),
        supersedes: new.supersedes.filter(|&id| id != found.entry.id).or(old.supersedes),
        files: merged(&old.files, new.files),
        tags: merged(&old.tags, new.tags),
        ..old.clone()
    };
    if found.space.layer().is_project() && filled.files != old.files {
        filled.sketches = view::sketches(lore, &filled.files);
    }
    let changes = filled.changes_from(old);
    if changes.is_empty() || (found.space == Space::Global && !lore.changes_global()) {
        return Ok(());
    }
    batch.change(found, Op::Edit, changes)
}

/// Puts `content` up for review under the id of its original.
pub fn propose(batch: &mut Batch, id: Id, content: &Content, aim: Aim) -> Result<()> {
    batch.check_store_is_writable()?;
    let earlier = batch.layers().index(Space::Review).entry(id)?;
    let content = Content { aim: Some(aim.into()), ..content.clone() };
    let set = earlier
        .as_ref()
        .map_or_else(|| content.to_fields(), |earlier| content.changes_from(&earlier.content));
    let event: Event = batch.event_here(id, Op::Propose, earlier.map(|it| it.latest).unwrap_or_default());
    batch.push(Space::Review, event.with_fields(set))
}

/// What to tell whoever has purged an entry of the store.
pub fn purge_awaits_sync(lore: &Lore) -> Option<String> {
    lore.home().link().state().ok()?.url.map(|_| {
        "The sync remote's git history and your other machines hold it until each has run `stacklore sync`.".to_owned()
    })
}

pub fn only_a_person(command: &str, found: &Found) -> Error {
    let id = found.entry.id.short();
    Error::new(format!("only a person can {command} {id}, and this call came from an agent")).with_hint(
        format!(
            "ask the user to run it in their own terminal; `stacklore dispute {id}` flags a wrong lesson"
        ),
    )
}

pub fn refuse_read_only(found: &Found, done_to: &str) -> Result<()> {
    if found.space.layer().is_writable() {
        return Ok(());
    }
    let id = found.entry.id.short();
    Err(Error::new(format!("{id} is a {} lesson, which cannot be {done_to}", found.space.layer())).with_hint(
        format!("hide it here with `stacklore mute {id}`, or add your own with `--supersedes {id}`"),
    ))
}

/// The result of a write.
#[derive(Debug)]
pub struct Written {
    pub entry: EntryView,
    /// What was done and where, as a sentence.
    pub summary: String,
    /// What else the caller should know, or might do next.
    pub notices: Vec<String>,
}

/// A layer, as the place that something went to.
pub fn place_name(layer: Layer) -> &'static str {
    match layer {
        Layer::Starter => "the starter layer",
        Layer::Global => "the global layer",
        Layer::Private => "this project's private layer",
        Layer::Repo => "the repo's overlay (.stacklore/)",
    }
}

/// The proposal for `found` that waits, if there is one.
pub fn waiting(batch: &Batch, found: &Found) -> Result<Option<Entry>> {
    Ok(batch.layers().index(Space::Review).entry(found.entry.id)?.filter(|it| it.status == Status::Proposed))
}
