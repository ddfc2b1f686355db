//! `bun.lock`: JSON with trailing commas.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, SeqAccess, Visitor};

use super::lock::{Lock, Locked, Wanted};
use super::manifest::{is_folder, split_name};
use crate::detect::source::{Parsed, from_json};

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct File {
    #[serde(default)]
    workspaces: BTreeMap<String, IgnoredAny>,
    #[serde(default)]
    packages: BTreeMap<String, First>,
}

/// The `name@version` that opens a package's array. What follows depends on where it is from.
#[derive(Default)]
struct First(String);

impl<'de> Deserialize<'de> for First {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for First {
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
    lock.places.extend(file.workspaces.into_keys());
    for (key, First(package)) in file.packages {
        let Some((name, version)) = split_name(&package) else {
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
