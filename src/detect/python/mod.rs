//! Python projects: `pyproject.toml`, `Pipfile` and requirements files, with their lockfiles.

mod lock;
mod manifest;
mod requirement;
mod requirements;

use std::collections::{BTreeMap, BTreeSet};

pub use lock::is_lockfile;
#[cfg(fuzzing)]
pub use requirements::fuzz;
pub use requirements::{REQUIREMENTS_FOLDER, has_requirements_extension, is_requirements};

use super::findings::{Findings, Use};
use super::paths;
use super::source::{Flaw, Role, Source};
use super::toolchain::Toolchain;
use super::walk::Tree;
use super::workspace::Workspace;
use crate::model::Ecosystem::Pypi;
use crate::model::Subject;
use lock::Lock;
use manifest::Manifest;

const PYPROJECT: &str = "pyproject.toml";

/// What each member declares, over all of its files.
type Declared<'a> = BTreeMap<&'a str, Vec<Use>>;

pub fn read(tree: &Tree, source: &mut Source, findings: &mut Findings) {
    let mut declared = Declared::new();
    let own = read_pyprojects(tree, source, findings, &mut declared);
    for folder in tree.holding("Pipfile") {
        findings.add_member(folder, Pypi);
        let Some(manifest) = source.parse(folder, "Pipfile", Role::Manifest, Manifest::from_pipfile) else {
            continue;
        };
        let lock = Lock::of_pipfile(folder, tree, source);
        declared.entry(folder).or_default().extend(uses(&manifest, lock.as_ref(), &BTreeSet::new()));
        findings.toolchains.extend(manifest.python.and_then(|pin| Toolchain::pinned(folder, Pypi, &pin)));
        findings.lock(folder, &[folder], lock.iter().flat_map(Lock::packages));
    }
    for (member, files) in requirements::by_member(tree) {
        let uses = declared.entry(member).or_default();
        let Some(mut found) = requirements::read(&files, source) else { continue };
        // A compiled file lists what its source pulls in. Without that source it is all there is.
        if uses.is_empty() && !files.iter().any(|file| file.ends_with(".in")) {
            found.direct.append(&mut found.pulled_in);
        }
        let is_external = |used: &Use| own.get(member) != Some(&used.subject);
        uses.extend(found.direct.into_iter().filter(is_external));
        findings.add_member(member, Pypi);
        findings.lock(member, &[member], found.pulled_in);
    }
    for (member, uses) in declared {
        findings.declare(member, settle(uses));
    }
}

pub fn workspace(folder: &str, source: &mut Source) -> Option<Workspace> {
    Some(Workspace::new(
        folder,
        source.parse(folder, PYPROJECT, Role::Manifest, Manifest::from_pyproject)?.members,
    ))
}

/// Adds every `pyproject.toml`, and gives the name of each.
fn read_pyprojects<'a>(
    tree: &'a Tree,
    source: &mut Source,
    findings: &mut Findings,
    declared: &mut Declared<'a>,
) -> BTreeMap<&'a str, Subject> {
    let mut manifests = BTreeMap::new();
    for folder in tree.holding(PYPROJECT) {
        findings.add_member(folder, Pypi);
        if let Some(manifest) = source.parse(folder, PYPROJECT, Role::Manifest, Manifest::from_pyproject) {
            if let Some(line) = manifest.bad_line {
                let flaw = Flaw::new(line, requirement::NOT_ONE);
                source.report(&paths::child(folder, PYPROJECT), Role::Manifest, &flaw);
            }
            findings
                .toolchains
                .extend(manifest.python.as_ref().and_then(|range| Toolchain::supported(folder, Pypi, range)));
            manifests.insert(folder, (Workspace::new(folder, &manifest.members), manifest));
        }
    }
    let mut groups: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for &folder in manifests.keys() {
        let names_it =
            |above: &&str| manifests.get(above).is_some_and(|(workspace, _)| workspace.names(folder));
        groups.entry(paths::upward(folder).find(names_it).unwrap_or(folder)).or_default().push(folder);
    }
    for (root, members) in groups {
        let (_, top) = &manifests[root];
        let lock = Lock::of_pyproject(root, top.tool, tree, source);
        let names = members.iter().filter_map(|member| manifests[member].1.name.as_ref());
        let own = names.chain(&top.folders).collect();
        for &member in &members {
            declared.insert(member, uses(&manifests[member].1, lock.as_ref(), &own));
        }
        findings.lock(root, &members, lock.iter().flat_map(Lock::packages));
    }
    manifests.into_iter().filter_map(|(folder, (_, manifest))| Some((folder, manifest.name?))).collect()
}

fn uses(manifest: &Manifest, lock: Option<&Lock>, own: &BTreeSet<&Subject>) -> Vec<Use> {
    let is_own = |subject| {
        own.contains(subject)
            || manifest.folders.contains(subject)
            || lock.is_some_and(|lock| lock.is_own(subject))
    };
    let mut uses = Vec::new();
    for wanted in manifest.dependencies.iter().filter(|wanted| !is_own(&wanted.subject)) {
        let versions = lock.map(|lock| lock.versions(manifest.name.as_ref(), wanted)).unwrap_or_default();
        if versions.is_empty() {
            uses.push(wanted.clone());
        }
        let locked =
            |version| Use::package(Pypi, wanted.subject.name(), Some(version), wanted.requirement.as_deref());
        uses.extend(versions.into_iter().filter_map(locked));
    }
    uses
}

/// One environment serves all of a member's files, so a version in one answers a range in another,
/// and a bare name adds nothing to a range.
fn settle(mut uses: Vec<Use>) -> Vec<Use> {
    let detail = |used: &Use| (used.version.is_some(), used.requirement.is_some());
    uses.sort_by(|a, b| (&a.subject, &b.version, detail(b)).cmp(&(&b.subject, &a.version, detail(a))));
    uses.dedup_by(|next, kept| {
        let adds_nothing = match &next.version {
            Some(_) => next.version == kept.version,
            None => kept.version.is_some() || next.requirement.is_none(),
        };
        next.subject == kept.subject && adds_nothing
    });
    uses
}
