//! Version-aware memory for AI coding agents.

mod agents;
mod cache;
mod catalog;
mod detect;
mod error;
mod files;
mod model;
mod redact;
mod tokens;

/// Runs the `stacklore` command with this process's arguments.
#[doc(hidden)]
pub fn run_command_line() -> std::process::ExitCode {
    std::process::ExitCode::SUCCESS
}
