//! Attaches a screenshot or a PDF to an entry, reads it back, and erases it.

use std::path::Path;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::change::{self, Done, Written, only_a_person};
use crate::lore::{Batch, Found, Layers, Lore};
use crate::model::{Entry, Error, Event, Id, Op, Result, Status, Time, distilled_family, excerpt, one_line};
use crate::os::files;
use crate::storage::attachments::{Attachment, Fingerprint, MAX_BYTES};
use crate::storage::index::Space;

const MAX_NAME_CHARS: usize = 200;
/// The shortest hash prefix that identifies a file.
const SHORT_HASH: usize = 8;

/// A file that is attached to an entry.
#[derive(Debug, Serialize)]
pub struct Attached {
    pub name: String,
    #[serde(flatten)]
    pub file: Fingerprint,
    /// `None` if the file is not on this machine.
    pub path: Option<String>,
}

impl Attached {
    /// `login.png (png, 12 KiB): /its/path`
    pub fn text(&self) -> String {
        let (name, path) = (one_line(&self.name), self.path.as_deref().unwrap_or("not on this machine"));
        format!("{name} ({}, {} KiB): {path}", self.file.format, self.file.bytes.div_ceil(1024))
    }
}

/// Every link between an entry and a file, with the event that made it.
pub fn links(layers: &Layers) -> Result<Vec<(Event, Attachment)>> {
    Attachment::all(layers.index(Space::Annotations))
}

pub fn add(lore: &Lore, id: &str, path: &Path) -> Result<Written> {
    let bytes = files::read_bytes(&lore.project().working_folder().join(path), MAX_BYTES)
        .map_err(|cause| Error::io("attach", path, &cause))?;
    let file = Fingerprint::of(&bytes).ok_or_else(|| {
        Error::new(format!("{} is not a PNG, JPEG, GIF, WebP or PDF file", path.display()))
            .with_hint("put text in the entry's body or error, where secrets are redacted")
    })?;
    let name = name_of(lore, path);
    change::one_entry(lore, id, |batch, found| {
        refuse_agent_beyond_project(batch.layers(), &found, "attach a file to")?;
        batch.check_store_is_writable()?;
        let (entry, short) = (&found.entry, found.short_id());
        let known = links_of(batch.layers(), entry)?.into_iter().find(|(_, it)| it.file == file);
        lore.home().attachments().save(&file, &bytes)?;
        let summary = if let Some((_, known)) = known {
            format!("{short} has that file already, as {}.", known.name)
        } else {
            let link = Attachment {
                origin: entry.id,
                family: entry.family(),
                name: name.clone(),
                file: file.clone(),
            };
            let event = batch.event(Attachment::new_id()?, Op::Attach, Time::default());
            batch.push(Space::Annotations, event.with_fields(link.to_fields()))?;
            format!("Attached {name} to {} {short}.", entry.content.kind)
        };
        let uploads = if lore.config().sync_attachments { "uploads" } else { "does not upload" };
        let notice = format!(
            "The file is not redacted: any secret in it is kept, and an agent can read it. \
             It never goes into the repo, and `sync` {uploads} it."
        );
        Ok(Done::with_summary(summary, found).with_notices([notice]))
    })
}

/// Removes an attachment from an entry, given the file's name or a prefix of its hash.
pub fn remove(lore: &Lore, id: &str, named: &Path) -> Result<Written> {
    let name = name_of(lore, named);
    // A purged entry is accepted, because its tombstone may have arrived with a repo's overlay.
    let done = lore.write(|batch| {
        let found = batch.layers().find(id)?;
        refuse_agent_beyond_project(batch.layers(), &found, "remove a file from")?;
        let all = links_of(batch.layers(), &found.entry)?;
        let is_named = |it: &&Attachment| {
            it.name == name || (name.len() >= SHORT_HASH && it.file.file_name().starts_with(&name))
        };
        let matches: Vec<&Attachment> = all.iter().map(|(_, it)| it).filter(is_named).collect();
        let (short, first) = (found.short_id(), matches.first());
        let Some(first) = first.filter(|first| matches.iter().all(|it| it.file == first.file)) else {
            let label =
                |(_, it): &(Event, Attachment)| format!("{} ({})", &it.file.sha256()[..SHORT_HASH], it.name);
            let how_many = if matches.is_empty() { "no attachment" } else { "several attachments" };
            let hint = match Vec::from_iter(all.iter().map(label)).join(", ") {
                none if none.is_empty() => "it has no attachments".to_owned(),
                choices => format!("give one of these hashes: {choices}"),
            };
            return Err(Error::new(format!("{short} has {how_many} named `{name}`")).with_hint(hint));
        };
        let is_removed = |link| all.iter().any(|(event, it)| event.entry == link && it.file == first.file);
        let (_, erased) = purge_attachments(batch, |link, _| is_removed(link))?;
        let result = if erased > 0 { "and erased the file" } else { "but another entry still has the file" };
        let summary = format!("Removed {} from {short}, {result}.", first.name);
        let notice = change::purge_sync_notice(lore).filter(|_| lore.config().sync_attachments);
        Ok(Done::with_summary(summary, found).with_notices(notice))
    })?;
    change::finish(lore, done)
}

