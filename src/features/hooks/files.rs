//! When the agent reads or edits a file: gives the failed attempts on it, and the lessons for its imports.

use std::fs::File;
use std::io::Read;

use rustc_hash::FxHashSet;

use super::{Access, Responder};
use crate::detect::imports::{self, Imports};
use crate::features::score::Cause;
use crate::lore::Layers;
use crate::model::{DependencyDepth, Id, Kind, Members, Outcome, Result, Scope, Subject};
use crate::os::files;
use crate::retrieval::resolve::{Candidate, Focus, StackView};
use crate::storage::tally::Trigger;

/// How much of a file is searched for imports.
const MAX_SCANNED_BYTES: u64 = 64 << 10;
const MAX_FILES: usize = 16;
const MAX_EDITED: usize = 200;

impl Responder<'_> {
    pub fn files(&mut self, paths: &[String], access: Access, written: &str) -> Result<()> {
        let lore = self.lore;
        let in_project = paths.iter().filter_map(|path| lore.project().relative_path(path).ok());
        let paths: Vec<String> = in_project.take(MAX_FILES).collect();
        if paths.is_empty() {
            return Ok(());
        }
        if access == Access::Edit && self.session.edited.len() < MAX_EDITED {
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
            if imported.is_empty() { layers.resolve_project(&here)? } else { layers.resolve_for(&here)? };
        let is_on_file = |it: &Candidate| lists_any(it.meta.files, &paths);
        let issues = all.iter().filter(|it| it.meta.kind == Some(Kind::Issue) && is_on_file(it));
        let issues: FxHashSet<Id> = issues.map(|issue| issue.meta.id).collect();
        let is_failure_here = |it: &Candidate| {
            let meta = &it.meta;
            let is_on_issues_file =
                meta.files.is_empty() && meta.issue.is_some_and(|id| issues.contains(&id));
            let has_failed = meta.kind == Some(Kind::Attempt) && meta.outcome != Some(Outcome::Worked);
            has_failed && (is_on_file(it) || is_on_issues_file)
        };
        let is_lesson_here = |it: &Candidate| {
            it.meta.is_lesson()
                && (is_about(it, &imported) || (it.space.layer().is_project() && is_on_file(it)))
        };
        all.retain(|it| self.is_new(it) && (is_failure_here(it) || is_lesson_here(it)));
        let named = paths.join(", ");
        self.give(
            &layers,
            &here,
            &all,
            &Focus { paths, ..Focus::default() },
            Trigger::File,
            Cause::Text(&named),
        )
        .map(drop)
    }

    fn imports_of(&self, path: &str, written: &str) -> Option<Imports> {
        let (ecosystem, path) = (imports::ecosystem_of(path)?, self.lore.project().root.join(path));
        let mut bytes = Vec::new();
        // A file that is about to be created is not on disk yet, so only `written` is searched.
        if path.is_file() {
            File::open(path).and_then(|file| file.take(MAX_SCANNED_BYTES).read_to_end(&mut bytes)).ok()?;
        }
        let source =
            files::decode(bytes) + "\n" + &written[..written.floor_char_boundary(MAX_SCANNED_BYTES as usize)];
        Some(Imports::of(ecosystem, &source)).filter(|imports| !imports.is_empty())
    }
}

/// Whether a scope names one of `packages`, or a stack named after one (`stack:nextjs` for `next`).
pub fn is_about(candidate: &Candidate, packages: &[&Subject]) -> bool {
    let is_for = |subject: &str, package: &&Subject| {
        let name = package.name().rsplit('/').next().unwrap_or_default();
        let stack = subject.strip_prefix("stack:").and_then(|stack| stack.strip_prefix(name));
        subject == package.as_str() || matches!(stack, Some("" | "js"))
    };
    let mut subjects = candidate.meta.scopes.lines().map(|scope| Scope::split(scope).0);
    subjects.any(|subject| packages.iter().any(|package| is_for(subject, package)))
}

/// Whether any project entry names one of `paths`. Usually none does, and this avoids resolving them all.
fn has_entry_on(layers: &Layers, paths: &[String]) -> Result<bool> {
    let mut found = false;
    for index in layers.project_indexes() {
        index.each_meta(|meta| found |= lists_any(meta.files, paths))?;
    }
    Ok(found)
}

/// `files` has one path per line.
fn lists_any(files: &str, paths: &[String]) -> bool {
    files.lines().any(|file| paths.iter().any(|path| path == file))
}
