//! `init`, `setup` and `uninstall`: connecting the binary to a repository and to the agents.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;

use super::import;
use super::inject::{self, FileChange, InjectMode, Injected};
use crate::agents::Agent;
use crate::agents::instructions::{self, Action, Change};
use crate::agents::settings::{Integration, SettingsFile, standard_config};
use crate::git::HookChange;
use crate::lore::Lore;
use crate::model::{Error, Result};
use crate::os::files::Effect;
use crate::os::system;

/// Whom `init` is for.
#[derive(Debug, Clone, Copy)]
pub enum Sharing<'a> {
    /// An overlay, and a block in the instruction files that exist and in those of these agents.
    Team(&'a [Agent]),
    /// No tracked file changes.
    Private,
}

#[derive(Debug, Serialize)]
pub struct Initialised {
    #[serde(flatten)]
    pub injected: Injected,
    pub git_hooks: Vec<HookChange>,
    /// How to import another tool's memory that was found here.
    pub import_offer: Option<String>,
}

/// Which agents `setup` is for.
#[derive(Debug, Clone, Copy)]
pub enum Clients<'a> {
    Installed,
    All,
    /// One that is not in the table gets a config to copy.
    Named(&'a [String]),
}

/// What happened in the agents' settings and in the project, or would.
#[derive(Debug, Default, Serialize)]
pub struct Wiring {
    pub settings: Vec<SettingsChange>,
    /// The instruction files that lost their block.
    pub files: Vec<FileChange>,
    pub git_hooks: Vec<HookChange>,
    /// The server's config, for a client whose settings we do not write.
    pub config: Option<Value>,
    pub notices: Vec<String>,
    /// Each file that had to be left alone. The others are still done.
    pub failures: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct SettingsChange {
    pub agent: &'static str,
    pub part: Integration,
    pub path: PathBuf,
    pub action: Action,
}

impl Wiring {
    fn record(&mut self, agent: Agent, slot: &SettingsFile, outcome: Result<Action>) {
        match outcome.map_err(|error| error.to_string()) {
            Ok(action) => {
                let (agent, part, path) = (agent.name(), slot.integration(), slot.path.clone());
                self.settings.push(SettingsChange { agent, part, path, action });
            }
            Err(failure) if self.failures.contains(&failure) => {}
            Err(failure) => self.failures.push(failure),
        }
    }

    fn register(&mut self, agent: Agent, binary: &str, effect: Effect) {
        let earlier = self.settings.len();
        for slot in agent.settings_files(binary) {
            if slot.is_needed {
                self.record(agent, &slot, slot.register(effect));
            } else {
                self.unregister(agent, &slot, effect);
            }
        }
        let has_news = self.settings[earlier..].iter().any(|change| change.action != Action::Unchanged);
        if has_news || !agent.can_be_set_up() {
            self.notices.push(format!("{}: {}", agent.title(), agent.next_step()));
        }
    }

    fn unregister(&mut self, agent: Agent, slot: &SettingsFile, effect: Effect) {
        match slot.unregister(effect) {
            Ok(Action::Unchanged) => {}
            outcome => self.record(agent, slot, outcome),
        }
    }
}

/// Our path, with a warning if it will not last: a hook whose binary is gone says nothing.
pub fn binary_to_register(lore: &Lore) -> Result<String> {
    let binary = system::binary()?;
    lore.warn(system::is_in_tool_cache(binary.as_ref()).then(|| {
        format!(
            "{binary} is in a cache, and hooks and servers that name it stop when that is cleaned. \
             Install stacklore with `uv tool install` or `pipx install`, then run `stacklore doctor --repair`"
        )
    }));
    Ok(binary)
}

/// Sets this project up. Without git hooks the rest still works, so their failure only warns.
pub fn init(lore: &Lore, sharing: Sharing, effect: Effect) -> Result<Initialised> {
    let mode = if effect == Effect::DryRun { InjectMode::DryRun } else { InjectMode::Write };
    let injected = match sharing {
        Sharing::Team(agents) => inject::start_overlay(lore, agents, mode)?,
        Sharing::Private => Injected::default(),
    };
    let hooks = lore.project().git.as_ref().map(|git| git.install_hooks(&binary_to_register(lore)?, effect));
    let warn = |error: &Error| lore.warn([format!("no git hook was installed: {error}")]);
    let git_hooks = hooks.and_then(|hooks| hooks.inspect_err(warn).ok()).unwrap_or_default();
    if effect == Effect::Write {
        // All that it costs to fail is a line in `projects`.
        let _ = lore.register();
    }
    Ok(Initialised { injected, git_hooks, import_offer: import::import_offer(lore) })
}

/// Registers the MCP server and the hooks in each agent's user-level settings.
pub fn run(lore: &Lore, clients: Clients, effect: Effect) -> Result<Wiring> {
    let (binary, mut done) = (binary_to_register(lore)?, Wiring::default());
    let known = || Agent::ALL.into_iter().filter(|agent| agent.can_be_set_up());
    let (agents, unknown): (Vec<Agent>, _) = match clients {
        Clients::All => (known().collect(), None),
        Clients::Installed => (known().filter(|agent| agent.is_installed()).collect(), None),
        Clients::Named(names) => (
            names.iter().filter_map(|name| Agent::named(name)).collect(),
            names.iter().find(|name| Agent::named(name).is_none()),
        ),
    };
    agents.iter().for_each(|&agent| done.register(agent, &binary, effect));
    if agents.is_empty() || unknown.is_some() {
        let why =
            unknown.map_or("No agent was found here".into(), |it| format!("`{it}` is not a known agent"));
        let names = known().map(Agent::name).collect::<Vec<_>>().join(", ");
        done.notices
            .push(format!("{why}. Put this config in your MCP client's settings, or name one of {names}."));
        done.config = Some(standard_config(&binary));
    }
    Ok(done)
}

/// Takes our server and hooks out of the settings of `agents`. The store stays.
pub fn uninstall(agents: &[Agent], effect: Effect) -> Result<Wiring> {
    let (binary, mut done) = (system::binary()?, Wiring::default());
    for &agent in agents {
        agent.settings_files(&binary).iter().for_each(|slot| done.unregister(agent, slot, effect));
    }
    Ok(done)
}

/// [`uninstall`], and the same for this project's block and git hooks. The overlay stays.
pub fn uninstall_with_project(lore: &Lore, agents: &[Agent], effect: Effect) -> Result<Wiring> {
    let changes = instructions::plan_removal(&lore.project().root)?;
    let mut done = uninstall(agents, effect)?;
    if effect == Effect::Write {
        changes.iter().try_for_each(Change::apply)?;
    }
    done.files.extend(changes.into_iter().map(|Change { path, action, .. }| FileChange { path, action }));
    done.git_hooks = lore.project().git.as_ref().map_or(Ok(Vec::new()), |git| git.remove_hooks(effect))?;
    done.notices.extend(lore.overlay().map(|_| "The overlay in .stacklore/ stays.".to_owned()));
    Ok(done)
}
