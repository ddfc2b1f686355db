//! Gives each member the catalog's stacks: its languages, frameworks and tools.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::findings::{Direct, Findings, Use};
use super::source::Source;
use super::toolchain::{self, Toolchain};
use super::walk::Tree;
use super::{listing, paths};
use crate::catalog::{Catalog, StackFile};
use crate::model::{Ecosystem, Range, Subject};

pub fn add(catalog: &Catalog, tree: &Tree, source: &mut Source, findings: &mut Findings) {
    findings.members.entry(".".to_owned()).or_default();
    let mut packages: FxHashMap<&str, Vec<&Direct>> = FxHashMap::default();
    for row in &findings.direct {
        packages.entry(row.used.subject.as_str()).or_default().push(row);
    }
    let mut rows = Vec::new();
    for stack in catalog.files() {
        // A member takes the first kind of evidence that it has, so a version beats a bare marker.
        let by_package = stack.packages.iter().filter_map(|package| packages.get(package.as_str()));
        let evidence = std::iter::once(from_language(stack, findings))
            .chain(by_package.map(|rows| rows.iter().map(|row| from_package(stack, row)).collect()))
            .chain([from_markers(stack, tree, source, findings)]);
        let mut served = BTreeSet::new();
        for mut found in evidence {
            found.retain(|row| !served.contains(&row.member));
            served.extend(found.iter().map(|row| row.member.clone()));
            rows.append(&mut found);
        }
    }
    findings.direct.append(&mut rows);
}

fn row(
    stack: &StackFile,
    member: &str,
    declared_in: &str,
    version: Option<String>,
    requirement: Option<String>,
) -> Direct {
    let used = Use { subject: Subject::stack(&stack.name), version, requirement };
    Direct { used, member: member.to_owned(), declared_in: declared_in.to_owned() }
}

fn nearest_member<'a>(findings: &Findings, folder: &'a str) -> &'a str {
    paths::upward(folder).find(|folder| findings.members.contains_key(*folder)).unwrap_or(".")
}

/// A language is in the members that have its manifest, or its pin beside their own manifest.
fn from_language(stack: &StackFile, findings: &Findings) -> Vec<Direct> {
    let Some(ecosystem) = stack.ecosystem else { return Vec::new() };
    let mut by_folder: BTreeMap<&str, Vec<&Toolchain>> = BTreeMap::new();
    for toolchain in findings.toolchains.iter().filter(|toolchain| toolchain.ecosystem == ecosystem) {
        by_folder.entry(&toolchain.folder).or_default().push(toolchain);
    }
    let has_it = |(member, ecosystems): &(&String, &BTreeSet<Ecosystem>)| {
        ecosystems.contains(&ecosystem) || by_folder.contains_key(member.as_str())
    };
    let row = |(member, _): (&String, _)| {
        let above: Vec<&Toolchain> =
            paths::upward(member).filter_map(|folder| by_folder.get(folder)).flatten().copied().collect();
        let Some(found) = toolchain::of_member(&above, member) else {
            return row(stack, member, member, None, None);
        };
        let declared_in = if findings.members.contains_key(&found.folder) { &found.folder } else { member };
        row(stack, member, declared_in, found.version.clone(), found.requirement.clone())
    };
    findings.members.iter().filter(has_it).map(row).collect()
}

fn from_package(stack: &StackFile, package: &Direct) -> Direct {
    let Use { subject, version, requirement } = &package.used;
    let range = || {
        Range::from_requirement(requirement.as_ref()?, subject.ecosystem()?).filter(|range| !range.is_any())
    };
    let requirement = if version.is_some() { None } else { range().map(|range| range.to_string()) };
    row(stack, &package.member, &package.declared_in, version.clone(), requirement)
}

/// A marker counts for the member that it lies in, and for the members below its folder.
fn from_markers(stack: &StackFile, tree: &Tree, source: &mut Source, findings: &Findings) -> Vec<Direct> {
    let mut is_marked = |folder: &str, files: &[String]| {
        stack.markers.iter().any(|marker| match marker.split_once('/') {
            Some((first, _)) => {
                files.iter().any(|file| file == first) && source.watch(&paths::child(folder, marker))
            }
            None => files.iter().any(|file| listing::fits(marker, file)),
        })
    };
    let marked: BTreeSet<&str> =
        tree.folders().filter(|(folder, files)| is_marked(folder, files)).map(|(folder, _)| folder).collect();
    if marked.is_empty() {
        return Vec::new();
    }
    let holders: BTreeSet<&str> = marked.iter().map(|folder| nearest_member(findings, folder)).collect();
    // A `tsconfig.json` at the root says nothing about a crate below it.
    let of_packages =
        stack.packages.iter().filter_map(|package| Ecosystem::named(package.split(':').next()?));
    let own: BTreeSet<Ecosystem> = of_packages.chain(stack.ecosystem).collect();
    let row = |(member, ecosystems): (&String, &BTreeSet<Ecosystem>)| {
        let inherits = own.is_empty() || !own.is_disjoint(ecosystems);
        let holds = |folder: &&str| {
            if folder == member { holders.contains(folder) } else { inherits && marked.contains(folder) }
        };
        Some(row(stack, member, nearest_member(findings, paths::upward(member).find(holds)?), None, None))
    };
    findings.members.iter().filter_map(row).collect()
}
