//! Checks of the settings, the entries and what is made from them.

use super::{Finding, Health, Treatment};
use crate::agents::instructions;
use crate::error::{Error, Result};
use crate::index::Space;
use crate::lore::{InjectMode, Lore};

pub fn config(lore: &Lore, _: Treatment) -> Vec<Finding> {
    match lore.home.config() {
        Ok((_, warnings)) if warnings.is_empty() => vec![Finding::new("config", Health::Ok, "it is valid")],
        Ok((_, warnings)) => {
            warnings.into_iter().map(|it| Finding::new("config", Health::Note, it)).collect()
        }
        Err(error) => vec![Finding::failed("config", &error)],
    }
}

pub fn cache(lore: &Lore, treatment: Treatment) -> Vec<Finding> {
    if treatment == Treatment::Examine {
        return Vec::new();
    }
    let failed = |cause| Error::new(format!("cannot clear it: {cause}")).with_hint("check its permissions");
    let cleared = lore.home.cache().clear().map(|()| "it was cleared".to_owned()).map_err(failed);
    vec![Finding::of("cache", Health::Repaired, cleared)]
}

pub fn store(lore: &Lore, _: Treatment) -> Vec<Finding> {
    let read = read_store(lore).map(|entries| format!("it opens; entries read: {entries}"));
    vec![Finding::of("store", Health::Ok, read)]
}

/// Reads every global and private entry, which checks each event against its checksum.
fn read_store(lore: &Lore) -> Result<usize> {
    let layers = lore.layers()?;
    let private = layers.known_projects()?.into_iter().map(|project| Space::Private(project.id));
    let mut entries = 0;
    for shelf in private.chain([Space::Global, Space::Review]).map(|space| layers.shelf(space)) {
        for card in shelf.cards_from(b"")? {
            shelf.entry_of(&card)?;
            entries += 1;
        }
    }
    Ok(entries)
}

pub fn overlay(lore: &Lore, _: Treatment) -> Vec<Finding> {
    let Some(overlay) = lore.overlay() else { return Vec::new() };
    let skipped = overlay.snapshot(&lore.home.cache(), lore.gate).warnings();
    let mut findings: Vec<_> =
        skipped.into_iter().map(|it| Finding::new("overlay", Health::Failed, it)).collect();
    findings.extend(overlay.settings().err().map(|error| Finding::failed("overlay", &error)));
    if findings.is_empty() {
        findings.push(Finding::new("overlay", Health::Ok, "every line reads"));
    }
    findings
}

pub fn block(lore: &Lore, _: Treatment) -> Vec<Finding> {
    if lore.overlay().is_none_or(|overlay| overlay.settings().is_err()) {
        return Vec::new();
    }
    let finding = match lore.inject(None, InjectMode::Check) {
        Err(error) => Finding::failed("block", &error),
        Ok(done) if done.changed_files().next().is_none() => {
            Finding::new("block", Health::Ok, "it is up to date")
        }
        Ok(_) if !has_block(lore) => Finding::new("block", Health::Note, "no instruction file has one")
            .with_hint("run `stacklore inject`"),
        Ok(done) => {
            let stale = done.changed_files().collect::<Vec<_>>().join(", ");
            Finding::new("block", Health::Failed, format!("it is out of date in {stale}"))
                .with_hint("run `stacklore inject`, and commit what it changes")
        }
    };
    vec![finding]
}

fn has_block(lore: &Lore) -> bool {
    instructions::plan_removal(&lore.project.root).is_ok_and(|blocks| !blocks.is_empty())
}
