//! `uv.lock`, `poetry.lock` and `pdm.lock`, which share a shape, and `Pipfile.lock`.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::requirement::{is_archive, is_folder_path};
use crate::detect::scan::{Parsed, Scan, Use, from_json, toml_lock};
use crate::model::Ecosystem::Pypi;
use crate::model::{Range, Subject, Version};

const PYPROJECT_LOCKS: [&str; 3] = ["uv.lock", "poetry.lock", "pdm.lock"];
pub const PIPFILE_LOCK: &str = "Pipfile.lock";

pub fn is_lockfile(name: &str) -> bool {
    name == PIPFILE_LOCK || PYPROJECT_LOCKS.contains(&name)
}

#[derive(Debug, Default)]
pub struct Lock {
    /// Each package's locked versions. Environment markers can make that several.
    external: FxHashMap<Subject, Vec<Option<String>>>,
    /// The repo's own packages, each with the versions that uv chose for it where there were several.
    local: FxHashMap<Subject, Vec<(Subject, String)>>,
}

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    package: Vec<Package>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Package {
    name: String,
    version: Option<String>,
    #[serde(default)]
    source: Origin,
    /// PDM gives a local package's folder here.
    path: Option<String>,
    dependencies: Option<toml::Value>,
    optional_dependencies: Option<toml::Value>,
    dev_dependencies: Option<toml::Value>,
}

#[derive(Default, Deserialize)]
struct Origin {
    editable: Option<IgnoredAny>,
    r#virtual: Option<IgnoredAny>,
    directory: Option<IgnoredAny>,
    /// Poetry writes `type = "directory"`.
    r#type: Option<String>,
}

impl Package {
    fn is_local(&self) -> bool {
        let Origin { editable, r#virtual, directory, r#type } = &self.source;
        editable.or(*r#virtual).or(*directory).is_some()
            || r#type.as_deref() == Some("directory")
            || self.path.as_ref().is_some_and(|path| !is_archive(path))
    }

    fn chosen(&self) -> Vec<(Subject, String)> {
        let groups = [&self.optional_dependencies, &self.dev_dependencies].into_iter().flatten();
        let lists =
            groups.filter_map(toml::Value::as_table).flat_map(toml::Table::values).chain(&self.dependencies);
        let edge = |edge: &toml::Value| {
            let (name, version) = (edge.get("name")?.as_str()?, edge.get("version")?.as_str()?);
            Some((Subject::package(Pypi, name), version.to_owned()))
        };
        lists.filter_map(toml::Value::as_array).flatten().filter_map(edge).collect()
    }
}

impl Lock {
    /// If a folder has several lockfiles, that of `tool` wins.
    pub fn of_pyproject(folder: &str, tool: Option<&str>, scan: &mut Scan) -> Option<Self> {
        let present = PYPROJECT_LOCKS.into_iter().filter(|name| scan.tree.has(folder, name));
        let name = present.min_by_key(|name| name.strip_suffix(".lock") != tool)?;
        scan.lockfile(folder, name, Self::from_toml)
    }

    fn from_toml(text: &str) -> Parsed<Self> {
        let mut lock = Self::default();
        for package in toml_lock::parse::<File>(text)?.package {
            let subject = Subject::package(Pypi, &package.name);
            if package.is_local() {
                lock.local.entry(subject).or_default().extend(package.chosen());
            } else {
                lock.external.entry(subject).or_default().push(package.version);
            }
        }
        Ok(lock)
    }

    pub fn from_pipfile_lock(text: &str) -> Parsed<Self> {
        let mut lock = Self::default();
        let mut categories: BTreeMap<String, BTreeMap<String, serde_json::Value>> = from_json(text)?;
        categories.remove("_meta");
        for (name, package) in categories.values().flatten() {
            let subject = Subject::package(Pypi, name);
            if package["path"].as_str().or(package["file"].as_str()).is_some_and(is_folder_path) {
                lock.local.entry(subject).or_default();
            } else {
                let version = package["version"].as_str().map(|pin| pin.trim_start_matches('=').to_owned());
                lock.external.entry(subject).or_default().push(version);
            }
        }
        Ok(lock)
    }

    pub fn packages(&self) -> impl Iterator<Item = Use> {
        self.external.iter().flat_map(|(subject, versions)| {
            versions.iter().filter_map(|version| Use::package(Pypi, subject.name(), version.as_deref(), None))
        })
    }

    pub fn is_local(&self, subject: &Subject) -> bool {
        self.local.contains_key(subject)
    }

    /// The versions that a member's dependency is locked to.
    pub fn versions(&self, member: Option<&Subject>, wanted: &Use) -> Vec<&str> {
        let chosen = member.and_then(|member| self.local.get(member)).into_iter().flatten();
        let mut versions: Vec<&str> =
            chosen.filter(|(name, _)| *name == wanted.subject).map(|(_, version)| version.as_str()).collect();
        if versions.is_empty() {
            versions
                .extend(self.external.get(&wanted.subject).into_iter().flatten().flat_map(Option::as_deref));
        }
        let range = wanted.requirement.as_ref().and_then(|text| Range::from_requirement(text, Pypi));
        let fits = |text: &&str| {
            Version::parse(text).zip(range.as_ref()).is_some_and(|(version, range)| range.contains(&version))
        };
        // An override can move every version out of the declared range.
        if versions.iter().any(fits) {
            versions.retain(fits);
        }
        versions
    }
}
