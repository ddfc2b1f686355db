//! Checks of the config, stack files, cache, store, overlay and instruction block.

use super::repair::repair;
use super::{DoctorMode, Finding, Health};
use crate::agents::instructions;
use crate::detect::catalog::OwnStacks;
use crate::features::curate;
use crate::features::inject::{self, InjectMode};
use crate::lore::Lore;
use crate::model::{Id, excerpt};

pub fn config(lore: &Lore, _: DoctorMode) -> Vec<Finding> {
    match lore.home().config().and_then(|read| read.0.check_tools().map(|()| read)) {
        Ok((_, warnings)) if warnings.is_empty() => vec![Finding::new("config", Health::Ok, "it is valid")],
        Ok((_, warnings)) => {
            warnings.into_iter().map(|it| Finding::new("config", Health::Note, it)).collect()
        }
        Err(error) => vec![Finding::failed("config", &error)],
    }
}

pub fn stacks(lore: &Lore, _: DoctorMode) -> Vec<Finding> {
    let (own, unreadable) = OwnStacks::read(&lore.home().stacks());
    let mut findings: Vec<_> =
        unreadable.into_iter().map(|it| Finding::new("stacks", Health::Failed, it)).collect();
    findings.extend(lore.own_lessons().1.iter().map(|error| Finding::failed("stacks", error)));
    if findings.is_empty() && !own.is_empty() {
        findings.push(Finding::new("stacks", Health::Ok, "your stack files are valid"));
    }
    findings
}

pub fn manifests(lore: &Lore, _: DoctorMode) -> Vec<Finding> {
    lore.unread_manifests().into_iter().map(|note| Finding::new("manifests", Health::Note, note)).collect()
}

pub fn cache(lore: &Lore, treatment: DoctorMode) -> Vec<Finding> {
    if treatment == DoctorMode::Check {
        return Vec::new();
    }
    vec![Finding::of("cache", Health::Repaired, lore.clear_cache().map(|()| "it was cleared".to_owned()))]
}

pub fn store(lore: &Lore, treatment: DoctorMode) -> Vec<Finding> {
    let store = lore.home().store();
    if treatment == DoctorMode::Repair && store.exists() {
        return vec![Finding::of("store", Health::Repaired, repair(&store))];
    }
    let checked = store.verify().and_then(|entries| store.back_up_if_due().map(|()| entries));
    let detail = checked.map(|entries| format!("it is sound; entries read: {entries}"));
    vec![Finding::of("store", Health::Ok, detail)]
}

pub fn purges(lore: &Lore, treatment: DoctorMode) -> Vec<Finding> {
    if lore.home().purges().interrupted().is_empty() {
        return Vec::new();
    }
    vec![match treatment {
        DoctorMode::Repair => Finding::of(
            "purge",
            Health::Repaired,
            curate::finish_purges(lore, curate::Notices::Shown).map(|it| it.join(" ")),
        ),
        DoctorMode::Check => {
            Finding::new("purge", Health::Failed, "a purge is unfinished, so its text may still be on disk")
                .with_hint("run `stacklore doctor --repair`, or any other command, to finish it")
        }
    }]
}

pub fn overlay(lore: &Lore, _: DoctorMode) -> Vec<Finding> {
    if let Err(error) = lore.require_whole_overlay() {
        return vec![Finding::failed("overlay", &error)];
    }
    let Some(overlay) = lore.overlay() else { return Vec::new() };
    let skipped = overlay.snapshot(&lore.home().cache(), lore.gate()).warnings();
    let mut findings: Vec<_> =
        skipped.into_iter().map(|it| Finding::new("overlay", Health::Failed, it)).collect();
    findings.extend(overlay.settings().err().map(|error| Finding::failed("overlay", &error)));
    if findings.is_empty() {
        findings.push(Finding::new("overlay", Health::Ok, "every line is valid"));
    }
    findings
}

pub fn block(lore: &Lore, _: DoctorMode) -> Vec<Finding> {
    if lore.overlay().is_none_or(|overlay| overlay.settings().is_err()) {
        return Vec::new();
    }
    let finding = match inject::run(lore, None, InjectMode::Check) {
        Err(error) => Finding::failed("block", &error),
        Ok(done) if done.changed_files().next().is_none() => {
            Finding::new("block", Health::Ok, "it is up to date")
        }
        Ok(_) if !has_block(lore) => Finding::new("block", Health::Note, "no instruction file has a block")
            .with_hint("run `stacklore inject`"),
        Ok(done) => {
            let stale = done.changed_files().collect::<Vec<_>>().join(", ");
            Finding::new("block", Health::Failed, format!("it is out of date in {stale}"))
                .with_hint("run `stacklore inject`, and commit what it changes")
        }
    };
    vec![finding]
}

/// A note for each repo on this machine whose overlay has not caught up with the user's decisions.
pub fn decisions(lore: &Lore, _: DoctorMode) -> Vec<Finding> {
    // The checks of the store and the overlay report what cannot be read.
    let others = lore.layers().and_then(|layers| {
        Ok(Vec::from_iter(layers.other_overlays()?.iter().filter_map(|it| it.project.root.clone())))
    });
    let others = Vec::from_iter(others.iter().flatten().filter_map(|root| lore.in_folder(root).ok()));
    let finding = |there: &Lore| {
        let ids = inject::unwritten_changes(there).ok().filter(|ids| !ids.is_empty())?;
        let ids = excerpt(&Vec::from_iter(ids.iter().map(Id::short)).join(", "), 98);
        let (name, root) = (there.project().name(), there.project().root.display());
        let detail = format!("the overlay of {name} lacks your decisions on {ids}");
        let hint = format!("run `stacklore inject` in {root}, and commit what it changes");
        Some(Finding::new("decisions", Health::Note, detail).with_hint(hint))
    };
    lore.overlay().map(|_| lore).into_iter().chain(&others).filter_map(finding).collect()
}

fn has_block(lore: &Lore) -> bool {
    instructions::plan_removal(&lore.project().root).is_ok_and(|blocks| !blocks.is_empty())
}
