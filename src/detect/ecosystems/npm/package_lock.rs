//! `package-lock.json` and `npm-shrinkwrap.json`, versions 1 to 3.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::lock::{Dependency, Lock, Locked};
use super::manifest::split_name;
use crate::detect::scan::{Parsed, from_json, paths};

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
    lock.folders.insert(".".to_owned());
    let Some(packages) = from_json::<File>(text)?.packages else {
        add_nested(&mut lock, ".", &from_json(text)?);
        return Ok(lock);
    };
    for (path, Installed { name, version, link }) in packages {
        let Some((_, key)) = path.rsplit_once("node_modules/") else {
            lock.folders.insert(path);
            continue;
        };
        if !link {
            lock.add_package(name.as_deref().unwrap_or(key), version.as_deref());
        }
        lock.entries.insert(path, if link { Locked::Local } else { Locked::Package { name, version } });
    }
    Ok(lock)
}

fn add_nested(lock: &mut Lock, folder: &str, parent: &Nested) {
    for (key, package) in &parent.dependencies {
        let path = installed_at(folder, key);
        add_nested(lock, &path, package);
        let version = package.version.as_deref().unwrap_or_default();
        let (name, version) = version.strip_prefix("npm:").and_then(split_name).unwrap_or((key, version));
        lock.add_entry(path, name, version);
    }
}

fn installed_at(folder: &str, key: &str) -> String {
    paths::child(folder, &["node_modules/", key].concat())
}

/// Node looks in the member's `node_modules`, then in those of the folders above.
fn keys(dependency: &Dependency) -> Vec<String> {
    paths::upward(dependency.folder).map(|folder| installed_at(folder, dependency.key)).collect()
}
