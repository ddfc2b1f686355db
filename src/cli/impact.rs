//! `impact`.

use clap::Args;

use super::render::{self, HEADING};
use super::terminal::{Page, Terminal};
use crate::error::Result;
use crate::lore::{Impact, Lore};

#[derive(Args)]
pub struct OfUpgrade {
    /// The new version, like npm:express@5 [default: the uncommitted changes to manifests and lockfiles]
    scope: Option<String>,
}

impl OfUpgrade {
    pub fn run(self, lore: &Lore, terminal: &Terminal) -> Result<()> {
        terminal.result(&lore.impact(self.scope.as_deref())?, report)
    }
}

fn report(page: &mut Page, impact: &Impact) {
    if impact.changes.is_empty() {
        page.line("No direct dependency changes.");
        return;
    }
    for bump in &impact.changes {
        let [from, to] = [&bump.from, &bump.to].map(|version| version.as_deref().unwrap_or("not used"));
        page.line(format!("{}: {from} -> {to}", bump.subject));
    }
    for (heading, entries) in [("Start to apply", &impact.starts), ("Stop applying", &impact.stops)] {
        if !entries.is_empty() {
            page.plain("\n").styled(HEADING, heading).plain("\n");
            entries.iter().for_each(|entry| render::row(page.plain("  "), entry));
        }
    }
    if impact.starts.is_empty() && impact.stops.is_empty() {
        page.line("No lesson starts or stops applying.");
    }
}
