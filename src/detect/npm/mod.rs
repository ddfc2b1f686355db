//! `package.json` and its workspaces, under npm, pnpm, Yarn or Bun.

mod bun;
mod lock;
mod manifest;
mod outline;
mod package_lock;
mod pnpm;
mod yarn;

use std::collections::{BTreeMap, BTreeSet};

#[cfg(fuzzing)]
pub use lock::fuzz;
pub use lock::is_lockfile;

use super::findings::{Findings, Use};
use super::paths;
use super::source::{Role, Source};
use super::toolchain::Toolchain;
use super::walk::Tree;
use super::workspace::Workspace;
use crate::model::Ecosystem::Npm;
use lock::{Lock, Locked, Wanted};
use manifest::{Manifest, Settings, Table};

const MANIFEST: &str = "package.json";
const PNPM_WORKSPACE: &str = "pnpm-workspace.yaml";

/// A workspace's root, or a package that stands alone.
struct Root<'a> {
    folder: &'a str,
    manifest: &'a Manifest,
    settings: &'a Settings,
    /// The names of its members.
    own: BTreeSet<&'a str>,
}

pub fn read(tree: &Tree, source: &mut Source, findings: &mut Findings) {
    let mut manifests: BTreeMap<&str, Manifest> = BTreeMap::new();
    for folder in tree.holding(MANIFEST).chain(tree.holding(PNPM_WORKSPACE)) {
        findings.add_member(folder, Npm);
        manifests.entry(folder).or_insert_with(|| {
            let manifest = tree
                .has(folder, MANIFEST)
                .then(|| source.parse(folder, MANIFEST, Role::Manifest, Manifest::parse));
            manifest.flatten().unwrap_or_default()
        });
    }
    let settings: BTreeMap<&str, Settings> = manifests
        .iter()
        .map(|(&folder, manifest)| (folder, settings(folder, manifest, tree, source)))
        .collect();
    let mut workspaces: BTreeMap<&str, Workspace> = BTreeMap::new();
    for (&folder, settings) in &settings {
        let is_broken = |name: &&str| source.is_broken(&paths::child(folder, name));
        let workspace = if settings.patterns().is_empty() && [MANIFEST, PNPM_WORKSPACE].iter().any(is_broken)
        {
            locked_workspace(folder, &manifests[folder], tree, source)
        } else {
            Workspace::new(folder, settings.patterns())
        };
        workspaces.insert(folder, workspace);
    }
    let mut groups: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (&folder, manifest) in &manifests {
        groups.entry(workspace_root(folder, tree, &workspaces)).or_default().push(folder);
        findings
            .toolchains
            .extend(manifest.volta.get("node").and_then(|pin| Toolchain::pinned(folder, Npm, pin)));
        findings
            .toolchains
            .extend(manifest.engines.get("node").and_then(|range| Toolchain::supported(folder, Npm, range)));
    }
    for (folder, members) in groups {
        let own = members.iter().filter_map(|member| manifests[member].name()).collect();
        let root = Root { folder, manifest: &manifests[folder], settings: &settings[folder], own };
        root.add(&members, &manifests, tree, source, findings);
    }
}

/// Where a workspace's own file is broken, its lockfile still knows the members.
fn locked_workspace(folder: &str, manifest: &Manifest, tree: &Tree, source: &mut Source) -> Workspace {
    let Some(lock) = Lock::read(folder, manifest, tree, source) else { return Workspace::default() };
    let unlocked = tree.folders().filter(|(_, files)| !files.iter().any(|name| is_lockfile(name)));
    let places = unlocked.filter_map(|(member, _)| paths::below(member, folder));
    Workspace::new(folder, places.filter(|place| lock.covers(place)))
}

/// The workspace that the file `name` declares.
pub fn workspace(folder: &str, name: &str, source: &mut Source) -> Option<Workspace> {
    let settings = match name {
        MANIFEST => source.parse(folder, name, Role::Manifest, Manifest::parse)?.settings(),
        _ => source.parse(folder, name, Role::Manifest, Settings::from_yaml)?,
    };
    Some(Workspace::new(folder, settings.patterns()))
}

