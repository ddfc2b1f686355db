//! Import from JSONL: what `export` wrote, and plain entries. It takes every line or none.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::features::change;
use crate::features::input::{self, Draft};
use crate::features::record::{self, Destination};
use crate::lore::{Batch, Lore};
use crate::model::{
    self, Content, Error, Event, Fate, Fields, Id, Kind, Layer, MAX_LINE, Named, Outcome, Result, Status,
    Time,
};
use crate::os::system;
use crate::storage::index::Space;

/// How many entries went where.
#[derive(Debug, Default, Serialize)]
pub struct Imported {
    pub added: usize,
    /// Entries that were here, and gained events.
    pub updated: usize,
    /// Entries that were here already, or that were forgotten or rejected here.
    pub skipped: usize,
    pub global: usize,
    pub private: usize,
    pub repo: usize,
    pub proposed: usize,
}

/// One line of the file. `null` counts as absent.
#[derive(Deserialize)]
struct ImportLine {
    kind: Option<Named<Kind>>,
    text: Option<String>,
    body: Option<String>,
    scopes: Option<Vec<String>>,
    files: Option<Vec<String>>,
    tags: Option<Vec<String>>,
    error: Option<String>,
    outcome: Option<Outcome>,
    created: Option<Time>,
    status: Option<Status>,
    id: Option<Value>,
    layer: Option<Layer>,
    events: Option<Vec<Value>>,
    #[serde(flatten)]
    unknown: Fields,
}

impl ImportLine {
    fn parse(line: &str) -> Result<Self> {
        if line.len() > MAX_LINE {
            return Err(bad("the line is longer than the limit of 1 MiB".to_owned()));
        }
        let fields: Fields = serde_json::from_str(line.trim_start_matches('\u{feff}')).map_err(|cause| {
            let cause = cause.to_string();
            bad(format!("not one JSON object: {}", cause.replace(" at line 1 column", " at column")))
        })?;
        serde_path_to_error::deserialize(Value::Object(fields)).map_err(|cause| bad(cause.to_string()))
    }
}

fn bad(why: String) -> Error {
    Error::new(why).with_hint("mend that line and import again; nothing was imported")
}

/// A line that is refused says what to do next.
#[cfg(fuzzing)]
pub fn fuzz(line: &str) {
    assert!(ImportLine::parse(line).err().is_none_or(|error| error.hint().is_some()));
}

/// What one or more lines come to.
enum Item {
    Plain { content: Box<Content>, created: Option<Time> },
    History { layer: Layer, text: Option<String>, events: Vec<Event> },
}

/// An import under way.
struct Importer<'i, 'b> {
    lore: &'i Lore,
    batch: &'i mut Batch<'b>,
    destination: Destination,
    /// How often each content has occurred, so that two equal notes stay two.
    occurrences: FxHashMap<Id, usize>,
    lessons: FxHashSet<(Space, Id)>,
    imported: Imported,
}

/// `name` is what errors call the file.
pub fn jsonl(lore: &Lore, text: &str, name: &str, destination: Destination) -> Result<Imported> {
    let items = read_items(lore, text, name)?;
    // A millisecond apart and in the file's order, so that the last line is the newest.
    let mut at = system::now().minus_millis(items.len());
    lore.write(|batch| {
        let (occurrences, lessons, imported) = Default::default();
        let mut importer = Importer { lore, batch, destination, occurrences, lessons, imported };
        for (number, item) in items {
            at = at.next();
            let taken = match item {
                Item::Plain { content, created } => {
                    importer.plain(*content, created.unwrap_or(at), destination)
                }
                Item::History { layer, text, events } => importer.history(layer, text, events),
            };
            taken.map_err(|error| error.at(format_args!("{name}:{number}")))?;
        }
        Ok(importer.imported)
    })
}

fn read_items(lore: &Lore, text: &str, name: &str) -> Result<Vec<(usize, Item)>> {
    let (mut items, mut places) = (Vec::new(), FxHashMap::default());
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
        let item = read_item(lore, line).map_err(|error| error.at(format_args!("{name}:{number}")))?;
        let Some(mut item) = item else { continue };
        if let Item::History { layer, events, .. } = &mut item {
            let place = *places.entry((*layer, events[0].entry)).or_insert(items.len());
            if let Some((_, Item::History { events: earlier, .. })) = items.get_mut(place) {
                earlier.append(events);
                continue;
            }
        }
        items.push((number, item));
    }
    Ok(items)
}

/// `None` for a plain line that says its entry is not active.
fn read_item(lore: &Lore, line: &str) -> Result<Option<Item>> {
    let line = ImportLine::parse(line)?;
    if let (Some(layer), Some(events)) = (line.layer, line.events.filter(|events| !events.is_empty())) {
        let events = events.into_iter().map(Event::from_json).collect::<Result<Vec<_>>>()?;
        if events.iter().any(|event| line.id.as_ref().and_then(Value::as_str) != Some(event.entry.as_str())) {
            return Err(bad("an event is not of this line's `id`".to_owned()));
        }
        return Ok(Some(Item::History { layer, text: line.text, events }));
    }
    if line.text.is_none() && line.unknown.contains_key("entries") {
        return Err(Error::new("this is a listing, which has no history")
            .with_hint("export with `--format jsonl`, and import that"));
    }
    if let Some(key) = ["scope", "file", "tag"].into_iter().find(|key| line.unknown.contains_key(*key)) {
        return Err(bad(format!("`{key}` is spelled `{key}s`, and is a list")));
    }
    // An entry as `--json` prints it has more keys, which follow from the others.
    let unknown = line.unknown.keys().filter(|_| line.layer.is_none()).take(8);
    lore.warn(
        unknown.map(|key| {
            format!("the import's key `{}` means nothing, and was ignored", model::excerpt(key, 40))
        }),
    );
    let kind = match line.kind.unwrap_or_default() {
        Named::Known(kind) => kind,
        Named::Unknown(word) => word.parse()?,
    };
    let draft = Draft {
        kind,
        text: line.text.ok_or_else(|| bad("it has no `text`".to_owned()))?,
        body: line.body,
        scopes: line.scopes.unwrap_or_default(),
        files: line.files.unwrap_or_default(),
        tags: line.tags.unwrap_or_default(),
        error: line.error,
        outcome: line.outcome,
        ..Draft::default()
    };
    let content = Box::new(input::content_of(lore, &draft)?);
    Ok(line
        .status
        .is_none_or(|it| it == Status::Active)
        .then_some(Item::Plain { content, created: line.created }))
}

