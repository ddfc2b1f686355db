//! The report of `import --from`.

use std::collections::BTreeMap;

use super::page::Page;
use super::render::{FAINT, counted};
use crate::features::import::{ImportReport, RecordReport, Verdict};
use crate::model::Layer;

/// How many records are listed for each reason.
const MAX_LISTED: usize = 5;

pub fn report(page: &mut Page, done: &ImportReport) {
    let (records, sources) =
        (counted(done.read, "record", "records"), counted(done.sources.len(), "file", "files"));
    page.line(format!("Read {records} of {} from {sources}.", done.from.name()));
    let mut groups: BTreeMap<(usize, String), Vec<&RecordReport>> = BTreeMap::new();
    for record in &done.records {
        groups.entry((record.result as usize, outcome(record, done.dry_run))).or_default().push(record);
    }
    for ((_, outcome), records) in groups {
        page.line(format!("{:>5} {outcome}", records.len()));
        if records[0].result == Verdict::Skipped {
            list_first(page, &records, |record| record.text.clone().unwrap_or_default());
        }
    }
    let is_new = |record: &&RecordReport| matches!(record.result, Verdict::Added | Verdict::Proposed);
    let partial: Vec<_> = done.records.iter().filter(is_new).filter(|it| !it.remarks.is_empty()).collect();
    if !partial.is_empty() {
        page.line(format!("Of those, {} incomplete:", counted(partial.len(), "is", "are")));
        list_first(page, &partial, |record| record.remarks.join("; "));
    }
    if done.dry_run {
        page.line("Nothing was written.");
    }
}

fn outcome(record: &RecordReport, dry_run: bool) -> String {
    let place = match (&record.project, record.layer) {
        (_, Some(Layer::Global)) => "the global layer".to_owned(),
        (Some(folder), _) => format!("the private layer of {}", folder.display()),
        (None, Some(Layer::Repo)) => "the repo's overlay (.stacklore/)".to_owned(),
        (None, _) => "this project's private layer".to_owned(),
    };
    let would = if dry_run { "would be " } else { "" };
    match record.result {
        Verdict::Added => format!("{would}added to {place}"),
        Verdict::Proposed => format!("{would}proposed for {place}; see `stacklore review`"),
        Verdict::Known => "here already".to_owned(),
        Verdict::Skipped => format!("skipped: {}", record.reason.as_deref().unwrap_or_default()),
    }
}

fn list_first(page: &mut Page, records: &[&RecordReport], about: impl Fn(&RecordReport) -> String) {
    for record in records.iter().take(MAX_LISTED) {
        page.plain("        ").styled(FAINT, &record.source).line(format!("  {}", about(record)).trim_end());
    }
    if records.len() > MAX_LISTED {
        page.line(format!("        and {} more, which `--json` lists", records.len() - MAX_LISTED));
    }
}
