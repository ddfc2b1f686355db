//! Formats entries for the terminal.

use anstyle::{AnsiColor, Style};

use super::page::Page;
use crate::features::change::Written;
use crate::features::check::Finding;
use crate::features::find::Details;
use crate::features::view::{EntryView, Listing};
use crate::features::why::DeliveryView;
use crate::model::{PERSON, excerpt, one_line};
use crate::retrieval::packet::scope_label;
use crate::storage::tally::Trigger;

pub const ID: Style = AnsiColor::Yellow.on_default();
pub const LABEL: Style = AnsiColor::Cyan.on_default();
pub const FAINT: Style = Style::new().dimmed();
pub const HEADING: Style = Style::new().bold();

/// `1 lesson`, `2 lessons`.
pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// The lines of `text`, if there is any, each after `indent`.
pub fn indented(page: &mut Page, indent: &str, text: Option<&str>) {
    text.unwrap_or_default().lines().for_each(|line| _ = page.plain(indent).line(line));
}

/// An entry as one row of a list.
pub fn row(page: &mut Page, entry: &EntryView) {
    page.styled(ID, entry.id.short()).styled(FAINT, format!("  {:<10} {:<7}  ", entry.kind, entry.layer));
    summary_line(page, entry);
}

/// An entry's scopes, files and text, then remarks such as "muted".
pub fn summary_line(page: &mut Page, entry: &EntryView) {
    let files = entry.files.iter().filter(|_| entry.layer.is_project()).cloned();
    let labels: Vec<String> = entry.scopes.iter().map(|scope| scope_label(scope)).chain(files).collect();
    if !labels.is_empty() {
        page.styled(LABEL, one_line(&labels.join(", "))).plain(": ");
    }
    page.plain(if entry.purged { "(purged)".to_owned() } else { one_line(&entry.text) });
    let remarks = [
        entry.source.as_ref().and(entry.provenance()),
        entry.muted.then(|| "muted".to_owned()),
        entry.stale.map(|why| format!("stale: {why}")),
    ];
    let remarks: Vec<String> = entry.labels().chain(remarks.into_iter().flatten()).collect();
    if !remarks.is_empty() {
        page.styled(FAINT, format!(" ({})", remarks.join(", ")));
    }
    page.plain("\n");
}

/// The notice for an empty result. `all` is whether `--all` was given.
pub fn none_found(what: &str, all: bool) -> String {
    if all { format!("{what}.") } else { format!("{what} here. `--all` includes other stacks.") }
}

pub fn listing(page: &mut Page, listing: &Listing) {
    listing.entries.iter().for_each(|entry| row(page, entry));
    omitted_line(page, listing.omitted);
}

pub fn omitted_line(page: &mut Page, omitted: usize) {
    if omitted > 0 {
        page.styled_line(FAINT, format!("{omitted} more: `--limit 0` shows all."));
    }
}

pub fn written(page: &mut Page, written: &Written) {
    page.line(&written.summary);
    if !written.entry.purged {
        summary_line(page.plain("  "), &written.entry);
    }
}

