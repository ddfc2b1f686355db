//! Which of a project's instruction files carry the block, so that no agent misses it and few
//! read it twice.

use std::path::{Path, PathBuf};

use super::SIZE_LIMIT;
use super::block::Document;
use crate::agents::table::{Imports, InstructionFile, ReadsShared, SHARED};
use crate::agents::{Agent, markdown};
use crate::error::Result;
use crate::files;

/// Claude Code and Gemini CLI both follow at least this many imports in a row.
const IMPORT_DEPTH: usize = 4;
/// Bounds the work that a file full of `@words` can cause.
const MOST_IMPORTS: usize = 200;

/// One file on disk, and every name by which agents reach it.
pub struct Target {
    pub real: PathBuf,
    pub names: Vec<InstructionFile>,
    pub notices: Vec<String>,
}

/// Every instruction file that exists inside the project.
pub fn existing(root: &Path) -> Vec<Target> {
    let mut targets = Vec::new();
    let own = Agent::ALL.into_iter().flat_map(|agent| agent.0.files.iter().copied());
    for file in [SHARED].into_iter().chain(own).filter(|file| exists(root, file.path)) {
        // We never wrote through a link that leaves the project, so there is no block behind it.
        if let Ok(real) = resolve(root, file.path) {
            add(&mut targets, real, file);
        }
    }
    targets
}

/// The files that `agent` reads when it starts.
pub fn read_by(root: &Path, agent: Agent) -> Vec<PathBuf> {
    let own = own_file(root, agent);
    let personal = match agent.0.reads_shared {
        ReadsShared::AsFallback(personal) => personal,
        _ => &[],
    };
    let mut names: Vec<&str> = personal.iter().copied().filter(|path| exists(root, path)).collect();
    names.extend(own.map(|file| file.path));
    let reads_shared = match agent.0.reads_shared {
        ReadsShared::Always => true,
        ReadsShared::AsFallback(_) => names.is_empty(),
        ReadsShared::IfNamedIn(_) => exists(root, SHARED.path) && is_told_to_read_shared(root, agent),
        ReadsShared::After(_) => false,
    };
    names.extend(Some(SHARED.path).filter(|path| reads_shared && exists(root, path)));
    let files = names.into_iter().filter_map(|path| resolve(root, path).ok());
    files.flat_map(|real| imported(root, &real, agent.0.imports).into_iter().chain([real])).collect()
}

/// The files that should carry the block.
pub fn choose(root: &Path, requested: &[Agent]) -> Result<Vec<Target>> {
    let mut choice = Choice { root, targets: Vec::new() };
    let needs_shared = |agent: &Agent| agent.0.new_file == SHARED && own_file(root, *agent).is_none();
    if exists(root, SHARED.path) || requested.iter().any(needs_shared) {
        choice.take(SHARED)?;
    }
    for agent in Agent::ALL {
        if let Some(file) = choice.file_for(agent, requested) {
            choice.take(file)?;
        }
    }
    if choice.targets.is_empty() {
        choice.take(SHARED)?;
    }
    for agent in Agent::ALL {
        choice.skip_importer(agent);
        choice.warn_of_hiding(agent);
        choice.explain(agent, requested);
    }
    Ok(choice.targets)
}

struct Choice<'a> {
    root: &'a Path,
    targets: Vec<Target>,
}

