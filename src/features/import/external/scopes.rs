//! Finds scopes for imported lessons, which name a library or a stack but not its ecosystem.

use std::path::PathBuf;

use rustc_hash::FxHashMap;

use crate::features::import::formats::{Audience, Record, UnresolvedPackage};
use crate::features::input::is_mere_word_in;
use crate::lore::Lore;
use crate::model::{Range, Scope, Subject};

/// Other tools' tags, each with our name for that stack.
const STACK_TAGS: [(&str, &str); 5] = [
    ("javascript", "node"),
    ("js", "node"),
    ("golang", "go"),
    ("next", "nextjs"),
    ("tailwindcss", "tailwind"),
];

pub struct ScopeFinder<'l> {
    lore: &'l Lore,
    /// The projects where lessons were learned, by name.
    projects: FxHashMap<String, Vec<Lore>>,
    subjects: FxHashMap<(String, Option<String>), Option<Subject>>,
}

impl<'l> ScopeFinder<'l> {
    pub fn new(lore: &'l Lore) -> Self {
        Self { lore, projects: FxHashMap::default(), subjects: FxHashMap::default() }
    }

    /// The record's scopes, or the reason that it is skipped. If the scope is doubtful, it is sent to review.
    pub fn scopes(&mut self, record: &mut Record, folders: &[PathBuf]) -> Result<Vec<Scope>, String> {
        let Some(library) = &record.library else {
            let subjects =
                record.stacks.iter().filter_map(|tag| self.stack(tag).or_else(|| package(self.lore, tag)));
            let scopes: Vec<_> = subjects.map(|subject| Scope { subject, range: None }).collect();
            if scopes.is_empty() && !record.stacks.is_empty() {
                return Err(unknown(&record.stacks.join("` or `")));
            }
            return Ok(scopes);
        };
        if library.name.is_empty() {
            return Err("it names no library; add it with `stacklore add --scope`".to_owned());
        }
        let subject = self.subject(library, folders).ok_or_else(|| unknown(&library.name))?;
        let parse = |typed: &String| {
            let hint = format!("add it with `stacklore add --scope {subject}@RANGE`");
            let range = Range::parse(typed).filter(|range| !range.is_empty());
            range.ok_or_else(|| format!("`{typed}` is not a version range; {hint}"))
        };
        let range = library.range.as_ref().map(parse).transpose()?.filter(|range| !range.is_any());
        // projectmem files "a second time" under the `time` crate. A range shows that the library was meant.
        if range.is_none() && is_mere_word_in(&record.text, &library.name) {
            record.audience = Audience::Review;
        }
        Ok(vec![Scope { subject, range }])
    }

    /// Looks the name up in the project where the lesson was learned, then in this one, then in the catalog.
    fn subject(&mut self, library: &UnresolvedPackage, folders: &[PathBuf]) -> Option<Subject> {
        let key = (library.name.clone(), library.learned_in.clone());
        if let Some(subject) = self.subjects.get(&key) {
            return subject.clone();
        }
        let (lore, name) = (self.lore, library.learned_in.clone().unwrap_or_default());
        let learned_in = self.projects.entry(name).or_insert_with_key(|name| {
            let named =
                folders.iter().filter(|folder| folder.file_name().is_some_and(|it| it == name.as_str()));
            named.filter_map(|folder| lore.in_folder(folder).ok()).collect()
        });
        let subject = learned_in.iter().chain([lore]).find_map(|lore| package(lore, &library.name));
        let subject = subject.or_else(|| self.stack(&library.name));
        self.subjects.insert(key, subject.clone());
        subject
    }

    fn stack(&self, tag: &str) -> Option<Subject> {
        let tag = tag.to_lowercase();
        let name = STACK_TAGS.iter().find(|(other, _)| *other == tag).map_or(&*tag, |(_, name)| name);
        self.lore.own_stacks().knows(name).then(|| Subject::stack(name))
    }
}

fn package(lore: &Lore, name: &str) -> Option<Subject> {
    lore.subject_named(name, name).ok()
}

fn unknown(name: &str) -> String {
    format!("the ecosystem of `{name}` is not known here; import again in a project that depends on it")
}
