//! `Cargo.toml` and `Cargo.lock`.

use std::collections::BTreeMap;

use cargo_toml::{Dependency, Inheritable, Manifest};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::detect::scan::{ParseError, Parsed, Scan, Use, Workspace, from_toml, paths, toml_lock};
use crate::model::Ecosystem::Cargo;
use crate::model::{Range, Version, is_within};

pub const MANIFEST: &str = "Cargo.toml";
pub const LOCKFILE: &str = "Cargo.lock";

type Manifests<'a> = BTreeMap<&'a str, Manifest>;

pub fn read(scan: &mut Scan) {
    let mut manifests = scan.members(Cargo, MANIFEST, parse_manifest);
    // An empty workspace stands in for a broken manifest, since the lockfile still lists the members.
    for folder in scan.tree.folders_with(MANIFEST) {
        if !manifests.contains_key(folder) && scan.tree.has(folder, LOCKFILE) {
            manifests.extend(from_toml("[workspace]").map(|empty| (folder, empty)));
        }
    }
    let mut groups: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for &folder in manifests.keys() {
        groups.entry(workspace_root(folder, &manifests)).or_default().push(folder);
    }
    for (root, folders) in groups {
        let lock = scan.lockfile(root, LOCKFILE, Lock::parse);
        let workspace = Workspace::new(root, patterns(&manifests[root]));
        let template = manifests[root].workspace.as_ref();
        let mut sharing = Vec::new();
        for folder in folders {
            let manifest = &manifests[folder];
            // A path dependency is a member without being listed, and only the lockfile shows it.
            let is_locked = lock.as_ref().is_some_and(|lock| lock.local_package(manifest).is_some());
            if folder == root || is_locked || workspace.has_member(folder) {
                scan.findings.declare(folder, uses(manifest, template, lock.as_ref()));
                sharing.push(folder);
            } else {
                let own_lock = scan.lockfile(folder, LOCKFILE, Lock::parse);
                scan.findings.declare(folder, uses(manifest, template, own_lock.as_ref()));
                scan.findings.lock(folder, &[folder], own_lock.iter().flat_map(Lock::packages));
            }
            scan.toolchains.support(Cargo, folder, rust_range(manifest, template).as_deref());
        }
        scan.findings.lock(root, &sharing, lock.iter().flat_map(Lock::packages));
    }
}

pub fn workspace_patterns(text: &str) -> Parsed<Vec<String>> {
    Ok(patterns(&parse_manifest(text)?))
}

fn patterns(manifest: &Manifest) -> Vec<String> {
    let Some(workspace) = &manifest.workspace else { return Vec::new() };
    let excluded = workspace.exclude.iter().map(|path| format!("!{path}"));
    workspace.members.iter().cloned().chain(excluded).collect()
}

fn parse_manifest(text: &str) -> Parsed<Manifest> {
    from_toml(text).or_else(|error| essentials(text).ok_or(error))
}

/// Parses only the keys that detection needs, since a newer Cargo may allow what the parser refuses.
fn essentials(text: &str) -> Option<Manifest> {
    let keep = |table: &mut toml::Table| {
        const NEEDED: [&str; 7] =
            ["package", "workspace", "name", "members", "exclude", "target", "rust-version"];
        table.retain(|key, _| NEEDED.contains(&key) || key.ends_with("dependencies"));
    };
    let mut table: toml::Table = text.parse().ok()?;
    keep(&mut table);
    for key in ["package", "workspace"] {
        if let Some(inner) = table.get_mut(key).and_then(toml::Value::as_table_mut) {
            keep(inner);
            inner.get_mut("package").and_then(toml::Value::as_table_mut).map(keep);
        }
    }
    table.try_into().ok()
}

/// The folder of the workspace that Cargo would take for this manifest, or its own.
fn workspace_root<'a>(folder: &'a str, manifests: &Manifests<'a>) -> &'a str {
    let package = manifests[folder].package.as_ref();
    let stated = package.and_then(|package| paths::resolve(folder, package.workspace.as_ref()?.to_str()?));
    if let Some((&root, _)) = stated.and_then(|root| manifests.get_key_value(root.as_str())) {
        return root;
    }
    let includes_it = |root: &&str| {
        let covers = |list: &[String]| {
            list.iter().filter_map(|path| paths::resolve(root, path)).any(|path| is_within(folder, &path))
        };
        let workspace = manifests.get(root).and_then(|manifest| manifest.workspace.as_ref());
        workspace.is_some_and(|it| *root == folder || !covers(&it.exclude) || covers(&it.members))
    };
    paths::upward(folder).find(includes_it).unwrap_or(folder)
}

