//! `init` and `inject`.

use std::process::ExitCode;

use clap::Args;

use super::render::{self, counted};
use super::terminal::{Page, Terminal};
use crate::agents::Agent;
use crate::agents::instructions::Action;
use crate::error::{Error, Result};
use crate::lore::{ContextRequest, InjectMode, Injected, Lore};

pub fn agent(name: &str) -> Result<Agent> {
    let names = || Agent::ALL.map(Agent::name).join(", ");
    Agent::named(name)
        .ok_or_else(|| Error::usage("no such agent").with_hint(format!("choose from {}", names())))
}

#[derive(Args)]
pub struct Init {
    /// Also write this agent's instruction file: claude, codex, gemini, cursor, windsurf, cline or copilot
    #[arg(long = "agent", value_name = "AGENT", value_parser = agent, value_delimiter = ',')]
    agents: Vec<Agent>,
    /// Create no overlay and change no tracked file
    #[arg(long)]
    private: bool,
    /// Say what would be done, and do nothing
    #[arg(long)]
    dry_run: bool,
}

impl Init {
    pub fn run(self, lore: &Lore, terminal: &Terminal) -> Result<()> {
        if self.private {
            let packet = lore.context(&ContextRequest::default())?;
            let entries = counted(packet.entries.len() + packet.omitted, "entry applies", "entries apply");
            return terminal.result(&Injected::default(), |page, _| {
                page.line("Nothing was written in the repo. Without an overlay, this project's entries stay private.");
                page.line(format!("{entries} here; `stacklore wrap AGENT` starts an agent with them."));
            });
        }
        let mode = if self.dry_run { InjectMode::DryRun } else { InjectMode::Write };
        let done = lore.init(&self.agents, mode)?;
        terminal.result(&done, |page, done| report(page, done, mode))?;
        terminal.say(&done.notices);
        let has_news = mode == InjectMode::Write && done.changed_files().next().is_some();
        terminal.say(has_news.then_some("Commit .stacklore/ and these files to share them with your team."));
        Ok(())
    }
}

#[derive(Args)]
pub struct Inject {
    /// The block's budget, which is saved in .stacklore/config.toml
    #[arg(short, long, value_name = "N")]
    tokens: Option<usize>,
    /// Change nothing, and fail if a block is out of date; for CI
    #[arg(long)]
    check: bool,
}

impl Inject {
    pub fn run(self, lore: &Lore, terminal: &Terminal) -> Result<ExitCode> {
        let mode = if self.check { InjectMode::Check } else { InjectMode::Write };
        let done = lore.inject(self.tokens, mode)?;
        let stale: Vec<&str> = done.changed_files().filter(|_| self.check).collect();
        terminal.result(&done, |page, done| {
            if stale.is_empty() {
                report(page, done, mode);
            }
        })?;
        terminal.say(&done.notices);
        if stale.is_empty() {
            return Ok(ExitCode::SUCCESS);
        }
        Err(Error::new(format!("the managed block is out of date in {}", stale.join(", ")))
            .with_hint("run `stacklore inject`, and commit what it changes"))
    }
}

fn report(page: &mut Page, done: &Injected, mode: InjectMode) {
    let verb = |did: &'static str, would: &'static str| if mode == InjectMode::DryRun { would } else { did };
    if done.created_overlay {
        page.line(format!("{} the overlay in .stacklore/.", verb("Created", "Would create")));
    }
    for (entries, action, direction) in [
        (&done.copied, verb("Copied", "Would copy"), "into the overlay"),
        (&done.withdrawn, verb("Took", "Would take"), "out of the overlay"),
    ] {
        if !entries.is_empty() {
            page.line(format!("{action} {} {direction}:", counted(entries.len(), "lesson", "lessons")));
            entries.iter().for_each(|entry| render::row(page.plain("  "), entry));
        }
    }
    for file in &done.files {
        page.line(match file.action {
            Action::Create => format!("{} {}.", verb("Created", "Would create"), file.path),
            Action::Update => format!("{} {}.", verb("Updated", "Would update"), file.path),
            Action::Remove => format!("{} the block out of {}.", verb("Took", "Would take"), file.path),
            Action::Unchanged => format!("{} is up to date.", file.path),
        });
    }
    if mode != InjectMode::DryRun {
        let omitted =
            if done.omitted > 0 { format!("; {} more did not fit", done.omitted) } else { String::new() };
        let lessons = counted(done.lessons, "lesson", "lessons");
        page.line(format!("The block has {lessons}, in {} of {} tokens{omitted}.", done.tokens, done.budget));
    }
}
