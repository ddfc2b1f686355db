//! `pyproject.toml`, `Pipfile` and requirements files, with their lockfiles.

use std::collections::{BTreeMap, BTreeSet};

use super::lock::{Lock, PIPFILE_LOCK};
use super::manifest::Manifest;
use super::requirement::NOT_A_REQUIREMENT;
use super::requirements;
use crate::detect::scan::{FileKind, ParseError, Scan, Use, Workspace, paths};
use crate::model::Ecosystem::Pypi;
use crate::model::Subject;

pub const PYPROJECT: &str = "pyproject.toml";
pub const PIPFILE: &str = "Pipfile";

/// What each member declares, over all of its files.
type Declared<'a> = BTreeMap<&'a str, Vec<Use>>;

pub fn read(scan: &mut Scan) {
    let mut declared = Declared::new();
    let pyprojects = scan.members(Pypi, PYPROJECT, Manifest::from_pyproject);
    add_pyprojects(&pyprojects, &mut declared, scan);
    for (folder, manifest) in scan.members(Pypi, PIPFILE, Manifest::from_pipfile) {
        let lock = scan.lockfile(folder, PIPFILE_LOCK, Lock::from_pipfile_lock);
        declared.entry(folder).or_default().extend(uses(&manifest, lock.as_ref(), &BTreeSet::new()));
        scan.toolchains.pin(Pypi, folder, manifest.python.as_deref());
        scan.findings.lock(folder, &[folder], lock.iter().flat_map(Lock::packages));
    }
    for (member, files) in requirements::by_member(scan.tree) {
        let uses = declared.entry(member).or_default();
        let has_source = files.iter().any(|file| file.ends_with(".in"));
        let Some(mut found) = requirements::read(files, &mut scan.reader) else { continue };
        // A compiled file also lists transitive packages. If its source is missing, they count as direct.
        if uses.is_empty() && !has_source {
            found.direct.append(&mut found.pulled_in);
        }
        let own_name = pyprojects.get(member).and_then(|manifest| manifest.name.as_ref());
        uses.extend(found.direct.into_iter().filter(|used| own_name != Some(&used.subject)));
        scan.findings.add_member(member, Pypi);
        scan.findings.lock(member, &[member], found.pulled_in);
    }
    for (member, uses) in declared {
        scan.findings.declare(member, keep_most_specific(uses));
    }
}

fn add_pyprojects<'a>(manifests: &BTreeMap<&'a str, Manifest>, declared: &mut Declared<'a>, scan: &mut Scan) {
    let workspaces: BTreeMap<&str, Workspace> =
        manifests.iter().map(|(&folder, it)| (folder, Workspace::new(folder, &it.members))).collect();
    let mut groups: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (&folder, manifest) in manifests {
        if let Some(line) = manifest.bad_line {
            let error = ParseError::new(line, NOT_A_REQUIREMENT);
            scan.reader.report(&paths::child(folder, PYPROJECT), FileKind::Manifest, &error);
        }
        scan.toolchains.support(Pypi, folder, manifest.python.as_deref());
        let has_it = |above: &&str| workspaces.get(above).is_some_and(|it| it.has_member(folder));
        groups.entry(paths::upward(folder).find(has_it).unwrap_or(folder)).or_default().push(folder);
    }
    for (root, members) in groups {
        let lock = Lock::of_pyproject(root, manifests[root].tool, scan);
        let names = members.iter().filter_map(|member| manifests[member].name.as_ref());
        let local = names.chain(&manifests[root].folders).collect();
        for &member in &members {
            declared.insert(member, uses(&manifests[member], lock.as_ref(), &local));
        }
        scan.findings.lock(root, &members, lock.iter().flat_map(Lock::packages));
    }
}

fn uses(manifest: &Manifest, lock: Option<&Lock>, local: &BTreeSet<&Subject>) -> Vec<Use> {
    let is_local = |subject| {
        local.contains(subject)
            || manifest.folders.contains(subject)
            || lock.is_some_and(|lock| lock.is_local(subject))
    };
    let mut uses = Vec::new();
    for wanted in manifest.dependencies.iter().filter(|wanted| !is_local(&wanted.subject)) {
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

/// All of a member's files describe one environment. So for one package, a version in one file
/// replaces a range in another, and a range replaces a bare name.
fn keep_most_specific(mut uses: Vec<Use>) -> Vec<Use> {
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
