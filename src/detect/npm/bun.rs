//! `bun.lock`: JSON with trailing commas.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::lock::{Lock, Locked, Wanted};
use super::manifest::{is_folder, split_name};
use crate::detect::source::{Flaw, Parsed};

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct File {
    #[serde(default)]
    workspaces: BTreeMap<String, IgnoredAny>,
    /// Each starts with `name@version`. What follows depends on where the package is from.
    #[serde(default)]
    packages: BTreeMap<String, Vec<serde_json::Value>>,
}

pub fn parse(text: &str) -> Parsed<Lock> {
    let file: File = jsonc_parser::parse_to_serde_value(text, &jsonc_parser::ParseOptions::default())
        .map_err(|error| Flaw::from_parser(error.line_display(), &error.kind().to_string()))?;
    let mut lock = Lock::new(keys);
    lock.places.extend(file.workspaces.into_keys());
    for (key, fields) in file.packages {
        let Some((name, version)) = fields.first().and_then(|first| split_name(first.as_str()?)) else {
            continue;
        };
        if is_folder(version) {
            lock.entries.insert(key, Locked::Own);
        } else {
            lock.add_package(name, Some(version));
            lock.entries.insert(key, Locked::package(Some(name), Some(version)));
        }
    }
    Ok(lock)
}

/// A version that only one member has stands under that member's name, not its folder.
fn keys(wanted: &Wanted) -> Vec<String> {
    let nested =
        wanted.member_name.filter(|_| wanted.place != ".").map(|member| format!("{member}/{}", wanted.key));
    nested.into_iter().chain([wanted.key.to_owned()]).collect()
}