impl Choice<'_> {
    fn take(&mut self, file: InstructionFile) -> Result<()> {
        add(&mut self.targets, resolve(self.root, file.path)?, file);
        Ok(())
    }

    fn position(&self, file: InstructionFile) -> Option<usize> {
        self.targets.iter().position(|target| target.names.contains(&file))
    }

    fn file_for(&self, agent: Agent, requested: &[Agent]) -> Option<InstructionFile> {
        let has_shared = self.position(SHARED).is_some();
        if has_shared && is_told_to_read_shared(self.root, agent) {
            return None;
        }
        let rule = agent.0.files.iter().copied().find(|file| {
            let folder = Path::new(file.path).parent();
            file.front_matter.is_some() && folder.is_some_and(|folder| self.root.join(folder).is_dir())
        });
        let would_hide_shared = has_shared && matches!(agent.0.reads_shared, ReadsShared::AsFallback(_));
        own_file(self.root, agent).or(if requested.contains(&agent) && !would_hide_shared {
            rule.or(Some(agent.0.new_file))
        } else {
            rule.filter(|_| !has_shared)
        })
    }

    /// Leaves out the agent's file if it imports another that carries the block.
    fn skip_importer(&mut self, agent: Agent) {
        let Some(index) = agent.0.files.iter().find_map(|file| self.position(*file)) else { return };
        let names = self.targets[index].names.clone();
        // Through links the file can have several readers, and each has to follow the import.
        let imports: Vec<Vec<PathBuf>> = names.iter().map(|name| imported_with(self.root, *name)).collect();
        let carrier = (0..self.targets.len()).find(|&other| {
            other != index && imports.iter().all(|files| files.contains(&self.targets[other].real))
        });
        if let Some(carrier) = carrier {
            self.targets[carrier]
                .notices
                .extend(names.iter().map(|name| format!("{} imports it", name.path)));
            self.targets.remove(index);
        }
    }

    /// A file that we made hides an `AGENTS.md` that the team writes later.
    fn warn_of_hiding(&mut self, agent: Agent) {
        let (Some(shared), Some(own)) = (self.position(SHARED), self.position(agent.0.new_file)) else {
            return;
        };
        let has_own_text = |index: usize| {
            let bytes = files::read_bytes(&self.targets[index].real, SIZE_LIMIT).ok();
            bytes.and_then(|bytes| Document::parse("", bytes).ok()).is_some_and(|file| !file.is_only_ours(""))
        };
        if matches!(agent.0.reads_shared, ReadsShared::AsFallback(_))
            && !has_own_text(own)
            && has_own_text(shared)
        {
            let notice =
                format!("it hides AGENTS.md from {} and holds nothing else; delete it", agent.title());
            self.targets[own].notices.push(notice);
        }
    }

    /// Says how an agent stands to `AGENTS.md`, where the list of files does not show it.
    fn explain(&mut self, agent: Agent, requested: &[Agent]) {
        let Some(shared) = self.position(SHARED).filter(|_| requested.contains(&agent)) else { return };
        let title = agent.title();
        let own = agent.0.files.iter().find_map(|file| self.position(*file));
        let (index, notice) = match (agent.0.reads_shared, own) {
            (ReadsShared::Always, Some(own)) if own != shared => {
                (own, format!("{title} reads AGENTS.md too; delete this file if that one is enough"))
            }
            (ReadsShared::After(step), _) => (shared, format!("for {title} to read it, {step}")),
            (ReadsShared::AsFallback(personal), None) if own_file(self.root, agent).is_none() => {
                let imports_shared = |path: &str| {
                    resolve(self.root, path).is_ok_and(|real| {
                        imported(self.root, &real, agent.0.imports).contains(&self.targets[shared].real)
                    })
                };
                match personal.iter().find(|path| exists(self.root, path) && !imports_shared(path)) {
                    Some(path) => (shared, format!("{path} hides it from {title}; add `@AGENTS.md` there")),
                    None if agent.0.new_file == SHARED => return,
                    None => {
                        (shared, format!("{title} reads it; a new {} would hide it", agent.0.new_file.path))
                    }
                }
            }
            _ => return,
        };
        self.targets[index].notices.push(notice);
    }
}

fn add(targets: &mut Vec<Target>, real: PathBuf, file: InstructionFile) {
    match targets.iter_mut().find(|target| target.real == real) {
        Some(target) if target.names.contains(&file) => {}
        Some(target) => target.names.push(file),
        None => targets.push(Target { real, names: vec![file], notices: Vec::new() }),
    }
}

fn own_file(root: &Path, agent: Agent) -> Option<InstructionFile> {
    agent.0.files.iter().copied().find(|file| exists(root, file.path))
}

/// A link counts even if its target is still to be made.
fn exists(root: &Path, path: &str) -> bool {
    let path = root.join(path);
    path.symlink_metadata().is_ok() && !path.is_dir()
}

/// Follows links, and also the file that git checks out in place of one where links are off:
/// it holds the target's path, with no line end.
fn resolve(root: &Path, path: &str) -> Result<PathBuf> {
    let real = files::inside(root, Path::new(path))?;
    let stands_for = files::read_text(&real, 255).ok().filter(|text| !text.contains('\n')).and_then(|text| {
        files::inside(root, &real.parent()?.join(text)).ok().filter(|target| target.is_file())
    });
    Ok(stands_for.unwrap_or(real))
}

fn is_told_to_read_shared(root: &Path, agent: Agent) -> bool {
    let ReadsShared::IfNamedIn(settings) = agent.0.reads_shared else { return false };
    let text = files::inside(root, Path::new(settings))
        .ok()
        .and_then(|real| files::read_text(&real, SIZE_LIMIT).ok());
    let settings: serde_json::Value = text
        .and_then(|text| jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok())
        .unwrap_or_default();
    let names = &settings["context"]["fileName"];
    names == SHARED.path || names.as_array().is_some_and(|names| names.iter().any(|name| name == SHARED.path))
}

/// What the agent that reads `file` imports, from that file or another of its own.
fn imported_with(root: &Path, file: InstructionFile) -> Vec<PathBuf> {
    let reader = Agent::ALL.into_iter().find(|agent| agent.0.files.contains(&file));
    let Some(Agent(row)) = reader.filter(|agent| agent.0.imports != Imports::None) else { return Vec::new() };
    let starts = row.files.iter().filter_map(|own| resolve(root, own.path).ok());
    starts.flat_map(|start| imported(root, &start, row.imports)).collect()
}

/// The project's files that `start` imports, directly or through others.
fn imported(root: &Path, start: &Path, syntax: Imports) -> Vec<PathBuf> {
    let mut found = vec![start.to_owned()];
    let mut unread = 0;
    for _ in 0..IMPORT_DEPTH {
        let level = found[unread..].to_vec();
        unread = found.len();
        for file in level {
            let text = files::read_text(&file, SIZE_LIMIT).unwrap_or_default();
            let paths = markdown::imports(&text, syntax).into_iter().take(MOST_IMPORTS);
            for real in paths.filter_map(|path| files::inside(root, &file.parent()?.join(path)).ok()) {
                if found.len() < MOST_IMPORTS && !found.contains(&real) {
                    found.push(real);
                }
            }
        }
    }
    found.split_off(1)
}
