//! Attachments in a sync: purges reach them, and their files follow the events that name them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::difference::{Difference, tombstone};
use super::upload::Upload;
use crate::features::attach;
use crate::git::{Blob, Mirror};
use crate::lore::{Layers, Lore};
use crate::model::{Event, Id, Op, Result, distilled_family};
use crate::storage::attachments::{Attachment, Fingerprint};
use crate::storage::index::Space;
use crate::storage::remote::RemotePaths;
use crate::text::gate::Clean;

/// Erases the attachments of what is purged, whether or not the machine that purged it knew of
/// them, and gives the tombstones that they lack.
pub fn erase_purged_attachments(
    lore: &Lore,
    layers: &Layers,
    incoming: &[(Space, Clean)],
    tombstones: &FxHashSet<(Space, Id)>,
) -> Result<Vec<(Space, Clean)>> {
    let mut ties = attach::links(layers)?;
    ties.extend(incoming.iter().filter_map(|(space, event)| Attachment::from_event(*space, event)));
    if ties.is_empty() {
        return Ok(Vec::new());
    }
    let mut purged: FxHashSet<Id> = tombstones.iter().map(|&(_, id)| id).collect();
    for (space, event) in incoming.iter().filter(|(_, event)| event.is(Op::Purge)) {
        purged.insert(event.entry);
        purged.extend(layers.index(*space).meta(event.entry)?.map(|meta| meta.family()));
    }
    purged.extend(Vec::from_iter(purged.iter().copied().map(distilled_family)));
    let (gone, kept): (Vec<_>, Vec<_>) = ties
        .into_iter()
        .partition(|(event, it)| [event.entry, it.origin, it.family].iter().any(|id| purged.contains(id)));
    attach::erase_files(lore, &gone, &kept)?;
    let lacking = gone.iter().filter(|(event, _)| !purged.contains(&event.entry));
    Ok(lacking.map(|(event, _)| (Space::Annotations, tombstone(lore, event))).collect())
}

/// Takes from the remote the files that this machine lacks, and gives it those that it should have.
pub fn exchange_files(
    lore: &Lore,
    mirror: &Mirror,
    difference: &Difference,
    upload: &mut Upload,
) -> Result<()> {
    let theirs = difference.blobs.iter().filter(|it| RemotePaths::is_attachment_file(&it.path));
    let mut theirs: FxHashMap<&str, &Blob> = theirs.map(|it| (it.path.as_str(), it)).collect();
    let (folder, mut seen) = (lore.home().attachments(), FxHashSet::default());
    let ties = attach::links(&lore.layers()?)?;
    let travels = |(event, _): &&(Event, Attachment)| !difference.kept_here.contains(&event.entry);
    for (_, Attachment { file, .. }) in ties.iter().filter(travels).filter(|(_, it)| seen.insert(&it.file)) {
        let path = RemotePaths::attachment(file);
        match (theirs.remove(path.as_str()), folder.path(file)) {
            (Some(blob), None) => receive(lore, mirror, blob, file)?,
            (None, Some(_)) if lore.config().sync_attachments => match folder.read(file) {
                Ok(bytes) => upload.files.push((path, bytes)),
                Err(error) => lore.warn([error.to_string()]),
            },
            _ => {}
        }
    }
    if !difference.scrubbed.is_empty() {
        upload.dropped.extend(theirs.into_keys().map(str::to_owned));
    }
    Ok(())
}

fn receive(lore: &Lore, mirror: &Mirror, blob: &Blob, file: &Fingerprint) -> Result<()> {
    let Some(bytes) = mirror.read(&[blob])?.pop().filter(|bytes| file.matches(bytes)) else {
        lore.warn([format!(
            "the remote's {} is skipped: it does not match its hash; delete it there, and sync the machine that has it",
            blob.path
        )]);
        return Ok(());
    };
    // Under the lock, so that a file is not kept just after it was taken off.
    let keep = |layers: &Layers| {
        let is_wanted = attach::links(layers)?.iter().any(|(_, it)| it.file == *file);
        is_wanted
            .then(|| lore.home().attachments().save(file, &bytes))
            .transpose()
            .map(|_| Default::default())
    };
    lore.write_store(keep).map(drop)
}
