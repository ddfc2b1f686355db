//! The command line. Each command parses its arguments, calls one use case and prints the result.

mod attach;
mod check;
mod code;
mod command;
mod context;
mod curate;
mod detect;
mod export;
mod help;
mod impact;
mod import;
mod import_report;
mod init;
mod learn;
mod list;
mod mcp;
mod options;
mod overview;
mod page;
mod precheck;
mod projects;
mod record;
mod reference;
mod render;
mod review;
mod score;
mod search;
mod semantic;
mod setup;
mod source;
mod sync;
mod terminal;
mod visualize;
mod watch;
mod why;
mod work;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use command::{Cli, Command};
use terminal::Terminal;

use crate::features;
use crate::features::curate::Vote;
use crate::lore::{Author, Home, Lore};
use crate::model::{Fault, Kind, Result};

pub fn main() -> ExitCode {
    // The grouped help is built only if there is help or an error to print.
    let cli = Cli::try_parse()
        .unwrap_or_else(|error| help::grouped().try_get_matches().err().unwrap_or(error).exit());
    let terminal = Terminal::new(cli.json);
    crate::os::status::listen(terminal::show_status);
    let folder = cli.folder.unwrap_or_else(|| ".".into());
    start(cli.command, folder, &terminal).unwrap_or_else(|error| {
        terminal.error(&error);
        ExitCode::from(if error.fault() == Fault::Usage { 2 } else { 1 })
    })
}

fn start(command: Command, folder: PathBuf, terminal: &Terminal) -> Result<ExitCode> {
    let open = match &command {
        // The MCP server opens a project for each tool call, so it needs none at startup.
        Command::Mcp(mcp) => return mcp.run(folder).map(|()| ExitCode::SUCCESS),
        Command::Completions { shell } => {
            return reference::completions(*shell, terminal).map(|()| ExitCode::SUCCESS);
        }
        Command::Man => return reference::man(terminal).map(|()| ExitCode::SUCCESS),
        Command::Setup(_) | Command::Uninstall(_) | Command::Doctor(_) => Lore::open_for_repair,
        _ => Lore::open,
    };
    let lore = open(Home::find()?, &folder, Author::of_this_process())?;
    if !matches!(command, Command::Doctor(_)) {
        let finished = features::curate::finish_purges(&lore, features::curate::Notices::Shown);
        terminal.notices(finished.inspect_err(|error| lore.warn([error.to_string()])).unwrap_or_default());
    }
    let result = run(command, &lore, terminal);
    terminal.notices(features::inject::stale_notice(&lore));
    terminal.warn(lore.take_warnings());
    result
}

fn run(command: Command, lore: &Lore, terminal: &Terminal) -> Result<ExitCode> {
    let written = |written| terminal.written(&written);
    match command {
        Command::Context(context) => context.run(lore, terminal),
        Command::Wrap(wrap) => return wrap.run(lore, terminal),
        Command::Inject(inject) => return inject.run(lore, terminal),
        Command::Check(check) => return check.run(lore, terminal),
        Command::Precheck(precheck) => return precheck.run(lore, terminal),
        Command::Add(add) => written(add.run(lore)?),
        Command::Issue(issue) => written(issue.run(lore, Kind::Issue)?),
        Command::Attempt(attempt) => written(attempt.run(lore)?),
        Command::Fix(fix) => written(fix.run(lore)?),
        Command::Decision(decision) => written(decision.run(lore)?),
        Command::Note(note) => written(note.run(lore, Kind::Note)?),
        Command::List(list) => list.run(lore, terminal),
        Command::Search(search) => search.run(lore, terminal),
        Command::Semantic(semantic) => semantic.run(lore, terminal),
        Command::Recall(recall) => recall.run(lore, terminal),
        Command::Show(one) => terminal.result(&features::find::show(lore, &one.id)?, render::details),
        Command::Detect(detect) => detect.run(lore, terminal),
        Command::Map(output) => output.run(&features::overview::map(lore)?, lore, terminal),
        Command::Summary(output) => output.run(&features::overview::summary(lore)?, lore, terminal),
        Command::Score(score) => score.run(lore, terminal),
        Command::Why(why) => why.run(lore, terminal),
        Command::Visualize(visualize) => visualize.run(lore, terminal),
        Command::Index(index) => index.run(lore, terminal),
        Command::Work(work) => work.run(lore, terminal),
        Command::Attach(attach) => attach.run(lore, terminal),
        Command::Watch(watch) => watch.run(lore, terminal),
        Command::Promote(promote) => written(promote.run(lore)?),
        Command::Demote(one) => written(features::curate::demote(lore, &one.id)?),
        Command::Share(many) => terminal.written_all(&features::curate::share(lore, &many.ids)?),
        Command::Impact(impact) => impact.run(lore, terminal),
        Command::Merge(merge) => merge.run(lore, terminal),
        Command::Review => review::run(lore, terminal),
        Command::Approve(approve) => approve.run(lore, terminal),
        Command::Reject(many) => terminal.written_all(&features::review::reject(lore, &many.ids)?),
        // `run_command_line` handles hooks before clap runs, and `start` handles the other three.
        Command::Hook { .. } | Command::Mcp(_) | Command::Completions { .. } | Command::Man => Ok(()),
        Command::Edit(edit) => written(edit.run(lore)?),
        Command::Forget(forget) => forget.run(lore, terminal),
        Command::Restore(many) => many.run(lore, terminal, features::curate::restore),
        Command::Mute(mute) => mute.run(lore, terminal, features::curate::mute),
        Command::Unmute(mute) => mute.run(lore, terminal, features::curate::unmute),
        Command::Undo { id } => terminal.written_all(&features::decision::undo(lore, id.as_deref())?),
        Command::Confirm(one) => written(features::curate::vote(lore, &one.id, Vote::Confirm)?),
        Command::Dispute(one) => written(features::curate::vote(lore, &one.id, Vote::Dispute)?),
        Command::Init(init) => init.run(lore, terminal),
        Command::Setup(setup) => return setup.run(lore, terminal),
        Command::Uninstall(uninstall) => return uninstall.run(lore, terminal),
        Command::Doctor(doctor) => return doctor.run(lore, terminal),
        Command::Learn(learn) => learn.run(lore, terminal),
        Command::Import(import) => import.run(lore, terminal),
        Command::Export(export) => export.run(lore, terminal),
        Command::Sync(sync) => sync.run(lore, terminal),
        Command::Source(source) => source.run(lore, terminal),
        Command::Projects(projects) => projects.run(lore, terminal),
    }
    .map(|()| ExitCode::SUCCESS)
}
