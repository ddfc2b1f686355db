//! The one way to write: read under the write lock, decide on events, commit them together.

use std::cell::OnceCell;

use super::Lore;
use super::layers::{Found, Layers};
use crate::model::{self, Content, Entry, Error, Event, Fields, Id, Op, Result, Time};
use crate::os::system;
use crate::storage::index::Space;
use crate::storage::overlay::Mask;
use crate::storage::store::{Change, Writer};
use crate::text::gate::Clean;

/// The events that one use case has decided on.
pub struct Batch<'b> {
    lore: &'b Lore,
    layers: &'b Layers<'b>,
    /// Why the store cannot be written to.
    unwritable: Option<Error>,
    mask: OnceCell<Mask>,
    events: Vec<(Space, Clean)>,
}

/// A new entry as it would be stored.
pub struct Prepared {
    pub space: Space,
    pub entry: Entry,
    event: Clean,
}

impl Lore {
    /// Runs `decide`, and commits its events if it succeeds.
    pub fn write<T>(&self, decide: impl FnOnce(&mut Batch) -> Result<T>) -> Result<T> {
        self.write_seeing(Layers::on_every_branch, decide)
    }

    /// [`Self::write`], for a use case that sees only this branch and workspace.
    pub fn write_on_this_branch<T>(&self, decide: impl FnOnce(&mut Batch) -> Result<T>) -> Result<T> {
        self.write_seeing(Layers::on_this_branch, decide)
    }

    fn write_seeing<'l, T>(
        &'l self,
        view: fn(Layers<'l>) -> Layers<'l>,
        decide: impl FnOnce(&mut Batch) -> Result<T>,
    ) -> Result<T> {
        let before = system::now().minus_millis(1);
        // A sandbox may leave only the overlay writable, so this fails only what goes to the store.
        let writer = self.home.store().write();
        let (layers, unwritable) = (view(self.layers()?), writer.as_ref().err().cloned());
        let mut batch = self.batch(&layers, unwritable);
        let decided = decide(&mut batch)?;
        let (shared, own): (Vec<_>, Vec<_>) =
            batch.events.into_iter().partition(|(space, _)| *space == Space::Repo);
        let identity = layers.identity().clone();
        drop(layers);

        let overlay = (!shared.is_empty()).then(|| self.existing_overlay()).transpose()?;
        let mut appender = overlay
            .map(|overlay| overlay.appender(self.project.git.as_ref(), &self.home.cache()))
            .transpose()?;
        if !own.is_empty() {
            let rows = identity.register(&self.project, self.gate)?;
            let change = Change { events: own, rows };
            writer.as_ref().map_err(Error::clone)?.commit(&change)?;
            change.purges().then(|| self.clear_cache()).transpose()?;
            self.note_branch(before);
        } else if let (Ok(writer), false) = (&writer, shared.is_empty()) {
            // The overlay takes the write whether or not the project can be put on record.
            let rows = identity.register(&self.project, self.gate)?;
            let _ = (!rows.is_empty()).then(|| writer.commit(&Change { rows, ..Change::default() }));
        }
        let shared: Vec<Clean> = shared.into_iter().map(|(_, event)| event).collect();
        appender.as_mut().map(|appender| appender.append(&shared)).transpose()?;
        Ok(decided)
    }

    /// Runs `decide`, and writes nothing.
    pub fn dry_run<T>(&self, decide: impl FnOnce(&mut Batch) -> Result<T>) -> Result<T> {
        decide(&mut self.batch(&self.layers()?, None))
    }

    /// Commits what `decide` gives, for a change that is no one project's. Returns whether it purged.
    pub fn write_store(&self, decide: impl FnOnce(&Layers) -> Result<Change>) -> Result<bool> {
        self.commit(&self.home.store().write()?, decide)
    }

    /// [`Self::write_store`], for what is not worth waiting for another writer.
    pub fn write_store_if_free(&self, decide: impl FnOnce(&Layers) -> Result<Change>) -> Result<()> {
        self.home.store().try_write().map(|writer| self.commit(&writer, decide)).transpose().map(drop)
    }

    fn commit(&self, writer: &Writer, decide: impl FnOnce(&Layers) -> Result<Change>) -> Result<bool> {
        let change = decide(&self.layers()?)?;
        if !change.events.is_empty() || !change.rows.is_empty() {
            writer.commit(&change)?;
        }
        change.purges().then(|| self.clear_cache()).transpose().map(|purged| purged.is_some())
    }

    /// Puts this project on record, and gives its id.
    pub fn register(&self) -> Result<Id> {
        self.write_store(|layers| {
            Ok(Change { rows: layers.identity().register(&self.project, self.gate)?, ..Change::default() })
        })?;
        Ok(self.layers()?.identity().id())
    }

    pub fn batch<'b>(&'b self, layers: &'b Layers<'b>, unwritable: Option<Error>) -> Batch<'b> {
        Batch { lore: self, layers, unwritable, mask: OnceCell::new(), events: Vec::new() }
    }

    pub fn clear_cache(&self) -> Result<()> {
        let failed =
            |cause| Error::new(format!("cannot clear the cache: {cause}")).with_hint("check its permissions");
        self.home.cache().clear().map_err(failed)
    }
}

impl<'b> Batch<'b> {
    /// The layers as they were when the write lock was taken.
    pub fn layers(&self) -> &'b Layers<'b> {
        self.layers
    }

