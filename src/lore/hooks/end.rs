//! The end of a session: nothing is said, and a private summary is kept.

use std::collections::BTreeSet;

use super::Turn;
use crate::error::Result;
use crate::lore::layers::Found;
use crate::model::{Content, Kind, Op, Status, Time};
use crate::overlay;

const MOST_FILES: usize = 200;
/// File times lag the clock by up to a tick.
const TICK_MILLIS: usize = 20;

impl Turn<'_> {
    pub(super) fn end(&mut self) -> Result<()> {
        let lore = self.lore;
        lore.home.sessions().sweep();
        lore.home.tally().sweep();
        // No one waits for this hook, so it is where backups rotate.
        self.keep_summary().and(lore.home.store().back_up_if_due())
    }

    fn keep_summary(&self) -> Result<()> {
        let (lore, id) = (self.lore, self.id);
        let mut files = self.changed_since(self.session.started.unwrap_or_default());
        files.extend(self.session.edited.iter().cloned());
        if self.session.first_prompt.is_none() && files.is_empty() {
            return Ok(());
        }
        let content = Content {
            kind: Kind::Session.into(),
            text: self
                .session
                .first_prompt
                .clone()
                .unwrap_or_else(|| "A session with no prompt on record".to_owned()),
            files: files.into_iter().take(MOST_FILES).collect(),
            branch: lore.project.branch(),
            ..Content::default()
        };
        // An agent may end one session twice, and a resumed one ends again.
        lore.write(|batch| {
            let space = batch.layers.private();
            let Some(entry) = batch.layers.shelf(space).entry(id)? else {
                return batch
                    .push(space, batch.event(id, Op::Add, Time::default()).setting(content.to_fields()));
            };
            let changes =
                Content { files: content.files, ..entry.content.clone() }.changes_from(&entry.content);
            if changes.is_empty() || entry.status != Status::Active {
                return Ok(());
            }
            batch.change(&Found { space, entry }, Op::Edit, changes)
        })
    }

    /// The files that were written since `moment`, of those that the agent edited or git sees as changed.
    pub(super) fn changed_since(&self, moment: Time) -> BTreeSet<String> {
        let project = &self.lore.project;
        let listing = ["ls-files", "-z", "--modified", "--others", "--exclude-standard"];
        let dirty = project.git.as_ref().and_then(|git| git.run(&listing)).unwrap_or_default();
        let is_newer = |path: &&str| {
            let modified =
                project.root.join(path).symlink_metadata().and_then(|metadata| metadata.modified());
            let modified = modified.ok().and_then(|time| time.try_into().ok()).map(Time::from_timestamp);
            !path.starts_with(overlay::FOLDER)
                && modified.is_some_and(|time| time >= moment.minus_millis(TICK_MILLIS))
        };
        let paths =
            self.session.edited.iter().map(String::as_str).chain(dirty.split_terminator('\0').take(10_000));
        paths.filter(is_newer).map(|path| self.lore.gate.text(path)).collect()
    }
}
