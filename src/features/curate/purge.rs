//! Erases an entry, its copies and its attachments from every file that stacklore writes.

use std::path::Path;

use crate::agents::instructions;
use crate::features::attach;
use crate::features::change::{self, Done, Written, only_a_person, refuse_read_only};
use crate::features::inject::{self, InjectMode};
use crate::lore::{Author, Batch, Found, Layers, Lore};
use crate::model::{Fate, Fields, Id, Op, Result, distilled_family};
use crate::os::files;
use crate::storage::index::{LayerIndex, Space};
use crate::storage::overlay::Overlay;
use crate::storage::purges::{PurgeRecord, RunningPurge};

const FINISHED: &str = "Finished a purge that was interrupted.";

/// Purges each of them in turn, unless an id is unknown.
pub fn purge_all(lore: &Lore, ids: &[String]) -> Result<Vec<Written>> {
    let check = |id: &String| {
        let found = lore.layers()?.find(id)?;
        refuse_read_only(&found, "purged").map(|()| found.entry.id)
    };
    let queued = ids.iter().map(check).collect::<Result<Vec<_>>>()?;
    // A later run finishes the queue as a person, so it is kept only for a caller who may purge anything.
    let record = PurgeRecord { queued, ..lore.purge_record([]) };
    let queue = (ids.len() > 1 && !lore.only_proposes()).then(|| lore.home().purges().begin(record));
    let purged = ids.iter().map(|id| purge(lore, id)).collect();
    queue.and_then(Result::ok).map(RunningPurge::end).transpose().and(purged)
}

/// Leaves a tombstone that no restore or merge undoes. Running it again erases text that a git merge brought
/// back.
pub fn purge(lore: &Lore, id: &str) -> Result<Written> {
    let (found, erased, copies, spared, attachments, running) = lore.write(|batch| {
        let (layers, found) = (batch.layers(), batch.layers().find(id)?);
        refuse_read_only(&found, "purged")?;
        let indexes = all_indexes(layers)?;
        // A lesson made from an issue contains the text of the issue, its attempts and its fix.
        let issue = found.entry.content.issue.and_then(|issue| layers.find(issue.as_str()).ok());
        let distilled = distilled_family(issue.as_ref().unwrap_or(&found).entry.family());
        let mut all = layers.family(found.entry.family(), indexes.iter().copied())?;
        all.extend(layers.family(distilled, indexes.iter().copied())?);
        all.extend(Some(found.clone()).filter(|_| all.iter().all(|it| it.entry.id != found.entry.id)));
        let (repeats, spared) = repeats_of(layers, &all)?;
        for repeat in repeats {
            for member in layers.family(repeat.entry.family(), indexes.iter().copied())? {
                all.extend((!is_among(&all, &member)).then_some(member));
            }
        }
        let copies = all.len() - 1;
        all.extend(revisions_of(layers, &all)?);
        let spared = Vec::from_iter(spared.into_iter().filter(|it| !is_among(&all, it)));
        if lore.only_proposes() && all.iter().any(|it| it.space == Space::Global) {
            return Err(only_a_person("purge", &found));
        }
        let mut record = lore.purge_record(all.iter().map(|it| (it.space, it.entry.id)));
        record.ids.extend(all.iter().map(|it| it.entry.family()).chain([distilled]));
        // In a sandbox only the overlay may be writable.
        let can_record = batch.check_store_is_writable().is_ok();
        let running = can_record.then(|| lore.home().purges().begin(record.clone())).transpose()?;
        let attachments = add_tombstones(batch, &all, &record.ids)?;
        Ok((found, all, copies, spared, attachments, running))
    })?;
    let mut notices = Vec::from_iter(spared.iter().map(Found::short_id).map(|id| {
        format!(
            "Kept {id}, which has the same text but another body; `stacklore forget --purge {id}` erases it."
        )
    }));
    notices.extend(erase_outside_store(lore, &erased)?);
    let id = found.short_id();
    if erased.iter().any(|it| it.space == Space::Global) {
        notices.push(format!(
            "If it was injected into other repos, run `stacklore forget --purge {id}` in each."
        ));
    }
    let may_be_synced = erased.iter().any(|it| it.space.layer().is_in_store())
        || (attachments > 0 && lore.config().sync_attachments);
    notices.extend(may_be_synced.then(|| change::purge_sync_notice(lore)).flatten());
    let copies = match copies {
        0 => String::new(),
        1 => " and its copy".to_owned(),
        copies => format!(" and its {copies} copies"),
    };
    let files = match attachments {
        0 => String::new(),
        1 => ", with its attachment".to_owned(),
        files => format!(", with its {files} attachments"),
    };
    let summary = format!("Purged {id}{copies}{files}.");
    let written = change::finish(lore, Done::with_summary(summary, found).with_notices(notices))?;
    lore.clear_cache()?;
    running.map(RunningPurge::end).transpose().map(|_| written)
}