fn settings(folder: &str, manifest: &Manifest, tree: &Tree, source: &mut Source) -> Settings {
    let files = [".yarnrc.yml", PNPM_WORKSPACE].into_iter().filter(|name| tree.has(folder, name));
    files
        .filter_map(|name| source.parse(folder, name, Role::Manifest, Settings::from_yaml))
        .fold(manifest.settings(), Settings::merge)
}

/// The outermost workspace that names `folder` or, as Yarn allows, a workspace that does.
fn workspace_root<'a>(folder: &'a str, tree: &Tree, workspaces: &BTreeMap<&str, Workspace>) -> &'a str {
    paths::upward(folder).skip(1).fold(folder, |root, above| {
        let names_it =
            workspaces.get(above).is_some_and(|workspace| workspace.names(root) || workspace.names(folder));
        // pnpm stops at the nearest workspace file.
        if names_it && !(tree.has(root, PNPM_WORKSPACE) && tree.has(root, "pnpm-lock.yaml")) {
            above
        } else {
            root
        }
    })
}

impl Root<'_> {
    fn add(
        &self,
        members: &[&str],
        manifests: &BTreeMap<&str, Manifest>,
        tree: &Tree,
        source: &mut Source,
        findings: &mut Findings,
    ) {
        let shared = Lock::read(self.folder, self.manifest, tree, source);
        let tools = self.uses(".", self.manifest, shared.as_ref(), |table| table == Table::Dev);
        let mut sharing = Vec::new();
        for &member in members {
            let manifest = &manifests[member];
            let place = paths::below(member, self.folder).unwrap_or(".");
            let is_covered = place == "." || shared.as_ref().is_some_and(|lock| lock.covers(place));
            let own_lock = if is_covered { None } else { Lock::read(member, manifest, tree, source) };
            let uses = match &own_lock {
                Some(lock) => self.uses(".", manifest, Some(lock), |_| true),
                None => self.uses(place, manifest, shared.as_ref(), |_| true),
            };
            let declared: BTreeSet<_> = uses.iter().map(|used| &used.subject).collect();
            let inherited = tools.iter().filter(|tool| !declared.contains(&tool.subject));
            findings.inherit(member, self.folder, inherited.cloned());
            findings.declare(member, uses);
            match own_lock {
                Some(lock) => findings.lock(member, &[member], lock.packages),
                None => sharing.push(member),
            }
        }
        findings.lock(self.folder, &sharing, shared.into_iter().flat_map(|lock| lock.packages));
    }

    /// The packages in some tables of the member at `place`, relative to the lockfile.
    fn uses(
        &self,
        place: &str,
        manifest: &Manifest,
        lock: Option<&Lock>,
        wanted: impl Fn(Table) -> bool,
    ) -> Vec<Use> {
        let used = |(table, key, written): (Table, &str, &str)| {
            let specifier = self.settings.expand(key, written);
            let (name, requirement) = manifest::target(key, specifier)?;
            let forced = self
                .manifest
                .resolution(manifest.name(), key)
                .map(|forced| self.settings.expand(key, forced));
            let wanted = Wanted { place, member_name: manifest.name(), key, specifier, forced };
            match lock.and_then(|lock| lock.find(&wanted)) {
                Some(Locked::Own) => None,
                Some(Locked::Package { name: real, version }) => {
                    Use::package(Npm, real.as_deref().unwrap_or(name), version.as_deref(), Some(requirement))
                }
                None if self.own.contains(name) && name == key => None,
                None => {
                    let version =
                        lock.filter(|_| table != Table::Peer).and_then(|lock| lock.only_version(name));
                    Use::package(Npm, name, version, Some(requirement))
                }
            }
        };
        manifest.dependencies().filter(|&(table, ..)| wanted(table)).filter_map(used).collect()
    }
}
