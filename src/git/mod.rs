//! What we need from git. Most of it is read from git's files, since a child process costs as
//! much as the rest of a command.

mod changes;
mod hooks;
mod log;
mod merges;
mod mirror;
mod pulls;
mod reflog;
mod refs;
mod state;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

pub use changes::{Changed, FormerNames};
pub use hooks::{HookChange, HookState};
pub use log::{Commit, Rewrite, Span};
pub use mirror::{Ancestry, BRANCH, Blob, Mirror};
pub use pulls::PullRequest;
pub use reflog::Tip;
use refs::is_commit;
pub use state::GitState;

use crate::files::{self, MIB};

/// A work tree and its git folders.
#[derive(Debug, Clone)]
pub struct Repository {
    pub root: PathBuf,
    /// This work tree's own.
    folder: PathBuf,
    /// The one that all its work trees share.
    pub common: PathBuf,
}

impl Repository {
    /// The repository whose work tree's root is `root`.
    pub fn at(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        let folder = if fs::metadata(&dot_git).ok()?.is_dir() {
            dot_git
        } else {
            dunce::canonicalize(root.join(first_line(&dot_git)?.strip_prefix("gitdir:")?.trim())).ok()?
        };
        if !folder.join("HEAD").exists() {
            return None;
        }
        let common =
            first_line(&folder.join("commondir")).and_then(|to| dunce::canonicalize(folder.join(to)).ok());
        Some(Self { root: root.to_owned(), common: common.unwrap_or_else(|| folder.clone()), folder })
    }

    /// The root of the first work tree, which is the same from every other.
    pub fn main_root(&self) -> &Path {
        match self.common.parent() {
            Some(parent) if self.common.ends_with(".git") => parent,
            _ if self.common == self.folder => &self.root,
            _ => &self.common,
        }
    }

    /// `None` on a detached head.
    pub fn branch(&self) -> Option<String> {
        match first_line(&self.folder.join("HEAD"))?.strip_prefix("ref: refs/heads/")? {
            // What a reftable repository keeps in HEAD.
            ".invalid" => Some(self.run(&["symbolic-ref", "--short", "-q", "HEAD"])?.trim().to_owned()),
            branch => Some(branch.to_owned()),
        }
    }

    /// When a commit or a checkout last moved the head.
    pub fn head_moved(&self) -> Option<SystemTime> {
        fs::metadata(self.folder.join("logs/HEAD")).and_then(|metadata| metadata.modified()).ok()
    }

    /// The `origin` remote, spelled the same for each protocol and without credentials.
    pub fn origin(&self) -> Option<String> {
        let config = files::read_text(&self.common.join("config"), MIB).ok()?;
        let lines = config.lines().map(str::trim);
        let section = lines.skip_while(|line| !line.eq_ignore_ascii_case("[remote \"origin\"]")).skip(1);
        let settings =
            section.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once('='));
        let mut urls = settings.filter(|(key, _)| key.trim().eq_ignore_ascii_case("url"));
        Some(normalise_url(urls.next()?.1.trim().trim_matches('"'), self.main_root()))
    }

    /// The file that `core.excludesFile` names. Only git can follow its config's includes.
    pub fn excludes_file(&self) -> Option<PathBuf> {
        let named = self.run(&["config", "--type=path", "--get", "core.excludesFile"])?;
        Some(self.root.join(named.trim_end_matches(['\r', '\n'])))
    }

    /// The output of a git command that succeeded.
    pub fn run(&self, args: &[&str]) -> Option<String> {
        let output = self.command(args).output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut git = Command::new("git");
        // A file monitor is a command that the repository's config names.
        git.args(["--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false"]).args(args);
        // A partial clone would otherwise go to the network for what it lacks.
        git.env("GIT_NO_LAZY_FETCH", "1");
        git.current_dir(&self.root).stdin(Stdio::null()).stderr(Stdio::null());
        git
    }
}

fn first_line(path: &Path) -> Option<String> {
    Some(files::read_text(path, MIB).ok()?.lines().next()?.trim().to_owned())
}

/// One spelling for each repository: `host/path`, or a real path. A relative one starts at `root`.
pub fn normalise_url(url: &str, root: &Path) -> String {
    let remote = match url.split_once("://") {
        Some(("file", _)) => None,
        Some((_, rest)) => rest.split_once('/'),
        None => url.split_once(':').filter(|(host, _)| host.len() > 1 && !host.contains('/')),
    };
    let Some((authority, path)) = remote else {
        let path = root.join(url.trim_start_matches("file://"));
        let real = dunce::canonicalize(&path).unwrap_or(path);
        return real.to_string_lossy().trim_end_matches("/.git").to_owned();
    };
    let host = authority.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
    format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git")).to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_remote_is_one() {
        for url in [
            "git@forge.example:Shop/api.git",
            "https://user:p%40ss@forge.example/shop/api",
            "ssh://git@forge.example:2222/shop/api.git/",
        ] {
            assert_eq!(normalise_url(url, Path::new("/")), "forge.example/shop/api");
        }
    }
}
