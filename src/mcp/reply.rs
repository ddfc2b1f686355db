//! A tool's reply: text within a cap, in which no entry can pass for our own words.

use crate::features::score;
use crate::features::view::EntryView;
use crate::lore::Lore;
use crate::model::{Error, excerpt, one_line};
use crate::retrieval::packet::{Size, escape_line};
use crate::storage::attachments::Format;
use crate::storage::tally::Trigger;
use crate::text::gate::printable;

/// Gemini CLI cuts a result at 40,000 characters, and the others a little later.
pub const MAX_BYTES: usize = 39_000;
/// The cap of a reply that names no other.
pub const TOKENS: usize = 2000;

const MAX_WARNINGS: usize = 3;

pub struct Reply {
    text: String,
    tokens: usize,
    warnings: Vec<String>,
    pub images: Vec<(Format, Vec<u8>)>,
}

impl Reply {
    /// `text`, less what does not fit in `tokens`.
    pub fn within(tokens: usize, text: impl Into<String>) -> Self {
        Self { text: cut(text.into(), tokens), tokens, warnings: Vec::new(), images: Vec::new() }
    }

    /// The `page` with as many of `count` items as fit in `tokens`.
    pub fn most_of(count: usize, tokens: usize, page: impl Fn(usize) -> String) -> Self {
        let counts: Vec<usize> = (1..=count).collect();
        Self::within(tokens, page(counts.partition_point(|&count| fits(&page(count), tokens))))
    }

    pub fn saying(text: impl Into<String>) -> Self {
        Self::within(TOKENS, text)
    }

    /// Notes in the tally that it hands over those of `entries` that it has room for.
    pub fn delivering(self, lore: &Lore, occasion: Trigger, entries: &[EntryView]) -> Self {
        let shown = entries.iter().take_while(|entry| self.text.contains(entry.id.short())).count();
        score::delivered(lore, occasion, &entries[..shown], Size::of(&self.text).tokens);
        self
    }

    pub fn showing(self, images: Vec<(Format, Vec<u8>)>) -> Self {
        Self { images, ..self }
    }

    pub fn warning_of(self, warnings: Vec<String>) -> Self {
        Self { warnings, ..self }
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.warnings.iter().map(|warning| format!("Warning: {}", line(&excerpt(warning, 400))))
    }

    /// The text, and the first warnings as far as there is room for them.
    pub fn into_text(self) -> String {
        let mut text = self.text.clone();
        for warning in self.warnings().take(MAX_WARNINGS) {
            let longer = format!("{}\n{warning}", text.trim_end());
            if fits(&longer, self.tokens) {
                text = longer;
            }
        }
        text
    }
}

pub fn failure(error: &Error) -> String {
    // The use cases word their hints for the command line.
    cut(
        line(
            &error
                .to_string()
                .replace("`-C DIR`", "`project`")
                .replace("with `stacklore index`", "with index_codebase"),
        ),
        TOKENS,
    )
}

/// Someone else's text as one harmless line.
pub fn line(text: &str) -> String {
    escape_line(&one_line(&printable(text)))
}

/// Someone else's lines, set off as a packet sets off a body.
pub fn quoted(text: &str) -> String {
    let text = printable(text);
    let rows = text.lines().map(str::trim_end).filter(|row| !row.is_empty());
    rows.map(|row| format!("  | {}\n", escape_line(row))).collect()
}

pub fn framed(text: &str) -> String {
    format!("<stacklore>\n{}\n</stacklore>\n", text.trim_end())
}

pub fn fits(text: &str, tokens: usize) -> bool {
    text.len() <= MAX_BYTES && Size::of(text).tokens <= tokens
}

/// `text`, or the start of it with a mark of the cut.
pub fn cut(text: String, tokens: usize) -> String {
    if fits(&text, tokens) {
        return text;
    }
    let mut end = text.len().min(MAX_BYTES);
    loop {
        end = text.floor_char_boundary(end - end.div_ceil(8));
        let start = format!("{}… (cut)\n", &text[..end]);
        if end == 0 || fits(&start, tokens) {
            return start;
        }
    }
}
