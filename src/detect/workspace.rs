//! Which folders a workspace names as its members, in any ecosystem.

use std::fs;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use super::source::Source;
use super::{cargo, go, listing, npm, paths, python};

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];
/// Of parts such as `app-*`, each of which takes about 10 KB once compiled.
const MAX_GLOBS: usize = 1_000;

/// A workspace's patterns, relative to the project's root.
#[derive(Debug, Default)]
pub struct Workspace {
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
}

#[derive(Debug)]
struct Pattern(Vec<Part>);

/// What stands between two slashes.
#[derive(Debug)]
enum Part {
    Name(String),
    AnyName,
    AnyDepth,
    Glob(GlobMatcher),
}

impl Workspace {
    /// From patterns written in `folder`. One that starts with `!` excludes.
    pub fn new(folder: &str, patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut workspace = Self::default();
        let mut wildcards = 0;
        for pattern in patterns {
            let parts = pattern.as_ref().split(['/', '\\']);
            let own = parts.filter(|part| !matches!(*part, "*" | "**") && part.contains(WILDCARDS)).count();
            wildcards += own;
            if own > 0 && wildcards > MAX_GLOBS {
                continue;
            }
            match pattern.as_ref().strip_prefix('!') {
                Some(excluded) => workspace.exclude.extend(Pattern::new(folder, excluded)),
                None => workspace.include.extend(Pattern::new(folder, pattern.as_ref())),
            }
        }
        workspace
    }

    /// The workspaces that `files`, in `folder`, declare.
    pub fn all_in(folder: &str, files: &[String], source: &mut Source) -> Vec<Self> {
        let read = |name: &String| match name.as_str() {
            "Cargo.toml" => cargo::workspace(folder, source),
            "go.work" => go::workspace(folder, source),
            "package.json" | "pnpm-workspace.yaml" => npm::workspace(folder, name, source),
            "pyproject.toml" => python::workspace(folder, source),
            _ => None,
        };
        files.iter().filter_map(read).collect()
    }

    pub fn names(&self, folder: &str) -> bool {
        let parts = split(folder);
        let any = |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matches(&parts));
        any(&self.include) && !any(&self.exclude)
    }

    /// Whether a pattern spells out the way to `folder` or through it. A `**` does not.
    pub fn leads_through(&self, folder: &str) -> bool {
        let names = split(folder);
        let spells = |(part, name): (&Part, &&str)| match part {
            Part::AnyDepth => false,
            Part::Name(_) => part.matches(name),
            _ => !name.starts_with('.') && part.matches(name),
        };
        self.include
            .iter()
            .any(|Pattern(parts)| parts.len() >= names.len() && parts.iter().zip(&names).all(spells))
    }
}

fn split(path: &str) -> Vec<&str> {
    path.split('/').filter(|&name| name != ".").collect()
}

impl Pattern {
    fn new(folder: &str, written: &str) -> Option<Self> {
        let path = paths::resolve(folder, written)?;
        let own = split(folder);
        // The folder's own name is no pattern, whatever characters it has.
        let part = |(at, name): (usize, &str)| match name {
            "*" => Part::AnyName,
            "**" => Part::AnyDepth,
            _ if own.get(at) == Some(&name) || !name.contains(WILDCARDS) => Part::Name(name.to_owned()),
            _ => GlobBuilder::new(name)
                .build()
                .map_or_else(|_| Part::Name(name.to_owned()), |glob| Part::Glob(glob.compile_matcher())),
        };
        let names = split(&path);
        // Longer is no folder's name, and a glob that large may not compile.
        names
            .iter()
            .all(|name| name.len() < 256)
            .then(|| Self(names.into_iter().enumerate().map(part).collect()))
    }

    fn matches(&self, names: &[&str]) -> bool {
        // `reached[n]`: the parts so far can match exactly the first `n` names.
        let mut reached: Vec<bool> = (0..=names.len()).map(|count| count == 0).collect();
        for part in &self.0 {
            let Some(first) = reached.iter().position(|&reached| reached) else { return false };
            for count in (0..=names.len()).rev() {
                reached[count] = match part {
                    Part::AnyDepth => count >= first,
                    _ => count > 0 && reached[count - 1] && part.matches(names[count - 1]),
                };
            }
        }
        reached[names.len()]
    }
}

impl Part {
    fn matches(&self, name: &str) -> bool {
        match self {
            Self::Name(own) => own == name,
            Self::AnyName | Self::AnyDepth => true,
            Self::Glob(glob) => glob.is_match(name),
        }
    }
}

/// The root of a project outside git: the nearest folder at or above `start` with a manifest,
/// or a workspace above that names it. Never `stop_before` or above it, unless that is `start`.
pub fn root_without_git(start: &Path, stop_before: Option<&Path>) -> Option<PathBuf> {
    let allowed =
        |folder: &&Path| *folder == start || !stop_before.is_some_and(|stop| stop.starts_with(folder));
    let mut folders = start.ancestors().take_while(allowed);
    let mut root = folders.find(|folder| has_manifest(folder))?;
    for above in folders {
        let files = ["Cargo.toml", "go.work", "package.json", "pnpm-workspace.yaml", "pyproject.toml"];
        let files: Vec<String> =
            files.into_iter().filter(|name| above.join(name).is_file()).map(str::to_owned).collect();
        let member = root.strip_prefix(above).ok()?.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        if Workspace::all_in(".", &files, &mut Source::new(above))
            .iter()
            .any(|workspace| workspace.names(&member))
        {
            root = above;
        }
    }
    Some(root.to_owned())
}

fn has_manifest(folder: &Path) -> bool {
    /// Enough for any project's top folder, and a bound on the time spent in a huge one.
    const MAX_NAMES: usize = 5_000;
    let items = fs::read_dir(folder).into_iter().flatten().flatten();
    items.take(MAX_NAMES).any(|item| item.file_name().to_str().is_some_and(listing::declares))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_name_members_as_package_managers_do() {
        let workspace =
            Workspace::new("js", ["./apps/*/", "libs/**", "tool-{a,b}", "!**/test/**", "../../out"]);
        for member in ["js/apps/web", "js/libs/a/b", "js/tool-b"] {
            assert!(workspace.names(member), "{member}");
        }
        for other in [".", "js", "apps/web", "js/apps/web/deep", "js/libs/a/test/x", "js/tool-c", "out"] {
            assert!(!workspace.names(other), "{other}");
        }
    }

    #[test]
    fn a_root_outside_git_widens_only_to_a_workspace_that_names_it() {
        let scratch = tempfile::tempdir().unwrap();
        let home = dunce::canonicalize(scratch.path()).unwrap();
        for folder in [".", "mono", "mono/apps/web", "mono/other"] {
            fs::create_dir_all(home.join(folder).join("src")).unwrap();
            fs::write(home.join(folder).join("package.json"), r#"{"workspaces": ["apps/*", "mono"]}"#)
                .unwrap();
        }
        let root = |start: &str| root_without_git(&home.join(start), Some(&home));
        assert_eq!(root("mono/apps/web/src"), Some(home.join("mono")));
        assert_eq!(root("mono/other/src"), Some(home.join("mono/other")));
        assert_eq!(root("src"), None);
        assert_eq!(root(""), Some(home.clone()));
    }
}
