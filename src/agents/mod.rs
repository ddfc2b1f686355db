//! The coding agents: their names, the files they read, and how each takes a packet.

pub mod instructions;
pub mod launch;
mod markdown;
pub mod settings;
mod table;

use std::ffi::OsString;

pub use table::Agent;

impl Agent {
    /// Looks up an agent by name or alias, ignoring case.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.trim().to_ascii_lowercase().replace([' ', '_'], "-");
        Self::ALL.into_iter().find(|agent| agent.name() == name || agent.0.aliases.contains(&name.as_str()))
    }
}

/// The name of the agent that is running this process, judged by the environment variables that it sets.
pub fn calling_agent() -> Option<&'static str> {
    agent_in(|name| std::env::var_os(name)).map(Agent::name)
}

fn agent_in(variable: impl Fn(&str) -> Option<OsString>) -> Option<Agent> {
    let is_on = |name: &&str| variable(name).is_some_and(|on| !(on.is_empty() || on == "0" || on == "false"));
    Agent::ALL.into_iter().find(|agent| agent.0.shell_variables.iter().any(is_on))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_title_and_alias_leads_to_its_own_agent() {
        for agent in Agent::ALL {
            for name in [agent.name(), agent.title()].iter().chain(agent.0.aliases) {
                assert_eq!(Agent::named(name), Some(agent), "{name}");
            }
        }
        assert_eq!(Agent::named("agent"), None);
    }

    #[test]
    fn only_a_variable_that_an_agent_sets_names_the_caller() {
        let caller = |set: &str, value: &str| agent_in(|name| (name == set).then(|| value.into()));
        for (variable, name) in
            [("CLAUDECODE", "claude"), ("CODEX_THREAD_ID", "codex"), ("GEMINI_CLI", "gemini")]
        {
            assert_eq!(caller(variable, "1"), Agent::named(name));
            assert_eq!(caller(variable, "").or(caller(variable, "0")), None);
        }
        for persons in ["CODEX_HOME", "CODEX_API_KEY", "CURSOR_TRACE_ID", "OPENCODE_CONFIG", "COPILOT_MODEL"]
        {
            assert_eq!(caller(persons, "1"), None);
        }
    }
}
