//! The command line: parse, call one use case, print.

mod adopted;
mod attach;
mod code;
mod connect;
mod curate;
mod deliver;
mod exchange;
mod export;
mod find;
mod help;
mod impact;
mod learn;
mod overview;
mod precheck;
mod projects;
mod record;
mod reference;
mod render;
mod review;
mod score;
mod search;
mod semantic;
mod serve;
mod set_up;
mod sync;
mod terminal;
mod visualize;
mod watch;
mod work;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use terminal::Terminal;

use crate::error::{Fault, Result};
use crate::features;
use crate::features::curate::{Mute, Vote};
use crate::features::record::Destination;
use crate::home::Home;
use crate::lore::{Author, Lore};
use crate::model::Kind;

/// Version-aware memory for AI coding agents.
#[derive(Parser)]
#[command(name = "stacklore", bin_name = "stacklore", version, after_help = EXAMPLES)]
struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true, display_order = 900)]
    folder: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true, display_order = 901)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  stacklore add 'Path parameters are `/{id}`; `/:id` panics' --scope 'cargo:axum@>=0.8'
  stacklore context --explain
  stacklore wrap claude --tokens 2000";

// Only the chosen command's arguments are built. A doc comment on their struct would replace its help.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Print the packet of lessons that apply here
    Context(deliver::Context),
    /// Start an agent that knows the packet
    Wrap(deliver::Wrap),
    /// Bring the managed block in the instruction files up to date
    Inject(set_up::Inject),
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
    List(find::List),
    /// Find entries by words, best first
    Search(search::Search),
    /// Let `search` compare meanings too, with a small local model
    Semantic(semantic::Semantic),
    /// Find the lesson or the fixed issue for the error output on stdin
    Recall(search::Recall),
    /// Show an entry with its relatives and its history
    Show(curate::One),
    /// Show this project's packages and stacks
    Detect(find::Detect),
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
    Demote(curate::One),
    /// Copy private entries into the repo's overlay
    Share(curate::Many),
    /// Go through agents' proposals, and the lessons that need a look
    Review,
    /// Let proposals reach your other projects
    Approve(review::Approve),
    /// Turn proposals down
    Reject(curate::Many),
    /// Make one entry of two that say the same
    Merge(review::Merge),
    /// Change an entry; with no option, in $EDITOR
    Edit(curate::EditEntry),
    /// Forget an entry
    Forget(curate::Forget),
    /// Bring back a forgotten entry
    Restore(curate::One),
    /// Hide an entry from yourself in this project
    Mute(curate::One),
    /// Show a muted entry again
    Unmute(curate::One),
    /// Say that a lesson holds here, on this version
    Confirm(curate::One),
    /// Say that a lesson looks wrong
    Dispute(curate::One),

    /// Create the repo's overlay, and put lessons in its instruction files
    Init(set_up::Init),
    /// Register the MCP server and the hooks with your agents
    Setup(connect::Setup),
    /// Take stacklore out of your agents' settings, or out of this project
    Uninstall(connect::Uninstall),
    /// Check the store, this project and each agent's hooks and server
    Doctor(connect::Doctor),
    /// Find conventions, reverts and fixes in the git history
    #[command(visible_alias = "backfill")]
    Learn(learn::Learn),
    /// Read entries from a JSONL file, or from another tool's memory
    Import(exchange::Import),
    /// Write entries as JSONL, JSON, CSV or a Markdown handoff
    Export(export::Export),
    /// Carry your entries between machines, through a git remote
    Sync(sync::Sync),
    /// List, link and prune the known projects
    Projects(projects::Projects),

    /// Print the script that completes commands and options in a shell
    Completions(reference::Completions),
    /// Print the man page; read it with `stacklore man | man -l -`
    Man,

    /// Serve the lessons to an agent over MCP, on stdin and stdout
    Mcp(serve::Mcp),
    /// Answer an agent's event, given as its own JSON on stdin; `setup` registers this
    Hook {
        /// claude, codex, gemini, cursor, cline or copilot
        agent: String,
        /// The event, for an agent whose JSON does not name it
        #[arg(long, value_name = "NAME")]
        event: Option<String>,
    },
}

pub fn main() -> ExitCode {
    // The groups are made only if there is help or an error to print.
    let cli = Cli::try_parse()
        .unwrap_or_else(|error| help::grouped().try_get_matches().err().unwrap_or(error).exit());
    let terminal = Terminal::new(cli.json);
    let folder = cli.folder.unwrap_or_else(|| ".".into());
    cli.command.start(folder, &terminal).unwrap_or_else(|error| {
        terminal.error(&error);
        ExitCode::from(if error.fault() == Fault::Usage { 2 } else { 1 })
    })
}

impl Command {
    fn start(self, folder: PathBuf, terminal: &Terminal) -> Result<ExitCode> {
        let open = match &self {
            // The server opens a project for each call, and none to start.
            Self::Mcp(mcp) => return mcp.run(folder).map(|()| ExitCode::SUCCESS),
            Self::Completions(completions) => return completions.run(terminal).map(|()| ExitCode::SUCCESS),
            Self::Man => return reference::man(terminal).map(|()| ExitCode::SUCCESS),
            Self::Setup(_) | Self::Uninstall(_) | Self::Doctor(_) => Lore::open_for_repair,
            _ => Lore::open,
        };
        let lore = open(Home::find()?, &folder, Author::of_this_process())?;
        let ran = self.run(&lore, terminal);
        terminal.warn(lore.take_warnings());
        ran
    }

