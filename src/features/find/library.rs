//! Finds the lessons about a library, whether or not this project uses it yet.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use crate::features::view::Listing;
use crate::lore::Lore;
use crate::model::{DependencyDepth, Id, Result, Scope};
use crate::retrieval::resolve::{Candidate, Focus, Misfit, Withheld};

/// The lessons with a scope whose name contains `library`, except those for another version than this
/// project's. With no `library`, it lists the lessons for this stack, or all lessons outside a project.
pub fn library_lessons(lore: &Lore, library: Option<&str>, limit: usize) -> Result<Listing> {
    let library = library.map(|typed| comparable(Scope::split(typed.trim()).0));
    let here =
        lore.here_to(if library.is_some() { DependencyDepth::Transitive } else { DependencyDepth::Direct });
    let layers = lore.layers()?;
    let mut all = layers.resolve_for(&here)?;
    if library.is_some() || !lore.is_in_project() {
        let is_for_other_version =
            |it: &&Candidate| matches!(it.withheld, Some(Withheld::Misfit(Misfit::OtherVersion(_))));
        let others: FxHashSet<Id> = all.iter().filter(is_for_other_version).map(|it| it.meta.id).collect();
        all = layers.resolve_all(&here.unfiltered())?;
        all.retain(|it| !others.contains(&it.meta.id));
    }
    // A global lesson's copy in the project may be the one that is shown.
    let global: FxHashSet<Id> =
        all.iter().filter(|it| !it.space.layer().is_project()).map(|it| it.meta.family()).collect();
    all.retain(|it| {
        it.is_shown()
            && it.meta.is_lesson()
            && (!it.meta.scopes.is_empty() || global.contains(&it.meta.family()))
            && library.as_ref().is_none_or(|library| name_match(it, library).is_some())
    });
    let focus = Focus::default();
    all.sort_by_cached_key(|it| Reverse((library.as_ref().map(|name| name_match(it, name)), focus.rank(it))));
    Listing::of(&layers, &all, limit)
}

/// `Some(true)` if a scope's name equals `library`, `Some(false)` if one only contains it, and else `None`.
fn name_match(candidate: &Candidate, library: &str) -> Option<bool> {
    let of_scope = |scope: &str| {
        let subject = comparable(Scope::split(scope).0);
        let name = subject.split_once(':').map_or(&*subject, |(_, name)| name);
        let compared = if library.contains(':') { &subject } else { name };
        compared.contains(library).then_some(compared == library)
    };
    candidate.meta.scopes.lines().filter_map(of_scope).max()
}

/// Normalizes a name, so that `Next.js` matches `nextjs`, and `serde-json` matches `serde_json`.
fn comparable(name: &str) -> String {
    name.to_lowercase().replace(['-', '_', '.', ' '], "")
}
