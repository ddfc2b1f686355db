//! Running, starting and stopping the watcher, and reading the bursts that it saw.

use std::collections::BTreeMap;
use std::io::Read;
use std::process::{Child, Command, Stdio};

use serde::Serialize;

use super::lock::{WatcherInfo, WatcherLock};
use super::watcher::Watcher;
use crate::detect::Walk;
use crate::lore::Lore;
use crate::model::{Error, Result, Time, is_within};
use crate::os::system;
use crate::storage::churn::Burst;

const DAY_MILLIS: usize = 24 * 3600 * 1000;

#[derive(Debug, Serialize)]
pub struct WatchStatus {
    pub running: bool,
    #[serde(flatten)]
    pub watcher: Option<WatcherInfo>,
    /// The edits in bursts to each file, over the last day.
    pub churn: BTreeMap<String, usize>,
}

/// What a watcher has to tell as it runs.
#[derive(Debug, Serialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum WatchEvent {
    Started(WatcherInfo),
    Burst(Burst),
    Stopped,
    /// The project's folder is no longer there.
    Gone,
}

fn lock_of(lore: &Lore) -> WatcherLock {
    WatcherLock::new(&lore.home().watchers(), &lore.project().root)
}

/// This project's bursts of edits from `start` on, oldest first.
pub fn bursts_since(lore: &Lore, start: Time) -> Vec<Burst> {
    lore.home().churn(&lore.project().root).since(start)
}

/// The edits in bursts over the last day, to each file that is among `paths` or below one.
pub fn recent_churn(lore: &Lore, paths: &[String]) -> BTreeMap<String, usize> {
    let mut edits = BTreeMap::<String, usize>::new();
    for burst in bursts_since(lore, system::now().minus_millis(DAY_MILLIS)) {
        if paths.iter().any(|path| is_within(&burst.file, path)) {
            let sum = edits.entry(burst.file).or_default();
            *sum = sum.saturating_add(burst.edits);
        }
    }
    edits
}

pub fn status(lore: &Lore) -> WatchStatus {
    let (post, churn) = (lock_of(lore), recent_churn(lore, &[".".to_owned()]));
    WatchStatus { running: post.is_locked(), watcher: post.status(), churn }
}

/// Watches until it is asked to stop, or the project's folder is gone.
pub fn run(lore: &Lore, mut tell: impl FnMut(WatchEvent) -> Result<()>) -> Result<()> {
    require_watchable(lore)?;
    let (post, root) = (lock_of(lore), &lore.project().root);
    let held = post.try_lock()?.ok_or_else(|| {
        Error::new("this project is already being watched").with_hint("`stacklore watch --stop` ends that")
    })?;
    let mut watcher = Watcher::start(root, lore.project().git.as_ref(), &lore.settings().exclude)?;
    let (folders, missed) = watcher.coverage();
    let mut watching = WatcherInfo { pid: std::process::id(), since: system::now(), folders, missed };
    held.publish_status(&watching)?;
    tell(WatchEvent::Started(watching.clone()))?;
    while root.is_dir() && !held.should_stop() {
        for burst in watcher.next_bursts() {
            let burst = Burst { file: lore.gate().text(&burst.file), ..burst };
            lore.home().churn(root).add(&burst)?;
            tell(WatchEvent::Burst(burst))?;
        }
        if watcher.coverage() != (watching.folders, watching.missed) && !held.should_stop() {
            (watching.folders, watching.missed) = watcher.coverage();
            held.publish_status(&watching)?;
        }
    }
    tell(if root.is_dir() { WatchEvent::Stopped } else { WatchEvent::Gone })
}

/// Starts a watcher in the background, unless one is running, and waits until it watches.
pub fn start_detached(lore: &Lore) -> Result<WatchStatus> {
    require_watchable(lore)?;
    let post = lock_of(lore);
    if !post.is_locked() {
        let mut child = spawn_watcher(lore)?;
        post.wait_until("start", || match child.try_wait() {
            Ok(Some(_)) if !post.is_locked() => Err(failure_of(&mut child)),
            _ => Ok(post.status().is_some()),
        })?;
    }
    Ok(status(lore))
}

/// Whether there was a watcher to stop.
pub fn stop(lore: &Lore) -> Result<bool> {
    let (post, was_running) = (lock_of(lore), lock_of(lore).is_locked());
    post.stop_watcher().map(|()| was_running)
}

fn require_watchable(lore: &Lore) -> Result<()> {
    if lore.project().walk == Walk::Project {
        return Ok(());
    }
    Err(Error::usage(format!(
        "{} is a home folder or above one, not a project",
        lore.project().root.display()
    ))
    .with_hint("run `stacklore watch` in a project's folder"))
}

fn spawn_watcher(lore: &Lore) -> Result<Child> {
    let binary = system::binary()?;
    let mut command = Command::new(&binary);
    command.arg("-C").arg(&lore.project().root).arg("watch");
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

fn failure_of(child: &mut Child) -> Error {
    let mut said = String::new();
    let _ = child.stderr.take().map(|mut stderr| stderr.read_to_string(&mut said));
    let cause = said.lines().find_map(|line| line.strip_prefix("error: ")).unwrap_or("it gave no reason");
    Error::new(format!("the watcher did not start: {cause}")).with_hint("run `stacklore watch` to see more")
}
