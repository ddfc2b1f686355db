//! A table of lessons against projects, which shows where each lesson applies and why not elsewhere.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::features::{projects, view};
use crate::lore::Lore;
use crate::model::{Component, Id, Result, Scope, Status};
use crate::retrieval::resolve::{Candidate, Withheld};

#[derive(Debug, Serialize)]
pub struct Matrix {
    /// This project, then the others that have a folder on this machine.
    pub projects: Vec<String>,
    pub packages: Vec<Package>,
}

/// A package or stack, and the lessons scoped to it. `subject` is empty for lessons with no scope.
#[derive(Debug, Serialize)]
pub struct Package {
    pub subject: String,
    /// For each project, the versions that it uses directly.
    pub versions: Vec<Vec<String>>,
    pub lessons: Vec<Lesson>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Lesson {
    pub id: Id,
    /// For each project, why the lesson is withheld there, or `None` if it applies.
    pub withheld: Vec<Option<String>>,
}

pub fn matrix(lore: &Lore) -> Result<Matrix> {
    let others = projects::list(lore)?.projects.into_iter().filter(|it| !it.current);
    let others = others.filter_map(|it| lore.in_folder(&it.root?).ok());
    let projects: Vec<Lore> = std::iter::once(lore.in_folder(&lore.project().root)?).chain(others).collect();
    let reasons = projects.iter().map(withheld_reasons).collect::<Result<Vec<_>>>()?;
    let not_promoted = Some(format!("it belongs to {}, and is not promoted", lore.project().name()));

    let layers = lore.layers()?;
    let mut lessons = layers.resolve_all(&lore.unfiltered())?;
    lessons.retain(|it| {
        let is_active_lesson = it.meta.is_lesson() && it.meta.status == Status::Active;
        let could_apply_elsewhere = !it.meta.scopes.is_empty() || !it.space.layer().is_project();
        is_active_lesson && could_apply_elsewhere && !matches!(it.withheld, Some(Withheld::Copy(_)))
    });
    lessons
        .sort_by_key(|it| (!it.space.layer().is_users_own(), std::cmp::Reverse(it.meta.changed), it.meta.id));

    let mut packages = BTreeMap::<&str, Package>::new();
    for Candidate { meta, space, .. } in &lessons {
        let withheld = reasons.iter().map(|there| there.get(&meta.id).unwrap_or(&not_promoted).clone());
        let lesson = Lesson { id: meta.id, withheld: withheld.collect() };
        for subject in meta.scopes.split('\n').map(|scope| Scope::split(scope).0) {
            let package = packages.entry(subject).or_insert_with(|| Package {
                subject: subject.to_owned(),
                versions: projects.iter().map(|there| versions_of(there, subject)).collect(),
                lessons: Vec::new(),
            });
            let is_used = subject.is_empty() || package.versions.iter().any(|it| !it.is_empty());
            let is_new = package.lessons.last().is_none_or(|last| last.id != meta.id);
            if is_new && (is_used || space.layer().is_users_own()) {
                package.lessons.push(lesson.clone());
            }
        }
    }
    Ok(Matrix {
        projects: projects.iter().map(|there| there.project().name()).collect(),
        packages: packages.into_values().filter(|it| !it.lessons.is_empty()).collect(),
    })
}

/// Why each lesson is withheld in one project. A lesson that a copy replaces gets the copy's reason.
fn withheld_reasons(lore: &Lore) -> Result<FxHashMap<Id, Option<String>>> {
    let (layers, here) = (lore.layers()?, lore.here());
    let mut lessons = layers.resolve_all(&here)?;
    lessons.retain(|it| it.meta.is_lesson());
    let by_id: FxHashMap<Id, &Candidate> = lessons.iter().map(|it| (it.meta.id, it)).collect();
    let reason = |candidate: &Candidate| match candidate.withheld {
        Some(Withheld::Copy(shown)) => {
            view::why_withheld(lore, by_id.get(&shown).unwrap_or(&candidate), &here)
        }
        _ => view::why_withheld(lore, candidate, &here),
    };
    Ok(lessons.iter().map(|it| (it.meta.id, reason(it))).collect())
}

fn versions_of(lore: &Lore, subject: &str) -> Vec<String> {
    let version =
        |row: &Component| row.version.as_deref().or(row.requirement.as_deref()).unwrap_or("*").to_owned();
    let mut versions: Vec<String> = lore.here().uses(subject).map(version).collect();
    versions.dedup();
    versions
}
