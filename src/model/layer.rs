//! The layers, and how far each is trusted. Every rule is an exhaustive `match`, so a new layer does
//! not compile until each question has an answer for it.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Layer {
    Starter,
    Global,
    Private,
    Repo,
}

impl Layer {
    /// Whether its entries belong to one project.
    pub fn is_project(self) -> bool {
        match self {
            Self::Private | Self::Repo => true,
            Self::Starter | Self::Global => false,
        }
    }

    /// Whether its entries are in the user's store, where no teammate sees them.
    pub fn is_in_store(self) -> bool {
        match self {
            Self::Global | Self::Private => true,
            Self::Starter | Self::Repo => false,
        }
    }

    /// Whether the user or their team wrote its entries. These rank above all others.
    pub fn is_users_own(self) -> bool {
        match self {
            Self::Global | Self::Private | Self::Repo => true,
            Self::Starter => false,
        }
    }

    pub fn is_writable(self) -> bool {
        match self {
            Self::Global | Self::Private | Self::Repo => true,
            Self::Starter => false,
        }
    }

    /// Whether an entry here may replace one in `older`. Text that came with a clone cannot hide the user's.
    pub fn may_supersede(self, older: Self) -> bool {
        match self {
            Self::Global | Self::Private => true,
            Self::Repo => older == Self::Repo,
            Self::Starter => false,
        }
    }
}
