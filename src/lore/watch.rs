//! `watch`: running, starting and stopping a project's watcher, and reading the churn that it saw.

use std::collections::BTreeMap;
use std::io::Read;
use std::process::{Child, Command, Stdio};

use serde::Serialize;

use super::Lore;
use crate::churn::Burst;
use crate::detect::Walk;
use crate::error::{Error, Result};
use crate::model::{Time, is_within};
use crate::system;
use crate::watch::{Post, Watcher, Watching};

const DAY_MILLIS: usize = 24 * 3600 * 1000;

#[derive(Debug, Serialize)]
pub struct WatchStatus {
    pub running: bool,
    #[serde(flatten)]
    pub watcher: Option<Watching>,
    /// The edits in bursts to each file, over the last day.
    pub churn: BTreeMap<String, usize>,
}

/// What a watcher has to tell as it runs.
#[derive(Debug, Serialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum WatchEvent {
    Started(Watching),
    Burst(Burst),
    Stopped,
    /// The project's folder is no longer there.
    Gone,
}

impl Lore {
    fn post(&self) -> Post {
        Post::new(&self.home.watchers(), &self.project.root)
    }

    /// This project's bursts of edits from `start` on, oldest first.
    pub fn churn(&self, start: Time) -> Vec<Burst> {
        self.home.churn(&self.project.root).since(start)
    }

    /// The edits in bursts over the last day, to each file that is among `paths` or below one.
    pub fn recent_churn(&self, paths: &[String]) -> BTreeMap<String, usize> {
        let mut edits = BTreeMap::<String, usize>::new();
        for burst in self.churn(system::now().minus_millis(DAY_MILLIS)) {
            if paths.iter().any(|path| is_within(&burst.file, path)) {
                let sum = edits.entry(burst.file).or_default();
                *sum = sum.saturating_add(burst.edits);
            }
        }
        edits
    }

    pub fn watch_status(&self) -> WatchStatus {
        let (post, churn) = (self.post(), self.recent_churn(&[".".to_owned()]));
        WatchStatus { running: post.is_taken(), watcher: post.holder(), churn }
    }

    /// Watches until it is asked to stop, or the project's folder is gone.
    pub fn watch(&self, mut tell: impl FnMut(WatchEvent) -> Result<()>) -> Result<()> {
        self.require_watchable()?;
        let (post, root) = (self.post(), &self.project.root);
        let held = post.take()?.ok_or_else(|| {
            Error::new("this project is already being watched")
                .with_hint("`stacklore watch --stop` ends that")
        })?;
        let mut watcher = Watcher::start(root, self.project.git.as_ref(), &self.settings().exclude)?;
        let (folders, missed) = watcher.coverage();
        let mut watching = Watching { pid: std::process::id(), since: system::now(), folders, missed };
        held.announce(&watching)?;
        tell(WatchEvent::Started(watching.clone()))?;
        while root.is_dir() && !held.is_dismissed() {
            for burst in watcher.round() {
                let burst = Burst { file: self.gate.text(&burst.file), ..burst };
                self.home.churn(root).add(&burst)?;
                tell(WatchEvent::Burst(burst))?;
            }
            if watcher.coverage() != (watching.folders, watching.missed) && !held.is_dismissed() {
                (watching.folders, watching.missed) = watcher.coverage();
                held.announce(&watching)?;
            }
        }
        tell(if root.is_dir() { WatchEvent::Stopped } else { WatchEvent::Gone })
    }

    /// Starts a watcher in the background, unless one is running, and waits until it watches.
    pub fn watch_detached(&self) -> Result<WatchStatus> {
        self.require_watchable()?;
        let post = self.post();
        if !post.is_taken() {
            let mut child = self.spawn_watcher()?;
            post.wait_until("start", || match child.try_wait() {
                Ok(Some(_)) if !post.is_taken() => Err(failure_of(&mut child)),
                _ => Ok(post.holder().is_some()),
            })?;
        }
        Ok(self.watch_status())
    }

    /// Whether there was a watcher to stop.
    pub fn stop_watching(&self) -> Result<bool> {
        let (post, was_running) = (self.post(), self.post().is_taken());
        post.vacate().map(|()| was_running)
    }

    fn require_watchable(&self) -> Result<()> {
        if self.project.walk == Walk::Project {
            return Ok(());
        }
        Err(Error::usage(format!(
            "{} is a home folder or above one, not a project",
            self.project.root.display()
        ))
        .with_hint("run `stacklore watch` in a project's folder"))
    }

    fn spawn_watcher(&self) -> Result<Child> {
        let binary = system::binary()?;
        let mut command = Command::new(&binary);
        command.arg("-C").arg(&self.project.root).arg("watch");
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        // Out of reach of the terminal's Ctrl-C and hang-up.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        #[cfg(windows)]
        {
            const DETACHED_PROCESS: u32 = 0x8;
            std::os::windows::process::CommandExt::creation_flags(&mut command, DETACHED_PROCESS);
        }
        command.spawn().map_err(|cause| Error::io("start", binary.as_ref(), &cause))
    }
}

fn failure_of(child: &mut Child) -> Error {
    let mut said = String::new();
    let _ = child.stderr.take().map(|mut stderr| stderr.read_to_string(&mut said));
    let cause = said.lines().find_map(|line| line.strip_prefix("error: ")).unwrap_or("it gave no reason");
    Error::new(format!("the watcher did not start: {cause}")).with_hint("run `stacklore watch` to see more")
}
