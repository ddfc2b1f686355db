//! What goes to the remote: the files of one commit, and the account of them before the first.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Remote;
use super::difference::Difference;
use crate::features::attach;
use crate::git::Blob;
use crate::lore::Lore;
use crate::model::{Kind, Result};
use crate::storage::index::Space;
use crate::storage::remote::{EventHash, EventLine, MAX_FILE_BYTES, MirrorCache, RemotePaths, SyncedProject};

/// The entries of the store that a remote gets, of any status.
#[derive(Debug, Serialize)]
pub struct Preview {
    pub remote: String,
    pub global: usize,
    pub private: usize,
    pub proposals: usize,
    /// The names of the projects that the private entries belong to.
    pub projects: Vec<String>,
    /// How many summaries of sessions are among the private entries.
    pub sessions: usize,
    /// How many stay on this machine.
    pub sessions_kept: usize,
    /// How many attachments go, with their names.
    pub attachments: usize,
    /// How many stay on this machine.
    pub attachments_kept: usize,
}

pub fn preview(lore: &Lore, remote: &Remote) -> Result<Preview> {
    let layers = lore.layers()?;
    let count = |space| layers.index(space).metas_from(b"").map(|metas| metas.len());
    let (mut private, mut projects, mut sessions) = (0, Vec::new(), 0);
    for known in layers.known_projects()? {
        let metas = layers.index(Space::Private(known.id)).metas_from(b"")?;
        (private, sessions) = (
            private + metas.len(),
            sessions + metas.iter().filter(|it| it.kind == Some(Kind::Session)).count(),
        );
        projects.extend((!metas.is_empty()).then_some(known.name));
    }
    projects.sort();
    projects.dedup();
    let sessions_kept = if lore.config().sync_sessions { 0 } else { sessions };
    let attachments = attach::links(&layers)?.len();
    let attachments_kept = if lore.config().sync_attachments { 0 } else { attachments };
    Ok(Preview {
        attachments: attachments - attachments_kept,
        attachments_kept,
        remote: remote.shown.clone(),
        global: count(Space::Global)?,
        private: private - sessions_kept,
        proposals: count(Space::Review)?,
        sessions: sessions - sessions_kept,
        projects,
        sessions_kept,
    })
}

/// The files to write. There are none when the remote lacks nothing.
pub struct Upload {
    pub files: Vec<(String, Vec<u8>)>,
    /// The paths of attached files that nothing on the remote names any more.
    pub dropped: Vec<String>,
    /// By path: the marks of a file's new lines, and the file that they were added to.
    added: BTreeMap<String, (Vec<EventHash>, Option<String>)>,
}

impl Difference {
    pub fn upload(&self, layout: RemotePaths, projects: &[SyncedProject]) -> Upload {
        let (mut texts, mut added) = (self.scrubbed.clone(), BTreeMap::new());
        let mut number = self.blobs.iter().filter_map(|it| layout.number_of(&it.path)).max().unwrap_or(1);
        let newest = layout.events(number);
        let mut path = newest.clone();
        let mut text = texts.get(&path).or(self.own.get(&path)).cloned().unwrap_or_default();
        text.extend((!text.is_empty() && !text.ends_with('\n')).then_some('\n'));
        let mut marks = Vec::new();
        let mut finish = |path: String, text: String, marks: Vec<EventHash>| {
            if !marks.is_empty() {
                let before = self.blobs.iter().find(|it| it.path == path).map(|it| it.id.clone());
                added.insert(path.clone(), (marks, before));
                texts.insert(path, text);
            }
        };
        for (space, event) in &self.outgoing {
            if text.len() >= MAX_FILE_BYTES {
                number += 1;
                let full = std::mem::replace(&mut path, layout.events(number));
                finish(full, std::mem::take(&mut text), std::mem::take(&mut marks));
            }
            text += &EventLine::format(*space, event);
            marks.push(EventLine::hash(*space, event));
        }
        finish(path, text, marks);

        let listed = serde_json::to_string_pretty(projects).unwrap_or_default() + "\n";
        if self.own.get(&layout.projects()).map_or(!projects.is_empty(), |before| *before != listed) {
            texts.insert(layout.projects(), listed);
        }
        let mut files: Vec<_> = texts.into_iter().map(|(path, text)| (path, text.into_bytes())).collect();
        files.extend(self.blobs.is_empty().then(RemotePaths::format));
        Upload { files, dropped: Vec::new(), added }
    }
}

impl Upload {
    /// Saves the next sync from reading back what this one wrote.
    pub fn note_in(&self, ledger: &mut MirrorCache, drafted: &[Blob]) {
        for blob in drafted {
            let Some((added, before)) = self.added.get(&blob.path) else { continue };
            let before = before.as_ref().and_then(|before| ledger.event_hashes(before)).unwrap_or_default();
            ledger.set_event_hashes(&blob.id, [before, added].concat());
        }
    }
}
