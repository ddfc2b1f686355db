//! Starting an agent with a packet. [`prepare`] only reads; [`Launch::run`] writes and starts.

mod aider;
mod arguments;
mod clipboard;
mod codex;
mod handover;
mod packet_files;
mod process;
#[cfg(test)]
mod tests;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use super::Agent;
use super::table::Handover;
use crate::error::{Error, Result};
use packet_files::PacketFiles;

pub const CONTEXT_FILE: &str = "STACKLORE_CONTEXT_FILE";
const CLIPBOARD: &str = "clipboard";

/// Linux allows one argument 128 KiB and `cmd.exe` a whole line 8,191 characters. The rest is room
/// for escapes and the user's own text.
const ARGUMENT_CAP: usize = if cfg!(windows) { 6_000 } else { 100_000 };

/// Looks up an environment variable.
type Variables<'a> = &'a dyn Fn(&str) -> Option<OsString>;

/// A command that is ready to start.
pub struct Launch {
    destination: Destination,
    args: Vec<OsString>,
    env: Vec<(OsString, OsString)>,
    cwd: PathBuf,
    packet: String,
    files: PacketFiles,
    notices: Vec<String>,
}

enum Destination {
    Program(String),
    Clipboard,
}

/// The most bytes of packet that `target` can take.
pub fn byte_cap(target: &str) -> Option<usize> {
    let handover = agent_of(target)?.0.handover;
    matches!(handover, Handover::DeveloperInstructions | Handover::Prompt).then_some(ARGUMENT_CAP)
}

/// Works out how `target` is started in `cwd` with `packet`, whose files will go into `folder`.
pub fn prepare(target: &str, args: &[OsString], packet: &str, folder: &Path, cwd: &Path) -> Result<Launch> {
    let folder = std::path::absolute(folder).map_err(|error| Error::io("resolve", folder, &error))?;
    let mut launch = Launch::plain(target, args, packet, &folder, cwd);
    launch.hand_over(target, &|name| std::env::var_os(name))?;
    Ok(launch)
}

/// The agent that `target` names, or whose program it is the path of.
fn agent_of(target: &str) -> Option<Agent> {
    let name = Path::new(target).file_name()?.to_str()?;
    let program = [".exe", ".cmd"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
    // Only the first program name tells: Cursor's second, `agent`, could be anything.
    let runs = |agent: &Agent| agent.0.programs.first() == Some(&program);
    Agent::named(target).or_else(|| Agent::ALL.into_iter().find(runs))
}

fn program_of(target: &str, cwd: &Path) -> String {
    let programs = Agent::named(target).map_or(&[][..], |agent| agent.0.programs);
    let installed =
        programs.iter().find(|program| programs.len() > 1 && process::find(program, cwd).is_some());
    installed.or(programs.first()).copied().unwrap_or(target).to_owned()
}

impl Launch {
    fn plain(target: &str, args: &[OsString], packet: &str, folder: &Path, cwd: &Path) -> Self {
        let mut files = PacketFiles::new(folder);
        let env = vec![(CONTEXT_FILE.into(), files.add("lessons.md", packet).into())];
        let destination = match target {
            CLIPBOARD => Destination::Clipboard,
            _ => Destination::Program(program_of(target, cwd)),
        };
        let (args, cwd, packet) = (args.to_vec(), cwd.to_owned(), packet.to_owned());
        Self { destination, args, env, cwd, packet, files, notices: Vec::new() }
    }

    fn hand_over(&mut self, target: &str, variables: Variables) -> Result<()> {
        match (&self.destination, agent_of(target)) {
            (Destination::Clipboard, _) if !self.args.is_empty() => {
                return Err(
                    Error::usage("the clipboard takes no arguments").with_hint("drop those after `--`")
                );
            }
            (Destination::Clipboard, _) if self.packet.is_empty() => {
                self.notices.push("the packet is empty, so the clipboard is left as it is".to_owned());
            }
            (_, Some(agent)) if !self.packet.is_empty() => handover::arrange(self, agent, variables)?,
            _ => {}
        }
        Ok(())
    }

    /// The command line, as a POSIX shell would take it.
    pub fn describe(&self) -> String {
        let Destination::Program(program) = &self.destination else {
            return "copy the packet to the clipboard".to_owned();
        };
        let env = self.env.iter().map(|(name, value)| format!("{}={}", name.display(), quoted(value)));
        let words = [OsStr::new(program)].into_iter().chain(self.args.iter().map(OsString::as_os_str));
        env.chain(words.map(quoted)).collect::<Vec<_>>().join(" ")
    }

    /// What the user should know before the agent starts.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// Sets one more environment variable for the command.
    pub fn env(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        self.env.push((name.into(), value.into()));
    }

    /// Our options go first, where no subcommand, `--` or list of values can take them in.
    fn prepend<const N: usize>(&mut self, args: [OsString; N]) {
        self.args.splice(..0, args);
    }

    /// Writes the packet's files and starts the command. On Unix the command replaces this
    /// process, so the terminal, the signals and the exit status are its own.
    pub fn run(self) -> Result<ExitCode> {
        let Destination::Program(name) = &self.destination else {
            if !self.packet.is_empty() {
                clipboard::copy(&self.packet, &self.cwd)?;
            }
            return Ok(ExitCode::SUCCESS);
        };
        let program = process::find(name, &self.cwd).ok_or_else(|| process::missing(name, &self.cwd))?;
        self.files.write()?;
        let mut command = Command::new(program);
        process::hand_over_to(command.args(self.args).envs(self.env), &self.cwd)
    }
}

fn quoted(word: &OsStr) -> String {
    let text = word.to_string_lossy().replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}");
    shlex::try_quote(&text).map_or_else(|_| text.clone(), String::from)
}

/// Where agents look for the user's settings.
fn home(variables: Variables) -> Option<PathBuf> {
    variables(if cfg!(windows) { "USERPROFILE" } else { "HOME" }).map(PathBuf::from)
}

/// What agents take for the project's root.
fn git_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}
