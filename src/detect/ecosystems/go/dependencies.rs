//! `go.mod` and `go.work`.

use std::collections::BTreeMap;

use crate::detect::scan::{Findings, ParseError, Parsed, Scan, Use, Workspace, paths};
use crate::model::Ecosystem::Go;
use crate::model::{DependencyDepth, Version};

/// A `go.mod` or a `go.work`, which share one syntax.
#[derive(Debug, Default)]
struct File {
    module: Option<String>,
    go: Option<String>,
    requires: Vec<Require>,
    /// From a module, perhaps at one version only, to its new version, or to `None` for a local folder.
    replaces: BTreeMap<(String, Option<String>), Option<String>>,
    uses: Vec<String>,
}

#[derive(Debug)]
struct Require {
    name: String,
    version: String,
    depth: DependencyDepth,
}

pub fn read(scan: &mut Scan) {
    let mut works = BTreeMap::new();
    for folder in scan.tree.folders_with("go.work") {
        if let Some(work) = scan.manifest(folder, "go.work", File::parse) {
            works.insert(folder, (Workspace::new(folder, &work.uses), work, Vec::new()));
        }
    }
    for (folder, module) in scan.members(Go, "go.mod", File::parse) {
        // The `go` line selects the language and the library's defaults, whichever toolchain builds it.
        scan.toolchains.pin(Go, folder, module.go.as_deref());
        let nearest = paths::upward(folder).find(|above| works.contains_key(above));
        match nearest.and_then(|above| works.get_mut(above)).filter(|(it, ..)| it.has_member(folder)) {
            Some((_, _, modules)) => modules.push((folder, module)),
            None => add_modules(&File::default(), &[(folder, module)], &mut scan.findings),
        }
    }
    for (_, work, modules) in works.values() {
        add_modules(work, modules, &mut scan.findings);
    }
}

pub fn workspace_patterns(text: &str) -> Parsed<Vec<String>> {
    Ok(File::parse(text)?.uses)
}

/// Adds modules that are built together, and so get the highest version that any of them requires.
fn add_modules(work: &File, modules: &[(&str, File)], findings: &mut Findings) {
    let files = || modules.iter().map(|(_, module)| module);
    let mut selected: BTreeMap<&str, &str> = BTreeMap::new();
    for Require { name, version, .. } in files().flat_map(|module| &module.requires) {
        let highest = selected.entry(name).or_insert(version);
        *highest = std::cmp::max_by_key(*highest, version, |&version| precedence(version));
    }
    for own in files().filter_map(|module| module.module.as_deref()) {
        selected.remove(own);
    }
    let replaces: BTreeMap<_, _> = files().chain([work]).flat_map(|file| &file.replaces).collect();
    let used = |Require { name, version: required, .. }: &Require| {
        let version = *selected.get(name.as_str())?;
        let replacement = |only: Option<&str>| replaces.get(&(name.clone(), only.map(str::to_owned)));
        let replaced = replacement(Some(version)).or_else(|| replacement(None));
        Use::package(Go, name, Some(replaced.map_or(Some(version), |new| new.as_deref())?), Some(required))
    };
    for (folder, module) in modules {
        let with =
            |depth| module.requires.iter().filter(move |require| require.depth == depth).filter_map(used);
        findings.declare(folder, with(DependencyDepth::Direct));
        findings.lock(folder, &[folder], with(DependencyDepth::Transitive));
    }
}

/// Orders a release after its pre-releases, and pseudo-versions by their timestamps.
fn precedence(version: &str) -> (Option<Version>, bool, &str) {
    (Version::parse(version), !version.contains('-'), version)
}

impl File {
    fn parse(text: &str) -> Parsed<Self> {
        let mut file = Self::default();
        let mut block = None;
        for (line, number) in text.lines().zip(1..) {
            let (code, comment) = line.split_once("//").unwrap_or((line, ""));
            let code = code.trim();
            if let Some(verb) = code.strip_suffix('(').filter(|_| block.is_none()) {
                block = Some((verb.trim(), number));
            } else if code == ")" && block.is_some() {
                block = None;
            } else if !code.is_empty() && !code.replace(' ', "").ends_with("()") {
                let words: Vec<&str> = block.map(|(verb, _)| verb).into_iter().chain(words(code)).collect();
                file.add(&words, comment.trim()).map_err(|cause| ParseError::new(number, cause))?;
            }
        }
        block.map_or(Ok(file), |(_, opened)| Err(ParseError::new(opened, "this `(` is never closed")))
    }

    fn add(&mut self, words: &[&str], comment: &str) -> Result<(), &'static str> {
        let owned = |word: &&str| (*word).to_owned();
        match words {
            ["module", name] => self.module = Some(owned(name)),
            ["go", version] => self.go = Some(owned(version)),
            ["use", folder] => self.uses.push(owned(folder)),
            ["require", name, version] => {
                let is_indirect = comment.split(';').next().is_some_and(|first| first.trim() == "indirect");
                let depth = if is_indirect { DependencyDepth::Transitive } else { DependencyDepth::Direct };
                self.requires.push(Require { name: owned(name), version: owned(version), depth });
            }
            ["require", ..] => return Err("`require` needs a module and its version"),
            ["replace", rest @ ..] => {
                let (name, only, new) = match rest {
                    [name, "=>", _, new @ ..] => (name, None, new),
                    [name, only, "=>", _, new @ ..] => (name, Some(only), new),
                    _ => return Err("`replace` needs `old => new`"),
                };
                self.replaces.insert((owned(name), only.map(owned)), new.first().map(owned));
            }
            ["module" | "go" | "use", ..] => return Err("this directive takes one value"),
            // Newer versions of Go add directives.
            [verb, _, ..] if verb.bytes().all(|byte| byte.is_ascii_lowercase()) => {}
            _ => return Err("this is not a directive"),
        }
        Ok(())
    }
}

/// Splits at spaces, except within quotes.
fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(['"', '`']).enumerate().flat_map(|(at, part)| {
        let is_quoted = at % 2 == 1;
        part.split(move |c: char| !is_quoted && c.is_whitespace()).filter(|word| !word.is_empty())
    })
}

/// A comment at the end of the file changes nothing.
#[cfg(fuzzing)]
pub fn fuzz(bytes: &[u8]) {
    let text = crate::os::files::decode(bytes.to_vec());
    let parse = |text: &str| format!("{:?}", File::parse(text).ok());
    assert_eq!(parse(&text), parse(&format!("{text}\n\n// the end\n")));
}
