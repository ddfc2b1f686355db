//! Parses DevMind's database tables, or its JSON backup of them.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::row::{Row, parse_rows};
use super::{Audience, Item, Owner, Record};
use crate::model::Kind;

pub const TABLES: [&str; 5] = ["projects", "sessions", "contexts", "context_files", "relationships"];

/// `None` if the tables are not DevMind's.
pub fn read(tables: &Value) -> Option<Vec<Item>> {
    let tables = tables.get("data").unwrap_or(tables);
    let mut contexts: Vec<&Value> = tables["contexts"].as_array()?.iter().collect();
    // Issues come first, so that their fixes can refer to them.
    contexts.sort_by_cached_key(|row| (kind_of(row) != Kind::Issue, row.time("created_at")));
    let column = |table: &str, field: &str| -> FxHashMap<String, String> {
        tables.rows(table).iter().filter_map(|row| Some((row.key(), row.text(field)?))).collect()
    };
    let (folders, projects) = (column("projects", "path"), column("sessions", "project_id"));
    let mut files: FxHashMap<String, Vec<String>> = FxHashMap::default();
    for row in tables.rows("context_files") {
        files.entry(row.text("context_id").unwrap_or_default()).or_default().extend(file(row));
    }
    let fixes = tables.rows("relationships").iter().filter(|row| row["type"] == "fixes");
    let fixes: FxHashMap<String, String> =
        fixes.filter_map(|row| row.text("from_context_id").zip(row.text("to_context_id"))).collect();

    Some(parse_rows(contexts, |row| {
        if row["type"] == "conversation" {
            return Err("it is a conversation, and prompts are not imported".to_owned());
        }
        let folder = row.text("session_id").and_then(|session| folders.get(projects.get(&session)?));
        let folder = folder.ok_or("its session or its project is missing from the source")?;
        let (key, metadata) = (row.key(), row.nested("metadata"));
        let changed = metadata.rows("files_changed").iter().filter_map(file);
        let is_explicit = metadata["memory_source"] == "user_explicit";
        let issue = fixes.get(&key).cloned();
        Ok(Record {
            owner: Owner::Folder(folder.into()),
            audience: if is_explicit { Audience::Team } else { Audience::Private },
            kind: if issue.is_some() { Kind::Fix } else { kind_of(row) },
            text: row.text("content").unwrap_or_default(),
            files: files.remove(&key).unwrap_or_else(|| changed.chain(file(row)).collect()),
            tags: row.tags().into_iter().chain((!is_explicit).then(|| "captured".to_owned())).collect(),
            created: row.time("created_at"),
            branch: metadata.text("git_branch"),
            issue,
            key,
            ..Record::default()
        })
    }))
}

fn kind_of(context: &Value) -> Kind {
    match context["type"].as_str() {
        Some("bug_report" | "error") => Kind::Issue,
        Some("bug_fix" | "solution") => Kind::Fix,
        Some("design") => Kind::Decision,
        Some("learning") => Kind::Gotcha,
        _ => Kind::Note,
    }
}

fn file(row: &Value) -> Option<String> {
    let (path, line) = (row.text("file_path")?, row.nested("line_ranges")[0][0].as_u64());
    Some(line.map(|line| format!("{path}:{line}")).unwrap_or(path))
}
