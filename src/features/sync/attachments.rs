//! Syncs attached files, and erases the attachments of purged entries.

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

/// Erases the attachments of purged entries, including any that the purging machine did not know of.
/// Returns a purge event for each attachment link that does not have one yet.
pub fn erase_purged_attachments(
    layers: &Layers,
    incoming: &[(Space, Clean)],
    tombstones: &FxHashSet<(Space, Id)>,
) -> Result<Vec<(Space, Clean)>> {
    let (lore, mut links) = (layers.lore(), attach::links(layers)?);
    links.extend(incoming.iter().filter_map(|(space, event)| Attachment::from_event(*space, event)));
    if links.is_empty() {
        return Ok(Vec::new());
    }
    let mut purged: FxHashSet<Id> = tombstones.iter().map(|&(_, id)| id).collect();
    for (space, event) in incoming.iter().filter(|(_, event)| event.is(Op::Purge)) {
        purged.insert(event.entry);
        purged.extend(layers.index(*space).meta(event.entry)?.map(|meta| meta.family()));
    }
    purged.extend(Vec::from_iter(purged.iter().copied().map(distilled_family)));
    let (gone, kept): (Vec<_>, Vec<_>) = links
        .into_iter()
        .partition(|(event, it)| [event.entry, it.origin, it.family].iter().any(|id| purged.contains(id)));
    attach::erase_files(lore, &gone, &kept)?;
    let lacking = gone.iter().filter(|(event, _)| !purged.contains(&event.entry));
    Ok(lacking.map(|(event, _)| (Space::Annotations, tombstone(lore, event))).collect())
}

/// Downloads the attached files that this machine lacks, and adds those that the remote lacks to `upload`.
pub fn exchange_files(
    lore: &Lore,
    mirror: &Mirror,
    difference: &Difference,
    upload: &mut Upload,
) -> Result<()> {
    let theirs = difference.blobs.iter().filter(|it| RemotePaths::is_attachment_file(&it.path));
    let mut theirs: FxHashMap<&str, &Blob> = theirs.map(|it| (it.path.as_str(), it)).collect();
    let (folder, mut seen) = (lore.home().attachments(), FxHashSet::default());
    let links = attach::links(&lore.layers()?)?;
    let is_synced = |(event, _): &&(Event, Attachment)| !difference.kept_here.contains(&event.entry);
    for (_, Attachment { file, .. }) in links.iter().filter(is_synced).filter(|(_, it)| seen.insert(&it.file))
    {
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
        let hint = "delete it there, and sync the machine that has it";
        lore.warn([format!("the remote's {} is skipped: it does not match its hash; {hint}", blob.path)]);
        return Ok(());
    };
    // Check again under the write lock, so that a file is not saved just after it was detached.
    let save = |layers: &Layers| {
        if attach::links(layers)?.iter().any(|(_, it)| it.file == *file) {
            lore.home().attachments().save(file, &bytes)?;
        }
        Ok(Default::default())
    };
    lore.write_store(save).map(drop)
}
