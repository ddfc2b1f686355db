//! Every command, with the line that `--help` gives it.

use std::path::PathBuf;

use clap::{Parser, Subcommand};
use clap_complete::Shell;

use super::options::{Many, One};
use super::{
    attach, code, context, curate, detect, export, impact, import, init, learn, list, mcp, overview,
    precheck, projects, record, review, score, search, semantic, setup, sync, visualize, watch, work,
};

pub const EXAMPLES: &str = "\
Examples:
  stacklore add 'Path parameters are `/{id}`; `/:id` panics' --scope 'cargo:axum@>=0.8'
  stacklore context --explain
  stacklore wrap claude --tokens 2000";

/// Version-aware memory for AI coding agents.
#[derive(Parser)]
#[command(name = "stacklore", bin_name = "stacklore", version, after_help = EXAMPLES)]
pub struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true, display_order = 900)]
    pub folder: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true, display_order = 901)]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

// Only the chosen command's arguments are built. A doc comment on their struct would replace its help.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Print the packet of lessons that apply here
    Context(context::Context),
    /// Start an agent that knows the packet
    Wrap(context::Wrap),
    /// Bring the managed block in the instruction files up to date
    Inject(init::Inject),
    /// Warn of failed attempts and open issues on the staged files
    Precheck(precheck::Precheck),

    /// Record a lesson; with a scope it reaches every project on that version
    Add(record::Add),
    /// Record a problem in this project
    #[command(visible_alias = "log")]
    Issue(record::Plain),
    /// Record something that was tried against an issue
    Attempt(record::Attempt),
    /// Record what fixed an issue, which closes it
    Fix(record::Fix),
    /// Record a decision in this project
    Decision(record::Decision),
    /// Record a note in this project
    Note(record::Plain),

    /// List the entries that apply here, newest first
    List(list::List),
    /// Find entries by words, best first
    Search(search::Search),
    /// Let `search` compare meanings too, with a small local model
    Semantic(semantic::Semantic),
    /// Find the lesson or the fixed issue for the error output on stdin
    Recall(search::Recall),
    /// Show an entry with its relatives and its history
    Show(One),
    /// Show this project's packages and stacks
    Detect(detect::Detect),
    /// Show this project's members, entry points and commands, and the notes on its folders
    Map(overview::Output),
    /// Show the state of this project's memory
    Summary(overview::Output),
    /// Index this project's source, for `search --code`
    Index(code::Index),
    /// Grade what the memory was seen to do here
    Score(score::Score),
    /// Open the dashboard in your browser, or write it as one HTML file
    Visualize(visualize::Visualize),
    /// Note bursts of edits to one file, for `precheck` to mention
    Watch(watch::Watch),
    /// Show the lessons that start and stop applying with an upgrade
    Impact(impact::OfUpgrade),

    /// Plans, tasks, bookmarks, branches, sessions, workspaces and teams
    Work(work::Work),
    /// Keep a screenshot or a PDF with an entry, for you alone
    Attach(attach::Attach),

    /// Copy a project's lesson, or a fixed issue, into the global layer
    Promote(curate::Promote),
    /// Forget a global lesson, and keep it in this project alone
    Demote(One),
    /// Copy private entries into the repo's overlay
    Share(Many),
    /// Go through agents' proposals, and the lessons that need a look
    Review,
    /// Let proposals reach your other projects
    Approve(review::Approve),
    /// Turn proposals down
    Reject(Many),
    /// Make one entry of two that say the same
    Merge(review::Merge),
    /// Change an entry; with no option, in $EDITOR
    Edit(curate::EditEntry),
    /// Forget an entry
    Forget(curate::Forget),
    /// Bring back a forgotten entry
    Restore(One),
    /// Hide an entry from yourself in this project
    Mute(One),
    /// Show a muted entry again
    Unmute(One),
    /// Say that a lesson holds here, on this version
    Confirm(One),
    /// Say that a lesson looks wrong
    Dispute(One),

    /// Create the repo's overlay, and put lessons in its instruction files
    Init(init::Init),
    /// Register the MCP server and the hooks with your agents
    Setup(setup::Setup),
    /// Take stacklore out of your agents' settings, or out of this project
    Uninstall(setup::Uninstall),
    /// Check the store, this project and each agent's hooks and server
    Doctor(setup::Doctor),
    /// Find conventions, reverts and fixes in the git history
    #[command(visible_alias = "backfill")]
    Learn(learn::Learn),
    /// Read entries from a JSONL file, or from another tool's memory
    Import(import::Import),
    /// Write entries as JSONL, JSON, CSV or a Markdown handoff
    Export(export::Export),
    /// Carry your entries between machines, through a git remote
    Sync(sync::Sync),
    /// List, link and prune the known projects
    Projects(projects::Projects),

    /// Print the script that completes commands and options in a shell
    Completions {
        /// The shell that will load the script
        shell: Shell,
    },
    /// Print the man page; read it with `stacklore man | man -l -`
    Man,

    /// Serve the lessons to an agent over MCP, on stdin and stdout
    Mcp(mcp::Mcp),
    /// Answer an agent's event, given as its own JSON on stdin; `setup` registers this
    Hook {
        /// claude, codex, gemini, cursor, cline or copilot
        agent: String,
        /// The event, for an agent whose JSON does not name it
        #[arg(long, value_name = "NAME")]
        event: Option<String>,
    },
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_arguments_are_consistent() {
        <super::Cli as clap::CommandFactory>::command().debug_assert();
    }

    #[test]
    fn building_a_command_keeps_its_description() {
        let mut cli = <super::Cli as clap::CommandFactory>::command();
        let listed = cli.clone();
        cli.build();
        for command in listed.get_subcommands() {
            assert_eq!(cli.find_subcommand(command.get_name()).unwrap().get_about(), command.get_about());
        }
    }
}
