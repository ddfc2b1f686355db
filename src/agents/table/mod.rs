//! The columns of the agent table.

mod rows;

pub use rows::SHARED;

use super::settings::layout::Settings;

pub struct Row {
    pub name: &'static str,
    pub title: &'static str,
    pub aliases: &'static [&'static str],
    /// Set by the agent for the commands it runs, and by no person or editor terminal.
    pub shell_variables: &'static [&'static str],
    /// Its executables; the first that is installed runs.
    pub programs: &'static [&'static str],
    /// First arguments that start no conversation.
    pub other_commands: &'static [&'static str],
    pub handover: Handover,
    /// Its own instruction files. The first that exists takes the block.
    pub files: &'static [InstructionFile],
    /// The file that is made for it when it has none.
    pub new_file: InstructionFile,
    pub reads_shared: ReadsShared,
    pub imports: Imports,
    /// Where `setup` registers the MCP server and the hooks.
    pub settings: Settings,
}

/// How an agent is given a packet at launch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Handover {
    SystemPromptFile,
    DeveloperInstructions,
    IncludedFolder,
    Prompt,
    ReadOnlyFile,
    InlineConfig,
    InstructionsFolder,
    /// It has no way to take one.
    None,
}

/// When an agent reads `AGENTS.md`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReadsShared {
    Always,
    /// Any file of its own hides `AGENTS.md`, as do these personal ones.
    AsFallback(&'static [&'static str]),
    /// If `context.fileName` in this settings file names it.
    IfNamedIn(&'static str),
    /// Only after the user has taken this step.
    After(&'static str),
}

/// Whether an agent follows `@path` in its instruction files, and where the path ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Imports {
    None,
    UpToSpace,
    UpToPunctuation,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct InstructionFile {
    pub path: &'static str,
    /// For a file of ours in an agent's folder of rules: what it must open with to be always read.
    pub front_matter: Option<&'static str>,
    pub cut: Option<Cut>,
}

/// Where an agent stops reading a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cut {
    Bytes { agent: &'static str, at: usize },
    Characters { agent: &'static str, at: usize },
}
