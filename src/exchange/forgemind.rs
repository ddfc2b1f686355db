//! forgemind-brain's database. Unverified: it follows a reading of schema 5, and no run of the tool.

use serde_json::Value;

use super::record::paragraphs;
use super::row::{Row, each};
use super::{Audience, Item, Owner, Record};
use crate::model::{Kind, one_line};

pub const TABLES: [&str; 3] = ["entries", "history", "documents"];

/// `None` if the tables are not forgemind's.
pub fn read(tables: &Value) -> Option<Vec<Item>> {
    let mut items = each(tables["entries"].as_array()?, entry);
    items.extend(each(tables.rows("history"), session));
    let mut documents: Vec<&Value> = tables.rows("documents").iter().collect();
    documents.sort_by_key(|row| row.time("created_at"));
    items.extend(each(documents, document));
    Some(items)
}

fn common(row: &Value) -> Record {
    Record {
        key: row.key(),
        owner: row.text("project").map_or(Owner::User, |folder| Owner::Folder(folder.into())),
        created: row.time("created_at").or(row.time("at")),
        ..Record::default()
    }
}

fn audience(row: &Value) -> Result<Audience, String> {
    match row["status"].as_str().unwrap_or("of no status") {
        "approved" | "accepted" => Ok(Audience::Team),
        "superseded" if row.text("superseded_by").is_some() => Ok(Audience::Team),
        "recorded" => Ok(Audience::Private),
        "proposed" => Ok(Audience::Review),
        status => Err(format!("it is {status} in forgemind")),
    }
}

fn entry(row: &Value) -> Result<Record, String> {
    let kind = row.text("kind").and_then(|word| word.parse().ok()).filter(|kind: &Kind| kind.is_lesson());
    let is_path = |item: &String| item.contains(['/', '.']) && !item.contains(' ') && !item.contains("://");
    let (files, evidence): (Vec<_>, Vec<_>) = row.texts("evidence").into_iter().partition(is_path);
    let evidence = Some(evidence.join("; ")).filter(|text| !text.is_empty());
    Ok(Record {
        audience: audience(row)?,
        kind: kind.unwrap_or(Kind::Gotcha),
        text: row.text("text").unwrap_or_default(),
        body: paragraphs([("", row.text("reason")), ("Evidence: ", evidence)]),
        files,
        ..common(row)
    })
}

fn session(row: &Value) -> Result<Record, String> {
    let (title, summary) = (unless_prompt(row.text("title"), row), unless_prompt(row.text("summary"), row));
    let mut said = title.into_iter().chain(summary);
    Ok(Record {
        audience: Audience::Private,
        kind: Kind::Session,
        text: said.next().ok_or(ONLY_PROMPTS)?,
        body: paragraphs([("", said.next()), ("Outcome: ", row.text("outcome"))]),
        files: row.texts("files"),
        ..common(row)
    })
}

fn document(row: &Value) -> Result<Record, String> {
    let (fields, audience) = (row.nested("fields"), audience(row)?);
    let part = |label, field| (label, unless_prompt(fields.prose(field), &fields));
    if row["kind"] == "adr" {
        let body = paragraphs([
            part("Context: ", "context"),
            part("Decision: ", "decision"),
            part("Alternatives: ", "alternatives"),
            part("Consequences: ", "consequences"),
        ]);
        return Ok(Record {
            audience,
            kind: Kind::Decision,
            text: row.text("title").unwrap_or_default(),
            body: body.or(row.text("body")),
            supersedes: row.text("supersedes"),
            ..common(row)
        });
    }
    // A recipe's own Markdown may quote its prompts, so the body is made from its other fields.
    Ok(Record {
        audience,
        kind: Kind::Pattern,
        text: unless_prompt(row.text("title"), &fields).or(part("", "plan").1).ok_or(ONLY_PROMPTS)?,
        body: paragraphs([
            part("Goal: ", "goal"),
            part("Plan: ", "plan"),
            part("Dead ends: ", "deadEnds"),
            part("Verification: ", "verification"),
            part("Outcome: ", "outcome"),
        ]),
        files: fields.texts("files"),
        tags: vec!["recipe".to_owned()],
        ..common(row)
    })
}

const ONLY_PROMPTS: &str = "it holds no text but prompts, and those are not imported";

/// A title or a goal may be no more than the start of what the user typed.
fn unless_prompt(text: Option<String>, row: &Value) -> Option<String> {
    let start = one_line(text.as_ref()?.trim_end_matches(['…', '.']));
    text.filter(|_| !row.texts("prompts").iter().any(|prompt| one_line(prompt).starts_with(&start)))
}
