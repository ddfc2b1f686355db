//! A project or one branch as a Markdown page, for whoever takes the work over.

use rustc_hash::{FxHashMap, FxHashSet};

use super::entries::entries;
use crate::features::find::Filter;
use crate::features::view::{EntryView, Markup, section};
use crate::features::work;
use crate::lore::Lore;
use crate::model::{Id, Kind, Result, State};

pub struct Handoff {
    pub text: String,
    /// How many of its entries are private or global, and so not in the repo.
    pub private: usize,
}

type Heading = (&'static str, fn(&EntryView) -> bool);

/// In page order. Each entry goes under the first heading whose test it passes.
const HEADINGS: &[Heading] = &[
    ("Branches", |it| it.is(Kind::Branch)),
    ("Plans", |it| it.is(Kind::Plan) && !it.is_done()),
    ("Open tasks", |it| it.is(Kind::Task) && !it.is_done()),
    ("Open issues", |it| it.state == Some(State::Open)),
    ("Decisions", |it| it.is(Kind::Decision)),
    ("Gotchas", |it| it.is(Kind::Gotcha)),
    ("Conventions", |it| it.is(Kind::Convention)),
    ("Patterns", |it| it.is(Kind::Pattern)),
    ("Fixed issues", |it| it.is(Kind::Issue)),
    ("Other attempts and fixes", |it| it.is(Kind::Attempt) || it.is(Kind::Fix)),
    ("Notes", |it| it.is(Kind::Note)),
    ("Bookmarks", |it| it.is(Kind::Bookmark)),
    ("Finished", EntryView::is_done),
    ("Changes", |it| it.is(Kind::Change)),
    ("Sessions", |it| it.is(Kind::Session)),
    ("Other entries", |_| true),
];

pub fn handoff(lore: &Lore, filter: &Filter) -> Result<Handoff> {
    // Another branch's overlay must be read from that branch's commits.
    let there = filter.branch.as_ref().and_then(|branch| work::on_branch(lore, branch).ok());
    let mut entries = entries(there.as_ref().unwrap_or(lore), filter)?.entries;
    // A session's text can be the user's prompt, so sessions are exported only when asked for.
    entries.retain(|it| filter.kind.is_some() || !it.is(Kind::Session));
    let private = entries.iter().filter(|it| it.layer.is_in_store()).count();
    let branch = filter.branch.as_ref().map(|it| format!(", branch {}", Markup::Markdown.code(it)));
    let mut text =
        format!("# {}{}\n", Markup::Markdown.text(&lore.project().name()), branch.unwrap_or_default());
    if entries.is_empty() {
        text += "\nNothing is recorded.\n";
    }

    let issues: FxHashSet<Id> = entries.iter().filter(|it| it.is(Kind::Issue)).map(|it| it.id).collect();
    let (mut by_issue, mut rest) = (FxHashMap::<Id, Vec<&EntryView>>::default(), Vec::new());
    for entry in &entries {
        match entry.issue.filter(|issue| issues.contains(issue) && !entry.is(Kind::Issue)) {
            Some(issue) => by_issue.entry(issue).or_default().push(entry),
            None => rest.push(entry),
        }
    }
    for (title, belongs) in HEADINGS {
        let rows: Vec<&EntryView> = rest.extract_if(.., |it| belongs(it)).collect();
        let row = |entry: &&EntryView| {
            let by_issue = by_issue.get(&entry.id).into_iter().flatten();
            let step = |it: &&EntryView| {
                format!("\n  - {}: {}", Markup::Markdown.text(&it.kind.to_string()), list_item(it, "    "))
            };
            list_item(entry, "  ") + &by_issue.map(step).collect::<String>()
        };
        text += &section(title, rows.iter().map(row), 0);
    }
    Ok(Handoff { text, private })
}

/// An entry as a Markdown list item, with its body and its error in code blocks indented by `indent`.
fn list_item(entry: &EntryView, indent: &str) -> String {
    let mut text = Markup::Markdown.entry_within(entry, usize::MAX);
    for long in entry.body.iter().chain(&entry.error).chain(&entry.errors) {
        let long = crate::text::gate::printable(long);
        let longest_run = long.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest_run.max(2) + 1);
        let lines = std::iter::once(fence.as_str()).chain(long.lines()).chain([fence.as_str()]);
        text.extend(lines.map(|line| format!("\n{indent}{line}")));
    }
    text
}