/// Whether anyone reads what [`finish_purges`] returns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notices {
    Shown,
    Dropped,
}

/// Finishes the purges whose process was killed, and returns what to tell the user.
pub fn finish_purges(lore: &Lore, fate: Notices) -> Result<Vec<String>> {
    let (mut interrupted, mut notices) = (lore.home().purges().interrupted(), Vec::new());
    // A queue goes last, because it may name an entry whose own purge has begun.
    interrupted.sort_by_key(|it| it.record.queued.len());
    for running in interrupted {
        let record = &running.record;
        let open =
            |folder| Lore::open_for_repair(lore.home().clone(), Path::new(folder), Author::Person).ok();
        let there = record.folder.as_ref().and_then(open);
        // If its project is gone, this one may be where it was moved to.
        let finished = finish(there.as_ref().unwrap_or(lore), record);
        notices.extend(finished.map_err(|error| error.at("an interrupted purge cannot be finished"))?);
        let gone = record.folder.as_ref().filter(|_| there.is_none());
        notices.extend(gone.map(|folder| {
            let ids = Vec::from_iter(record.ids.iter().take(1).chain(&record.queued).map(Id::short)).join(" ");
            format!("It began in {folder}, which is gone. If that repo was moved, run `stacklore forget --purge {ids}` in it.")
        }));
        if gone.is_none() || fate == Notices::Shown {
            running.end()?;
        }
        if notices.first().is_none_or(|first| first != FINISHED) {
            notices.insert(0, FINISHED.to_owned());
        }
    }
    Ok(notices)
}

fn finish(lore: &Lore, record: &PurgeRecord) -> Result<Vec<String>> {
    if record.folder.is_none() {
        return lore.erase_purged_text(&record.ids).map(|()| Vec::new());
    }
    let erased = lore.write(|batch| {
        let mut all = Vec::new();
        for index in all_indexes(batch.layers())? {
            let is_member = |id: &&Id| record.members.contains(&PurgeRecord::member(index.space, **id));
            for &id in record.ids.iter().filter(is_member) {
                let found = batch.layers().get(index.space, id)?;
                all.extend(found.filter(|found| !is_among(&all, found)));
            }
        }
        add_tombstones(batch, &all, &record.ids).map(|_| all)
    })?;
    let mut notices = Vec::from_iter(erase_outside_store(lore, &erased)?);
    for id in
        record.queued.iter().filter(|id| lore.layers().is_ok_and(|it| it.find_unpurged(id.as_str()).is_ok()))
    {
        notices.extend(purge(lore, id.as_str())?.notices);
    }
    lore.erase_derived_text(&record.ids).map(|()| notices)
}

/// The indexes that may have an entry of this project or a copy of one.
fn all_indexes<'l>(layers: &'l Layers) -> Result<Vec<LayerIndex<'l>>> {
    let private = layers.known_projects()?.into_iter().map(|known| Space::Private(known.id));
    let spaces = [Space::Global, Space::Review, Space::Repo].into_iter().chain(private);
    Ok(spaces.map(|space| layers.index(space)).collect())
}

