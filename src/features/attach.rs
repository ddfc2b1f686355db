//! Keeping a screenshot or a PDF with an entry, giving it back, and erasing it.

use std::path::Path;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::change::{self, Done, Written, only_a_person};
use crate::lore::{Batch, Found, Layers, Lore};
use crate::model::{Entry, Error, Event, Id, Op, Result, Status, Time, distilled_family, excerpt, one_line};
use crate::os::files;
use crate::storage::attachments::{Attachment, Fingerprint, MAX_BYTES};
use crate::storage::index::Space;

const NAME_CHARS: usize = 200;
/// The start of a hash that names a file.
const SHORT_HASH: usize = 8;

/// An entry's file.
#[derive(Debug, Serialize)]
pub struct Attached {
    pub name: String,
    #[serde(flatten)]
    pub file: Fingerprint,
    /// `None` if this machine lacks it.
    pub path: Option<String>,
}

impl Attached {
    /// `login.png (png, 12 KiB): /its/path`
    pub fn text(&self) -> String {
        let place = self.path.as_deref().unwrap_or("not on this machine");
        format!(
            "{} ({}, {} KiB): {place}",
            one_line(&self.name),
            self.file.format,
            self.file.bytes.div_ceil(1024)
        )
    }
}

pub fn links(layers: &Layers) -> Result<Vec<(Event, Attachment)>> {
    Attachment::all(layers.index(Space::Annotations))
}

/// Those of its family, and of the issue that it was distilled from.
fn links_of(layers: &Layers, entry: &Entry) -> Result<Vec<(Event, Attachment)>> {
    let mut all = links(layers)?;
    all.retain(|(_, it)| {
        it.origin == entry.id || [it.family, distilled_family(it.family)].contains(&entry.family())
    });
    Ok(all)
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
        refuse_agent_beyond_project(lore, batch.layers(), &found, "attach a file to")?;
        batch.check_store_is_writable()?;
        let (entry, short) = (&found.entry, found.entry.id.short());
        let known = links_of(batch.layers(), entry)?.into_iter().find(|(_, it)| it.file == file);
        lore.home().attachments().save(&file, &bytes)?;
        let summary = if let Some((_, known)) = known {
            format!("{short} has that file already, as {}.", known.name)
        } else {
            let tie = Attachment { origin: entry.id, family: entry.family(), name: name.clone(), file };
            let event = batch.event(Attachment::new_id()?, Op::Attach, Time::default());
            batch.push(Space::Annotations, event.with_fields(tie.to_fields()))?;
            format!("Attached {name} to {} {short}.", entry.content.kind)
        };
        let reach =
            if lore.config().sync_attachments { "`sync` uploads it" } else { "`sync` leaves it here" };
        let notice = format!(
            "The file is not redacted: any secret in it is kept, and an agent can read it. \
             It never goes into the repo, and {reach}."
        );
        Ok(Done::saying(summary, found).noting([notice]))
    })
}

/// Takes off the file that has this name, or whose hash starts so.
pub fn remove(lore: &Lore, id: &str, named: &Path) -> Result<Written> {
    let name = name_of(lore, named);
    // The entry may be a tombstone that came with a repo's overlay.
    let done = lore.write(|batch| {
        let found = batch.layers().find(id)?;
        refuse_agent_beyond_project(lore, batch.layers(), &found, "take a file off")?;
        let all = links_of(batch.layers(), &found.entry)?;
        let is_named = |it: &&Attachment| {
            it.name == name || (name.len() >= SHORT_HASH && it.file.file_name().starts_with(&name))
        };
        let meant: Vec<&Attachment> = all.iter().map(|(_, it)| it).filter(is_named).collect();
        let (short, first) = (found.entry.id.short(), meant.first());
        let Some(first) = first.filter(|first| meant.iter().all(|it| it.file == first.file)) else {
            let label =
                |(_, it): &(Event, Attachment)| format!("{} ({})", &it.file.sha256()[..SHORT_HASH], it.name);
            let how_many = if meant.is_empty() { "no attachment" } else { "several attachments" };
            let hint = match Vec::from_iter(all.iter().map(label)).join(", ") {
                none if none.is_empty() => "it has none at all".to_owned(),
                choices => format!("give one of these hashes: {choices}"),
            };
            return Err(Error::new(format!("{short} has {how_many} named `{name}`")).with_hint(hint));
        };
        let ties = all.iter().filter(|(_, it)| it.file == first.file).map(|(event, _)| event.entry);
        let ties = Vec::from_iter(ties);
        let (_, erased) = purge_attachments(lore, batch, |tie, _| ties.contains(&tie))?;
        let fate = if erased > 0 { "and erased the file" } else { "but another entry still has the file" };
        let summary = format!("Took {} off {short}, {fate}.", first.name);
        let notice = change::purge_awaits_sync(lore).filter(|_| lore.config().sync_attachments);
        Ok(Done::saying(summary, found).noting(notice))
    })?;
    change::finish(lore, done)
}

