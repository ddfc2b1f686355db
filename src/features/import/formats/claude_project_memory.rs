//! Parses one project's file of claude-project-memory. A record can appear under several branches.

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::record::paragraphs;
use super::row::Row;
use super::{Audience, Item, Owner, Record};
use crate::model::{Kind, Progress, SUMMARY};

type Reader = fn(&Value) -> Vec<Record>;

const FIELDS: [(&str, Reader); 8] = [
    ("notes", note),
    ("decisions", decision),
    ("errors", error),
    ("tasks", task),
    ("bookmarks", bookmark),
    ("sessionHistory", session),
    ("currentPlan", plan),
    ("plan", plan),
];

/// `None` if the JSON is not a project file.
pub fn read(file: &Value) -> Option<Vec<Item>> {
    let owner = Owner::Folder(file.text("projectPath")?.into());
    let branches = file["branches"].as_object().into_iter().flatten();
    let (mut items, mut seen) = (Vec::new(), FxHashSet::default());
    let branches = branches.map(|(name, section)| (Some(name), section));
    for (name, section) in [(None, file)].into_iter().chain(branches) {
        let rows = FIELDS.iter().flat_map(|&(field, read)| {
            let single = Some(&section[field]).filter(|row| row.is_object());
            section.rows(field).iter().chain(single).flat_map(read)
        });
        for record in rows.chain(name.and_then(|name| purpose(name, section))) {
            if seen.insert(record.key.clone()) {
                let is_undated = record.created.is_none();
                let (branch, created) =
                    (record.branch.or(name.cloned()), record.created.or(section.time("lastUpdated")));
                let record = Record { owner: owner.clone(), branch, created, is_undated, ..record };
                items.push(Item { position: record.key.clone(), record: Ok(record) });
            }
        }
    }
    Some(items)
}

fn base_record(row: &Value, kind: Kind, text: &str) -> Record {
    Record {
        key: row.key(),
        kind,
        text: row.text(text).unwrap_or_default(),
        created: row.time("timestamp").or(row.time("createdAt")),
        branch: row.text("branch"),
        ..Record::default()
    }
}

fn progress(row: &Value) -> Option<Progress> {
    row.text("status").map(|status| match status.replace('-', "_").as_str() {
        "completed" | "done" | "cancelled" | "abandoned" => Progress::Done,
        "in_progress" | "active" => Progress::Started,
        "blocked" => Progress::Blocked,
        _ => Progress::Todo,
    })
}

fn work_record(row: &Value, kind: Kind, text: &str) -> Record {
    Record { audience: Audience::Private, progress: progress(row), ..base_record(row, kind, text) }
}

fn note(row: &Value) -> Vec<Record> {
    vec![base_record(row, Kind::Note, "content")]
}

fn decision(row: &Value) -> Vec<Record> {
    let text = [row.text("title"), row.text("chosen")].into_iter().flatten().collect::<Vec<_>>().join(": ");
    let body = paragraphs([("", row.text("reasoning")), ("Alternatives: ", row.joined("alternatives"))]);
    vec![Record { text, body, ..base_record(row, Kind::Decision, "title") }]
}

/// An error becomes an issue, plus a fix if it was resolved.
fn error(row: &Value) -> Vec<Record> {
    let issue = Record { files: row.texts("filesInvolved"), ..base_record(row, Kind::Issue, "error") };
    let resolved = (row["resolved"] == true).then(|| format!("Resolved: {}", issue.text));
    let fix = row.text("resolution").or(resolved).map(|text| Record {
        key: format!("{}/fix", issue.key),
        kind: Kind::Fix,
        text,
        issue: Some(issue.key.clone()),
        ..issue.clone()
    });
    [issue].into_iter().chain(fix).collect()
}

fn task(row: &Value) -> Vec<Record> {
    let body = paragraphs([("", row.text("details")), ("Assigned to: ", row.text("assignedTo"))]);
    vec![Record { body, ..work_record(row, Kind::Task, "title") }]
}

fn plan(row: &Value) -> Vec<Record> {
    let step = |step: &Value| {
        let mark = if progress(step) == Some(Progress::Done) { 'x' } else { ' ' };
        Some(format!("[{mark}] {}", step.text("description")?))
    };
    let body = row.rows("steps").iter().filter_map(step).reduce(|all, step| format!("{all}\n{step}"));
    let plan = work_record(row, Kind::Plan, "summary");
    vec![Record { key: format!("plan/{}", plan.text), body, ..plan }]
}

fn bookmark(row: &Value) -> Vec<Record> {
    let line = row.text("line").map(|line| format!(":{line}")).unwrap_or_default();
    let files = row.text("file").map(|file| file + &line).into_iter().collect();
    vec![Record { files, ..work_record(row, Kind::Bookmark, "label") }]
}

fn session(row: &Value) -> Vec<Record> {
    vec![Record { tags: vec![SUMMARY.to_owned()], ..work_record(row, Kind::Session, "summary") }]
}

fn purpose(name: &str, branch: &Value) -> Option<Record> {
    let link = branch.text("linkedPR");
    let text = branch.text("purpose").or(link.clone())?;
    Some(Record { key: format!("branch/{name}"), text, link, ..work_record(branch, Kind::Branch, "purpose") })
}