pub fn details(page: &mut Page, details: &Details) {
    let Details { entry, withheld, proof, related, attachments, history, deliveries, delivery_count } =
        details;
    page.styled(ID, entry.id.as_str()).line(format!("  {}, {}, {}", entry.kind, entry.layer, entry.status));
    page.styled_line(HEADING, if entry.purged { "(purged)" } else { &entry.text });
    if let Some(body) = &entry.body {
        page.plain("\n").line(body);
    }
    page.plain("\n");
    let list = |items: &[String]| (!items.is_empty()).then(|| items.join(", "));
    let short = |id: Option<crate::model::Id>| id.map(|id| id.short().to_owned());
    let versions: Vec<String> =
        entry.versions.iter().map(|(it, version)| format!("{} {version}", scope_label(it))).collect();
    let branch = entry.branch.as_ref().map(|branch| format!(", on branch {branch}")).unwrap_or_default();
    let votes = format!("{} for, {} against", entry.confirmations, entry.disputes);
    let fields = [
        ("scopes", list(&entry.scopes)),
        ("learned on", list(&versions)),
        ("files", list(&entry.files)),
        ("tags", list(&entry.tags)),
        ("symbols", list(&entry.symbols)),
        ("matches", list(&entry.matches)),
        ("in", list(&entry.paths)),
        ("proof", proof.map(|it| it.describe().to_owned())),
        ("outcome", entry.outcome.as_ref().map(ToString::to_string)),
        ("state", entry.state.map(|state| state.to_string())),
        ("written", Some(format!("{} by {}{branch}", entry.created.date(), entry.author))),
        ("workspace", entry.workspace.clone()),
        ("progress", entry.progress.as_ref().map(ToString::to_string)),
        ("link", entry.link.clone()),
        ("started", entry.started.map(|time| time.to_string())),
        ("ended", entry.ended.map(|time| time.to_string())),
        ("length", entry.minutes.map(|minutes| format!("{minutes} min"))),
        ("copy of", short(entry.origin)),
        ("supersedes", short(entry.supersedes)),
        ("issue", short(entry.issue)),
        ("votes", (entry.confirmations + entry.disputes > 0).then_some(votes)),
        ("stale", entry.stale.map(|why| why.to_string())),
        ("withheld", withheld.clone()),
    ];
    for (name, value) in fields.into_iter().filter_map(|(name, value)| Some((name, value?))) {
        page.styled(FAINT, format!("{name:<11}")).line(value);
    }
    for error in entry.error.iter().chain(&entry.errors) {
        page.plain("\n").styled_line(HEADING, "Error");
        indented(page, "  ", Some(error));
    }
    if !attachments.is_empty() {
        page.plain("\n").styled_line(HEADING, "Attachments");
        attachments.iter().for_each(|attached| _ = page.plain("  ").line(attached.text()));
    }
    if !related.is_empty() {
        page.plain("\n").styled_line(HEADING, "Related");
        related.iter().for_each(|entry| row(page.plain("  "), entry));
    }
    if !deliveries.is_empty() {
        page.plain("\n").styled_line(HEADING, "Deliveries");
        for delivery in deliveries {
            page.styled(FAINT, format!("  {}  ", delivery.at.minute()));
            page.line(format!("to {}, because {}", recipient(delivery), reason(delivery)));
        }
        if *delivery_count > deliveries.len() {
            let (more, id) = (delivery_count - deliveries.len(), entry.id.short());
            page.styled_line(FAINT, format!("  {more} more: `stacklore why {id} --limit 0` shows all."));
        }
    }
    if history.len() > 1 {
        page.plain("\n").styled_line(HEADING, "History");
        for event in history {
            let text = event.set.get("text").and_then(|text| text.as_str());
            let text = text.map(|text| format!(": {}", excerpt(text, 200))).unwrap_or_default();
            page.styled(FAINT, format!("  {}  ", event.at.date()))
                .line(format!("{} by {}{text}", event.op, event.by));
        }
    }
}

/// `a.py:3:9: numpy >=2: The text. [k3f9x2ab]`
pub fn finding(page: &mut Page, finding: &Finding) {
    let Finding { file, line, column, .. } = finding;
    page.styled(LABEL, format!("{}:{line}:{column}", one_line(file))).plain(": ").line(finding.lesson());
}

/// `claude, session k3f9x2ab`.
pub fn recipient(delivery: &DeliveryView) -> String {
    let agent = if delivery.agent == PERSON { "you" } else { &delivery.agent };
    delivery
        .session
        .map_or_else(|| agent.to_owned(), |session| format!("{agent}, session {}", session.short()))
}

/// What set off a delivery, worded to follow "because".
pub fn reason(delivery: &DeliveryView) -> String {
    let reason = match delivery.trigger {
        Trigger::Start => {
            return delivery.cause.as_deref().unwrap_or("a session or a task started").to_owned();
        }
        Trigger::Prompt => "words in a prompt matched",
        Trigger::File => "the agent read or edited a file",
        Trigger::Error => "a known error appeared",
        Trigger::Dependency => "a dependency was added or changed",
        Trigger::Mistake => "the agent wrote a known mistake",
        Trigger::Warning => "a file has a failed attempt or an open issue",
        Trigger::Search => "the agent searched",
        Trigger::Passed => "the failing command passed",
        Trigger::Guide => "no lesson explained a missing name",
        Trigger::Asked => "the agent fixed an error from a dependency",
    };
    delivery.cause.as_ref().map_or_else(|| reason.to_owned(), |cause| format!("{reason}: {cause}"))
}
