//! `package-lock.json` and `npm-shrinkwrap.json`, versions 1 to 3.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::lock::{Lock, Locked, Wanted};
use super::manifest::{is_folder, split_name};
use crate::detect::paths;
use crate::detect::source::{Parsed, from_json};

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct File {
    packages: Option<BTreeMap<String, Installed>>,
}

#[derive(Deserialize)]
struct Installed {
    /// Given for an alias.
    name: Option<String>,
    version: Option<String>,
    #[serde(default)]
    link: bool,
}

/// Version 1 nests each package's own `node_modules` in it.
#[derive(Deserialize)]
struct Nested {
    version: Option<String>,
    #[serde(default)]
    dependencies: BTreeMap<String, Nested>,
}

pub fn parse(text: &str) -> Parsed<Lock> {
    let mut lock = Lock::new(keys);
    lock.places.insert(".".to_owned());
    let Some(packages) = from_json::<File>(text)?.packages else {
        add_nested(&mut lock, ".", &from_json(text)?);
        return Ok(lock);
    };
    for (path, Installed { name, version, link }) in packages {
        let Some((_, key)) = path.rsplit_once("node_modules/") else {
            lock.places.insert(path);
            continue;
        };
        if !link {
            lock.add_package(name.as_deref().unwrap_or(key), version.as_deref());
        }
        lock.entries.insert(path, if link { Locked::Own } else { Locked::Package { name, version } });
    }
    Ok(lock)
}

fn add_nested(lock: &mut Lock, folder: &str, parent: &Nested) {
    for (key, package) in &parent.dependencies {
        let path = installed_at(folder, key);
        add_nested(lock, &path, package);
        let version = package.version.as_deref().unwrap_or_default();
        if is_folder(version) {
            lock.entries.insert(path, Locked::Own);
        } else {
            let (name, version) = version.strip_prefix("npm:").and_then(split_name).unwrap_or((key, version));
            lock.add_package(name, Some(version));
            lock.entries.insert(path, Locked::package(Some(name), Some(version)));
        }
    }
}

fn installed_at(folder: &str, key: &str) -> String {
    paths::child(folder, &["node_modules/", key].concat())
}

/// As Node looks: in the member's `node_modules`, then upward.
fn keys(wanted: &Wanted) -> Vec<String> {
    paths::upward(wanted.place).map(|folder| installed_at(folder, wanted.key)).collect()
}
