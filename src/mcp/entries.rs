//! Entries as a model reads them.

use super::reply::{self, Reply, TOKENS, framed, line, quoted};
use crate::features::attach::{self, Attached};
use crate::features::change::Written;
use crate::features::find::{self, Details};
use crate::features::view::{EntryView, Listing};
use crate::lore::Lore;
use crate::model::{Layer, Result, excerpt};
use crate::os::files::MIB;

/// A row has this much of an entry's text, and `get_entry` the rest.
const ROW_CHARS: usize = 600;
const MAX_FILES: usize = 4;
/// A full listing leaves room for a warning, such as that the search was partial.
const LISTING_TOKENS: usize = TOKENS - 120;
const DETAILS_TOKENS: usize = 4000;
/// The images of one reply, and their bytes together.
const MAX_IMAGES: usize = 4;
const IMAGE_BYTES: u64 = MIB;

/// `- gotcha, cargo:axum@>=0.8: The text. (disputed) [k3f9x2ab]`
fn row(entry: &EntryView) -> String {
    // A global lesson's files are those of the project that it came from.
    let files = entry.files.iter().filter(|_| entry.layer.is_project()).take(MAX_FILES);
    let label: Vec<String> =
        std::iter::once(entry.kind.to_string()).chain(entry.scopes.iter().chain(files).cloned()).collect();
    let marks = [
        (entry.disputes > 0).then(|| "disputed".to_owned()),
        (entry.layer == Layer::Repo).then(|| "from the repo".to_owned()),
    ];
    let marks: Vec<String> = entry.labels().chain(marks.into_iter().flatten()).collect();
    let marks = if marks.is_empty() { String::new() } else { format!(" ({})", marks.join(", ")) };
    let (label, text) = (excerpt(&label.join(", "), ROW_CHARS / 2), excerpt(&entry.text, ROW_CHARS));
    format!("- {} [{}]\n", line(&format!("{label}: {text}{marks}")), entry.id.short())
}

/// The entries under `heading`, in their order: as many rows as fit, and then their bodies.
pub fn listing(heading: &str, listing: &Listing, if_empty: &str) -> Reply {
    if listing.entries.is_empty() {
        return Reply::saying(if_empty);
    }
    let page = |rows: &[String]| {
        let more = match listing.omitted + listing.entries.len() - rows.len() {
            0 => String::new(),
            more => format!("{more} more: narrow it down with search_events."),
        };
        framed(&format!("{heading}\n{}{more}", rows.concat()))
    };
    let all: Vec<String> = listing.entries.iter().map(row).collect();
    let counts: Vec<usize> = (1..=all.len()).collect();
    let mut rows =
        all[..counts.partition_point(|&count| reply::fits(&page(&all[..count]), LISTING_TOKENS))].to_vec();
    for (at, entry) in listing.entries.iter().enumerate().take(rows.len()) {
        let Some(body) = &entry.body else { continue };
        rows[at] += &quoted(body);
        if !reply::fits(&page(&rows), LISTING_TOKENS) {
            rows[at].clone_from(&all[at]);
        }
    }
    Reply::saying(page(&rows))
}

pub fn written(Written { entry, summary, notices }: &Written) -> Reply {
    let notices: String = notices.iter().map(|notice| line(notice) + "\n").collect();
    Reply::saying(format!("{}\n{}{notices}", line(summary), row(entry)))
}

/// All of an entry. Each long part has its own share of the cap, so that none hides the others.
pub fn details(lore: &Lore, id: &str) -> Result<Reply> {
    let Details { entry, withheld, related, attachments, .. } = &find::show(lore, id)?;
    let images = attach::small_images(lore, attachments, MAX_IMAGES, IMAGE_BYTES);
    let attached = |it: &Attached| {
        let place = images.iter().position(|(image, _)| image.file == it.file);
        let place = place.map(|at| format!(" (image {} below)", at + 1)).unwrap_or_default();
        format!("- {}{place}\n", line(&it.text()))
    };
    let list = |items: &[String]| (!items.is_empty()).then(|| items.join(", "));
    let versions: Vec<String> =
        entry.versions.iter().map(|(it, version)| format!("{it} {version}")).collect();
    let votes = format!("{} for, {} against", entry.confirmations, entry.disputes);
    let fields = [
        ("withheld here", withheld.clone()),
        ("state", entry.state.map(|state| state.to_string())),
        ("outcome", entry.outcome.as_ref().map(ToString::to_string)),
        ("written", Some(format!("{} by {}", entry.created.date(), entry.author))),
        ("progress", entry.progress.as_ref().map(ToString::to_string)),
        ("branch", entry.branch.clone().filter(|_| entry.layer.is_project())),
        ("link", entry.link.clone()),
        ("votes", (entry.confirmations + entry.disputes > 0).then_some(votes)),
        ("scopes", list(&entry.scopes)),
        ("learned on", list(&versions)),
        ("files", list(&entry.files)),
        ("tags", list(&entry.tags)),
    ];
    let fields: String =
        fields.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}\n", line(&value?)))).collect();
    let part = |title: &str, text: String| if text.is_empty() { text } else { format!("{title}:\n{text}") };
    let (kind, id) = (line(&entry.kind.to_string()), entry.id.short());
    let mut parts = [
        format!("{kind} [{id}], {}, {}: {}\n", entry.layer, entry.status, line(&entry.text)),
        fields,
        part("Body", quoted(entry.body.as_deref().unwrap_or_default())),
        part("Error", quoted(entry.error.as_deref().unwrap_or_default())),
        part("Attachments, not redacted", attachments.iter().map(attached).collect()),
        part("Related, oldest first", related.iter().map(row).collect()),
    ];
    share_out(&mut parts, DETAILS_TOKENS - 20);
    let images = images.into_iter().map(|(it, bytes)| (it.file.format, bytes)).collect();
    Ok(Reply::within(DETAILS_TOKENS, framed(&parts.concat())).showing(images))
}

/// Cuts `parts` to `tokens` in all. What a short one leaves of its share goes to the longer ones.
fn share_out(parts: &mut [String], mut tokens: usize) {
    let mut by_length: Vec<&mut String> = parts.iter_mut().collect();
    by_length.sort_by_key(|part| std::cmp::Reverse(part.len()));
    while let Some(part) = by_length.pop() {
        *part = reply::cut(std::mem::take(part), tokens / (by_length.len() + 1));
        tokens = tokens.saturating_sub(crate::text::tokens::count(part));
    }
}