    fn run(self, lore: &Lore, terminal: &Terminal) -> Result<ExitCode> {
        let written = |written| terminal.written(&written);
        match self {
            Self::Context(context) => context.run(lore, terminal),
            Self::Wrap(wrap) => return wrap.run(lore, terminal),
            Self::Inject(inject) => return inject.run(lore, terminal),
            Self::Precheck(precheck) => return precheck.run(lore, terminal),
            Self::Add(add) => written(add.run(lore)?),
            Self::Issue(issue) => written(issue.run(lore, Kind::Issue)?),
            Self::Attempt(attempt) => written(attempt.run(lore)?),
            Self::Fix(fix) => written(fix.run(lore)?),
            Self::Decision(decision) => written(decision.run(lore)?),
            Self::Note(note) => written(note.run(lore, Kind::Note)?),
            Self::List(list) => list.run(lore, terminal),
            Self::Search(search) => search.run(lore, terminal),
            Self::Semantic(semantic) => semantic.run(lore, terminal),
            Self::Recall(recall) => recall.run(lore, terminal),
            Self::Show(one) => terminal.result(&features::find::show(lore, &one.id)?, render::details),
            Self::Detect(detect) => detect.run(lore, terminal),
            Self::Map(output) => output.run(&features::overview::map(lore)?, lore, terminal),
            Self::Summary(output) => output.run(&features::overview::summary(lore)?, lore, terminal),
            Self::Score(score) => score.run(lore, terminal),
            Self::Visualize(visualize) => visualize.run(lore, terminal),
            Self::Index(index) => index.run(lore, terminal),
            Self::Work(work) => work.run(lore, terminal),
            Self::Attach(attach) => attach.run(lore, terminal),
            Self::Watch(watch) => watch.run(lore, terminal),
            Self::Promote(promote) => written(promote.run(lore)?),
            Self::Demote(one) => written(features::curate::demote(lore, &one.id)?),
            Self::Share(many) => terminal.written_all(&features::curate::share(lore, &many.ids)?),
            Self::Impact(impact) => impact.run(lore, terminal),
            Self::Merge(merge) => merge.run(lore, terminal),
            Self::Review => review::run(lore, terminal),
            Self::Approve(approve) => approve.run(lore, terminal),
            Self::Reject(many) => terminal.written_all(&features::review::reject(lore, &many.ids)?),
            // A hook is answered before these arguments are parsed, and the others in `start`.
            Self::Hook { .. } | Self::Mcp(_) | Self::Completions(_) | Self::Man => Ok(()),
            Self::Edit(edit) => written(edit.run(lore)?),
            Self::Forget(forget) => written(forget.run(lore)?),
            Self::Restore(one) => written(features::curate::restore(lore, &one.id)?),
            Self::Mute(one) => written(features::curate::mute(lore, &one.id, Mute::On)?),
            Self::Unmute(one) => written(features::curate::mute(lore, &one.id, Mute::Off)?),
            Self::Confirm(one) => written(features::curate::vote(lore, &one.id, Vote::Confirm)?),
            Self::Dispute(one) => written(features::curate::vote(lore, &one.id, Vote::Dispute)?),
            Self::Init(init) => init.run(lore, terminal),
            Self::Setup(setup) => return setup.run(lore, terminal),
            Self::Uninstall(uninstall) => return uninstall.run(lore, terminal),
            Self::Doctor(doctor) => return doctor.run(lore, terminal),
            Self::Learn(learn) => learn.run(lore, terminal),
            Self::Import(import) => import.run(lore, terminal),
            Self::Export(export) => export.run(lore, terminal),
            Self::Sync(sync) => sync.run(lore, terminal),
            Self::Projects(projects) => projects.run(lore, terminal),
        }
        .map(|()| ExitCode::SUCCESS)
    }
}

// The layer that a write may be sent to.
#[derive(clap::Args)]
struct InProject {
    /// Put it in the repo's overlay, which the team shares
    #[arg(long, conflicts_with = "private")]
    repo: bool,
    /// Keep it in this project, for you alone
    #[arg(long)]
    private: bool,
}

#[derive(clap::Args)]
struct AnyLayer {
    /// Put it in the global layer, even with no scope
    #[arg(long, conflicts_with_all = ["repo", "private"])]
    global: bool,
    #[command(flatten)]
    in_project: InProject,
}

impl InProject {
    fn or(&self, otherwise: Destination) -> Destination {
        match self {
            Self { repo: true, .. } => Destination::Repo,
            Self { private: true, .. } => Destination::Private,
            _ => otherwise,
        }
    }
}

impl AnyLayer {
    fn destination(&self) -> Destination {
        self.in_project.or(if self.global { Destination::Global } else { Destination::ByScope })
    }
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
