//! Version-aware memory for AI coding agents.

mod agents;
mod cache;
mod error;
mod files;
mod model;

/// Runs the `stacklore` command with this process's arguments.
#[doc(hidden)]
pub fn run_command_line() -> std::process::ExitCode {
    std::process::ExitCode::SUCCESS
}
