//! Checks of the git hooks, and of what is registered with the agents.

use super::{DoctorMode, Finding, Health};
use crate::agents::Agent;
use crate::agents::settings::{RegisteredCommand, SettingsFile};
use crate::detect::Walk;
use crate::features::setup;
use crate::git::HookState;
use crate::lore::Lore;
use crate::model::{Error, Result};
use crate::os::files::{self, Effect};

const REPAIR: &str = "run `stacklore doctor --repair`";

/// The check of one agent's settings files.
struct AgentCheck<'a> {
    lore: &'a Lore,
    agent: Agent,
    binary: &'a str,
    treatment: DoctorMode,
}

/// Reads the git hooks and never runs them, because a hook can contain a repository's own commands.
pub fn git_hooks(lore: &Lore, treatment: DoctorMode) -> Vec<Finding> {
    let Some(git) = &lore.project().git else { return Vec::new() };
    let examine = |HookState { hook, binary }| -> Result<Finding> {
        let (check, ours) = (format!("git {hook}"), setup::binary_to_register(lore)?);
        Ok(match binary {
            None => Finding::new(&check, Health::Note, "the hook is not installed")
                .with_hint("run `stacklore init --private`, which changes no tracked file"),
            Some(named) if treatment == DoctorMode::Repair && named != *ours => {
                git.install_hooks(&ours, Effect::Write)?;
                Finding::new(&check, Health::Repaired, format!("it now runs {ours}"))
            }
            Some(named) if files::is_program(&named) => {
                Finding::new(&check, Health::Ok, format!("it runs {}", named.display()))
            }
            Some(named) => Finding::new(&check, Health::Failed, format!("{} is missing", named.display()))
                .with_hint(REPAIR),
        })
    };
    let findings = git.hook_states().and_then(|states| states.into_iter().map(examine).collect());
    findings.unwrap_or_else(|error| vec![Finding::failed("git hooks", &error)])
}

pub fn agents(lore: &Lore, treatment: DoctorMode) -> Vec<Finding> {
    let binary = match setup::binary_to_register(lore) {
        Ok(binary) => binary,
        Err(error) => return vec![Finding::failed("agents", &error)],
    };
    let mut findings = Vec::new();
    for agent in Agent::ALL.into_iter().filter(|agent| agent.can_be_set_up()) {
        let agent_check = AgentCheck { lore, agent, binary: &binary, treatment };
        let found: Vec<Finding> =
            agent.settings_files(&binary).iter().filter_map(|file| agent_check.examine(file)).collect();
        if found.iter().any(|finding| finding.status != Health::Note) {
            findings.extend(found);
        } else if agent.is_installed() {
            findings.push(agent_check.not_set_up(agent.name(), "it is not set up"));
        }
    }
    // An agent with a script for each event gives the same finding for each.
    findings.dedup_by(|a, b| (&a.check, &a.detail) == (&b.check, &b.detail));
    findings
}

impl AgentCheck<'_> {
    fn examine(&self, file: &SettingsFile) -> Option<Finding> {
        let check = format!("{} {}", self.agent.name(), file.integration());
        let registered = match file.registered() {
            Ok(registered) if registered.is_empty() => {
                return file.is_needed.then(|| self.not_set_up(&check, "not registered"));
            }
            Ok(registered) => registered,
            Err(error) => return Some(Finding::failed(&check, &error)),
        };
        if self.is_in_project(file) {
            let detail = format!("{} is inside this project, so it was not run", file.path.display());
            let finding = Finding::new(&check, Health::Failed, detail);
            return Some(finding.with_hint("run `stacklore doctor` in another folder"));
        }
        let is_outdated = registered.len() != file.expected_commands()
            || registered.iter().any(|it| it.program() != self.binary);
        if self.treatment == DoctorMode::Repair && is_outdated {
            let answer = file.register(Effect::Write).and_then(|_| self.probe(file, file.registered()?));
            let finding = Finding::of(&check, Health::Repaired, answer);
            let hint = finding.hint.or(Some(self.agent.next_step().to_owned()));
            return Some(Finding { hint, ..finding });
        }
        Some(Finding::of(&check, Health::Ok, self.probe(file, registered)))
    }

    fn not_set_up(&self, check: &str, detail: &str) -> Finding {
        Finding::new(check, Health::Note, detail)
            .with_hint(format!("run `stacklore setup {}`", self.agent.name()))
    }

    /// A repo can point a variable such as `CODEX_HOME` at its own files, through direnv or the like.
    fn is_in_project(&self, file: &SettingsFile) -> bool {
        let project = self.lore.project();
        project.walk == Walk::Project
            && project.git.is_some()
            && files::real_path(&file.path).is_ok_and(|real| real.starts_with(&project.root))
    }

    /// Runs each registered command once, and returns the last one's result.
    fn probe(&self, file: &SettingsFile, mut registered: Vec<RegisteredCommand>) -> Result<String> {
        let (count, expected, path) = (registered.len(), file.expected_commands(), file.path.display());
        if count != expected {
            let error = Error::new(format!("{path} has {count} stacklore hooks, not {expected}"));
            return Err(error.with_hint(REPAIR));
        }
        registered.dedup();
        let fix_by_hand = format!("fix any failure listed above, or else stacklore's entry in {path}");
        registered.iter().try_fold(String::new(), |_, command| {
            let hint = if command.program() == self.binary { &fix_by_hand } else { REPAIR };
            command.probe().map_err(|error| error.with_hint(hint))
        })
    }
}
