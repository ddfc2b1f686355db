//! The bounded walk that finds the project's manifests, shallow folders first.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;
use std::rc::Rc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::listing::{self, Listing, MAX_NAMES, Markers};
use super::source::{self, Role, Source};
use super::workspace::Workspace;
use super::{Request, Walk, paths};
use crate::files::{self, MIB, Stamp};
use crate::model::is_within;
use crate::system;

const MAX_FOLDERS: usize = 20_000;

/// Folders that never hold the project's own manifests.
pub const SKIPPED: [&str; 6] =
    [".git", ".stacklore", "node_modules", "bower_components", "site-packages", "__pycache__"];

/// Folders that, like hidden ones, are the project's only where a workspace names them.
const SET_ASIDE: [&str; 7] =
    ["fixtures", "__fixtures__", "test-fixtures", "test_fixtures", "testdata", "vendor", "target"];

/// The files that matter, by folder.
#[derive(Debug, Default)]
pub struct Tree(BTreeMap<String, Vec<String>>);

impl Tree {
    pub fn folders(&self) -> impl Iterator<Item = (&str, &[String])> {
        self.0.iter().map(|(folder, files)| (folder.as_str(), files.as_slice()))
    }

    pub fn files(&self, folder: &str) -> &[String] {
        self.0.get(folder).map_or(&[], Vec::as_slice)
    }

    pub fn has(&self, folder: &str, name: &str) -> bool {
        self.files(folder).iter().any(|file| file == name)
    }

    /// The folders that hold a file called `name`.
    pub fn holding<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.folders()
            .filter(move |(_, files)| files.iter().any(|file| file == name))
            .map(|(folder, _)| folder)
    }
}

/// The folders that a walk listed, in order.
#[derive(Debug, Default)]
pub struct Coverage {
    pub folders: Vec<Listed>,
    pub cut_short: bool,
}

#[derive(Debug)]
pub struct Listed {
    pub path: String,
    pub stamp: Option<Stamp>,
    /// `None` if it could not be read.
    pub digest: Option<u64>,
}

/// A folder's stamp, if it is old enough to vouch for a listing made after it.
pub fn settled_stamp(folder: &Path) -> Option<Stamp> {
    source::stamp(folder).filter(|stamp| stamp.is_settled(system::file_clock()))
}

/// One `.gitignore`, and those of the folders above it.
struct Rules {
    folder: String,
    patterns: Gitignore,
    outer: Option<Rc<Rules>>,
}

/// A folder yet to be listed.
struct Pending {
    path: String,
    rules: Option<Rc<Rules>>,
}

struct Walker<'a, 'b> {
    request: &'a Request<'a>,
    markers: &'a Markers,
    source: &'a mut Source<'b>,
    exclude: Gitignore,
    coverage: Coverage,
    names_seen: usize,
}

pub fn walk(request: &Request, markers: &Markers, source: &mut Source) -> (Tree, Coverage) {
    let exclude = compile(request.exclude.iter().map(String::as_str));
    let mut walker =
        Walker { request, markers, source, exclude, coverage: Coverage::default(), names_seen: 0 };
    let root = Pending { path: ".".to_owned(), rules: walker.checkout_rules() };
    let (mut tree, set_aside) = walker.descend(root, |path| !is_set_aside(paths::name(path)));
    walker.add_named(&mut tree, set_aside);
    (tree, walker.coverage)
}

fn is_set_aside(name: &str) -> bool {
    name.starts_with('.') || SET_ASIDE.contains(&name)
}

/// Like git, passes over a line that is no pattern.
/// A rule takes about 10 KB once compiled.
const MAX_RULES: usize = 5_000;

/// No path is as long as a longer line.
fn is_rule(line: &str) -> bool {
    !line.is_empty() && !line.starts_with('#') && line.len() <= 4096
}