fn rust_range(manifest: &Manifest, template: Option<&cargo_toml::Workspace>) -> Option<String> {
    let minimum = match manifest.package.as_ref().map(|package| &package.rust_version) {
        Some(None) => return None,
        Some(Some(Inheritable::Set(version))) => version,
        _ => template?.package.as_ref()?.rust_version.as_ref()?,
    };
    Some(format!(">={minimum}"))
}

fn uses(manifest: &Manifest, template: Option<&cargo_toml::Workspace>, lock: Option<&Lock>) -> Vec<Use> {
    let targets = manifest.target.values();
    let targets = targets.flat_map(|it| [&it.dependencies, &it.dev_dependencies, &it.build_dependencies]);
    let tables = [&manifest.dependencies, &manifest.dev_dependencies, &manifest.build_dependencies];
    let used = |(key, declared): (&String, &Dependency)| {
        let inherited =
            matches!(declared, Dependency::Inherited(_)).then(|| template?.dependencies.get(key)).flatten();
        let dependency = inherited.unwrap_or(declared);
        if dependency.detail().is_some_and(|detail| detail.path.is_some()) {
            return None;
        }
        let name = dependency.package().unwrap_or(key);
        let requirement = match dependency {
            Dependency::Simple(requirement) => Some(requirement),
            _ => dependency.detail().and_then(|detail| detail.version.as_ref()),
        };
        // The parser adds the `^` that Cargo implies, and that nearly every manifest leaves out.
        let requirement = requirement.map(|requirement| requirement.to_string().replace('^', ""));
        let locked = lock.and_then(|lock| lock.resolve(manifest, name, requirement.as_deref()));
        if locked.is_some_and(|package| package.source.is_none()) {
            return None;
        }
        Use::package(Cargo, name, locked.map(|package| package.version.as_str()), requirement.as_deref())
    };
    tables.into_iter().chain(targets).flatten().filter_map(used).collect()
}

/// The packages of a `Cargo.lock`, by name.
struct Lock(FxHashMap<String, Vec<Package>>);

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    package: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    /// The repo's own crates have none.
    source: Option<serde::de::IgnoredAny>,
    /// Each is `name`, or `name version (source)` as far as needed to tell it from others.
    #[serde(default)]
    dependencies: Vec<String>,
}

impl Lock {
    fn parse(text: &str) -> Parsed<Self> {
        let mut packages: FxHashMap<String, Vec<Package>> = FxHashMap::default();
        if text.trim().is_empty() {
            return Err(ParseError::new(1, "the lockfile is empty"));
        }
        for mut package in toml_lock::parse::<File>(text)?.package {
            package.dependencies.sort();
            packages.entry(package.name.clone()).or_default().push(package);
        }
        Ok(Self(packages))
    }

    fn packages(&self) -> impl Iterator<Item = Use> {
        let external = self.0.values().flatten().filter(|package| package.source.is_some());
        external.filter_map(|package| Use::package(Cargo, &package.name, Some(&package.version), None))
    }

    fn local_package(&self, manifest: &Manifest) -> Option<&Package> {
        self.0.get(&manifest.package.as_ref()?.name)?.iter().find(|package| package.source.is_none())
    }

    /// What the crate's dependency on `name` is locked to. For one added since the lockfile was
    /// written, that is the locked version which fits, as Cargo will choose it.
    fn resolve(&self, manifest: &Manifest, name: &str, requirement: Option<&str>) -> Option<&Package> {
        let candidates = self.0.get(name)?;
        let edges = self.local_package(manifest).map_or(&[][..], |own| &own.dependencies);
        let from = edges.partition_point(|edge| edge.as_str() < name);
        let edges = || edges[from..].iter().take_while(|edge| edge.split(' ').next() == Some(name));
        let is_linked = |package: &&Package| {
            edges().any(|edge| edge.split(' ').nth(1).is_none_or(|version| version == package.version))
        };
        let mut linked: Vec<&Package> = candidates.iter().filter(is_linked).collect();

        if let [only] = linked[..] {
            return Some(only);
        }
        if linked.is_empty() {
            linked.extend(candidates.iter().filter(|package| package.source.is_some()));
        }
        let range = requirement.and_then(|text| Range::from_requirement(text, Cargo));
        let versions =
            linked.into_iter().filter_map(|package| Some((Version::parse(&package.version)?, package)));
        let fitting =
            versions.filter(|(version, _)| range.as_ref().is_none_or(|range| range.contains(version)));
        let best = fitting.max_by_key(|(version, package)| (package.source.is_some(), *version));
        best.map(|(_, package)| package)
    }
}