fn name_of(lore: &Lore, path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    excerpt(&one_line(&lore.gate().text(&name)), NAME_CHARS)
}

/// A file follows its entry's copies, so it would reach other projects with no one's approval.
fn refuse_agent_beyond_project(lore: &Lore, layers: &Layers, found: &Found, act: &str) -> Result<()> {
    if !lore.only_proposes() {
        return Ok(());
    }
    for family in [found.entry.family(), distilled_family(found.entry.family())] {
        let copies = layers.family(family, [Space::Global, Space::Starter].map(|it| layers.index(it)))?;
        if let Some(copy) = copies.iter().find(|it| it.entry.status == Status::Active) {
            return Err(only_a_person(act, copy)
                .with_hint("it reaches other projects, so ask the user to run `stacklore attach`"));
        }
    }
    Ok(())
}

/// Returns how many ties it purged, and how many files it erased.
pub fn purge_attachments(
    lore: &Lore,
    batch: &mut Batch,
    is_gone: impl Fn(Id, &Attachment) -> bool,
) -> Result<(usize, usize)> {
    let (gone, kept): (Vec<_>, Vec<_>) =
        links(batch.layers())?.into_iter().partition(|(event, it)| is_gone(event.entry, it));
    for (event, _) in &gone {
        batch.check_store_is_writable()?;
        batch.push(Space::Annotations, batch.event(event.entry, Op::Purge, event.at))?;
    }
    Ok((gone.len(), erase_files(lore, &gone, &kept)?))
}

/// Erases the files that only `gone` ties have. This comes before the commit, which takes away
/// the last word of them: cut short, it is finished by running it again.
pub fn erase_files(lore: &Lore, gone: &[(Event, Attachment)], kept: &[(Event, Attachment)]) -> Result<usize> {
    let mut files: FxHashSet<&Fingerprint> = gone.iter().map(|(_, it)| &it.file).collect();
    kept.iter().for_each(|(_, it)| _ = files.remove(&it.file));
    files.iter().try_for_each(|file| lore.home().attachments().erase(file)).map(|()| files.len())
}

pub fn attached_to(lore: &Lore, layers: &Layers, entry: &Entry) -> Result<Vec<Attached>> {
    let (folder, mut seen) = (lore.home().attachments(), FxHashSet::default());
    let ties = links_of(layers, entry)?.into_iter().filter(|(_, it)| seen.insert(it.file.clone()));
    let attached = |(_, Attachment { name, file, .. })| Attached {
        path: folder.path(&file).map(|path| path.to_string_lossy().into_owned()),
        name,
        file,
    };
    Ok(ties.map(attached).collect())
}

/// The attached file with this hash, and its bytes.
pub fn attached_file(lore: &Lore, sha256: &str) -> Result<(Fingerprint, Vec<u8>)> {
    let mut files = links(&lore.layers()?)?.into_iter().map(|(_, it)| it.file);
    let file = files.find(|it| it.sha256() == sha256);
    let file = file.ok_or_else(|| Error::new("no entry has an attachment with that hash"))?;
    lore.home().attachments().read(&file).map(|bytes| (file, bytes))
}

/// The first `most` images that fit in `bytes` together. One that cannot be read is a warning.
pub fn small_images<'a>(
    lore: &Lore,
    all: &'a [Attached],
    most: usize,
    mut bytes: u64,
) -> Vec<(&'a Attached, Vec<u8>)> {
    let mut images = Vec::new();
    for attached in all.iter().filter(|it| it.path.is_some() && it.file.format.is_image()) {
        let Some(left) = bytes.checked_sub(attached.file.bytes).filter(|_| images.len() < most) else {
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
