//! pip's requirements files, with what they include and are constrained by.

use std::collections::{BTreeMap, BTreeSet};

use super::requirement::{NOT_A_REQUIREMENT, Requirement, is_archive};
use crate::detect::scan::{FileKind, ParseError, Reader, Tree, Use, paths};
use crate::model::Subject;

/// Whether this is a file like `requirements/dev.txt`, which belongs to the member above that folder.
pub fn is_in_folder(folder_name: &str, name: &str) -> bool {
    folder_name == "requirements" && (name.ends_with(".txt") || name.ends_with(".in"))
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
        for name in files.iter().filter(|name| !name.contains("constraint")) {
            let above = paths::parent(folder).filter(|_| is_in_folder(paths::name(folder), name));
            if let Some(member) = above.or(is_requirements(name).then_some(folder)) {
                members.entry(member).or_default().push(paths::child(folder, name));
            }
        }
    }
    members
}

#[derive(Debug, Default)]
pub struct Found {
    pub direct: Vec<Use>,
    /// The packages that only other packages need, by the `# via` comments of pip-compile or uv.
    pub pulled_in: Vec<Use>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Inclusion {
    Install,
    Constrain,
}

#[derive(Debug, Default)]
struct File {
    found: Found,
    includes: Vec<(usize, Inclusion, String)>,
    bad_lines: Vec<usize>,
}

/// Reads one member's files. `None` if they turn out to be prose.
pub fn read(files: Vec<String>, reader: &mut Reader) -> Option<Found> {
    let mut pending: Vec<_> = files.into_iter().map(|path| (Inclusion::Install, path)).collect();
    let mut seen = BTreeSet::new();
    let mut pins: BTreeMap<Subject, String> = BTreeMap::new();
    let mut all: Option<Found> = None;
    while let Some((inclusion, path)) = pending.pop() {
        if !seen.insert((inclusion, path.clone())) {
            continue;
        }
        let Some(file) = read_file(&path, reader) else { continue };
        pending.extend(file.includes.iter().filter_map(|include| locate(&path, include, inclusion, reader)));
        let (all, Found { direct, pulled_in }) = (all.get_or_insert_default(), file.found);
        if inclusion == Inclusion::Constrain {
            let constraints = direct.into_iter().chain(pulled_in);
            pins.extend(constraints.filter_map(|used| Some((used.subject, used.version?))));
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

fn read_file(path: &str, reader: &mut Reader) -> Option<File> {
    let file = File::parse(&reader.read(path, FileKind::Manifest)?);
    // A folder called `requirements` may hold a product's requirements, in prose.
    if !is_requirements(paths::name(path)) && file.bad_lines.len() > file.found.direct.len() {
        return None;
    }
    if let Some(&line) = file.bad_lines.first() {
        reader.report(path, FileKind::Manifest, &ParseError::new(line, NOT_A_REQUIREMENT));
    }
    Some(file)
}

/// The file that a `-r` or `-c` line of `path` includes, and how it is used.
fn locate(
    path: &str,
    (line, inclusion, written): &(usize, Inclusion, String),
    outer: Inclusion,
    reader: &mut Reader,
) -> Option<(Inclusion, String)> {
    let cause = match paths::resolve(paths::parent(path)?, written) {
        Some(included) if reader.watch(&included) => return Some((outer.max(*inclusion), included)),
        Some(_) => "the file that it includes does not exist",
        None => "the file that it includes is outside the project, and is not read",
    };
    reader.report(path, FileKind::Manifest, &ParseError::new(*line, cause));
    None
}

impl File {
    fn parse(text: &str) -> Self {
        let mut file = Self::default();
        let mut lines = text.lines().zip(1..).peekable();
        while let Some((first, number)) = lines.next() {
            let (code, notes) = split_comment(first);
            let (mut goes_on, mut code, mut notes) =
                (code.ends_with('\\'), code.to_owned(), notes.to_owned());
            while goes_on {
                code.pop();
                let Some((next, _)) = lines.next() else { break };
                let (more, comment) = split_comment(next);
                code.extend([if more.starts_with("--") { " " } else { "" }, more]);
                notes += comment;
                goes_on = more.ends_with('\\');
            }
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

    /// `None` if the line is not valid.
    fn add(&mut self, code: &str, notes: &str, number: usize) -> Option<()> {
        let option = |names: [&str; 2]| {
            let value = names.iter().find_map(|name| code.strip_prefix(name))?;
            Some(value.trim_start_matches('=').trim().trim_matches(['"', '\'']))
        };
        for (names, inclusion) in
            [(["--requirement", "-r"], Inclusion::Install), (["--constraint", "-c"], Inclusion::Constrain)]
        {
            if let Some(path) = option(names) {
                self.includes.push((number, inclusion, path.to_owned()));
                return Some(());
            }
        }
        let editable = option(["--editable", "-e"]);
        let text = editable.unwrap_or(code);
        // Options may follow the requirement: `--hash`, or `-C key=value`.
        let text = text.split(" -").next()?.split("\t-").next()?.trim();
        let is_path = text.starts_with(['-', '.', '$']) || text.contains(['/', '\\']) || is_archive(text);
        let named = Requirement::parse(text)
            .filter(|_| text.contains('@') || !(editable.is_some() || is_archive(text)));
        let Some(requirement) = named.or_else(|| Requirement::from_url(text)) else {
            return (text.is_empty() || is_path || editable.is_some()).then_some(());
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

/// A direct dependency is marked `via -r requirements.in` or `via app (pyproject.toml)`.
fn is_pulled_in(notes: &str) -> bool {
    notes.trim_start().starts_with("# via") && !notes.contains(" -r ") && !notes.contains('(')
}

/// A comment at the end of the file changes nothing.
#[cfg(fuzzing)]
pub fn fuzz(bytes: &[u8]) {
    let text = crate::os::files::decode(bytes.to_vec());
    let parse = |text: &str| format!("{:?}", File::parse(text));
    assert_eq!(parse(&text), parse(&format!("{text}\n\n# the end\n")));
}
