//! claude-project-memory: one project's file, whose records repeat across its branches.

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

/// `None` if the file is not a project's.
pub fn read(file: &Value) -> Option<Vec<Item>> {
    let owner = Owner::Folder(file.text("projectPath")?.into());
    let branches = file["branches"].as_object().into_iter().flatten();
    let (mut items, mut met) = (Vec::new(), FxHashSet::default());
    for (name, part) in [(None, file)].into_iter().chain(branches.map(|(name, part)| (Some(name), part))) {
        let rows = FIELDS.iter().flat_map(|&(field, read)| {
            let single = Some(&part[field]).filter(|row| row.is_object());
            part.rows(field).iter().chain(single).flat_map(read)
        });
        for record in rows.chain(name.and_then(|name| purpose(name, part))) {
            if met.insert(record.key.clone()) {
                let is_undated = record.created.is_none();
                let (branch, created) =
                    (record.branch.or(name.cloned()), record.created.or(part.time("lastUpdated")));
                items.push(Item::of(Record { owner: owner.clone(), branch, created, is_undated, ..record }));
            }
        }
    }
    Some(items)
}

fn common(row: &Value, kind: Kind, text: &str) -> Record {
    Record {
        key: row.key(),
        kind,
        text: row.text(text).unwrap_or_default(),
        created: row.time("timestamp").or(row.time("createdAt")),
        branch: row.text("branch"),
        ..Record::default()
    }
}

fn work(row: &Value, kind: Kind, text: &str) -> Record {
    let progress = row.text("status").map(|status| match status.replace('-', "_").as_str() {
        "completed" | "done" | "cancelled" | "abandoned" => Progress::Done,
        "in_progress" | "active" => Progress::Begun,
        "blocked" => Progress::Blocked,
        _ => Progress::Todo,
    });
    Record { audience: Audience::Private, progress, ..common(row, kind, text) }
}

fn note(row: &Value) -> Vec<Record> {
    vec![common(row, Kind::Note, "content")]
}

fn decision(row: &Value) -> Vec<Record> {
    let text = [row.text("title"), row.text("chosen")].into_iter().flatten().collect::<Vec<_>>().join(": ");
    let body = paragraphs([("", row.text("reasoning")), ("Alternatives: ", row.prose("alternatives"))]);
    vec![Record { text, body, ..common(row, Kind::Decision, "title") }]
}

/// An issue, and its fix once it has one.
fn error(row: &Value) -> Vec<Record> {
    let issue = Record { files: row.texts("filesInvolved"), ..common(row, Kind::Issue, "error") };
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
    vec![Record { body, ..work(row, Kind::Task, "title") }]
}

fn plan(row: &Value) -> Vec<Record> {
    let step = |step: &Value| {
        let mark =
            if work(step, Kind::Task, "description").progress == Some(Progress::Done) { 'x' } else { ' ' };
        Some(format!("[{mark}] {}", step.text("description")?))
    };
    let body = row.rows("steps").iter().filter_map(step).reduce(|all, step| format!("{all}\n{step}"));
    let plan = work(row, Kind::Plan, "summary");
    vec![Record { key: format!("plan/{}", plan.text), body, ..plan }]
}

fn bookmark(row: &Value) -> Vec<Record> {
    let line = row.text("line").map(|line| format!(":{line}")).unwrap_or_default();
    let files = row.text("file").map(|file| file + &line).into_iter().collect();
    vec![Record { files, ..work(row, Kind::Bookmark, "label") }]
}

fn session(row: &Value) -> Vec<Record> {
    vec![Record { tags: vec![SUMMARY.to_owned()], ..work(row, Kind::Session, "summary") }]
}

fn purpose(name: &str, branch: &Value) -> Option<Record> {
    let link = branch.text("linkedPR");
    let text = branch.text("purpose").or(link.clone())?;
    Some(Record { key: format!("branch/{name}"), text, link, ..work(branch, Kind::Branch, "purpose") })
}
