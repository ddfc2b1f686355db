//! A tool's reply: text within a token limit, with stored text escaped so that it cannot pose as stacklore's.

use crate::features::score::{self, Cause, Recipient};
use crate::features::view::EntryView;
use crate::lore::Lore;
use crate::model::{Error, excerpt, one_line};
use crate::retrieval::packet::{Size, escape_line};
use crate::storage::attachments::Format;
use crate::storage::tally::Trigger;
use crate::text::gate::printable;

/// Gemini CLI truncates a result at 40,000 characters, and other clients allow a little more.
pub const MAX_BYTES: usize = 39_000;
/// The default token limit of a reply.
pub const MAX_TOKENS: usize = 2000;

const MAX_WARNINGS: usize = 3;

pub struct Reply {
    text: String,
    tokens: usize,
    warnings: Vec<String>,
    pub images: Vec<(Format, Vec<u8>)>,
}

impl Reply {
    /// A reply of `text`, truncated to `tokens`.
    pub fn within(tokens: usize, text: impl Into<String>) -> Self {
        Self { text: truncate(text.into(), tokens), tokens, warnings: Vec::new(), images: Vec::new() }
    }

    /// A reply of `page(n)`, for the largest `n` up to `count` that fits in `tokens`.
    pub fn fitting(count: usize, tokens: usize, page: impl Fn(usize) -> String) -> Self {
        let counts: Vec<usize> = (1..=count).collect();
        Self::within(tokens, page(counts.partition_point(|&count| fits(&page(count), tokens))))
    }

    pub fn new(text: impl Into<String>) -> Self {
        Self::within(MAX_TOKENS, text)
    }

    /// Logs, for `why` and `score`, which of `entries` this reply includes.
    pub fn log_delivery(self, lore: &Lore, trigger: Trigger, cause: Cause, entries: &[EntryView]) -> Self {
        let shown = entries.iter().take_while(|entry| self.text.contains(entry.id.short())).count();
        score::log_delivered(
            lore,
            Recipient::caller(lore),
            trigger,
            cause,
            &entries[..shown],
            Size::of(&self.text).tokens,
        );
        self
    }

    pub fn with_images(self, images: Vec<(Format, Vec<u8>)>) -> Self {
        Self { images, ..self }
    }

    pub fn with_notice(self, notice: Option<String>) -> Self {
        let Some(notice) = notice else { return self };
        Self { text: truncate(format!("{}\n{}\n", self.text.trim_end(), line(&notice)), self.tokens), ..self }
    }

    pub fn with_warnings(self, warnings: Vec<String>) -> Self {
        Self { warnings, ..self }
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.warnings.iter().map(|warning| format!("Warning: {}", line(&excerpt(warning, 400))))
    }

    /// The text, followed by those of the first warnings that fit.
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
    // Hints are written for the command line, so name the MCP argument or tool instead.
    let message = error.to_string().replace("`-C DIR`", "`project`");
    truncate(line(&message.replace("with `stacklore index`", "with index_codebase")), MAX_TOKENS)
}

/// Untrusted text as one escaped line.
pub fn line(text: &str) -> String {
    escape_line(&one_line(&printable(text)))
}

/// Untrusted lines, escaped and quoted like an entry's body in a packet.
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

/// `text` if it fits in `tokens`, or else its start followed by "(cut)".
pub fn truncate(text: String, tokens: usize) -> String {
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