/// `ids` are those of `all` and their families. Returns the number of attachments that were purged with them.
fn add_tombstones(batch: &mut Batch, all: &[Found], ids: &[Id]) -> Result<usize> {
    // Purging an entry in the store again rewrites the store's files, whatever was done to them since.
    for copy in all.iter().filter(|it| it.entry.fate != Fate::Purged || it.space.layer().is_in_store()) {
        batch.change(copy, Op::Purge, Fields::new())?;
    }
    batch.purge_deferred(ids)?;
    let purged =
        attach::purge_attachments(batch, |_, it| ids.contains(&it.origin) || ids.contains(&it.family));
    purged.map(|(links, _)| links)
}

/// Erases the text from the delivery log and this repo's files. Returns a notice about git's history.
fn erase_outside_store(lore: &Lore, erased: &[Found]) -> Result<Option<String>> {
    let ids: Vec<Id> = erased.iter().map(|found| found.entry.id).collect();
    lore.home().tally().erase_causes(&ids)?;
    if let Err(error) = lore.require_whole_overlay() {
        lore.overlay().map(|overlay| overlay.erase(&ids)).transpose()?;
        return Ok(Some(format!("The text may still be in this repo: {error}, and then purge it again.")));
    }
    lore.overlay().map_or(Ok(None), |overlay| erase_from_repo(lore, &overlay, &ids))
}

fn erase_from_repo(lore: &Lore, overlay: &Overlay, ids: &[Id]) -> Result<Option<String>> {
    let (root, mut files) = (&lore.project().root, overlay.erase(ids)?);
    let blocks = instructions::plan_removal(root).unwrap_or_default();
    let folders = blocks.iter().filter_map(|block| Some(root.join(&block.path).parent()?.to_owned()));
    folders.chain(files::git_folder(root)).for_each(|folder| files::remove_abandoned(&folder));
    // An interrupted purge may have cleaned the overlay, and not the block.
    let is_named = |block: &str| ids.iter().any(|id| block.contains(id.short()));
    if files.is_empty() && !blocks.iter().filter_map(|it| it.old_block.as_deref()).any(is_named) {
        return Ok(None);
    }
    files.extend(inject::run(lore, None, InjectMode::BlockOnly)?.changed_files().map(str::to_owned));
    let Some(git) = &lore.project().git else { return Ok(None) };
    let mut log = vec!["log", "--all", "--format=%h", "--"];
    log.extend(files.iter().map(String::as_str));
    let commits = git.run(&log).unwrap_or_default();
    let commits: Vec<&str> = commits.lines().take(8).collect();
    Ok(Some(match commits.as_slice() {
        [] => "No commit in this repo's git history has the files that contained it.".to_owned(),
        _ => format!(
            "Git history may still hold the text, in {} (commits {}), as may every clone. \
             Commit the change, and replace any secret that was in the text.",
            files.join(", "),
            commits.join(", ")
        ),
    }))
}

/// The proposed changes to `all`, each of which repeats its text.
fn revisions_of(layers: &Layers, all: &[Found]) -> Result<Vec<Found>> {
    let (queue, mut revisions) = (layers.index(Space::Review), Vec::new());
    for target in all.iter().map(|it| it.entry.id) {
        for id in queue.linked_to(target)? {
            let found = layers.get(Space::Review, id)?.filter(|it| it.entry.content.origin == Some(target));
            revisions.extend(found.filter(|it| !is_among(all, it) && !is_among(&revisions, it)));
        }
    }
    Ok(revisions)
}

/// The duplicates of the lessons in `all`, each from the same layer. The second list has those with a
/// different body.
fn repeats_of(layers: &Layers, all: &[Found]) -> Result<(Vec<Found>, Vec<Found>)> {
    let (mut same, mut other) = (Vec::new(), Vec::new());
    for Found { space, entry } in all {
        let indexes = layers.spaces_with(*space)?.into_iter().map(|space| layers.index(space));
        for repeat in layers.repeats(&entry.content, indexes)? {
            let list =
                if entry.content.has_other_body_than(&repeat.entry.content) { &mut other } else { &mut same };
            list.extend((!is_among(all, &repeat) && !is_among(list, &repeat)).then_some(repeat));
        }
    }
    Ok((same, other))
}

fn is_among(all: &[Found], found: &Found) -> bool {
    all.iter().any(|it| (it.space, it.entry.id) == (found.space, found.entry.id))
}
