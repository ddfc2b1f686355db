//! Reads fields of a JSON object or a database row. A field of the wrong type counts as missing.

use jiff::Timestamp;
use serde_json::Value;

use super::{Item, Record};
use crate::model::{Id, Time};

pub trait Row {
    fn text(&self, field: &str) -> Option<String>;
    /// Accepts an array, a string that holds a JSON array, or a single string.
    fn texts(&self, field: &str) -> Vec<String>;
    /// The strings of [`Row::texts`], joined by semicolons.
    fn joined(&self, field: &str) -> Option<String>;
    /// The `tags` field, split at commas.
    fn tags(&self) -> Vec<String>;
    fn rows(&self, field: &str) -> &[Value];
    /// A field whose value may be stored as a string of JSON.
    fn nested(&self, field: &str) -> Value;
    /// ISO 8601, or milliseconds since 1970.
    fn time(&self, field: &str) -> Option<Time>;
    /// The row's `id`, or else a hash of its contents.
    fn key(&self) -> String;
}

impl Row for Value {
    fn text(&self, field: &str) -> Option<String> {
        text_of(&self[field])
    }

    fn texts(&self, field: &str) -> Vec<String> {
        match self.nested(field) {
            Self::Array(items) => items.iter().filter_map(text_of).collect(),
            _ => self.text(field).into_iter().collect(),
        }
    }

    fn joined(&self, field: &str) -> Option<String> {
        Some(self.texts(field).join("; ")).filter(|text| !text.is_empty())
    }

    fn tags(&self) -> Vec<String> {
        let tags = self.texts("tags").join(",");
        tags.split(',').map(str::trim).filter(|tag| !tag.is_empty()).map(str::to_owned).collect()
    }

    fn rows(&self, field: &str) -> &[Value] {
        self[field].as_array().map_or(&[], Vec::as_slice)
    }

    fn nested(&self, field: &str) -> Value {
        match &self[field] {
            Self::String(json) => serde_json::from_str(json).unwrap_or_default(),
            value => value.clone(),
        }
    }

    fn time(&self, field: &str) -> Option<Time> {
        if let Some(millis) = self[field].as_i64() {
            return Timestamp::from_millisecond(millis).ok().map(Time::from_timestamp);
        }
        let text = self.text(field)?;
        Time::parse(&text).or_else(|| Time::parse(&format!("{text}Z")))
    }

    fn key(&self) -> String {
        self.text("id").unwrap_or_else(|| Id::derive(&[&self.to_string()]).to_string())
    }
}

fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

pub fn parse_rows<'r>(
    rows: impl IntoIterator<Item = &'r Value>,
    mut read: impl FnMut(&Value) -> Result<Record, String>,
) -> Vec<Item> {
    rows.into_iter().map(|row| Item { position: row.key(), record: read(row) }).collect()
}
