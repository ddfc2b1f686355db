//! Removes secrets and terminal escapes. All text passes this gate before it is stored or cached.

use std::borrow::Cow;
use std::ops::Deref;

use serde_json::Value;

use super::redact::redact;
use crate::model::{Event, Fields, Named};

/// Whether secrets are removed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Gate {
    Redact,
    /// The user has set `STACKLORE_NO_REDACT`.
    KeepSecrets,
}

/// An event that has passed the gate. The store and the overlay accept no other.
#[derive(Debug, Clone)]
pub struct Clean(Event);

impl Clean {
    pub fn into_event(self) -> Event {
        self.0
    }
}

impl Deref for Clean {
    type Target = Event;

    fn deref(&self) -> &Event {
        &self.0
    }
}

impl Gate {
    pub fn text(self, text: &str) -> String {
        // Escapes go first, because a colour code can stand in the middle of a key.
        let text = printable(text);
        match self {
            Self::Redact => redact(&text).into_owned(),
            Self::KeepSecrets => text.into_owned(),
        }
    }

    pub fn event(self, mut event: Event) -> Clean {
        event.by = self.text(&event.by);
        if let Named::Unknown(op) = &mut event.op {
            *op = self.text(op);
        }
        event.set = self.fields(event.set);
        event.unknown = self.fields(event.unknown);
        Clean(event)
    }

    pub fn fields(self, fields: Fields) -> Fields {
        fields.into_iter().map(|(name, value)| (self.text(&name), self.value(value))).collect()
    }

    fn value(self, value: Value) -> Value {
        match value {
            Value::String(text) => Value::String(self.text(&text)),
            Value::Array(items) => items.into_iter().map(|item| self.value(item)).collect(),
            Value::Object(fields) => Value::Object(self.fields(fields)),
            plain => plain,
        }
    }
}

/// `text` without escape sequences, and without characters that move the cursor or reorder text.
/// Line feeds and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    // With no early exit this compiles to vector instructions, and most text is plain ASCII.
    let is_plain = text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~' | b'\n' | b'\t'));
    if is_plain || !text.contains(is_hidden) {
        return Cow::Borrowed(text);
    }
    // Line by line, so that a sequence that never ends cannot swallow the rest.
    let text = text.replace("\r\n", "\n");
    let lines = text.split(['\n', '\r']).map(|line| anstream::adapter::strip_str(line).collect::<String>());
    Cow::Owned(lines.collect::<Vec<_>>().join("\n").replace(is_hidden, ""))
}

/// The same JSON, safe on a terminal: JSON itself escapes only the first 32 control characters.
pub fn printable_json(json: String) -> String {
    // In UTF-8, every other hidden character starts with one of these bytes.
    if memchr::memchr3(0x7F, 0xC2, 0xE2, json.as_bytes()).is_none() {
        return json;
    }
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if is_hidden(c) { safe += &format!("\\u{:04x}", u32::from(c)) } else { safe.push(c) }
    }
    safe
}

fn is_hidden(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_go_and_text_stays() {
        let raw = "\x1b[31merror\x1b[0m: 路由\r\n\x1b]0;never ends\nnext\u{9b}\u{202e}\tline\x07";
        assert_eq!(printable(raw), "error: 路由\n\nnext\tline");
    }
}
