//! Opening the lore for an agent's tool call: who calls, and which project is meant.
//!
//! A client may start its server anywhere, so the working folder is not always a project.

use std::path::{Path, PathBuf};

use super::Lore;
use super::caller::{Author, Channel};
use super::home::Home;
use super::project::{Project, ProjectRecord, known_projects};
use crate::detect::{self, Walk};
use crate::model::{Error, Result, excerpt};

const MAX_CHOICES: usize = 20;

impl Lore {
    /// Opens `project`, which is a path or a known name, or else `folder`.
    pub fn for_tool(home: Home, folder: &Path, project: Option<&str>, author: Author) -> Result<Self> {
        let (folder, channel) = match project.map(str::trim) {
            Some(project) => (folder_of(project, folder, &home)?, Channel::ToolNamingProject),
            None => (folder.to_owned(), Channel::Tool),
        };
        Ok(Self { channel, ..Self::open(home, &folder, author)? })
    }

    /// Whether the folder is a project. One with no sign of it counts only if the caller named it.
    pub fn is_in_project(&self) -> bool {
        let Project { root, git, walk, .. } = &self.project;
        *walk == Walk::Project
            && (self.channel == Channel::ToolNamingProject
                || git.is_some()
                || self.overlay().is_some()
                || detect::root_without_git(root, Some(root)).is_some())
    }

    pub fn require_project(&self) -> Result<()> {
        if self.is_in_project() {
            return Ok(());
        }
        Err(Error::usage(format!("{} is not a project", self.project.root.display()))
            .with_hint(how_to_choose(&present_projects(&self.home)?)))
    }
}

fn folder_of(project: &str, working: &Path, home: &Home) -> Result<PathBuf> {
    let from_home = Path::new(project).strip_prefix("~").ok().zip(std::env::home_dir());
    let path = from_home.map_or_else(|| working.join(project), |(below, home)| home.join(below));
    let mut meant = Vec::from_iter(dunce::canonicalize(path).ok().filter(|path| path.is_dir()));
    if !meant.is_empty() && project.contains(std::path::is_separator) {
        return Ok(meant.remove(0));
    }
    let known = present_projects(home)?;
    // The project around the working folder has a name before anything is written from it.
    let here = Project::containing(working, home).ok().filter(|here| here.git.is_some());
    let is_named = |name: &str| name.to_lowercase() == project.to_lowercase();
    meant.extend(known.iter().filter(|it| is_named(&it.0)).map(|it| it.1.clone()));
    if let Some(here) = here.filter(|here| is_named(&here.name())) {
        // This checkout stands for its main one, and for a package folder of the same name.
        let main = here.git.as_ref().map(|git| git.main_root());
        meant.retain(|path| Some(path.as_path()) != main && !path.starts_with(&here.root));
        meant.push(here.root);
    }
    meant.sort();
    meant.dedup();
    let asked = excerpt(project, 200);
    match meant.as_slice() {
        [one] => Ok(one.clone()),
        [] => Err(Error::usage(format!("`{asked}` is neither a folder nor a known project"))
            .with_hint(how_to_choose(&known))),
        several => Err(Error::usage(format!("`{asked}` could mean several projects")).with_hint(format!(
            "pass one of these as `project`: {}",
            some_of(several.iter().map(|path| path.display().to_string()))
        ))),
    }
}

/// The known projects whose folders are still there, by name.
fn present_projects(home: &Home) -> Result<Vec<(String, PathBuf)>> {
    let known = home.store().read()?.map(|store| known_projects(&*store)).transpose()?;
    let present = |it: ProjectRecord| Some((it.name.clone(), it.folder()?.to_owned()));
    let mut known: Vec<_> = known.into_iter().flatten().filter_map(present).collect();
    known.sort();
    known.dedup_by(|a, b| a.1 == b.1);
    Ok(known)
}

fn how_to_choose(known: &[(String, PathBuf)]) -> String {
    let by_path = "call again with `project` set to the project's absolute path";
    if known.is_empty() {
        return by_path.to_owned();
    }
    let choices = some_of(known.iter().map(|(name, root)| format!("{name} ({})", root.display())));
    format!("{by_path}, or to one of: {choices}")
}

fn some_of(choices: impl ExactSizeIterator<Item = String>) -> String {
    let more = choices.len().saturating_sub(MAX_CHOICES);
    let shown = choices.take(MAX_CHOICES).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{shown} and {more} more") } else { shown }
}
