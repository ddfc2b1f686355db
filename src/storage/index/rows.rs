//! Turns events into the rows of the tables.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::meta::EntryMeta;
use super::tables::{Field, Pair, Row, Space};
use crate::detect::rule::Rule;
use crate::detect::symbols;
use crate::model::{self, Entry, Event, Id, Op, Scope, Status, Votes, path_of};
use crate::text::terms::indexed_terms;
use crate::text::{output, signature};

/// Raise it when [`rows`] changes. A store with another number has its index rebuilt.
pub const VERSION: u32 = 6;

/// An event as a row of the events table.
pub fn event_row(space: Space, event: &Event) -> Pair {
    let line = event.to_line().into_bytes();
    (space.key(&[event.entry.as_bytes(), &xxh3_64(&line).to_be_bytes()]), line)
}

/// The event in a row of the events table, unless the row is damaged.
pub fn read_event(key: &[u8], value: &[u8]) -> Option<Event> {
    key.ends_with(&xxh3_64(value).to_be_bytes()).then(|| serde_json::from_slice(value).ok())?
}

/// The rows of the index table for one id's events.
pub fn rows(space: Space, id: Id, events: Vec<Event>) -> Vec<Pair> {
    if space == Space::Annotations {
        return annotation_rows(id, events);
    }
    let Some(entry) = model::fold(events) else { return Vec::new() };
    let (id, content, meta) = (id.as_bytes(), &entry.content, EntryMeta::encode(&entry));
    let scope = content.scopes.first().map(|scope| scope.parse::<Scope>());
    let subject =
        scope.map_or(String::new(), |scope| scope.map_or("?".into(), |scope| scope.subject.to_string()));
    let mut rows = vec![
        (Row::Subject.key(space, &[subject.as_bytes(), b"\0", id]), meta.clone()),
        (Row::Id.key(space, &[id]), meta),
    ];
    if content.is_lesson() {
        rows.push((Row::Fingerprint.key(space, &[content.fingerprint().as_bytes(), id]), Vec::new()));
    }
    let proposed_for = content.origin.filter(|_| space == Space::Review);
    for target in [content.family, content.supersedes, content.issue, proposed_for].into_iter().flatten() {
        rows.push((Row::Link.key(space, &[target.as_bytes(), id]), Vec::new()));
    }
    for path in BTreeSet::from_iter(content.files.iter().map(|file| path_of(file))) {
        rows.push((Row::File.key(space, &[&xxh3_64(path.as_bytes()).to_be_bytes(), id]), Vec::new()));
    }
    for (term, field) in placed_terms(&entry) {
        rows.push((Row::Term.key(space, &[term.as_bytes(), b"\0", id]), encoded(&field)));
    }
    if let Some(rule) = Rule::of(content).filter(|_| entry.status == Status::Active) {
        let key = |group: &String| Row::Rule.key(space, &[Id::derive(&[group]).as_bytes(), id]);
        rows.extend(rule.groups().iter().map(|group| (key(group), encoded(&rule))));
    }
    rows.extend(signature_rows(space, &entry));
    rows.extend(name_rows(space, &entry));
    rows
}

fn annotation_rows(id: Id, events: Vec<Event>) -> Vec<Pair> {
    let events = model::sort_events(events);
    let (space, id) = (Space::Annotations, id.as_bytes());
    let projects = BTreeSet::from_iter(events.iter().filter_map(Event::deferred_to));
    let stamp = encoded(&(events.len(), events.last().map(|event| event.at)));
    let deferred = projects.iter().map(|it| (Row::Deferred.key(space, &[it.as_bytes(), id]), stamp.clone()));
    // Every packet reads all the votes, so an id that has none gets no row.
    let has_votes =
        events.iter().any(|it| !it.is(Op::Attach) && !it.is(Op::Purge) && it.deferred_to().is_none());
    let votes = has_votes.then(|| encoded(&Votes::of(&events)));
    deferred.chain(votes.map(|votes| (Row::Votes.key(space, &[id]), votes))).collect()
}

fn encoded(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).unwrap_or_default()
}

fn signature_rows(space: Space, entry: &Entry) -> BTreeMap<Vec<u8>, Vec<u8>> {
    let (id, signatures) = (entry.id.as_bytes(), signature::signatures(&entry.content));
    let mut rows = BTreeMap::new();
    for (position, signature) in (0u8..).zip(&signatures) {
        let sketch = encoded(&signature.sketch());
        let key = |anchor: u64| Row::Anchor.key(space, &[&anchor.to_be_bytes(), &[position], id]);
        rows.extend(signature.anchors().into_iter().map(|anchor| (key(anchor), sketch.clone())));
    }
    if !signatures.is_empty() {
        rows.insert(Row::Signatures.key(space, &[id]), encoded(&signatures));
    }
    rows
}

fn name_rows(space: Space, entry: &Entry) -> BTreeMap<Vec<u8>, Vec<u8>> {
    let (id, names) = (entry.id.as_bytes(), symbols::in_errors(&entry.content));
    let key = |name: &str| Row::Name.key(space, &[&xxh3_64(name.as_bytes()).to_be_bytes(), id]);
    let all = (!names.is_empty()).then(|| (Row::Names.key(space, &[id]), encoded(&names)));
    names.iter().map(|it| (key(&it.name), Vec::new())).chain(all).collect()
}

/// Each term of an entry, with the most important field that it is in.
fn placed_terms(entry: &Entry) -> BTreeMap<String, Field> {
    let content = &entry.content;
    let names =
        content.scopes.iter().map(|scope| Scope::split(scope).0.split_once(':').unwrap_or_default().1);
    let labels =
        content.tags.iter().chain(&content.files).chain(&content.symbols).map(String::as_str).chain(names);
    let error = content.all_errors().flat_map(|error| output::error_lines(error));
    let fields =
        (error.filter(|line| line.role != output::Role::Summary).map(|line| (line.text, Field::Error)))
            .chain(content.body.iter().map(|body| (body.as_str(), Field::Body)))
            .chain(labels.map(|label| (label, Field::Label)))
            .chain([(content.text.as_str(), Field::Text)]);
    fields.flat_map(|(text, field)| indexed_terms(text).map(move |term| (term, field))).collect()
}
