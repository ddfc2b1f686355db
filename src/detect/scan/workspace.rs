//! Which folders a workspace names as its members, in any ecosystem.

use globset::{GlobBuilder, GlobMatcher};

use super::paths;

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];
/// The most segments such as `app-*` in one workspace. Each takes about 10 KB once compiled.
const MAX_GLOBS: usize = 1_000;

/// A workspace's patterns, relative to the project's root.
#[derive(Debug, Default)]
pub struct Workspace {
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
}

#[derive(Debug)]
struct Pattern(Vec<Segment>);

/// The piece of a pattern between two slashes.
#[derive(Debug)]
enum Segment {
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
            let own = parts
                .filter(|segment| !matches!(*segment, "*" | "**") && segment.contains(WILDCARDS))
                .count();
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

    pub fn has_member(&self, folder: &str) -> bool {
        let parts = split(folder);
        let any = |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matches(&parts));
        any(&self.include) && !any(&self.exclude)
    }

    /// Whether `folder` matches the start of a pattern, without the help of a `**`.
    pub fn leads_through(&self, folder: &str) -> bool {
        let names = split(folder);
        let matches = |(segment, name): (&Segment, &&str)| match segment {
            Segment::AnyDepth => false,
            Segment::Name(_) => segment.matches(name),
            _ => !name.starts_with('.') && segment.matches(name),
        };
        self.include
            .iter()
            .any(|Pattern(parts)| parts.len() >= names.len() && parts.iter().zip(&names).all(matches))
    }
}

fn split(path: &str) -> Vec<&str> {
    path.split('/').filter(|&name| name != ".").collect()
}

impl Pattern {
    fn new(folder: &str, written: &str) -> Option<Self> {
        let path = paths::resolve(folder, written)?;
        let own = split(folder);
        // The path of `folder` itself is literal, even if it has wildcard characters.
        let segment = |(at, name): (usize, &str)| match name {
            "*" => Segment::AnyName,
            "**" => Segment::AnyDepth,
            _ if own.get(at) == Some(&name) || !name.contains(WILDCARDS) => Segment::Name(name.to_owned()),
            _ => GlobBuilder::new(name).build().map_or_else(
                |_| Segment::Name(name.to_owned()),
                |glob| Segment::Glob(glob.compile_matcher()),
            ),
        };
        let names = split(&path);
        // No folder has a longer name, and a glob that large may not compile.
        let is_short = names.iter().all(|name| name.len() < 256);
        is_short.then(|| Self(names.into_iter().enumerate().map(segment).collect()))
    }

    fn matches(&self, names: &[&str]) -> bool {
        // `reached[n]`: the segments so far can match exactly the first `n` names.
        let mut reached: Vec<bool> = (0..=names.len()).map(|count| count == 0).collect();
        for segment in &self.0 {
            let Some(first) = reached.iter().position(|&reached| reached) else { return false };
            for count in (0..=names.len()).rev() {
                reached[count] = match segment {
                    Segment::AnyDepth => count >= first,
                    _ => count > 0 && reached[count - 1] && segment.matches(names[count - 1]),
                };
            }
        }
        reached[names.len()]
    }
}

impl Segment {
    fn matches(&self, name: &str) -> bool {
        match self {
            Self::Name(own) => own == name,
            Self::AnyName | Self::AnyDepth => true,
            Self::Glob(glob) => glob.is_match(name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_name_members_as_package_managers_do() {
        let workspace =
            Workspace::new("js", ["./apps/*/", "libs/**", "tool-{a,b}", "!**/test/**", "../../out"]);
        for member in ["js/apps/web", "js/libs/a/b", "js/tool-b"] {
            assert!(workspace.has_member(member), "{member}");
        }
        for other in [".", "js", "apps/web", "js/apps/web/deep", "js/libs/a/test/x", "js/tool-c", "out"] {
            assert!(!workspace.has_member(other), "{other}");
        }
    }
}
