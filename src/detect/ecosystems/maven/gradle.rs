//! Gradle projects: their scripts, with the properties, catalogs and lockfiles that give those their versions.

use std::collections::BTreeMap;

use super::artifact::{Artifact, Wanted, is_resource};
use super::gradle_applied::{SharedScripts, script_name};
use super::gradle_catalog::{Catalog, SUFFIX};
use super::gradle_script::{Notation, Script, variable_name};
use super::toolchain::version_in_pin;
use crate::detect::scan::{ParseError, Parsed, Scan, Use, keep_most_specific, paths, pin_lines, script};
use crate::model::Ecosystem::Maven;

pub const BUILD_FILES: [&str; 2] = ["build.gradle", "build.gradle.kts"];
pub const SETTINGS_FILES: [&str; 2] = ["settings.gradle", "settings.gradle.kts"];
const PROPERTIES: &str = "gradle.properties";
const LOCKFILE: &str = "gradle.lockfile";
/// Before Gradle 7, each configuration had a lockfile in this folder.
const OLD_LOCKS: &str = "gradle/dependency-locks";

pub fn is_input(folder_name: &str, name: &str) -> bool {
    matches!(name, PROPERTIES | LOCKFILE)
        || script_name(name).is_some()
        || (folder_name == "gradle" && name.ends_with(SUFFIX))
        || (folder_name == paths::name(OLD_LOCKS) && name.ends_with("Classpath.lockfile"))
}

/// What one folder gives to the projects in and below it.
#[derive(Default)]
struct Folder<'t> {
    build: Script,
    settings: Script,
    properties: BTreeMap<String, String>,
    catalogs: BTreeMap<&'t str, Catalog>,
}

/// A project's folder and those above it, nearest first.
struct Project<'f>(Vec<(&'f str, &'f Folder<'f>)>);

/// Each package's versions, and whether the project's own code is compiled or run with that one.
type Lock = BTreeMap<String, Vec<(String, bool)>>;

pub fn read(scan: &mut Scan) {
    let tree = scan.tree;
    let file_in = |folder, names: [&'static str; 2]| names.into_iter().find(|name| tree.has(folder, name));
    let (mut folders, mut shared) = (BTreeMap::new(), SharedScripts::of(tree));
    for (path, _) in tree.folders() {
        let names = [BUILD_FILES, SETTINGS_FILES].map(|names| file_in(path, names));
        if names == [None, None] || is_resource(path) {
            continue;
        }
        let [mut build, settings] =
            names.map(|name| scan.manifest(path, name?, Script::parse)).map(Option::unwrap_or_default);
        shared.apply_to(&mut build, path, scan);
        let properties = scan.manifest(path, PROPERTIES, parse_properties).unwrap_or_default();
        let below = paths::child(path, "gradle");
        let catalogs = tree.files_in(&below).filter_map(|name| {
            Some((name.strip_suffix(SUFFIX)?, scan.manifest(&below, name, Catalog::parse)?))
        });
        folders.insert(path, Folder { build, settings, properties, catalogs: catalogs.collect() });
    }
    for &member in folders.keys() {
        let project = Project(paths::upward(member).filter_map(|it| Some((it, folders.get(it)?))).collect());
        if !project.add(member, scan) {
            let path = paths::child(member, file_in(member, BUILD_FILES).unwrap_or(BUILD_FILES[0]));
            scan.findings.add_unread(path, "packages that a Gradle script computes");
        }
    }
}

impl Project<'_> {
    /// Returns whether each of its own declarations was understood.
    fn add(&self, member: &str, scan: &mut Scan) -> bool {
        let lock = read_lock(member, scan);
        let scripts = self.0.iter().flat_map(|(_, folder)| [&folder.build, &folder.settings]);
        let own = &self.0[0].1.build.dependencies;
        let tools = scripts.clone().flat_map(|it| it.tools.iter().chain(&it.for_subprojects));
        let tools = Vec::from_iter(own.iter().chain(tools).filter_map(|it| self.artifacts(it)).flatten());
        let spring_boot = tools.iter().find_map(Artifact::spring_boot_version);
        let uses = |notations: &[Notation]| {
            let artifacts = notations.iter().filter_map(|it| self.artifacts(it)).flatten();
            keep_most_specific(
                artifacts.filter_map(|it| it.used(spring_boot)).flat_map(|it| locked(it, &lock)).collect(),
            )
        };
        scan.findings.add_member(member, Maven);
        scan.findings.declare(member, uses(own));
        for (path, folder) in &self.0[1..] {
            scan.findings.inherit(member, path, uses(&folder.build.for_subprojects));
        }
        let packages = lock.iter().flat_map(|(name, versions)| {
            versions.iter().filter_map(move |(version, _)| Use::package(Maven, name, Some(version), None))
        });
        scan.findings.lock(member, &[member], packages);
        let java = scripts.clone().find_map(|it| self.expand(it.java.as_ref()?));
        scan.toolchains.pin_by_default(Maven, member, java.as_deref().map(version_in_pin));
        !self.0[0].1.build.configures_others && own.iter().all(|it| self.artifacts(it).is_some())
    }

    /// The catalog that `path` starts with, and the rest of it.
    fn catalog<'p>(&self, path: &'p str) -> Option<(&Catalog, &'p str)> {
        let (name, rest) = variable_name(path).split_once('.')?;
        let calls = ["()", ".toInt", ".toInteger", "()", ".get", "()", ".asProvider"];
        let rest = calls.iter().fold(rest, |rest, call| rest.strip_suffix(call).unwrap_or(rest));
        Some((self.0.iter().find_map(|(_, folder)| folder.catalogs.get(name))?, rest))
    }

    fn variable(&self, written: &str) -> Option<String> {
        if let Some((catalog, path)) = self.catalog(written) {
            return catalog.versions.get(path).cloned();
        }
        // `property("name")` and `extra["name"]` read one.
        let name = written.split(['"', '\'']).nth(1).unwrap_or(variable_name(written));
        self.0.iter().find_map(|(_, folder)| {
            let in_script = folder.build.variables.get(name).or(folder.settings.variables.get(name));
            in_script.cloned().or_else(|| folder.properties.get(name).cloned().map(Some))
        })?
    }

    fn expand(&self, text: &str) -> Option<String> {
        script::expand(text, ["${", "}"], |name| self.variable(name))
    }

    /// `None` if not even the name can be known.
    fn artifacts(&self, notation: &Notation) -> Option<Vec<Artifact>> {
        let text = match notation {
            Notation::Plugin { id, version } => {
                return Some(
                    Artifact::of_plugin(id, Wanted::expanded(self.expand(version))).into_iter().collect(),
                );
            }
            Notation::Strict(notation, version) => {
                let at_version = |it| Artifact { version: Wanted::expanded(self.expand(version)), ..it };
                return Some(self.artifacts(notation)?.into_iter().map(at_version).collect());
            }
            Notation::Name(name) => match self.catalog(name) {
                Some((catalog, path)) => return catalog.artifacts.get(path).cloned(),
                None => &self.variable(name)?,
            },
            Notation::Coordinates(text) => text,
        };
        let without_version = || {
            let name = self.expand(&text[..text.match_indices(':').nth(1)?.0])?;
            Some(Artifact { version: Wanted::Computed, ..Artifact::parse(&name)? })
        };
        Some(vec![self.expand(text).map_or_else(without_version, |text| Artifact::parse(&text))?])
    }
}

