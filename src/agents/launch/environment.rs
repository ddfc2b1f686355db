//! What agents use to find their config files: environment variables, the home folder and the git root.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// Looks up an environment variable.
pub type Variables<'a> = &'a dyn Fn(&str) -> Option<OsString>;

pub fn home(variables: Variables) -> Option<PathBuf> {
    variables(if cfg!(windows) { "USERPROFILE" } else { "HOME" }).map(PathBuf::from)
}

/// The root of the repository around `folder`, or `folder` itself outside a repository.
pub fn git_root(folder: &Path) -> &Path {
    folder.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(folder)
}
