//! Parses projectmem's data: a repository's event log, the global files, and an export of the global files.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::row::{Row, parse_rows};
use super::{Audience, Item, Owner, Record, UnresolvedPackage, markdown};
use crate::git::is_conflict_marker;
use crate::model::{Kind, lesson_in, path_of};

const BACKFILL_NOTES: [&str; 2] = ["Auto-backfilled", "Created during backfill"];

/// `None` if the text is not projectmem's.
pub fn read(text: &str) -> Option<Vec<Item>> {
    let whole: Value = serde_json::from_str(text).unwrap_or_default();
    if whole["gotchas"].is_array() || whole["patterns"].is_array() {
        let mut items = parse_rows(whole.rows("gotchas"), |row| Ok(gotcha(row)));
        items.extend(parse_rows(whole.rows("patterns"), |row| Ok(pattern(row))));
        items.extend(preferences(&whole.text("preferences").unwrap_or_default()));
        return Some(items);
    }
    let (mut log, mut items) = (EventLog::default(), Vec::new());
    for (number, line) in (1_usize..).zip(text.lines()) {
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() || is_conflict_marker(line) {
            continue;
        }
        let record = match serde_json::from_str::<Value>(line) {
            Ok(row) if row.get("gotcha").is_some() => Ok(gotcha(&row)),
            Ok(row) if row.get("pattern").is_some() => Ok(pattern(&row)),
            Ok(row) if is_snooze(&row) => Err("it only logs a snooze of projectmem's warnings".to_owned()),
            Ok(row) if row.get("summary").is_some() => Ok(log.event(&row)),
            Ok(_) => Err("the line is not a projectmem event, gotcha or pattern".to_owned()),
            Err(_) => Err("the line is not JSON; fix it and import again".to_owned()),
        };
        items.push(Item { position: number.to_string(), record });
    }
    (items.is_empty() || items.iter().any(|item| item.record.is_ok())).then_some(items)
}

fn is_snooze(row: &Value) -> bool {
    row["type"] == "note" && row.text("summary").is_some_and(|it| it.starts_with("precheck warnings snoozed"))
}

/// Each paragraph or bullet of `stack_preferences.md` becomes a proposal for the user to review.
pub fn preferences(text: &str) -> Vec<Item> {
    let own = |record| Record { owner: Owner::User, ..record };
    markdown::prose(text).into_iter().map(|item| Item { record: item.record.map(own), ..item }).collect()
}

#[derive(Default)]
struct EventLog {
    /// The key and file of each issue, by issue number. After a git merge, several can share a number.
    issues: FxHashMap<String, Vec<(String, Option<String>)>>,
    /// Counts the events that have no id, so that identical ones get different keys.
    occurrences: FxHashMap<String, usize>,
}

impl EventLog {
    fn event(&mut self, row: &Value) -> Record {
        let (mut key, summary) = (row.key(), row.text("summary").unwrap_or_default());
        if row.text("id").is_none() {
            let count = *self.occurrences.entry(key.clone()).and_modify(|count| *count += 1).or_default();
            key = format!("{key}-{count}");
        }
        let (word, lesson) = (row.text("type").unwrap_or_default(), lesson_in(&summary).map(str::trim));
        let (kind, tag) = match word.to_lowercase().as_str() {
            "issue" => (Kind::Issue, None),
            "attempt" => (Kind::Attempt, None),
            "fix" => (Kind::Fix, None),
            "decision" => (Kind::Decision, None),
            "note" if lesson.is_some() => (Kind::Gotcha, None),
            "note" => (Kind::Note, None),
            _ => (Kind::Note, Some(word)),
        };
        let lesson = lesson.filter(|_| kind == Kind::Gotcha).map(str::to_owned);
        let (notes, location) = (row.text("notes"), row.text("location"));
        let is_backfill = |notes: &String| BACKFILL_NOTES.iter().any(|start| notes.starts_with(start));
        let is_captured = row["auto_captured"] == true || notes.as_ref().is_some_and(is_backfill);
        let commit = row.text("git_commit").map(|hash| format!("commit:{hash}"));
        let path = location.as_deref().map(|location| path_of(location).to_owned());
        let issue = row.text("issue_id").and_then(|number| self.issue_key(number, kind, &key, path));
        Record {
            key,
            audience: if is_captured { Audience::FromGit } else { Audience::Team },
            kind,
            family: lesson.clone(),
            text: lesson.unwrap_or(summary),
            body: notes,
            files: row.texts("files"),
            location,
            tags: [tag, is_captured.then(|| "captured".to_owned()), commit].into_iter().flatten().collect(),
            outcome: row.text("outcome").and_then(|word| word.parse().ok()),
            created: row.time("timestamp"),
            issue,
            supersedes: row.text("supersedes"),
            ..Record::default()
        }
    }

    /// The key of the issue that an event belongs to. Among issues with the same number, that is the one in
    /// the event's file, or else the latest.
    fn issue_key(&mut self, number: String, kind: Kind, key: &str, path: Option<String>) -> Option<String> {
        let issues = self.issues.entry(number.clone()).or_default();
        if kind == Kind::Issue {
            issues.push((key.to_owned(), path));
            return None;
        }
        let in_its_file = issues.iter().rfind(|(_, at)| path.is_some() && *at == path);
        Some(in_its_file.or(issues.last()).map_or(number, |(key, _)| key.clone()))
    }
}

fn gotcha(row: &Value) -> Record {
    let text = row.text("gotcha").unwrap_or_default();
    let text = lesson_in(&text).unwrap_or(&text).trim().to_owned();
    Record {
        key: row.key(),
        owner: Owner::User,
        kind: Kind::Gotcha,
        // projectmem copies a project's gotchas into its global file. A shared family marks them as copies.
        family: Some(text.clone()),
        text,
        tags: row.tags(),
        created: row.time("discovered"),
        library: Some(UnresolvedPackage {
            name: row.text("library").unwrap_or_default(),
            range: row.text("version_range"),
            learned_in: row.text("source_project"),
        }),
        ..Record::default()
    }
}

fn pattern(row: &Value) -> Record {
    Record {
        key: row.key(),
        owner: Owner::User,
        kind: Kind::Pattern,
        text: row.text("pattern").unwrap_or_default(),
        tags: row.tags(),
        stacks: row.tags(),
        created: row.time("created"),
        ..Record::default()
    }
}
