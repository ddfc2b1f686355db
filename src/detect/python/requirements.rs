//! pip's requirements files, with what they include and are constrained by.

use std::collections::{BTreeMap, BTreeSet};

use super::requirement::{NOT_ONE, Requirement, is_archive};
use crate::detect::findings::Use;
use crate::detect::paths;
use crate::detect::source::{Flaw, Role, Source};
use crate::detect::walk::Tree;
use crate::model::Subject;

/// A folder of requirements files, which belong to the folder above it.
pub const REQUIREMENTS_FOLDER: &str = "requirements";

pub fn has_requirements_extension(name: &str) -> bool {
    name.ends_with(".txt") || name.ends_with(".in")
}

/// `requirements.txt`, `requirements-dev.in`, `test_requirements.txt` and the like.
pub fn is_requirements(name: &str) -> bool {
    let stem = name.strip_suffix(".txt").or_else(|| name.strip_suffix(".in"));
    stem.is_some_and(|stem| stem.starts_with("requirements") || stem.ends_with("requirements"))
}

/// The paths of each member's requirements files.
pub fn by_member(tree: &Tree) -> BTreeMap<&str, Vec<String>> {
    let mut members: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for (folder, files) in tree.folders() {
        let above = paths::parent(folder).filter(|_| paths::name(folder) == REQUIREMENTS_FOLDER);
        let counts =
            |name: &&String| is_requirements(name) || (above.is_some() && has_requirements_extension(name));
        for name in files.iter().filter(counts).filter(|name| !name.contains("constraint")) {
            members.entry(above.unwrap_or(folder)).or_default().push(paths::child(folder, name));
        }
    }
    members
}

#[derive(Debug, Default)]
pub struct Found {
    pub direct: Vec<Use>,
    /// Those that a compiler's `# via` notes give only to other packages.
    pub pulled_in: Vec<Use>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Purpose {
    Install,
    Constrain,
}

#[derive(Debug, Default)]
struct File {
    found: Found,
    includes: Vec<(usize, Purpose, String)>,
    bad_lines: Vec<usize>,
}

/// Reads one member's files. `None` if they turn out to be prose.
pub fn read(files: &[String], source: &mut Source) -> Option<Found> {
    let mut pending: Vec<(Purpose, String)> =
        files.iter().map(|path| (Purpose::Install, path.clone())).collect();
    let mut seen = BTreeSet::new();
    let mut pins: BTreeMap<Subject, String> = BTreeMap::new();
    let mut all: Option<Found> = None;
    while let Some((purpose, path)) = pending.pop() {
        if !seen.insert((purpose, path.clone())) {
            continue;
        }
        let Some(file) = read_file(&path, source) else { continue };
        pending.extend(file.includes.iter().filter_map(|include| locate(&path, include, purpose, source)));
        let (all, Found { direct, pulled_in }) = (all.get_or_insert_default(), file.found);
        if purpose == Purpose::Constrain {
            pins.extend(
                direct.into_iter().chain(pulled_in).filter_map(|used| Some((used.subject, used.version?))),
            );
        } else {
            all.direct.extend(direct);
            all.pulled_in.extend(pulled_in);
        }
    }
    for used in all.as_mut()?.direct.iter_mut().filter(|used| used.version.is_none()) {
        used.version = pins.get(&used.subject).cloned();
    }
    all
}

fn read_file(path: &str, source: &mut Source) -> Option<File> {
    let file = File::parse(&source.read(path, Role::Manifest)?);
    // A folder called `requirements` may as well hold a product's.
    if !is_requirements(paths::name(path)) && file.bad_lines.len() > file.found.direct.len() {
        return None;
    }
    if let Some(&line) = file.bad_lines.first() {
        source.report(path, Role::Manifest, &Flaw::new(line, NOT_ONE));
    }
    Some(file)
}

/// The file that a line of `path` includes, and what for.
fn locate(
    path: &str,
    (line, purpose, written): &(usize, Purpose, String),
    outer: Purpose,
    source: &mut Source,
) -> Option<(Purpose, String)> {
    let cause = match paths::resolve(paths::parent(path)?, written) {
        Some(included) if source.watch(&included) => return Some((outer.max(*purpose), included)),
        Some(_) => "the file that it includes does not exist",
        None => "the file that it includes is outside the project, and is not read",
    };
    source.report(path, Role::Manifest, &Flaw::new(*line, cause));
    None
}

impl File {
    fn parse(text: &str) -> Self {
        let mut file = Self::default();
        let mut lines = text.lines().zip(1..).peekable();
        while let Some((first, number)) = lines.next() {
            let (code, mut notes) = split_comment(first);
            let mut code = code.to_owned();
            while code.ends_with('\\') {
                code.pop();
                let Some((next, _)) = lines.next() else { break };
                let (more, comment) = split_comment(next);
                code += more;
                notes = comment;
            }
            let mut notes = notes.to_owned();
            while let Some((note, _)) =
                lines.next_if(|(line, _)| line.starts_with(' ') && line.trim_start().starts_with('#'))
            {
                notes += note;
            }
            if file.add(code.trim(), &notes, number).is_none() {
                file.bad_lines.push(number);
            }
        }
        file
    }

    /// `None` if the line makes no sense.
    fn add(&mut self, code: &str, notes: &str, number: usize) -> Option<()> {
        let option = |names: [&str; 2]| {
            names
                .iter()
                .find_map(|name| code.strip_prefix(name))
                .map(|value| value.trim_start_matches('=').trim().trim_matches(['"', '\'']))
        };
        for (names, purpose) in
            [(["--requirement", "-r"], Purpose::Install), (["--constraint", "-c"], Purpose::Constrain)]
        {
            if let Some(path) = option(names) {
                self.includes.push((number, purpose, path.to_owned()));
                return Some(());
            }
        }
        let editable = option(["--editable", "-e"]);
        let text = editable.unwrap_or(code);
        let text = text.split(" --").next()?.split("\t--").next()?.trim();
        let is_place = text.starts_with(['-', '.', '$']) || text.contains(['/', '\\']) || is_archive(text);
        let named = Requirement::parse(text)
            .filter(|_| text.contains('@') || !(editable.is_some() || is_archive(text)));
        let Some(requirement) = named.or_else(|| Requirement::from_url(text)) else {
            return (text.is_empty() || is_place || editable.is_some()).then_some(());
        };
        let list = if is_pulled_in(notes) { &mut self.found.pulled_in } else { &mut self.found.direct };
        list.extend(requirement.used(requirement.pin()));
        Some(())
    }
}

/// A `#` starts a comment only after a space, since a URL may hold one.
fn split_comment(line: &str) -> (&str, &str) {
    let starts_comment = |&(at, _): &(usize, &str)| at == 0 || line[..at].ends_with(char::is_whitespace);
    let (code, comment) =
        line.split_at(line.match_indices('#').find(starts_comment).map_or(line.len(), |(at, _)| at));
    (code.trim_end(), comment)
}

/// What a person asked for is `via -r requirements.in` or `via app (pyproject.toml)`.
fn is_pulled_in(notes: &str) -> bool {
    notes.trim_start().starts_with("# via") && !notes.contains(" -r ") && !notes.contains('(')
}

#[cfg(fuzzing)]
pub fn fuzz(text: &str) -> String {
    format!("{:?}", File::parse(text))
}
