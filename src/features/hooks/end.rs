//! The end of a session: saves a private summary, and tells the agent nothing. If a session is cut off,
//! its summary is saved when the next one starts.

use std::collections::BTreeSet;

use super::Responder;
use crate::features::{curate, observe, work};
use crate::lore::Lore;
use crate::model::{Content, Result, Time, excerpt, one_line};
use crate::os::system;
use crate::storage::overlay;
use crate::storage::session::{ProjectWork, RunningSession, Session};
use crate::text::prompt::{self, NO_PROMPT};

/// A session that has edited nothing counts as ended after it has been idle this long.
const IDLE_MILLIS: usize = 10 * 60_000;
const MAX_FILES: usize = 200;
const FIRST_PROMPT_CHARS: usize = 300;
/// A file's modification time can lag the clock by this much.
const TICK_MILLIS: usize = 20;

impl Responder<'_> {
    pub fn end(&mut self) -> Result<()> {
        let lore = self.lore;
        lore.home().sessions().delete_expired();
        lore.home().tally().delete_expired();
        self.save_summaries()?;
        // Nobody waits for this hook, so the slow work of recording merges and backing up is done here.
        work::record_merges(lore)
            .and(observe::retire_unseen(lore))
            .and(curate::finish_purges(lore, curate::Notices::Dropped).map(drop))
            .and(lore.home().store().back_up_if_due())
    }

    /// Saves a summary where the session started, and in each other project whose files it edited.
    fn save_summaries(&mut self) -> Result<()> {
        let (agent, here) = (self.lore.author().name(), self.lore.folder_id());
        let mut projects = Vec::from_iter(&self.session.projects);
        // Of a repo's worktrees, the one that it ended in has the last word.
        projects.sort_by_key(|(key, _)| **key == here);
        let mut saved = Ok(());
        for (key, work) in projects {
            let other = (*key != here).then(|| self.lore.in_folder(&work.root));
            let Ok(other) = other.transpose() else { continue };
            let lore = other.as_ref().unwrap_or(self.lore);
            let is_due = work.summary == self.id || !work.edited.is_empty();
            // Until its summary is saved the session counts as running, so the next start saves it if this fails.
            if is_due && let Err(error) = save_summary(lore, agent, self.session, work, None) {
                saved = Err(error);
                continue;
            }
            let mut live = lore.home().sessions().live(&lore.project().root);
            live.value.retain(|_, running| running.id != self.id);
            live.save();
        }
        saved
    }

    /// Keeps the session's first prompt, until a later one says more than a greeting or a command does.
    pub fn note_prompt(&mut self, text: &str) {
        let first = &mut self.session.first_prompt;
        if first.as_deref().and_then(prompt::topic).is_some() {
            return;
        }
        let line = one_line(&self.lore.gate().text(&text[..text.floor_char_boundary(16 << 10)]));
        let kept = prompt::topic(&line).or(first.is_none().then_some(&line));
        *first = kept.map(|kept| excerpt(kept, FIRST_PROMPT_CHARS)).or(first.take());
    }

    /// Records this as its agent's running session. At a start, also saves the sessions that were cut off.
    pub fn mark_running(&mut self, is_start: bool) {
        let (lore, sessions) = (self.lore, self.lore.home().sessions());
        let mut live = sessions.live(&lore.project().root);
        let others = live.value.clone();
        let (id, started) = (self.id, self.session.started.unwrap_or_default());
        let running =
            RunningSession { id, started, summary: Some(self.work().summary).filter(|it| *it != id) };
        live.value.insert(self.call.agent.name().to_owned(), running);
        live.save();
        if !is_start {
            return;
        }
        // If the other session is in fact still running, its own end hook updates the summary later.
        for (agent, RunningSession { id, .. }) in others.into_iter().filter(|(_, it)| it.id != self.id) {
            let Some((other, seen)) = sessions.peek(id).filter(|(it, _)| it.first_prompt.is_some()) else {
                continue;
            };
            let Some(work) = other.projects.get(&lore.folder_id()) else { continue };
            let is_idle = work.summary == id && seen < system::now().minus_millis(IDLE_MILLIS);
            let has_left_work = !work.edited.is_empty() || is_idle;
            let is_saved = || lore.layers().and_then(|layers| layers.find(work.summary.as_str())).is_ok();
            if has_left_work && !is_saved() {
                let saved = save_summary(lore, &agent, &other, work, Some(seen));
                lore.warn(saved.err().map(|error| error.to_string()));
            }
        }
    }
}

/// The files that were written or deleted since `moment`. It considers only files that the agent edited,
/// or that differ from the commit that the session started on.
fn changed_files(lore: &Lore, work: &ProjectWork, moment: Time) -> BTreeSet<String> {
    let project = lore.project();
    let differing = project.git.as_ref().map(|git| git.files_changed_since(work.commit.as_deref()));
    let differing = differing.unwrap_or_default();
    let is_newer = |path: &&str| {
        // For a deleted file, use the modification time of the nearest folder that still exists.
        let metadata = project.root.join(path).ancestors().find_map(|path| path.symlink_metadata().ok());
        let modified = metadata.as_ref().and_then(system::modified);
        !path.starts_with(overlay::FOLDER)
            && modified.is_some_and(|time| time >= moment.minus_millis(TICK_MILLIS))
    };
    let paths = work.edited.iter().chain(differing.iter().take(10_000)).map(String::as_str);
    paths.filter(is_newer).map(|path| lore.gate().text(path)).collect()
}

/// `ended` defaults to now.
fn save_summary(
    lore: &Lore,
    agent: &str,
    session: &Session,
    done: &ProjectWork,
    ended: Option<Time>,
) -> Result<()> {
    let (id, mut files) = (done.summary, changed_files(lore, done, session.started.unwrap_or_default()));
    files.extend(done.edited.iter().cloned());
    if session.first_prompt.is_none() && files.is_empty() && work::find_session(lore, id.as_str()).is_err() {
        return Ok(());
    }
    let first_prompt = session.first_prompt.as_deref().unwrap_or(NO_PROMPT);
    // Keep an existing text: the agent may have saved its own summary, or a resumed session ended before.
    let summary = |old: Content| {
        let is_kept = old.is_summary() || prompt::topic(&old.text).is_some();
        files.extend(old.files);
        let files = files.into_iter().take(MAX_FILES).collect();
        let text = if is_kept { old.text } else { first_prompt.to_owned() };
        Content { text, files, ended: ended.or(old.ended), ..old }
    };
    work::write_session(lore, id, agent, session.started, summary).map(drop)
}
