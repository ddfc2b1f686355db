//! `search` and `recall`.

use std::io::{self, IsTerminal};

use clap::Args;

use super::options::Filters;
use super::render;
use super::terminal::{Terminal, read_input};
use crate::features::{find, score};
use crate::lore::Lore;
use crate::model::{Error, Result};
use crate::storage::tally::Trigger;
use crate::text::output;

#[derive(Args)]
pub struct Search {
    /// Words, identifiers or part of an error
    #[arg(required = true)]
    words: Vec<String>,
    /// Search the project's source, which `index` has read, and not its entries
    #[arg(long, conflicts_with_all = ["layer", "kind", "status", "scope", "tag", "branch", "since", "all"])]
    code: bool,
    #[command(flatten)]
    filters: Filters,
}

impl Search {
    pub fn run(self, lore: &Lore, terminal: &Terminal) -> Result<()> {
        let filter = self.filters.or_limit(10);
        if self.code {
            return super::code::search(&self.words.join(" "), filter.limit, lore, terminal);
        }
        let progress = |done, total| super::semantic::show_embedding(terminal, done, total);
        let listing = find::search(lore, &self.words.join(" "), &filter, &progress)?;
        if listing.entries.is_empty() && !terminal.json {
            terminal.say([nothing("Nothing matches", filter.all)]);
        }
        score::printed(lore, Trigger::Search, &listing.entries);
        terminal.result(&listing, render::listing)
    }
}

#[derive(Args)]
pub struct Recall {
    /// Also those for other stacks and versions
    #[arg(long)]
    all: bool,
}

impl Recall {
    pub fn run(self, lore: &Lore, terminal: &Terminal) -> Result<()> {
        if io::stdin().is_terminal() {
            return Err(Error::usage("`recall` reads a command's output on stdin")
                .with_hint("try `cargo test 2>&1 | stacklore recall`"));
        }
        let listing =
            find::recall(lore, &read_input(lore, "-".as_ref(), |source| output::read(source))?, self.all)?;
        if listing.entries.is_empty() && !terminal.json {
            terminal.say([nothing("No lesson or fixed issue has this error", self.all)]);
        }
        score::printed(lore, Trigger::Error, &listing.entries);
        let issues = listing
            .entries
            .iter()
            .map(|entry| entry.state.map(|_| find::remedies(lore, entry.id)).transpose());
        let remedies = issues.collect::<Result<Vec<_>>>()?;
        terminal.result(&listing, |page, listing| {
            for (entry, remedies) in listing.entries.iter().zip(&remedies) {
                render::row(page, entry);
                entry.body.iter().flat_map(|body| body.lines()).for_each(|it| _ = page.plain("  ").line(it));
                for remedy in remedies.iter().flatten() {
                    render::row(page.plain("  "), remedy);
                    remedy
                        .body
                        .iter()
                        .flat_map(|body| body.lines())
                        .for_each(|it| _ = page.plain("    ").line(it));
                }
            }
        })
    }
}

fn nothing(what: &str, all: bool) -> String {
    if all { format!("{what}.") } else { format!("{what} here. `--all` includes other stacks.") }
}
