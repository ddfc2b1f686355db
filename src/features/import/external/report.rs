//! The report of an import, which says what happened to each record.

use std::path::PathBuf;

use serde::Serialize;

use super::ImportRequest;
use crate::features::import::formats::{Item, Tool};
use crate::model::{Id, Kind, Layer, excerpt, one_line};
use crate::os::files::Effect;
use crate::text::gate::Gate;

/// `read` is the sum of the four counts after it.
#[derive(Debug, Serialize)]
pub struct ImportReport {
    pub from: Tool,
    pub dry_run: bool,
    pub sources: Vec<PathBuf>,
    pub read: usize,
    pub added: usize,
    pub proposed: usize,
    pub known: usize,
    pub skipped: usize,
    pub records: Vec<RecordReport>,
    pub notices: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Added,
    Proposed,
    Known,
    Skipped,
}

/// One record's line in the report.
#[derive(Debug, Serialize)]
pub struct RecordReport {
    /// The file, and the line or the tool's id.
    pub source: String,
    pub kind: Option<Kind>,
    pub text: Option<String>,
    pub result: Verdict,
    pub reason: Option<String>,
    /// The entries that it became: several for a lesson of several stacks.
    pub ids: Vec<Id>,
    pub layer: Option<Layer>,
    /// The project that it went to, or `None` for the current project.
    pub project: Option<PathBuf>,
    /// The parts of it that were left out.
    pub remarks: Vec<String>,
}

impl RecordReport {
    /// The result is `Skipped` until the importer writes the record.
    pub fn of(gate: Gate, file: &str, item: &Item) -> Self {
        let record = item.record.as_ref().ok();
        let position = excerpt(&one_line(&gate.text(&item.position)), 60);
        Self {
            source: if position.is_empty() { file.to_owned() } else { format!("{file}:{position}") },
            kind: record.map(|record| record.kind),
            text: record.map(|record| excerpt(&one_line(&gate.text(&record.text)), 80)),
            result: Verdict::Skipped,
            reason: None,
            ids: Vec::new(),
            layer: None,
            project: None,
            remarks: Vec::new(),
        }
    }
}

impl ImportReport {
    pub fn new(
        request: ImportRequest,
        sources: Vec<PathBuf>,
        records: Vec<RecordReport>,
        notices: Vec<String>,
    ) -> Self {
        let count = |verdict| records.iter().filter(|report| report.result == verdict).count();
        Self {
            from: request.tool,
            dry_run: request.effect == Effect::DryRun,
            sources,
            read: records.len(),
            added: count(Verdict::Added),
            proposed: count(Verdict::Proposed),
            known: count(Verdict::Known),
            skipped: count(Verdict::Skipped),
            records,
            notices,
        }
    }
}
