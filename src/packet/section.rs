//! The sections of a packet, and which entry goes in which.

use crate::model::{Kind, Outcome, State};
use crate::resolve::Judged;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Gotchas,
    OwnGotchas,
    Failed,
    OpenIssues,
    OwnDecisions,
    Decisions,
    OwnConventions,
    Conventions,
    Patterns,
    Fixes,
    Notes,
}

impl Section {
    pub const ALL: [Self; 11] = [
        Self::Gotchas,
        Self::OwnGotchas,
        Self::Failed,
        Self::OpenIssues,
        Self::OwnDecisions,
        Self::Decisions,
        Self::OwnConventions,
        Self::Conventions,
        Self::Patterns,
        Self::Fixes,
        Self::Notes,
    ];

    /// `None` for what has no place in a packet: a fixed issue, a session, or a kind from a newer release.
    pub fn of(judged: &Judged) -> Option<Self> {
        let own = judged.space.layer().is_project() && judged.card.follows.is_none();
        Some(match judged.card.kind? {
            Kind::Gotcha if own && judged.card.scopes.is_empty() => Self::OwnGotchas,
            Kind::Gotcha => Self::Gotchas,
            Kind::Decision if own => Self::OwnDecisions,
            Kind::Decision => Self::Decisions,
            Kind::Convention if own => Self::OwnConventions,
            Kind::Convention => Self::Conventions,
            Kind::Pattern => Self::Patterns,
            Kind::Issue if judged.state == Some(State::Fixed) => return None,
            Kind::Issue => Self::OpenIssues,
            Kind::Attempt if judged.card.outcome != Some(Outcome::Worked) => Self::Failed,
            Kind::Attempt | Kind::Fix => Self::Fixes,
            Kind::Note => Self::Notes,
            Kind::Session => return None,
        })
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Gotchas => "Gotchas",
            Self::OwnGotchas => "Gotchas in this repo",
            Self::Failed => "Failed before in this repo",
            Self::OpenIssues => "Open issues in this repo",
            Self::OwnDecisions => "Decisions in this repo",
            Self::Decisions => "Decisions",
            Self::OwnConventions => "Conventions in this repo",
            Self::Conventions => "Conventions",
            Self::Patterns => "Patterns",
            Self::Fixes => "What worked in this repo",
            Self::Notes => "Notes",
        }
    }

    /// Its part of a budget that all sections compete for.
    pub fn share(self) -> usize {
        match self {
            Self::Gotchas => 6,
            Self::OwnGotchas | Self::Failed | Self::OwnDecisions => 3,
            Self::OpenIssues
            | Self::Decisions
            | Self::OwnConventions
            | Self::Conventions
            | Self::Patterns => 2,
            Self::Fixes | Self::Notes => 1,
        }
    }
}
