//! The `stacklore` command.

fn main() -> std::process::ExitCode {
    stacklore::run_command_line()
}
