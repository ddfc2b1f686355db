//! `bun.lock`: JSON with trailing commas.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, SeqAccess, Visitor};

use super::lock::{Dependency, Lock};
use super::manifest::split_name;
use crate::detect::scan::{Parsed, from_json};

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct File {
    #[serde(default)]
    workspaces: BTreeMap<String, IgnoredAny>,
    #[serde(default)]
    packages: BTreeMap<String, FirstItem>,
}

/// The `name@version` that starts a package's array. The other items vary with its source.
#[derive(Default)]
struct FirstItem(String);

impl<'de> Deserialize<'de> for FirstItem {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for FirstItem {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        let first = items.next_element()?.unwrap_or_default();
        while items.next_element::<IgnoredAny>()?.is_some() {}
        Ok(Self(first))
    }
}

/// Drops comment lines and trailing commas, which Bun writes only at the end of a line, where no
/// string can be open. A JSONC parser is much slower on a large lockfile.
fn as_json(text: &str) -> String {
    let mut json = String::with_capacity(text.len());
    let mut comma = None;
    for line in text.lines().map(str::trim_ascii) {
        if !line.is_empty() && !line.starts_with("//") {
            if let Some(at) = comma.filter(|_| line.starts_with(['}', ']'])) {
                json.remove(at);
            }
            json += line;
            comma = line.ends_with(',').then(|| json.len() - 1);
        }
        json.push('\n');
    }
    json
}

pub fn parse(text: &str) -> Parsed<Lock> {
    let file: File = from_json(&as_json(text))?;
    let mut lock = Lock::new(keys);
    lock.folders.extend(file.workspaces.into_keys());
    for (key, FirstItem(package)) in file.packages {
        if let Some((name, version)) = split_name(&package) {
            lock.add_entry(key, name, version);
        }
    }
    Ok(lock)
}

/// A version that only one member uses is listed under that member's name, not its folder.
fn keys(dependency: &Dependency) -> Vec<String> {
    let nested = dependency
        .member_name
        .filter(|_| dependency.folder != ".")
        .map(|member| format!("{member}/{}", dependency.key));
    nested.into_iter().chain([dependency.key.to_owned()]).collect()
}
