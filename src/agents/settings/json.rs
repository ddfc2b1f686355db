//! Edits JSON settings files, keeping their comments and formatting.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::{Value, json};

use crate::model::{Error, Result};

/// Comments and trailing commas are common in settings files. No agent accepts other extensions of JSON.
const DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub struct Document {
    root: CstRootNode,
    pub top: CstObject,
}

impl Document {
    pub fn parse(text: &str) -> Result<Self> {
        let root = CstRootNode::parse(text, &DIALECT).map_err(invalid_settings)?;
        let top = root.object_value_or_create().ok_or_else(|| invalid_settings("it is not a JSON object"))?;
        Ok(Self { root, top })
    }

    pub fn text(&self) -> String {
        self.root.to_string()
    }

    /// The text to save after removing our entries: empty if none of the user's settings is left.
    pub fn text_after_removal(&self) -> String {
        let text = self.text();
        let is_bare =
            serde_json::from_str(&text).is_ok_and(|it: Value| it == json!({}) || it == json!({"version": 1}));
        if is_bare { String::new() } else { text }
    }
}

pub fn object_in(parent: &CstObject, key: &str) -> Result<CstObject> {
    if value_of(parent, key) == Some(Value::Null) {
        return Ok(parent.object_value_or_set(key));
    }
    parent.object_value_or_create(key).ok_or_else(|| invalid_settings(format!("`{key}` is not an object")))
}

pub fn array_in(parent: &CstObject, key: &str) -> Result<CstArray> {
    parent.array_value_or_create(key).ok_or_else(|| invalid_settings(format!("`{key}` is not a list")))
}

/// The error for a settings file, JSON or TOML, that cannot be edited safely.
pub fn invalid_settings(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("{cause}; the file was left alone")).with_hint("correct it, and run the command again")
}

pub fn objects(array: Option<CstArray>) -> Vec<CstObject> {
    array.iter().flat_map(CstArray::elements).filter_map(|element| element.as_object()).collect()
}

pub fn value_of(object: &CstObject, key: &str) -> Option<Value> {
    object.get(key)?.to_serde_value()
}

pub fn text_of(object: &CstObject, key: &str) -> Option<String> {
    value_of(object, key)?.as_str().map(str::to_owned)
}

pub fn set(object: &CstObject, key: &str, value: Value) {
    match object.get(key) {
        Some(old) if old.to_serde_value().as_ref() == Some(&value) => {}
        Some(old) => old.set_value(input(value)),
        None => drop(object.append(key, input(value))),
    }
}

/// Removes `key` if its value is an empty object or array with no comment in it.
pub fn prune(parent: &CstObject, key: &str) {
    let is_empty = |value: CstNode| {
        value.children().iter().all(|child| !child.is_comment() && (child.is_trivia() || child.is_token()))
    };
    if let Some(property) = parent.get(key).filter(|it| it.value().is_some_and(is_empty)) {
        property.remove();
    }
}

pub fn input(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.into_iter().map(|(key, it)| (key, input(it))).collect())
        }
    }
}
