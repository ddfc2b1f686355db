//! The end of a session: nothing is said, and a private summary is kept.

use std::collections::BTreeSet;

use super::Turn;
use crate::error::Result;
use crate::model::{Content, Time};
use crate::overlay;

const MOST_FILES: usize = 200;
/// File times lag the clock by up to a tick.
const TICK_MILLIS: usize = 20;

impl Turn<'_> {
    pub(super) fn end(&mut self) -> Result<()> {
        let lore = self.lore;
        lore.home.sessions().sweep();
        lore.home.tally().sweep();
        let mut live = lore.home.sessions().live(&lore.project.root);
        live.value.retain(|_, running| running.id != self.id);
        live.save();
        // No one waits for this hook, so it is where merges are written down and backups rotate.
        self.keep_summary().and(lore.record_merges()).and(lore.home.store().back_up_if_due())
    }

    fn keep_summary(&self) -> Result<()> {
        let (lore, id) = (self.lore, self.id);
        let mut files = self.changed_since(self.session.started.unwrap_or_default());
        files.extend(self.session.edited.iter().cloned());
        let is_saved = || lore.session(id.as_str()).is_ok();
        if self.session.first_prompt.is_none() && files.is_empty() && !is_saved() {
            return Ok(());
        }
        let prompt = self.session.first_prompt.as_deref().unwrap_or("A session with no prompt on record");
        let files = files.into_iter().take(MOST_FILES).collect();
        // The agent may have saved its own summary, and a resumed session ends again.
        let text = |old: String| if old.is_empty() { prompt.to_owned() } else { old };
        lore.keep_session(id, self.session.started, |old| Content { text: text(old.text), files, ..old })
            .map(drop)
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
