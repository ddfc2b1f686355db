//! Who is calling, and what that caller may change.

use super::Lore;
use super::config::Approval;
use crate::agents::Agent;
use crate::model::{PERSON, STARTER, excerpt, one_line};
use crate::text::gate::Gate;

/// The author of a call whose client has no name that can be used.
const ANY_CLIENT: &str = "mcp-client";

/// Who is calling.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Author {
    Person,
    Agent(String),
}

impl Author {
    /// The agent in whose shell this process runs, or else a person.
    pub fn of_this_process() -> Self {
        crate::agents::calling_agent().map_or(Self::Person, |name| Self::Agent(name.to_owned()))
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Person => PERSON,
            Self::Agent(name) => name,
        }
    }

    /// The agent behind a client that calls itself `name`. It is never a person.
    pub fn of_client(name: &str) -> Self {
        let name = excerpt(&one_line(&Gate::Redact.text(name)), 60);
        let stem = ["-mcp-client", "-client", "-vscode"].iter().find_map(|suffix| name.strip_suffix(suffix));
        let is_taken = ["", PERSON, STARTER].iter().any(|taken| name.eq_ignore_ascii_case(taken));
        Self::Agent(match Agent::named(stem.unwrap_or(&name)) {
            Some(agent) => agent.name().to_owned(),
            None if is_taken => ANY_CLIENT.to_owned(),
            None => name,
        })
    }
}

/// How a request came.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Channel {
    Command,
    Tool,
    ToolNamingProject,
}

impl Lore {
    pub fn author(&self) -> &Author {
        &self.author
    }

    pub fn is_agent(&self) -> bool {
        self.author != Author::Person
    }

    /// Whether the request is an MCP tool call, and not a command or a hook.
    pub fn is_tool_call(&self) -> bool {
        self.channel != Channel::Command
    }

    /// Whether this caller may change a global lesson. A tool never may, whatever it may add.
    pub fn changes_global(&self) -> bool {
        self.channel == Channel::Command && !self.only_proposes()
    }

    /// Whether what this caller asks of the global layer only becomes a proposal.
    pub fn only_proposes(&self) -> bool {
        self.author != Author::Person && self.config.approval != Approval::None
    }

    pub fn needs_approval_in_project(&self) -> bool {
        self.author != Author::Person && self.config.approval == Approval::All
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_client_is_named_as_its_agent_and_never_as_a_person() {
        for (client, author) in [
            ("claude-code", "claude"),
            ("codex-mcp-client", "codex"),
            ("gemini-cli-mcp-client", "gemini"),
            ("Zed", "Zed"),
            (" Person\n", ANY_CLIENT),
            ("star\x1b[0mter", ANY_CLIENT),
            ("", ANY_CLIENT),
        ] {
            assert_eq!(Author::of_client(client), Author::Agent(author.to_owned()), "{client}");
        }
    }
}
