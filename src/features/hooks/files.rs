//! A file is read or edited: what failed on it, and the lessons for what it imports.

use std::fs::File;
use std::io::Read;

use rustc_hash::FxHashSet;

use super::{Access, Turn};
use crate::detect::imports::{self, Imports};
use crate::lore::Layers;
use crate::model::{DependencyDepth, Id, Kind, Members, Outcome, Result, Scope, Subject};
use crate::os::files;
use crate::retrieval::resolve::{Candidate, Focus, StackView};
use crate::storage::tally::Trigger;

/// How much of a file is searched for imports.
const EXAMINED: u64 = 64 << 10;
const MOST_FILES: usize = 16;
const MOST_EDITED: usize = 200;

impl Turn<'_> {
    pub fn files(&mut self, paths: &[String], access: Access, written: &str) -> Result<()> {
        let lore = self.lore;
        let paths: Vec<String> = paths
            .iter()
            .filter_map(|path| lore.project().relative_path(path).ok())
            .take(MOST_FILES)
            .collect();
        if paths.is_empty() {
            return Ok(());
        }
        if access == Access::Edit && self.session.edited.len() < MOST_EDITED {
            self.session.edited.extend(paths.iter().map(|path| lore.gate().text(path)));
        }
        let stack = lore.stack(DependencyDepth::Direct);
        let members = paths.iter().fold(Members::default(), |all, path| all.union(&stack.members_at(path)));
        let here = StackView { stack, members, depth: Some(DependencyDepth::Direct) };
        let imports: Vec<Imports> = paths.iter().filter_map(|path| self.imports_of(path, written)).collect();
        let subjects = stack.components.iter().map(|row| &row.subject);
        let imported: Vec<&Subject> =
            subjects.filter(|it| imports.iter().any(|imports| imports.has(it))).collect();

        let layers = lore.layers()?.on_this_branch();
        if imported.is_empty() && !has_entry_on(&layers, &paths)? {
            return Ok(());
        }
        let mut all =
            if imported.is_empty() { layers.judge_project(&here)? } else { layers.judge_for(&here)? };
        let is_on_file = |candidate: &Candidate| {
            candidate.meta.files.lines().any(|file| paths.iter().any(|path| path == file))
        };
        let issues = all.iter().filter(|it| it.meta.kind == Some(Kind::Issue) && is_on_file(it));
        let issues: FxHashSet<Id> = issues.map(|issue| issue.meta.id).collect();
        let is_failure_here = |candidate: &Candidate| {
            let on_its_issues_file = candidate.meta.files.is_empty()
                && candidate.meta.issue.is_some_and(|it| issues.contains(&it));
            candidate.meta.kind == Some(Kind::Attempt)
                && candidate.meta.outcome != Some(Outcome::Worked)
                && (is_on_file(candidate) || on_its_issues_file)
        };
        let is_lesson_here = |it: &Candidate| {
            it.meta.is_lesson()
                && (is_about(it, &imported) || (it.space.layer().is_project() && is_on_file(it)))
        };
        all.retain(|candidate| {
            self.is_new(candidate) && (is_failure_here(candidate) || is_lesson_here(candidate))
        });
        self.give(&layers, &here, &all, &Focus { paths, ..Focus::default() }, Trigger::File).map(drop)
    }

    fn imports_of(&self, path: &str, written: &str) -> Option<Imports> {
        let (ecosystem, path) = (imports::ecosystem_of(path)?, self.lore.project().root.join(path));
        let mut bytes = Vec::new();
        // A file that is about to be created has only what is written to it.
        if path.is_file() {
            File::open(path).and_then(|file| file.take(EXAMINED).read_to_end(&mut bytes)).ok()?;
        }
        let source = files::decode(bytes) + "\n" + &written[..written.floor_char_boundary(EXAMINED as usize)];
        Some(Imports::of(ecosystem, &source)).filter(|imports| !imports.is_empty())
    }
}

/// Most files have none, and this is much quicker than judging every entry.
fn has_entry_on(layers: &Layers, paths: &[String]) -> Result<bool> {
    let mut found = false;
    for index in layers.project_indexes() {
        index.each_meta(|meta| {
            found |= meta.files.lines().any(|file| paths.iter().any(|path| path == file))
        })?;
    }
    Ok(found)
}

/// Whether a scope names one of `packages`, or the stack that is named after it, as `stack:nextjs` is.
pub fn is_about(candidate: &Candidate, packages: &[&Subject]) -> bool {
    let is_for = |subject: &str, package: &&Subject| {
        let name = package.name().rsplit('/').next().unwrap_or_default();
        let stack = subject.strip_prefix("stack:").and_then(|stack| stack.strip_prefix(name));
        subject == package.as_str() || matches!(stack, Some("" | "js"))
    };
    candidate
        .meta
        .scopes
        .lines()
        .any(|scope| packages.iter().any(|package| is_for(Scope::split(scope).0, package)))
}
