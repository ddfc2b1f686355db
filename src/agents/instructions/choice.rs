//! Chooses the instruction files that get the block, so that every agent reads it and few read it twice.

use std::path::{Path, PathBuf};

use super::block::{Document, SIZE_LIMIT};
use crate::agents::table::rows::AGENTS_MD;
use crate::agents::table::{Imports, InstructionFile, ReadsAgentsMd};
use crate::agents::{Agent, markdown};
use crate::model::Result;
use crate::os::files;

/// Claude Code and Gemini CLI both follow imports at least this deep.
const IMPORT_DEPTH: usize = 4;
/// Bounds the work that a file full of `@words` can cause.
const MAX_IMPORTS: usize = 200;

/// One file on disk, and every name under which agents read it (symlinks can give it several).
pub struct Target {
    pub real: PathBuf,
    pub names: Vec<InstructionFile>,
    pub notices: Vec<String>,
}

/// Every instruction file that exists inside the project.
pub fn existing(root: &Path) -> Vec<Target> {
    let mut targets = Vec::new();
    let own = Agent::ALL.into_iter().flat_map(|agent| agent.0.files.iter().copied());
    for file in [AGENTS_MD].into_iter().chain(own).filter(|file| exists(root, file.path)) {
        // We never write through a symlink that leaves the project, so such a file has no block of ours.
        if let Ok(real) = resolve(root, file.path) {
            add(&mut targets, real, file);
        }
    }
    targets
}

/// The files that `agent` reads when it starts.
pub fn read_by(root: &Path, agent: Agent) -> Vec<PathBuf> {
    let personal = match agent.0.reads_agents_md {
        ReadsAgentsMd::AsFallback(personal) => personal,
        _ => &[],
    };
    let mut names: Vec<&str> = personal.iter().copied().filter(|path| exists(root, path)).collect();
    names.extend(own_file(root, agent).map(|file| file.path));
    let reads_agents_md = match agent.0.reads_agents_md {
        ReadsAgentsMd::Always => true,
        ReadsAgentsMd::AsFallback(_) => names.is_empty(),
        ReadsAgentsMd::IfNamedIn(_) => is_configured_for_agents_md(root, agent),
        ReadsAgentsMd::After(_) => false,
    };
    names.extend(Some(AGENTS_MD.path).filter(|path| reads_agents_md && exists(root, path)));
    let files = names.into_iter().filter_map(|path| resolve(root, path).ok());
    files.flat_map(|real| imported(root, &real, agent.0.imports).into_iter().chain([real])).collect()
}

pub fn choose(root: &Path, requested: &[Agent]) -> Result<Vec<Target>> {
    let mut choice = Choice { root, targets: Vec::new() };
    let needs_agents_md = |agent: &Agent| agent.0.new_file == AGENTS_MD && own_file(root, *agent).is_none();
    if exists(root, AGENTS_MD.path) || requested.iter().any(needs_agents_md) {
        choice.add(AGENTS_MD)?;
    }
    for agent in Agent::ALL {
        if let Some(file) = choice.file_for(agent, requested) {
            choice.add(file)?;
        }
    }
    if choice.targets.is_empty() {
        choice.add(AGENTS_MD)?;
    }
    for agent in Agent::ALL {
        choice.skip_importer(agent);
        choice.warn_if_hiding(agent);
        choice.add_agents_md_notice(agent, requested);
    }
    Ok(choice.targets)
}

struct Choice<'a> {
    root: &'a Path,
    targets: Vec<Target>,
}

