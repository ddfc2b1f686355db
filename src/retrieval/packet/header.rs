//! The items of a packet's `Stack:` header.

use std::cmp::Reverse;

use super::line::escape_line;
use crate::model::{Component, Entry, MainStack, Members, Scope, Stack, StackRole, excerpt, one_line};
use crate::retrieval::resolve::{self, StackView};

/// The most frameworks, and the most languages.
const MAX_PER_ROLE: usize = 3;
const MAX_VERSION_CHARS: usize = 24;

/// The frameworks and then the languages that `members` use, each with its version. The framework with the most
/// members comes first. So does a framework's language, and next the language with the most packages.
pub fn main_items(stack: &Stack, members: &Members) -> Vec<String> {
    let users = |row: &Component| row.members.intersection(members).iter().count();
    let used = |role: StackRole| {
        stack.main_stacks.iter().filter(move |it| it.role == role).filter_map(|main| {
            let rows = stack.uses(main.subject.as_str()).iter().filter(|row| users(row) > 0);
            let row = rows.clone().max_by_key(|row| (row.version.is_some(), users(row)))?;
            Some((main, row, rows.map(users).sum::<usize>()))
        })
    };
    let mut frameworks = Vec::from_iter(used(StackRole::Framework));
    frameworks.sort_by_key(|&(_, _, users)| Reverse(users));
    frameworks.truncate(MAX_PER_ROLE);
    let has_framework =
        |language: &MainStack| frameworks.iter().any(|it| it.0.ecosystem == language.ecosystem);
    let mut languages = Vec::from_iter(used(StackRole::Language));
    let packages = |language: &MainStack| {
        let is_its_own = |row: &&Component| row.subject.ecosystem() == language.ecosystem && users(row) > 0;
        stack.components.iter().filter(is_its_own).count()
    };
    languages.sort_by_cached_key(|&(main, _, users)| Reverse((has_framework(main), packages(main), users)));
    languages.truncate(MAX_PER_ROLE);
    frameworks
        .iter()
        .chain(&languages)
        .map(|(main, row, _)| item(main.subject.name(), version_of(row)))
        .collect()
}

/// Each package or tool in the entry's scopes, with the version that this project uses. A framework's package
/// is named as in [`main_items`], so that a header does not list both `nextjs` and `next`.
pub(super) fn lesson_items(entry: &Entry, here: &StackView) -> Vec<String> {
    let scopes = entry.content.scopes.iter().filter_map(|scope| scope.parse::<Scope>().ok());
    let item_for = |scope: Scope| {
        let is_its_package = |main: &&MainStack| main.packages.iter().any(|it| it == scope.subject.as_str());
        let subject =
            here.stack.main_stacks.iter().find(is_its_package).map_or(&scope.subject, |it| &it.subject);
        Some(item(subject.name(), Some(resolve::version_here(here, &scope)?)))
    };
    let mut items: Vec<String> = scopes.filter_map(item_for).collect();
    items.dedup();
    items
}

/// The locked version, or else the range that the manifest asks for.
fn version_of(row: &Component) -> Option<&str> {
    row.version.as_deref().or(row.requirement.as_deref())
}

fn item(name: &str, version: Option<&str>) -> String {
    escape_line(&one_line(&format!("{name} {}", excerpt(version.unwrap_or_default(), MAX_VERSION_CHARS))))
}
