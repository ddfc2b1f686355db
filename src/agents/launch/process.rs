//! Finds a program on `PATH` and runs it in place of this process.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use crate::model::{Error, Result};

/// The executable that a shell in `cwd` would run, Windows' `.cmd` shims included.
pub fn find(name: &str, cwd: &Path) -> Option<PathBuf> {
    which::which_in(name, std::env::var_os("PATH"), cwd).ok()
}

/// The error to report when [`find`] returns `None`.
pub fn missing(name: &str, cwd: &Path) -> Error {
    let (cause, hint) = if !name.contains(std::path::is_separator) {
        ("it is not on PATH", "install it or give its path; its own arguments go after `--`")
    } else if cwd.join(name).exists() {
        ("it is not an executable file", "check its permissions")
    } else {
        ("there is no such file", "check the path")
    };
    Error::new(format!("cannot run `{name}`: {cause}")).with_hint(hint)
}

pub fn run_in(command: &mut Command, cwd: &Path) -> Result<ExitCode> {
    // Some programs trust `PWD`. If the folder is the same, keep the user's, which may go through a symlink.
    if std::env::current_dir().ok().is_none_or(|current| current != cwd) {
        command.current_dir(cwd).env("PWD", cwd);
    }
    start(command).map_err(|cause| {
        let error = Error::new(format!("cannot run {}: {cause}", command.get_program().display()));
        match cause.kind() {
            io::ErrorKind::ArgumentListTooLong => error.with_hint("lower --tokens"),
            io::ErrorKind::NotFound => error.with_hint("install the interpreter named in its `#!` line"),
            _ => error,
        }
    })
}

#[cfg(unix)]
fn start(command: &mut Command) -> io::Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

#[cfg(not(unix))]
fn start(command: &mut Command) -> io::Result<ExitCode> {
    let code = command.status()?.code().and_then(|code| u8::try_from(code).ok());
    Ok(code.map_or(ExitCode::FAILURE, ExitCode::from))
}