impl Choice<'_> {
    fn add(&mut self, file: InstructionFile) -> Result<()> {
        add(&mut self.targets, resolve(self.root, file.path)?, file);
        Ok(())
    }

    fn position(&self, file: InstructionFile) -> Option<usize> {
        self.targets.iter().position(|target| target.names.contains(&file))
    }

    fn file_for(&self, agent: Agent, requested: &[Agent]) -> Option<InstructionFile> {
        let has_agents_md = self.position(AGENTS_MD).is_some();
        if has_agents_md && is_configured_for_agents_md(self.root, agent) {
            return None;
        }
        let rule = agent.0.files.iter().copied().find(|file| {
            let folder = Path::new(file.path).parent();
            file.front_matter.is_some() && folder.is_some_and(|folder| self.root.join(folder).is_dir())
        });
        let would_hide = has_agents_md && matches!(agent.0.reads_agents_md, ReadsAgentsMd::AsFallback(_));
        own_file(self.root, agent).or(if requested.contains(&agent) && !would_hide {
            rule.or(Some(agent.0.new_file))
        } else {
            rule.filter(|_| !has_agents_md)
        })
    }

    /// Leaves out the agent's file if it imports another that carries the block.
    fn skip_importer(&mut self, agent: Agent) {
        let Some(index) = agent.0.files.iter().find_map(|file| self.position(*file)) else { return };
        let names = self.targets[index].names.clone();
        // With symlinks several agents may read the file, and each of them must follow the import.
        let imports: Vec<Vec<PathBuf>> =
            names.iter().map(|name| imported_by_reader(self.root, *name)).collect();
        let holder = (0..self.targets.len()).find(|&other| {
            other != index && imports.iter().all(|files| files.contains(&self.targets[other].real))
        });
        if let Some(holder) = holder {
            self.targets[holder].notices.extend(names.iter().map(|name| format!("{} imports it", name.path)));
            self.targets.remove(index);
        }
    }

    /// Warns if a file that holds only our block makes the agent ignore an `AGENTS.md` written later.
    fn warn_if_hiding(&mut self, agent: Agent) {
        let (Some(shared), Some(own)) = (self.position(AGENTS_MD), self.position(agent.0.new_file)) else {
            return;
        };
        let has_own_text = |index: usize| {
            let bytes = files::read_bytes(&self.targets[index].real, SIZE_LIMIT).ok();
            bytes.and_then(|bytes| Document::parse("", bytes).ok()).is_some_and(|file| !file.is_only_ours(""))
        };
        if matches!(agent.0.reads_agents_md, ReadsAgentsMd::AsFallback(_))
            && !has_own_text(own)
            && has_own_text(shared)
        {
            let notice =
                format!("it hides AGENTS.md from {} and holds nothing else; delete it", agent.title());
            self.targets[own].notices.push(notice);
        }
    }

    /// Adds a notice on whether the agent reads `AGENTS.md`, where the list of files does not show it.
    fn add_agents_md_notice(&mut self, agent: Agent, requested: &[Agent]) {
        let Some(shared) = self.position(AGENTS_MD).filter(|_| requested.contains(&agent)) else { return };
        let title = agent.title();
        let own = agent.0.files.iter().find_map(|file| self.position(*file));
        let (index, notice) = match (agent.0.reads_agents_md, own) {
            (ReadsAgentsMd::Always, Some(own)) if own != shared => {
                (own, format!("{title} reads AGENTS.md too; delete this file if that one is enough"))
            }
            (ReadsAgentsMd::After(step), _) => (shared, format!("for {title} to read it, {step}")),
            (ReadsAgentsMd::AsFallback(personal), None) if own_file(self.root, agent).is_none() => {
                let imports_it = |path: &str| {
                    resolve(self.root, path).is_ok_and(|real| {
                        imported(self.root, &real, agent.0.imports).contains(&self.targets[shared].real)
                    })
                };
                match personal.iter().find(|path| exists(self.root, path) && !imports_it(path)) {
                    Some(path) => (shared, format!("{path} hides it from {title}; add `@AGENTS.md` there")),
                    None if agent.0.new_file == AGENTS_MD => return,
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

/// A dangling symlink counts as existing.
fn exists(root: &Path, path: &str) -> bool {
    let path = root.join(path);
    path.symlink_metadata().is_ok() && !path.is_dir()
}

/// Follows symlinks. With `core.symlinks` off, git checks a symlink out as a plain file that holds the
/// target's path and no newline, so such a file is followed too.
fn resolve(root: &Path, path: &str) -> Result<PathBuf> {
    let real = files::inside(root, Path::new(path))?;
    let link_target =
        files::read_text(&real, 255).ok().filter(|text| !text.contains('\n')).and_then(|text| {
            files::inside(root, &real.parent()?.join(text)).ok().filter(|target| target.is_file())
        });
    Ok(link_target.unwrap_or(real))
}

fn is_configured_for_agents_md(root: &Path, agent: Agent) -> bool {
    let ReadsAgentsMd::IfNamedIn(settings) = agent.0.reads_agents_md else { return false };
    let Ok(real) = files::inside(root, Path::new(settings)) else { return false };
    let text = files::read_text(&real, SIZE_LIMIT).unwrap_or_default();
    let settings: serde_json::Value =
        jsonc_parser::parse_to_serde_value(&text, &Default::default()).unwrap_or_default();
    let names = &settings["context"]["fileName"];
    names == AGENTS_MD.path
        || names.as_array().is_some_and(|names| names.iter().any(|name| name == AGENTS_MD.path))
}

/// Everything that the agent which reads `file` imports from any of its own instruction files.
fn imported_by_reader(root: &Path, file: InstructionFile) -> Vec<PathBuf> {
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
            let paths = markdown::imports(&text, syntax).into_iter().take(MAX_IMPORTS);
            for real in paths.filter_map(|path| files::inside(root, &file.parent()?.join(path)).ok()) {
                if found.len() < MAX_IMPORTS && !found.contains(&real) {
                    found.push(real);
                }
            }
        }
    }
    found.split_off(1)
}