    /// An event by this caller, stamped later than `seen` whatever the clock says.
    pub fn event(&self, id: Id, op: Op, seen: Time) -> Event {
        Event::new(id, op, system::now().max(seen.next()), self.lore.author.name())
    }

    /// An event that names this project, as votes, mutes and proposals do.
    pub fn event_here(&self, id: Id, op: Op, seen: Time) -> Event {
        Event { project: Some(self.layers.identity().id()), ..self.event(id, op, seen) }
    }

    pub fn into_change(self) -> Change {
        Change { events: self.events, rows: Vec::new() }
    }

    pub fn check_store_is_writable(&self) -> Result<()> {
        self.unwritable.clone().map_or(Ok(()), Err)
    }

    pub fn mask(&self) -> Result<&Mask> {
        if let Some(mask) = self.mask.get() {
            return Ok(mask);
        }
        let (project, ids) = (&self.lore.project, &self.layers.identity().ids);
        let is_package = |name: &str| {
            self.lore
                .stack(model::DependencyDepth::Transitive)
                .components
                .iter()
                .any(|row| row.subject.name() == name)
        };
        let others = self.layers.known_projects()?.into_iter().filter(|known| !ids.contains(&known.id));
        let (names, roots): (Vec<_>, Vec<_>) = others.map(|known| (known.name, known.root)).unzip();
        let roots: Vec<_> = roots.into_iter().flatten().collect();
        let names = names.into_iter().filter(|name| *name != project.name() && !is_package(name));
        Ok(self.mask.get_or_init(|| Mask::new(&project.root, names, &roots)))
    }

    fn clean(&self, space: Space, event: Event) -> Result<Clean> {
        if !space.layer().is_writable() {
            return Err(Error::new(format!("the {} layer is read-only", space.layer())));
        }
        let clean = self.lore.gate.event(event);
        let clean = match space {
            Space::Repo => self.lore.gate.event(self.mask()?.apply(clean.into_event())),
            _ => clean,
        };
        // What redaction has lengthened must still be readable from an overlay or an export.
        Content::from_fields(clean.set.clone())?.check_sizes()?;
        Ok(clean)
    }

    pub fn push(&mut self, space: Space, event: Event) -> Result<()> {
        let clean = self.clean(space, event)?;
        self.events.push((space, clean));
        Ok(())
    }

    /// The entry that `event` would add, once it has passed the gate.
    pub fn prepare(&self, space: Space, event: Event) -> Result<Prepared> {
        let event = self.clean(space, event)?;
        let entry = model::fold(vec![event.clone().into_event()]);
        let entry = entry
            .ok_or_else(|| Error::usage("the text is empty").with_hint("say in one line what to remember"))?;
        Ok(Prepared { space, entry, event })
    }

    pub fn add(&mut self, Prepared { space, entry, event }: Prepared) -> Found {
        self.events.push((space, event));
        Found { space, entry }
    }

    /// Prepares a copy of `original` with this content. It keeps its author, and is the last changed.
    pub fn prepare_copy(&self, space: Space, original: &Entry, content: &Content) -> Result<Prepared> {
        let event =
            self.event(system::random_id()?, Op::Add, original.latest).with_fields(content.to_fields());
        self.prepare(space, Event { by: original.author.clone(), ..event })
    }

    /// Adds one event to an entry that exists.
    pub fn change(&mut self, found: &Found, op: Op, set: Fields) -> Result<()> {
        let (id, layers) = (found.entry.id, self.layers);
        let (mut spaces, mut seen) = (vec![found.space], found.entry.latest);
        // A project that has several ids may hold the entry under each.
        for index in layers.same_layer(found.space).filter(|index| index.space != found.space) {
            if let Some(twin) =
                index.entry(id)?.filter(|_| layers.private_indexes().any(|it| it.space == found.space))
            {
                spaces.push(index.space);
                seen = seen.max(twin.latest);
            }
        }
        let event = self.event(id, op, seen).with_fields(set);
        spaces.into_iter().try_for_each(|space| self.push(space, event.clone()))
    }

    /// Mutes a family in one project, links another project to it, or undoes either.
    pub fn annotate_in(&mut self, family: Id, project: Id, op: Op) -> Result<()> {
        let event = self.event(family, op, self.last_annotation(family)?);
        self.push(Space::Annotations, Event { project: Some(project), ..event })
    }

    fn last_annotation(&self, id: Id) -> Result<Time> {
        Ok(self.layers.index(Space::Annotations).events(id)?.last().map(|event| event.at).unwrap_or_default())
    }

    /// Adds a vote to the marks.
    pub fn annotate(&mut self, id: Id, op: Op, set: Fields) -> Result<()> {
        self.push(Space::Annotations, self.event_here(id, op, self.last_annotation(id)?).with_fields(set))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lore::Author;
    use crate::lore::Home;

    #[test]
    fn nested_reads_share_the_store_and_a_write_among_them_is_an_error() {
        let (home, folder) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let lore = Lore::open(Home::at(home.path()).unwrap(), folder.path(), Author::Person).unwrap();
        let (id, other) = (lore.register().unwrap(), lore.in_folder(folder.path()).unwrap());
        assert!(lore.write(|_| Ok(lore.register().is_err())).unwrap());
        let outer = lore.layers().unwrap();
        assert_eq!(other.layers().unwrap().identity().id(), id);
        assert!(other.register().unwrap_err().message().contains("still open"));
        drop(outer);
        assert_eq!(other.register().unwrap(), id);
    }
}
