//! `map`: the project's members as their manifests describe them, and the notes on its folders.

use std::cmp::Reverse;
use std::path::Path;

use serde::Serialize;

use crate::detect::{self, EntryPoint, Outline, Purpose};
use crate::features::view::{self, EntryView, Markup, Overview, section};
use crate::lore::Lore;
use crate::model::{Component, DependencyDepth, Kind, Result, Stack};
use crate::os::files;

/// The most items on one line of the text.
const MAX_LISTED: usize = 12;

#[derive(Debug, Serialize)]
pub struct Map {
    pub project: String,
    pub members: Vec<Member>,
    /// The notes on folders, newest first.
    pub notes: Vec<EntryView>,
}

#[derive(Debug, Serialize)]
pub struct Member {
    pub path: String,
    /// Its languages, frameworks and tools.
    pub stack: Vec<Used>,
    /// Its direct dependencies.
    pub packages: Vec<Used>,
    #[serde(flatten)]
    pub outline: Outline,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Used {
    pub name: String,
    pub version: Option<String>,
}

/// Maps the whole project, whichever of its folders is the working folder.
pub fn map(lore: &Lore) -> Result<Map> {
    let stack = lore.stack(DependencyDepth::Direct);
    let (outlines, warnings) = detect::outlines(&lore.project().root, &stack.members);
    lore.warn(warnings);
    let members = outlines.into_iter().enumerate().map(|(at, outline)| Member::of(stack, at, outline));
    let members = members.filter(|member| !member.is_bare_root()).collect();
    Ok(Map { project: lore.project().name(), members, notes: notes_on_folders(lore)? })
}

impl Member {
    fn of(stack: &Stack, at: usize, outline: Outline) -> Self {
        let used = |rows: Vec<&Component>| {
            let used =
                |row: &Component| Used { name: row.subject.name().to_owned(), version: row.version.clone() };
            let mut all: Vec<Used> = rows.into_iter().map(used).collect();
            all.dedup();
            all
        };
        let own = stack.components.iter().filter(|row| row.members.contains(at));
        let (packages, stacks) = own.partition(|row| row.subject.ecosystem().is_some());
        Self { path: stack.members[at].clone(), stack: used(stacks), packages: used(packages), outline }
    }

    /// Whether this is a root with no manifest, which detection lists as a member anyway.
    fn is_bare_root(&self) -> bool {
        self.path == "."
            && self.stack.is_empty()
            && self.packages.is_empty()
            && self.outline.commands.is_empty()
    }

    fn text(&self, markup: Markup) -> String {
        let used =
            |it: &Used| markup.text(&format!("{} {}", it.name, it.version.as_deref().unwrap_or_default()));
        let entry_point = |it: &EntryPoint| match &it.program {
            Some(program) => format!("{} ({})", markup.code(&it.path), markup.text(program)),
            None => markup.code(&it.path),
        };
        let commands = |purpose| {
            let tasks = self.outline.commands.iter().filter(|task| task.purpose == purpose);
            tasks.map(|task| markup.code(&task.command)).collect()
        };
        let lines: [(&str, Vec<String>); 7] = [
            ("Stack", self.stack.iter().map(used).collect()),
            ("Packages", self.packages.iter().map(used).collect()),
            ("Entry points", self.outline.entry_points.iter().map(entry_point).collect()),
            ("Build", commands(Purpose::Build)),
            ("Test", commands(Purpose::Test)),
            ("Check", commands(Purpose::Check)),
            ("Run", commands(Purpose::Run)),
        ];
        let lines = lines.iter().filter(|(_, items)| !items.is_empty());
        let lines: String =
            lines.map(|(label, items)| format!("\n- {label}: {}", short_list(items))).collect();
        let name = self.outline.name.as_ref().map(|name| format!(" ({})", markup.text(name)));
        format!("\n## {}{}\n{lines}\n", markup.code(&self.path), name.unwrap_or_default())
    }
}

impl Overview for Map {
    fn text(&self, markup: Markup, limit: usize) -> String {
        let opening = match self.members[..] {
            [] => "No manifest was found.",
            _ => "Paths are from the project's root. Run each command in its member's folder.",
        };
        let mut text = format!("# Map of {}\n\n{opening}\n", markup.text(&self.project));
        text.extend(self.members.iter().take(limit).map(|member| member.text(markup)));
        if self.members.len() > limit {
            text +=
                &format!("\nAnd {} more: `stacklore map` shows every member.\n", self.members.len() - limit);
        }
        let notes = self.notes.iter().take(limit).map(|note| markup.entry(note));
        text + &section("Notes on folders", notes, self.notes.len())
    }

    fn entries(&self) -> impl Iterator<Item = &EntryView> {
        self.notes.iter()
    }
}

fn notes_on_folders(lore: &Lore) -> Result<Vec<EntryView>> {
    let layers = lore.layers()?;
    let is_folder = |path| files::inside(&lore.project().root, Path::new(path)).is_ok_and(|it| it.is_dir());
    let mut notes = layers.resolve_project(&lore.unfiltered())?;
    notes.retain(|it| {
        it.is_shown() && it.meta.kind == Some(Kind::Note) && it.meta.files.lines().any(is_folder)
    });
    notes.sort_by_key(|it| Reverse((it.meta.changed, it.meta.id)));
    view::of_candidates(&layers, &notes)
}

fn short_list(items: &[String]) -> String {
    match items.split_at_checked(MAX_LISTED) {
        Some((named, rest @ [_, ..])) => format!("{} and {} more", named.join(", "), rest.len()),
        _ => items.join(", "),
    }
}
