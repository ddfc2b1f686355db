//! Tells the caller when a write has put the managed block out of date.

use rustc_hash::FxHashSet;

use super::{DEFAULT_TOKENS, InjectMode, InjectReport, copies, run, whole_project};
use crate::agents::instructions;
use crate::features::view::EntryView;
use crate::lore::Lore;
use crate::model::{Id, Result, Status};
use crate::os::files::Effect;
use crate::storage::index::Space;

/// The notice to give if this request's writes left the block out of date. A front end asks once, when the
/// use case is done. An error gives no notice, because the write has succeeded and `doctor` reports it.
pub fn stale_notice(lore: &Lore) -> Option<String> {
    let changed = lore.take_changed();
    if changed.is_empty() || lore.overlay().is_none() {
        return None;
    }
    let blocks = instructions::plan_removal(&lore.project().root).ok().filter(|it| !it.is_empty())?;
    let text: String = blocks.iter().filter_map(|it| it.old_block.as_deref()).collect();
    let ids_in = |space| FxHashSet::from_iter(changed.iter().filter(|it| it.0 == space).map(|it| it.1));
    let is_stale = fails_check(lore, &ids_in(Space::Repo), &text).ok()?
        || needs_copying(lore, ids_in(Space::Global)).ok()?;
    let files = Vec::from_iter(blocks.iter().map(|it| it.path.as_str())).join(", ");
    is_stale.then(|| {
        format!(
            "The lessons in {files} are now out of date: run `stacklore inject`, and commit what it changes."
        )
    })
}

/// Whether one of the overlay's `changed` entries can affect the block, and `inject --check` now fails.
fn fails_check(lore: &Lore, changed: &FxHashSet<Id>, block: &str) -> Result<bool> {
    if changed.is_empty() {
        return Ok(false);
    }
    let mut affects_block = false;
    lore.overlay_alone()?.index(Space::Repo).each_meta(|meta| {
        affects_block = affects_block
            || changed.contains(&meta.id)
                && (meta.is_lesson() || meta.supersedes.is_some() || block.contains(meta.id.short()));
    })?;
    Ok(affects_block && run(lore, None, InjectMode::Check)?.changed_files().next().is_some())
}

/// Whether `inject` would copy, reword or withdraw a lesson because of the `changed` global ones.
fn needs_copying(lore: &Lore, mut changed: FxHashSet<Id>) -> Result<bool> {
    if changed.is_empty() {
        return Ok(false);
    }
    let budget = lore.settings().tokens.unwrap_or(DEFAULT_TOKENS);
    let mut planned = InjectReport { budget, ..InjectReport::default() };
    lore.write_as(Effect::DryRun, |batch| {
        copies::update(batch, &whole_project(lore), &mut planned)?;
        let [global, overlay] = [Space::Global, Space::Repo].map(|space| batch.layers().index(space));
        for id in changed.clone() {
            changed.extend(global.meta(id)?.and_then(|meta| meta.supersedes));
        }
        let is_affected = |copy: &&EntryView| copy.origin.is_some_and(|origin| changed.contains(&origin));
        for copy in planned.copied.iter().filter(is_affected) {
            let old =
                overlay.entry(copy.id)?.filter(|old| old.status == Status::Active).map(|old| old.content);
            if old.is_none_or(|old| {
                (&old.text, &old.body, &old.scopes) != (&copy.text, &copy.body, &copy.scopes)
            }) {
                return Ok(true);
            }
        }
        Ok(planned.withdrawn.iter().any(|copy| is_affected(&copy)))
    })
}
