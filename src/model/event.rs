//! Events: the one record that is stored, merged and exchanged.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Content, Id, Named, Time};
use crate::error::{Error, Result};

/// The format of an event. It rises only when an older release would misread one.
pub const FORMAT: u32 = 1;

/// The longest line of an overlay or an import.
pub const MAX_LINE: usize = 1 << 20;

/// Fields of an entry by name. `null` clears one.
pub type Fields = Map<String, Value>;

/// One immutable change to one entry.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub v: u32,
    pub entry: Id,
    pub op: Named<Op>,
    pub at: Time,
    /// `person`, or an agent's name.
    pub by: String,
    /// Where a vote or a mute was given. It is never in an overlay.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<Id>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub set: Fields,
    /// What a newer release wrote.
    #[serde(flatten)]
    pub unknown: Fields,
}

/// What an event does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Op {
    Add,
    /// Adds an entry that waits for approval.
    Propose,
    /// Adds or refreshes an overlay's copy of a lesson, which then follows its origin.
    Inject,
    Edit,
    Forget,
    /// Takes an injected copy away until its origin is back.
    Withdraw,
    Restore,
    Approve,
    Reject,
    Purge,
    /// Frees an entry from its branch, which was merged.
    Carry,
    Confirm,
    Dispute,
    Mute,
    Unmute,
    /// Joins the project whose id is `entry` with `project`.
    Link,
    Unlink,
    /// Ties a file to an entry. `entry` is an id of the tie's own.
    Attach,
}

impl Event {
    pub fn new(entry: Id, op: Op, at: Time, by: &str) -> Self {
        let (set, unknown) = Default::default();
        Self { v: FORMAT, entry, op: op.into(), at, by: by.to_owned(), project: None, set, unknown }
    }

    pub fn setting(self, set: Fields) -> Self {
        Self { set, ..self }
    }

    /// Reads an event that came from outside the store.
    pub fn from_json(json: Value) -> Result<Self> {
        if let Some(newer) = json["v"].as_u64().filter(|&v| v > FORMAT.into()) {
            return Err(Error::new(format!("the event has format {newer}, from a newer release"))
                .with_hint("upgrade stacklore to read it"));
        }
        let event: Self =
            serde_json::from_value(json).map_err(|cause| Error::new(format!("not an event: {cause}")))?;
        Content::from_fields(event.set.clone())?.check_sizes()?;
        Ok(event)
    }

    pub fn to_line(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    pub fn is(&self, op: Op) -> bool {
        self.op.known() == Some(op)
    }
}
