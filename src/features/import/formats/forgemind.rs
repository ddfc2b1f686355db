//! Parses forgemind-brain's database. Unverified: written from its schema 5, without running the tool.

use serde_json::Value;

use super::record::paragraphs;
use super::row::{Row, parse_rows};
use super::{Audience, Item, Owner, Record};
use crate::model::{Kind, one_line};

pub const TABLES: [&str; 3] = ["entries", "history", "documents"];

/// `None` if the tables are not forgemind's.
pub fn read(tables: &Value) -> Option<Vec<Item>> {
    let mut items = parse_rows(tables["entries"].as_array()?, entry);
    items.extend(parse_rows(tables.rows("history"), session));
    let mut documents: Vec<&Value> = tables.rows("documents").iter().collect();
    documents.sort_by_key(|row| row.time("created_at"));
    items.extend(parse_rows(documents, document));
    Some(items)
}

fn base_record(row: &Value) -> Record {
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
    let evidence = (!evidence.is_empty()).then(|| evidence.join("; "));
    Ok(Record {
        audience: audience(row)?,
        kind: kind.unwrap_or(Kind::Gotcha),
        text: row.text("text").unwrap_or_default(),
        body: paragraphs([("", row.text("reason")), ("Evidence: ", evidence)]),
        files,
        ..base_record(row)
    })
}

fn session(row: &Value) -> Result<Record, String> {
    let (title, summary) = (unless_prompt(row.text("title"), row), unless_prompt(row.text("summary"), row));
    let mut texts = title.into_iter().chain(summary);
    Ok(Record {
        audience: Audience::Private,
        kind: Kind::Session,
        text: texts.next().ok_or(ONLY_PROMPTS)?,
        body: paragraphs([("", texts.next()), ("Outcome: ", row.text("outcome"))]),
        files: row.texts("files"),
        ..base_record(row)
    })
}

fn document(row: &Value) -> Result<Record, String> {
    let (fields, audience) = (row.nested("fields"), audience(row)?);
    let part = |label, field| (label, unless_prompt(fields.joined(field), &fields));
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
            ..base_record(row)
        });
    }
    // A recipe's Markdown may quote the user's prompts, so the body is built from its other fields.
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
        ..base_record(row)
    })
}

const ONLY_PROMPTS: &str = "it contains only prompts, which are not imported";

/// Drops `text` if it is only the start of one of the user's prompts, as a title or a goal can be.
fn unless_prompt(text: Option<String>, row: &Value) -> Option<String> {
    let start = one_line(text.as_ref()?.trim_end_matches(['…', '.']));
    text.filter(|_| !row.texts("prompts").iter().any(|prompt| one_line(prompt).starts_with(&start)))
}
