//! `uv.lock`, `poetry.lock` and `pdm.lock`, which share a shape, and `Pipfile.lock`.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::requirement::is_archive;
use crate::detect::findings::Use;
use crate::detect::source::{Parsed, Role, Source, from_json};
use crate::detect::toml_lock;
use crate::detect::walk::Tree;
use crate::model::Ecosystem::Pypi;
use crate::model::{Range, Subject, Version};

const OF_PYPROJECT: [&str; 3] = ["uv.lock", "poetry.lock", "pdm.lock"];
const OF_PIPFILE: &str = "Pipfile.lock";

pub fn is_lockfile(name: &str) -> bool {
    name == OF_PIPFILE || OF_PYPROJECT.contains(&name)
}

#[derive(Debug, Default)]
pub struct Lock(FxHashMap<Subject, Vec<Locked>>);

#[derive(Debug)]
enum Locked {
    Package {
        version: Option<String>,
    },
    /// A folder of the repo, with the versions that uv chose for it where there were several.
    Own {
        chosen: Vec<(Subject, String)>,
    },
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
    /// PDM's way to give a folder.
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
    /// Poetry's.
    r#type: Option<String>,
}

impl Package {
    fn is_own(&self) -> bool {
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
            Some((
                Subject::package(Pypi, edge.get("name")?.as_str()?),
                edge.get("version")?.as_str()?.to_owned(),
            ))
        };
        lists.filter_map(toml::Value::as_array).flatten().filter_map(edge).collect()
    }
}

impl Lock {
    /// Of several lockfiles, that of `tool` wins.
    pub fn of_pyproject(folder: &str, tool: Option<&str>, tree: &Tree, source: &mut Source) -> Option<Self> {
        let present = OF_PYPROJECT.into_iter().filter(|name| tree.has(folder, name));
        let name = present.min_by_key(|name| name.strip_suffix(".lock") != tool)?;
        source.parse(folder, name, Role::Lockfile, Self::from_toml)
    }

    pub fn of_pipfile(folder: &str, tree: &Tree, source: &mut Source) -> Option<Self> {
        tree.has(folder, OF_PIPFILE)
            .then(|| source.parse(folder, OF_PIPFILE, Role::Lockfile, Self::from_json))?
    }

    fn from_toml(text: &str) -> Parsed<Self> {
        let mut lock = Self::default();
        for package in toml_lock::parse::<File>(text)?.package {
            let locked = if package.is_own() {
                Locked::Own { chosen: package.chosen() }
            } else {
                Locked::Package { version: package.version }
            };
            lock.add(&package.name, locked);
        }
        Ok(lock)
    }

    fn from_json(text: &str) -> Parsed<Self> {
        let mut lock = Self::default();
        let categories: BTreeMap<String, BTreeMap<String, serde_json::Value>> = from_json(text)?;
        for (name, package) in
            categories.iter().filter(|(category, _)| *category != "_meta").flat_map(|(_, packages)| packages)
        {
            let path = package["path"].as_str().or(package["file"].as_str());
            let locked = match path.filter(|path| !is_archive(path) && !path.starts_with("http")) {
                Some(_) => Locked::Own { chosen: Vec::new() },
                None => Locked::Package {
                    version: package["version"].as_str().map(|pin| pin.trim_start_matches('=').to_owned()),
                },
            };
            lock.add(name, locked);
        }
        Ok(lock)
    }

    fn add(&mut self, name: &str, locked: Locked) {
        self.0.entry(Subject::package(Pypi, name)).or_default().push(locked);
    }

    fn named(&self, subject: &Subject) -> impl Iterator<Item = &Locked> + use<'_> {
        self.0.get(subject).into_iter().flatten()
    }

    pub fn packages(&self) -> impl Iterator<Item = Use> {
        self.0.iter().flat_map(|(subject, all)| {
            all.iter().filter_map(|locked| match locked {
                Locked::Package { version } => Use::package(Pypi, subject.name(), version.as_deref(), None),
                Locked::Own { .. } => None,
            })
        })
    }

    pub fn is_own(&self, subject: &Subject) -> bool {
        self.named(subject).any(|locked| matches!(locked, Locked::Own { .. }))
    }

    /// The versions that a member's dependency is locked to. Markers can make that several.
    pub fn versions(&self, member: Option<&Subject>, wanted: &Use) -> Vec<&str> {
        let mut versions = Vec::new();
        for locked in member.into_iter().flat_map(|member| self.named(member)) {
            if let Locked::Own { chosen } = locked {
                versions.extend(
                    chosen
                        .iter()
                        .filter(|(name, _)| *name == wanted.subject)
                        .map(|(_, version)| version.as_str()),
                );
            }
        }
        if versions.is_empty() {
            versions.extend(self.named(&wanted.subject).filter_map(|locked| match locked {
                Locked::Package { version } => version.as_deref(),
                Locked::Own { .. } => None,
            }));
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
