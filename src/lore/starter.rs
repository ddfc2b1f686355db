//! The starter layer: the catalog's lessons, as entries.

use std::path::Path;

use crate::cache::Cache;
use crate::catalog::{Catalog, StarterLesson};
use crate::index::{Snapshot, Space};
use crate::model::{Content, Event, Id, Kind, Op, STARTER, Scope, Time, one_line};

const CACHE_KIND: &str = "starter";

/// Starter lessons have no history. They all carry one date, older than anything a user wrote.
const DATE: &str = "2026-01-01";

pub fn snapshot(cache: &Cache) -> Snapshot {
    Snapshot::cached(cache, CACHE_KIND, Path::new("")).unwrap_or_else(|| {
        let catalog = Catalog::builtin();
        let lessons = catalog.files().iter().flat_map(|file| &file.lessons);
        let snapshot = Snapshot::build(lessons.map(|lesson| (Space::Starter, event(lesson))), &[], 0);
        snapshot.save(cache, CACHE_KIND, Path::new(""));
        snapshot
    })
}

fn event(lesson: &StarterLesson) -> Event {
    let plain =
        |scope: &String| scope.parse::<Scope>().map_or_else(|_| scope.clone(), |scope| scope.to_string());
    let content = Content {
        kind: lesson.kind.as_deref().and_then(|kind| kind.parse::<Kind>().ok()).unwrap_or_default().into(),
        text: one_line(&lesson.text),
        body: lesson.body.as_deref().map(|body| body.trim().to_owned()),
        scopes: lesson.scopes.iter().map(plain).collect(),
        files: lesson.files.clone(),
        tags: lesson.tags.clone(),
        error: lesson.error.as_deref().map(|error| error.trim().to_owned()),
        ..Content::default()
    };
    let id = Id::derive(&[STARTER, &lesson.id]);
    Event::new(id, Op::Add, Time::parse(DATE).unwrap_or_default(), STARTER).setting(content.to_fields())
}