impl Importer<'_, '_> {
    /// Adds an entry where `add` would, under an id that follows from its content.
    fn plain(&mut self, content: Content, at: Time, destination: Destination) -> Result<()> {
        let layers = self.batch.layers();
        let route = record::choose_route(self.lore, layers, &content, destination)?;
        let set = content.to_fields();
        let name = Id::derive(&[&Value::Object(self.lore.gate().fields(set.clone())).to_string()]);
        let occurrence =
            self.occurrences.entry(name).and_modify(|count| *count += 1).or_default().to_string();
        let id_in =
            |space: Space| Id::derive(&["import", &space.layer().to_string(), name.as_str(), &occurrence]);
        let event = Event::new(id_in(route.space), route.op, at, self.lore.author().name()).with_fields(set);
        let prepared = self.batch.prepare(route.space, event)?;
        let content = &prepared.entry.content;

        // Without a flag, what went to the private layer before `init` counts as imported after it.
        let mut indexes: Vec<_> = layers.same_layer(route.space).collect();
        if route.space == Space::Repo && destination != Destination::Repo {
            indexes.extend(layers.private_indexes());
        }
        let mut is_here = content.is_lesson() && !self.lessons.insert((route.space, content.fingerprint()));
        for index in &indexes {
            is_here |= index.meta(id_in(index.space))?.is_some();
        }
        if is_here || layers.repeats(content, indexes)?.iter().any(|it| it.entry.fate != Fate::Withdrawn) {
            self.imported.skipped += 1;
            return Ok(());
        }
        let found = self.batch.add(prepared);
        if let Some(aim) = route.aim {
            change::propose(self.batch, found.entry.id, &found.entry.content, aim)?;
            self.imported.proposed += 1;
        }
        self.count_added(route.space);
        Ok(())
    }

    /// Joins an exported entry's events with those that are here.
    fn history(&mut self, layer: Layer, text: Option<String>, events: Vec<Event>) -> Result<()> {
        let entry = model::fold(events.clone()).ok_or_else(|| Error::new("its `events` add no entry"))?;
        if text.is_some_and(|text| text != entry.content.text) {
            return Err(Error::new("its `text` is not what its `events` come to")
                .with_hint("take `events` out of a line that you edit, and it is imported as a new entry"));
        }
        let (layers, lore) = (self.batch.layers(), self.lore);
        let (space, own) = match layer {
            Layer::Global | Layer::Starter => (Space::Global, Destination::Global),
            Layer::Repo if lore.overlay().is_some() => (Space::Repo, Destination::Repo),
            Layer::Repo | Layer::Private => (layers.private(), Destination::Private),
        };
        let mut held = None;
        for index in layers.indexes() {
            held = held.or(index.meta(entry.id)?.map(|_| index));
        }
        let is_sent_elsewhere = ![Destination::ByScope, own].contains(&self.destination);
        let needs_approval = lore.only_proposes() && entry.content.is_lesson();
        if is_sent_elsewhere || needs_approval || (space == Space::Global && !can_be_global(&entry.content)) {
            let here = held.map(|index| index.meta(entry.id)).transpose()?.flatten();
            return self.as_copy(
                &model::Entry { status: here.map_or(entry.status, |meta| meta.status), ..entry },
                own,
            );
        }
        let stored = held.map(|index| index.events(entry.id)).transpose()?.unwrap_or_default();
        let is_purged = stored.iter().any(|event| event.is(model::Op::Purge));
        let new: Vec<Event> = events.into_iter().filter(|event| !stored.contains(event)).collect();
        let repeats = layers.repeats(&entry.content, layers.same_layer(space))?;
        let is_repeat =
            entry.status == Status::Active && repeats.iter().any(|it| it.entry.status == Status::Active);
        let space = match held.map(|index| index.space) {
            Some(held) if held.layer() == space.layer() && !new.is_empty() && !is_purged => {
                self.imported.updated += 1;
                held
            }
            None if !is_repeat => {
                self.count_added(space);
                space
            }
            _ => {
                self.imported.skipped += 1;
                return Ok(());
            }
        };
        new.into_iter().try_for_each(|event| self.batch.push(space, event))
    }

    /// An entry crosses layers only as a copy of how it now stands.
    fn as_copy(&mut self, entry: &model::Entry, own: Destination) -> Result<()> {
        if entry.status != Status::Active {
            self.imported.skipped += 1;
            return Ok(());
        }
        let destination = if self.destination == Destination::ByScope { own } else { self.destination };
        self.plain(entry.copy(), entry.created, destination)
    }

    fn count_added(&mut self, space: Space) {
        self.imported.added += 1;
        *match space.layer() {
            Layer::Global | Layer::Starter => &mut self.imported.global,
            Layer::Private => &mut self.imported.private,
            Layer::Repo => &mut self.imported.repo,
        } += 1;
    }
}

/// A kind from a newer release may be a lesson.
fn can_be_global(content: &Content) -> bool {
    content.kind.known().is_none_or(Kind::is_lesson)
}