/// Purges the links that `is_gone` selects. Returns how many links it purged, and how many files it erased.
pub fn purge_attachments(
    batch: &mut Batch,
    is_gone: impl Fn(Id, &Attachment) -> bool,
) -> Result<(usize, usize)> {
    let (gone, kept): (Vec<_>, Vec<_>) =
        links(batch.layers())?.into_iter().partition(|(event, it)| is_gone(event.entry, it));
    for (event, _) in &gone {
        batch.check_store_is_writable()?;
        batch.push(Space::Annotations, batch.event(event.entry, Op::Purge, event.at))?;
    }
    Ok((gone.len(), erase_files(batch.lore(), &gone, &kept)?))
}

/// Erases the files that have a link in `gone` and none in `kept`. Call it before the commit removes the
/// links, so that running an interrupted command again still finds the files.
pub fn erase_files(lore: &Lore, gone: &[(Event, Attachment)], kept: &[(Event, Attachment)]) -> Result<usize> {
    let mut files: FxHashSet<&Fingerprint> = gone.iter().map(|(_, it)| &it.file).collect();
    kept.iter().for_each(|(_, it)| _ = files.remove(&it.file));
    files.iter().try_for_each(|file| lore.home().attachments().erase(file)).map(|()| files.len())
}

pub fn attached_to(layers: &Layers, entry: &Entry) -> Result<Vec<Attached>> {
    let (folder, mut seen) = (layers.lore().home().attachments(), FxHashSet::default());
    let unique = links_of(layers, entry)?.into_iter().filter(|(_, it)| seen.insert(it.file.clone()));
    let attached = |(_, Attachment { name, file, .. })| Attached {
        path: folder.path(&file).map(|path| path.to_string_lossy().into_owned()),
        name,
        file,
    };
    Ok(unique.map(attached).collect())
}

/// The attached file with this hash, and its bytes.
pub fn attached_file(lore: &Lore, sha256: &str) -> Result<(Fingerprint, Vec<u8>)> {
    let mut files = links(&lore.layers()?)?.into_iter().map(|(_, it)| it.file);
    let file = files.find(|it| it.sha256() == sha256);
    let file = file.ok_or_else(|| Error::new("no entry has an attachment with that hash"))?;
    lore.home().attachments().read(&file).map(|bytes| (file, bytes))
}

/// Reads up to `max_images` images that together fit in `bytes`. An unreadable image gives a warning.
pub fn small_images<'a>(
    lore: &Lore,
    all: &'a [Attached],
    max_images: usize,
    mut bytes: u64,
) -> Vec<(&'a Attached, Vec<u8>)> {
    let mut images = Vec::new();
    for attached in all.iter().filter(|it| it.path.is_some() && it.file.format.is_image()) {
        let Some(left) = bytes.checked_sub(attached.file.bytes).filter(|_| images.len() < max_images) else {
            continue;
        };
        match lore.home().attachments().read(&attached.file) {
            Ok(image) => images.push((attached, image)),
            Err(error) => lore.warn([error.to_string()]),
        }
        bytes = left;
    }
    images
}

/// The links of `entry`, of its original and copies, and of the issue that it was made from.
fn links_of(layers: &Layers, entry: &Entry) -> Result<Vec<(Event, Attachment)>> {
    let mut all = links(layers)?;
    let is_related = |family| [family, distilled_family(family)].contains(&entry.family());
    all.retain(|(_, it)| it.origin == entry.id || is_related(it.family));
    Ok(all)
}

fn name_of(lore: &Lore, path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    excerpt(&one_line(&lore.gate().text(&name)), MAX_NAME_CHARS)
}

/// An entry's copies share its files, so an agent's file could reach other projects without approval.
fn refuse_agent_beyond_project(layers: &Layers, found: &Found, action: &str) -> Result<()> {
    if !layers.lore().only_proposes() {
        return Ok(());
    }
    for family in [found.entry.family(), distilled_family(found.entry.family())] {
        let copies = layers.family(family, [Space::Global, Space::Starter].map(|it| layers.index(it)))?;
        if let Some(copy) = copies.iter().find(|it| it.entry.status == Status::Active) {
            return Err(only_a_person(action, copy)
                .with_hint("other projects see this entry, so ask the user to run `stacklore attach`"));
        }
    }
    Ok(())
}