/// `used` at its locked versions. A tool's configuration, such as Checkstyle's, may have another.
fn locked(used: Use, lock: &Lock) -> Vec<Use> {
    let Some(versions) = lock.get(used.subject.name()) else { return vec![used] };
    let has_own = versions.iter().any(|&(_, is_own)| is_own);
    let at = |(version, _): &(String, bool)| {
        Use::package(Maven, used.subject.name(), Some(version), used.requirement.as_deref())
    };
    versions.iter().filter(|(_, is_own)| *is_own == has_own).filter_map(at).collect()
}

fn parse_properties(text: &str) -> Parsed<BTreeMap<String, String>> {
    let pairs = pin_lines(text).filter_map(|line| line.split_once(['=', ':']));
    Ok(pairs.map(|(key, value)| (key.trim().to_owned(), value.trim().to_owned())).collect())
}

fn read_lock(member: &str, scan: &mut Scan) -> Lock {
    scan.lockfile(member, LOCKFILE, parse_lock).unwrap_or_else(|| {
        let (folder, mut lock) = (paths::child(member, OLD_LOCKS), Lock::new());
        let files = scan.tree.files_in(&folder).filter_map(|name| scan.lockfile(&folder, name, parse_lock));
        files.flatten().for_each(|(name, versions)| lock.entry(name).or_default().extend(versions));
        lock
    })
}

/// Each line is `group:artifact:version=configuration,…`.
fn parse_lock(text: &str) -> Parsed<Lock> {
    let mut lock = Lock::new();
    for (line, number) in text.lines().map(str::trim).zip(1..) {
        if line.is_empty() || line.starts_with('#') || line.starts_with("empty=") {
            continue;
        }
        let (coordinates, configurations) = line.split_once('=').unwrap_or((line, ""));
        let Some(Artifact { name, version: Wanted::Stated(version) }) = Artifact::parse(coordinates) else {
            return Err(ParseError::new(number, "expected `group:artifact:version=configurations`"));
        };
        let is_own = ["untimeClasspath", "ompileClasspath"].iter().any(|it| configurations.contains(it));
        lock.entry(name).or_default().push((version, is_own));
    }
    Ok(lock)
}
