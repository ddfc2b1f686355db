//! The lessons about a library, whether or not this project has it yet.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use crate::features::view::{self, Listing};
use crate::lore::Lore;
use crate::model::{DependencyDepth, Id, Result, Scope};
use crate::retrieval::resolve::{Candidate, Focus, Misfit, StackView, Withheld};

/// The lessons whose scopes have `library` in a name, less those for versions that this project
/// does not have. With no library, those for this stack; outside a project, all.
pub fn library_lessons(lore: &Lore, library: Option<&str>, limit: usize) -> Result<Listing> {
    let library = library.map(|typed| comparable(Scope::split(typed.trim()).0));
    let here =
        lore.here_to(if library.is_some() { DependencyDepth::Transitive } else { DependencyDepth::Direct });
    let layers = lore.layers()?;
    let mut all = layers.judge_for(&here)?;
    if library.is_some() || !lore.is_in_project() {
        let is_for_other_version =
            |it: &&Candidate| matches!(it.withheld, Some(Withheld::Misfit(Misfit::OtherVersion(_))));
        let others: FxHashSet<Id> = all.iter().filter(is_for_other_version).map(|it| it.meta.id).collect();
        all = layers.judge_all(&StackView { depth: None, ..here })?;
        all.retain(|it| !others.contains(&it.meta.id));
    }
    // A copy in the project may stand in for a global lesson.
    let global: FxHashSet<Id> =
        all.iter().filter(|it| !it.space.layer().is_project()).map(|it| it.meta.family()).collect();
    all.retain(|it| {
        it.is_shown()
            && it.meta.is_lesson()
            && (!it.meta.scopes.is_empty() || global.contains(&it.meta.family()))
            && library.as_ref().is_none_or(|library| closeness(it, library).is_some())
    });
    let focus = Focus::default();
    all.sort_by_cached_key(|it| Reverse((library.as_ref().map(|name| closeness(it, name)), focus.rank(it))));
    Ok(Listing {
        entries: view::of_candidates(&layers, all.iter().take(limit))?,
        omitted: all.len().saturating_sub(limit),
    })
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Closeness {
    Part,
    Whole,
}

fn closeness(candidate: &Candidate, library: &str) -> Option<Closeness> {
    let of_scope = |scope: &str| {
        let subject = comparable(Scope::split(scope).0);
        let name = subject.split_once(':').map_or(&*subject, |(_, name)| name);
        let compared = if library.contains(':') { &subject } else { name };
        compared
            .contains(library)
            .then(|| if compared == library { Closeness::Whole } else { Closeness::Part })
    };
    candidate.meta.scopes.lines().filter_map(of_scope).max()
}

/// `Next.js` is `nextjs`, and `serde-json` is `serde_json`.
fn comparable(name: &str) -> String {
    name.to_lowercase().replace(['-', '_', '.', ' '], "")
}
