//! The starter layer: the lessons of the built-in stack files and of the user's own, as entries.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use super::Lore;
use crate::catalog::{Catalog, StarterLesson};
use crate::index::{Snapshot, Space};
use crate::model::{Content, Event, Id, Op, STARTER, Time, one_line};

const CACHE_KIND: &str = "starter";

/// Starter lessons have no history. They all carry one date, older than anything a user wrote.
const DATE: &str = "2026-01-01";

impl Lore {
    pub(super) fn starter_snapshot(&self) -> Snapshot {
        let cache = self.home.cache();
        let stamp = BuildHasherDefault::<DefaultHasher>::default().hash_one((
            self.config.starter,
            self.gate,
            self.own_stacks(),
        ));
        let cached = Snapshot::cached(&cache, CACHE_KIND, Path::new("")).filter(|it| it.has_stamp(stamp));
        let snapshot = cached.unwrap_or_else(|| {
            let snapshot = self.index_starter_lessons(stamp);
            snapshot.save(&cache, CACHE_KIND, Path::new(""));
            snapshot
        });
        self.warn(snapshot.warnings());
        snapshot
    }

    /// One of the user's lessons replaces a built-in one with the same id.
    fn index_starter_lessons(&self, stamp: u64) -> Snapshot {
        let (mut events, mut warnings) = (BTreeMap::new(), Vec::new());
        let builtin = self.config.starter.then(Catalog::builtin);
        let lessons = builtin.iter().flat_map(Catalog::files).flat_map(|file| &file.lessons);
        events.extend(lessons.map(event).map(|event| (event.entry, event)));
        for file in self.own_stacks().parse() {
            let file = file.inspect_err(|error| {
                warnings.push(self.gate.text(&self.home.stacks().join(error.to_string()).to_string_lossy()))
            });
            let own = file
                .iter()
                .flat_map(|file| &file.lessons)
                .map(|lesson| self.gate.event(event(lesson)).into_event());
            events.extend(own.map(|event| (event.entry, event)));
        }
        Snapshot::build(events.into_values().map(|event| (Space::Starter, event)), &warnings, stamp)
    }
}

fn event(lesson: &StarterLesson) -> Event {
    let content = Content {
        kind: lesson.kind.into(),
        text: one_line(&lesson.text),
        body: lesson.body.as_deref().map(|body| body.trim().to_owned()),
        scopes: lesson.scopes.clone(),
        files: lesson.files.clone(),
        tags: lesson.tags.clone(),
        error: lesson.error.as_deref().map(|error| error.trim().to_owned()),
        ..Content::default()
    };
    let id = Id::derive(&[STARTER, &lesson.id]);
    Event::new(id, Op::Add, Time::parse(DATE).unwrap_or_default(), STARTER).setting(content.to_fields())
}
