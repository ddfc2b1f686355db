//! The report of `import --from`.

use std::collections::BTreeMap;

use super::page::Page;
use super::render::{FAINT, counted};
use crate::features::import::{ImportReport, RecordReport, Verdict};
use crate::model::Layer;

/// How many records are named under one reason.
const NAMED: usize = 5;

pub fn report(page: &mut Page, done: &ImportReport) {
    let (records, sources) =
        (counted(done.read, "record", "records"), counted(done.sources.len(), "file", "files"));
    page.line(format!("Read {records} of {} from {sources}.", done.from.name()));
    let mut groups: BTreeMap<(usize, String), Vec<&RecordReport>> = BTreeMap::new();
    for account in &done.records {
        groups.entry((account.result as usize, outcome(account, done.dry_run))).or_default().push(account);
    }
    for ((_, outcome), accounts) in groups {
        page.line(format!("{:>5} {outcome}", accounts.len()));
        if accounts[0].result == Verdict::Skipped {
            name_some(page, &accounts, |account| account.text.clone().unwrap_or_default());
        }
    }
    let is_new = |account: &&RecordReport| matches!(account.result, Verdict::Added | Verdict::Proposed);
    let partial: Vec<_> = done.records.iter().filter(is_new).filter(|it| !it.remarks.is_empty()).collect();
    if !partial.is_empty() {
        page.line(format!("Of those, {} not whole:", counted(partial.len(), "is", "are")));
        name_some(page, &partial, |account| account.remarks.join("; "));
    }
    if done.dry_run {
        page.line("Nothing was written.");
    }
}

fn outcome(account: &RecordReport, dry_run: bool) -> String {
    let place = match (&account.project, account.layer) {
        (_, Some(Layer::Global)) => "the global layer".to_owned(),
        (Some(folder), _) => format!("the private layer of {}", folder.display()),
        (None, Some(Layer::Repo)) => "the repo's overlay (.stacklore/)".to_owned(),
        (None, _) => "this project's private layer".to_owned(),
    };
    let would = if dry_run { "would be " } else { "" };
    match account.result {
        Verdict::Added => format!("{would}added to {place}"),
        Verdict::Proposed => format!("{would}proposed for {place}; see `stacklore review`"),
        Verdict::Known => "here already".to_owned(),
        Verdict::Skipped => format!("skipped: {}", account.reason.as_deref().unwrap_or_default()),
    }
}

fn name_some(page: &mut Page, accounts: &[&RecordReport], about: impl Fn(&RecordReport) -> String) {
    for account in accounts.iter().take(NAMED) {
        page.plain("        ")
            .styled(FAINT, &account.source)
            .line(format!("  {}", about(account)).trim_end());
    }
    if accounts.len() > NAMED {
        page.line(format!("        and {} more, which `--json` lists", accounts.len() - NAMED));
    }
}
