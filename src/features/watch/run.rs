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

#[derive(Debug, Serialize)]
pub struct WatchStatus {
    pub running: bool,
    #[serde(flatten)]
    pub watcher: Option<WatcherInfo>,
    /// For each file, how many edits were seen in bursts over the last day.
    pub churn: BTreeMap<String, usize>,
}

/// What a running watcher reports.
#[derive(Debug, Serialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum WatchEvent {
    Started(WatcherInfo),
    Burst(Burst),
    Stopped,
    /// The project's folder no longer exists.
    Gone,
}

/// This project's bursts of edits from `start` on, oldest first.
pub fn bursts_since(lore: &Lore, start: Time) -> Vec<Burst> {
    lore.home().burst_log(&lore.project().root).since(start)
}

/// How many edits were seen in bursts over the last day, for each file in or below `paths`.
pub fn recent_churn(lore: &Lore, paths: &[String]) -> BTreeMap<String, usize> {
    let mut edits = BTreeMap::<String, usize>::new();
    for burst in bursts_since(lore, system::now().minus_days(1)) {
        if paths.iter().any(|path| is_within(&burst.file, path)) {
            let sum = edits.entry(burst.file).or_default();
            *sum = sum.saturating_add(burst.edits);
        }
    }
    edits
}

pub fn status(lore: &Lore) -> WatchStatus {
    let (lock, churn) = (lock_of(lore), recent_churn(lore, &[".".to_owned()]));
    WatchStatus { running: lock.is_locked(), watcher: lock.status(), churn }
}

/// Watches until it is asked to stop, or the project's folder is gone.
pub fn run(lore: &Lore, mut report: impl FnMut(WatchEvent) -> Result<()>) -> Result<()> {
    require_watchable(lore)?;
    let (lock, root) = (lock_of(lore), &lore.project().root);
    let guard = lock.try_lock()?.ok_or_else(|| {
        Error::new("this project is already being watched").with_hint("stop it with `stacklore watch --stop`")
    })?;
    let mut watcher = Watcher::start(root, lore.project().git.as_ref(), &lore.settings().exclude)?;
    let (folders, missed) = watcher.coverage();
    let mut watching = WatcherInfo { pid: std::process::id(), since: system::now(), folders, missed };
    guard.publish_status(&watching)?;
    report(WatchEvent::Started(watching.clone()))?;
    while root.is_dir() && !guard.should_stop() {
        for burst in watcher.next_bursts() {
            let burst = Burst { file: lore.gate().text(&burst.file), ..burst };
            lore.home().burst_log(root).add(&burst)?;
            report(WatchEvent::Burst(burst))?;
        }
        if watcher.coverage() != (watching.folders, watching.missed) && !guard.should_stop() {
            (watching.folders, watching.missed) = watcher.coverage();
            guard.publish_status(&watching)?;
        }
    }
    report(if root.is_dir() { WatchEvent::Stopped } else { WatchEvent::Gone })
}

/// Starts a watcher in the background, unless one is running, and waits until it is ready.
pub fn start_detached(lore: &Lore) -> Result<WatchStatus> {
    require_watchable(lore)?;
    let lock = lock_of(lore);
    if !lock.is_locked() {
        let mut child = spawn_watcher(lore)?;
        lock.wait_until("start", || match child.try_wait() {
            Ok(Some(_)) if !lock.is_locked() => Err(failure_of(&mut child)),
            _ => Ok(lock.status().is_some()),
        })?;
    }
    Ok(status(lore))
}

/// Returns whether a watcher was running.
pub fn stop(lore: &Lore) -> Result<bool> {
    let (lock, was_running) = (lock_of(lore), lock_of(lore).is_locked());
    lock.stop_watcher().map(|()| was_running)
}

fn lock_of(lore: &Lore) -> WatcherLock {
    WatcherLock::new(&lore.home().watchers(), &lore.project().root)
}

fn require_watchable(lore: &Lore) -> Result<()> {
    if lore.project().walk == Walk::Project {
        return Ok(());
    }
    let root = lore.project().root.display();
    Err(Error::usage(format!("{root} is a home folder or above one, not a project"))
        .with_hint("run `stacklore watch` in a project's folder"))
}

fn spawn_watcher(lore: &Lore) -> Result<Child> {
    let binary = system::binary()?;
    let mut command = Command::new(&binary);
    command.arg("-C").arg(&lore.project().root).arg("watch");
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    // Detach it from the terminal, so that Ctrl-C and hang-up do not reach it.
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
    let mut output = String::new();
    let _ = child.stderr.take().map(|mut stderr| stderr.read_to_string(&mut output));
    let cause = output.lines().find_map(|line| line.strip_prefix("error: ")).unwrap_or("it gave no reason");
    Error::new(format!("the watcher did not start: {cause}")).with_hint("run `stacklore watch` to see more")
}
