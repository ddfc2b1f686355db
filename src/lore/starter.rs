//! Builds the starter layer from the lessons in the built-in stack files and in the user's own.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use super::Lore;
use crate::detect::catalog::{Catalog, StarterLesson};
use crate::model::{Content, Error, Event, Id, Op, Result, STARTER, Time, excerpt, one_line};
use crate::storage::index::{Snapshot, Space};
use crate::text::pattern;

const CACHE_KIND: &str = "starter";

/// Starter lessons have no history, so they all get this date, which is older than any user's entry.
const DATE: &str = "2026-01-01";

impl Lore {
    pub(super) fn starter_snapshot(&self) -> Snapshot {
        let cache = self.home.cache();
        let inputs = (self.config.starter, self.gate, self.own_stacks());
        let stamp = BuildHasherDefault::<DefaultHasher>::default().hash_one(inputs);
        let cached = Snapshot::cached(&cache, CACHE_KIND, Path::new("")).filter(|it| it.has_stamp(stamp));
        let snapshot = cached.unwrap_or_else(|| {
            let snapshot = self.index_starter_lessons(stamp);
            snapshot.save(&cache, CACHE_KIND, Path::new(""));
            snapshot
        });
        self.warn(snapshot.warnings());
        snapshot
    }

    /// A lesson in the user's stack files replaces a built-in one with the same id.
    fn index_starter_lessons(&self, stamp: u64) -> Snapshot {
        let builtin = self.config.starter.then(Catalog::builtin);
        let lessons = builtin.iter().flat_map(Catalog::files).flat_map(|file| &file.lessons);
        let (own, errors) = self.own_lessons();
        let events: BTreeMap<Id, Event> =
            lessons.map(event).chain(own).map(|event| (event.entry, event)).collect();
        let warnings: Vec<String> = errors.iter().map(Error::to_string).collect();
        Snapshot::build(events.into_values().map(|event| (Space::Starter, event)), &warnings, stamp)
    }

    /// Warns about each error in the user's stack files.
    pub fn check_own_stacks(&self) {
        self.warn(self.own_lessons().1.iter().map(Error::to_string));
    }

    /// The valid lessons in the user's stack files, and an error for each lesson or file that is left out.
    pub fn own_lessons(&self) -> (Vec<Event>, Vec<Error>) {
        let (mut events, mut errors, mut taken) = (Vec::new(), Vec::new(), BTreeMap::new());
        for file in self.own_stacks().parse() {
            let Ok(file) = file.map_err(|error| errors.push(error)) else { continue };
            for lesson in &file.lessons {
                match self.own_event(lesson, taken.get(&lesson.id)) {
                    Ok(event) => {
                        taken.insert(lesson.id.clone(), file.name.clone());
                        events.push(event);
                    }
                    Err(error) => {
                        let (name, id) = (&file.name, excerpt(&lesson.id, 80));
                        errors.push(error.at(format!("{name}.toml: lesson `{id}` is left out")));
                    }
                }
            }
        }
        let located = |error: Error| {
            Error::new(self.gate.text(&self.home.stacks().join(error.message()).to_string_lossy()))
                .with_hint(self.gate.text(error.hint().unwrap_or("correct the stack file")))
        };
        (events, errors.into_iter().map(located).collect())
    }

    /// `taken_in` names the stack file in which an earlier lesson has the same id.
    fn own_event(&self, lesson: &StarterLesson, taken_in: Option<&String>) -> Result<Event> {
        if let Some(stack) = taken_in {
            return Err(Error::new(format!("an earlier one in {stack}.toml has the same id"))
                .with_hint("give it a unique id"));
        }
        self.scopes(&lesson.scopes)?;
        let event = self.gate.event(event(lesson)).into_event();
        let content = Content::from_fields(event.set.clone())?;
        content.check_sizes().and_then(|()| pattern::check(&content)).map(|()| event)
    }
}

pub(super) fn lesson_id(lesson: &StarterLesson) -> Id {
    Id::derive(&[STARTER, &lesson.id])
}

fn event(lesson: &StarterLesson) -> Event {
    let mut errors = lesson.error.iter().chain(&lesson.errors).map(|error| error.trim().to_owned());
    let content = Content {
        kind: lesson.kind.into(),
        text: one_line(&lesson.text),
        body: lesson.body.as_deref().map(|body| body.trim().to_owned()),
        scopes: lesson.scopes.clone(),
        files: lesson.files.clone(),
        tags: lesson.tags.clone(),
        error: errors.next(),
        errors: errors.collect(),
        symbols: lesson.symbols.clone(),
        matches: lesson.matches.clone(),
        paths: lesson.paths.clone(),
        key: lesson.key,
        ..Content::default()
    };
    let id = lesson_id(lesson);
    Event::new(id, Op::Add, Time::parse(DATE).unwrap_or_default(), STARTER).with_fields(content.to_fields())
}
