//! The end of a session: nothing is said, and a private summary is kept. One that was cut off gets
//! its summary when the next starts.

use std::collections::BTreeSet;

use super::Turn;
use crate::features::work;
use crate::lore::Lore;
use crate::model::{Content, Id, Result, Time};
use crate::os::system;
use crate::storage::overlay;
use crate::storage::session::{RunningSession, Session};

/// After this long in silence, a session that has edited nothing is taken to be over.
const IDLE_MILLIS: usize = 10 * 60_000;
const MOST_FILES: usize = 200;
/// File times lag the clock by up to a tick.
const TICK_MILLIS: usize = 20;

impl Turn<'_> {
    pub fn end(&mut self) -> Result<()> {
        let lore = self.lore;
        lore.home().sessions().delete_expired();
        lore.home().tally().delete_expired();
        let mut live = lore.home().sessions().live(&lore.project().root);
        live.value.retain(|_, running| running.id != self.id);
        live.save();
        // No one waits for this hook, so it is where merges are written down and backups rotate.
        keep_summary(lore, self.id, lore.author().name(), self.session, None)
            .and(work::record_merges(lore))
            .and(lore.home().store().back_up_if_due())
    }

    /// Notes that this is its agent's running session.
    pub fn go_live(&mut self, is_start: bool) {
        let (lore, sessions) = (self.lore, self.lore.home().sessions());
        let mut live = sessions.live(&lore.project().root);
        let others = live.value.clone();
        let running = RunningSession { id: self.id, started: self.session.started.unwrap_or_default() };
        live.value.insert(self.call.agent.name().to_owned(), running);
        live.save();
        if !is_start {
            return;
        }
        self.session.commit = self.session.commit.take().or_else(|| lore.project().git.as_ref()?.head());
        // One that is only slow loses nothing by this: its own end brings its entry up to date.
        for (agent, RunningSession { id, .. }) in others.into_iter().filter(|(_, other)| other.id != self.id)
        {
            let Some((other, seen)) = sessions.peek(id).filter(|(it, _)| it.first_prompt.is_some()) else {
                continue;
            };
            let has_left_work = !other.edited.is_empty() || seen < system::now().minus_millis(IDLE_MILLIS);
            let is_kept = || lore.layers().and_then(|layers| layers.find(id.as_str())).is_ok();
            if has_left_work && !is_kept() {
                lore.warn(
                    keep_summary(lore, id, &agent, &other, Some(seen)).err().map(|error| error.to_string()),
                );
            }
        }
    }
}

/// With no time at which it `ended`, that is now.
fn keep_summary(lore: &Lore, id: Id, agent: &str, session: &Session, ended: Option<Time>) -> Result<()> {
    let mut files = changed_in(lore, session, session.started.unwrap_or_default());
    files.extend(session.edited.iter().cloned());
    if session.first_prompt.is_none() && files.is_empty() && work::find_session(lore, id.as_str()).is_err() {
        return Ok(());
    }
    let prompt = session.first_prompt.as_deref().unwrap_or("A session with no prompt on record");
    let files = files.into_iter().take(MOST_FILES).collect();
    // The agent may have saved its own summary, and a resumed session ends again.
    let text = |old: String| if old.is_empty() { prompt.to_owned() } else { old };
    let summary = |old: Content| Content { text: text(old.text), files, ended: ended.or(old.ended), ..old };
    work::keep_session(lore, id, agent, session.started, summary).map(drop)
}

/// The files that were written or deleted since `moment`, of those that the agent edited or that
/// differ from the commit that its session started on.
pub fn changed_in(lore: &Lore, session: &Session, moment: Time) -> BTreeSet<String> {
    let project = lore.project();
    let differing = project
        .git
        .as_ref()
        .map(|git| git.files_changed_since(session.commit.as_deref()))
        .unwrap_or_default();
    let is_newer = |path: &&str| {
        // A deletion shows in the time of the nearest folder that is left.
        let metadata = project.root.join(path).ancestors().find_map(|path| path.symlink_metadata().ok());
        let modified = metadata.as_ref().and_then(system::modified);
        !path.starts_with(overlay::FOLDER)
            && modified.is_some_and(|time| time >= moment.minus_millis(TICK_MILLIS))
    };
    let paths = session.edited.iter().chain(differing.iter().take(10_000)).map(String::as_str);
    paths.filter(is_newer).map(|path| lore.gate().text(path)).collect()
}