pub fn compile<'a>(lines: impl Iterator<Item = &'a str>) -> Gitignore {
    let mut builder = GitignoreBuilder::new(".");
    for line in lines.filter(|line| is_rule(line)).take(MAX_RULES) {
        let _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

fn is_ignored(rules: Option<&Rules>, path: &str, is_folder: bool) -> bool {
    std::iter::successors(rules, |rules| rules.outer.as_deref())
        .filter_map(|rules| Some(rules.patterns.matched(paths::below(path, &rules.folder)?, is_folder)))
        .find(|verdict| !verdict.is_none())
        .is_some_and(|verdict| verdict.is_ignore())
}

impl Walker<'_, '_> {
    fn checkout_rules(&mut self) -> Option<Rc<Rules>> {
        const PATH: &str = ".git/info/exclude";
        self.source.watch(PATH);
        let real = files::real_path(&self.request.root.join(PATH)).ok()?;
        let text = real.starts_with(self.request.root).then(|| files::read_text(&real, MIB))?.ok()?;
        Some(Rc::new(Rules { folder: ".".to_owned(), patterns: compile(text.lines()), outer: None }))
    }

    /// Lists `top` and the folders below it that `enter` accepts. Also gives those that it refused.
    fn descend(&mut self, top: Pending, enter: impl Fn(&str) -> bool) -> (Tree, Vec<Pending>) {
        let (mut tree, mut refused) = (Tree::default(), Vec::new());
        let mut queue = VecDeque::from([top]);
        while let Some(folder) = queue.pop_front() {
            let spent = self.coverage.folders.len() >= MAX_FOLDERS || self.names_seen >= MAX_NAMES;
            if spent && !is_within(self.request.start, &folder.path) {
                self.stop_at(&folder.path);
                continue;
            }
            for subfolder in self.visit(folder, &mut tree) {
                if enter(&subfolder.path) { queue.push_back(subfolder) } else { refused.push(subfolder) }
            }
        }
        (tree, refused)
    }

    fn stop_at(&mut self, folder: &str) {
        if !std::mem::replace(&mut self.coverage.cut_short, true) {
            let cause = format!(
                "the search for manifests stopped here, at its limit of {MAX_FOLDERS} folders or {MAX_NAMES} files"
            );
            self.source.warn(folder, &cause, "add large folders to `exclude` in .stacklore/config.toml");
        }
    }

    /// Adds a folder's files to `tree`, and gives its subfolders.
    fn visit(&mut self, Pending { path, mut rules }: Pending, tree: &mut Tree) -> Vec<Pending> {
        let Some(mut listing) = self.list(&path) else { return Vec::new() };
        let is_root = path == ".";
        if !is_root && (listing.has(".git") || listing.has("pyvenv.cfg")) {
            return Vec::new();
        }
        if self.request.walk == Walk::TopOnly {
            listing.folders.clear();
        }
        if listing.has(".gitignore")
            && let Some(text) = self.source.read(&paths::child(&path, ".gitignore"), Role::Manifest)
        {
            if text.lines().filter(|line| is_rule(line)).count() > MAX_RULES {
                let cause = format!("only its first {MAX_RULES} rules are read");
                self.source.warn(&paths::child(&path, ".gitignore"), &cause, "put those for folders first");
            }
            rules =
                Some(Rc::new(Rules { folder: path.clone(), patterns: compile(text.lines()), outer: rules }));
        }
        // Libraries often ignore their lockfile or pin, which still says what is in use here.
        listing.files.retain(|name| {
            let file = paths::child(&path, name);
            let ignored = !is_root && listing::declares(name) && is_ignored(rules.as_deref(), &file, false);
            !ignored && !self.exclude.matched(&file, false).is_ignore()
        });
        let subfolders = (listing.folders.iter().filter(|name| !SKIPPED.contains(&name.as_str())))
            .map(|name| paths::child(&path, name))
            .filter(|path| {
                !self.exclude.matched(path, true).is_ignore() && !is_ignored(rules.as_deref(), path, true)
            })
            .map(|path| Pending { path, rules: rules.clone() })
            .collect();
        if !listing.files.is_empty() {
            tree.0.insert(path, listing.files);
        }
        subfolders
    }

    fn list(&mut self, path: &str) -> Option<Listing> {
        let stamp = settled_stamp(&self.request.root.join(path));
        let next_step = "check its permissions, or add it to .gitignore";
        let listing = Listing::read(self.request.root, path, self.markers)
            .map_err(|error| self.source.warn(path, &format!("cannot list the folder: {error}"), next_step))
            .ok();
        let digest = listing.as_ref().map(Listing::digest);
        self.coverage.folders.push(Listed { path: path.to_owned(), stamp, digest });
        let listing = listing?;
        self.names_seen += listing.seen;
        if listing.seen == MAX_NAMES {
            self.stop_at(path);
        }
        Some(listing)
    }

    /// Adds the members that workspaces name within the folders that were set aside.
    fn add_named(&mut self, tree: &mut Tree, set_aside: Vec<Pending>) {
        let mut declared: BTreeMap<String, Vec<Workspace>> = BTreeMap::new();
        for folder in set_aside {
            let path = folder.path.clone();
            for above in paths::upward(&path).skip(1) {
                if !declared.contains_key(above) {
                    declared
                        .insert(above.to_owned(), Workspace::all_in(above, tree.files(above), self.source));
                }
            }
            let workspaces: Vec<&Workspace> =
                paths::upward(&path).filter_map(|above| declared.get(above)).flatten().collect();
            let leads_to_member =
                |path: &str| workspaces.iter().any(|workspace| workspace.leads_through(path));
            if leads_to_member(&path) {
                let (Tree(found), _) = self.descend(folder, leads_to_member);
                let is_member = |path: &str| workspaces.iter().any(|workspace| workspace.names(path));
                tree.0.extend(found.into_iter().filter(|(path, _)| is_member(path)));
            }
        }
    }
}
