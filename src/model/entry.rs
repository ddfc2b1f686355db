//! Entries: what the events of one id come to.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Aim, Fields, Id, Kind, Named, Outcome, Progress, Status, Time, Votes, one_line};
use crate::error::{Error, Result};

pub const MAX_TEXT_CHARS: usize = 4000;
const MAX_BODY_BYTES: usize = 64 << 10;
const MAX_SCOPES: usize = 16;
const MAX_LIST: usize = 256;
const MAX_ITEM_BYTES: usize = 1024;

/// The tag of a session whose text is a summary, and not its first prompt.
pub const SUMMARY: &str = "summary";

/// The author of whatever no agent wrote.
pub const PERSON: &str = "person";
/// The author of the lessons that ship with the binary.
pub const STARTER: &str = "starter";
/// The author of what was found in the git history.
pub const LEARN: &str = "learn";

/// The fields that events set.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Content {
    pub kind: Named<Kind>,
    pub text: String,
    pub body: Option<String>,
    /// In their plain form. One that this release cannot parse matches nothing.
    pub scopes: Vec<String>,
    /// `path` or `path:line`, from the project's root.
    pub files: Vec<String>,
    pub tags: Vec<String>,
    pub error: Option<String>,
    pub supersedes: Option<Id>,
    pub issue: Option<Id>,
    pub outcome: Option<Named<Outcome>>,
    pub branch: Option<String>,
    /// `None` in the default one.
    pub workspace: Option<String>,
    pub progress: Option<Named<Progress>>,
    /// A branch's pull request.
    pub link: Option<String>,
    /// A session's span, and the commit that it ended on.
    pub started: Option<Time>,
    pub ended: Option<Time>,
    pub commit: Option<String>,
    /// What each scope's subject resolved to when this was written.
    pub versions: BTreeMap<String, String>,
    /// How each file looked when this was written, to tell when it has gone stale.
    pub sketches: BTreeMap<String, String>,
    /// The entry that this is a copy of.
    pub origin: Option<Id>,
    /// The first of a chain of copies.
    pub family: Option<Id>,
    /// What approving a proposal does.
    pub aim: Option<Named<Aim>>,
    /// What a newer release wrote.
    #[serde(flatten)]
    pub unknown: Fields,
}

impl Content {
    pub fn from_fields(mut fields: Fields) -> Result<Self> {
        fields.retain(|_, value| !value.is_null());
        serde_json::from_value(Value::Object(fields))
            .map_err(|cause| Error::new(format!("a field has the wrong type: {cause}")))
    }

    /// The fields that have a value.
    pub fn to_fields(&self) -> Fields {
        let Ok(Value::Object(mut fields)) = serde_json::to_value(self) else { return Fields::new() };
        fields.retain(|_, value| match value {
            Value::Array(items) => !items.is_empty(),
            Value::Object(items) => !items.is_empty(),
            other => !other.is_null(),
        });
        fields
    }

    /// The fields that turn `before` into this.
    pub fn changes_from(&self, before: &Self) -> Fields {
        let (before, mut after) = (before.to_fields(), self.to_fields());
        for name in before.keys() {
            after.entry(name).or_insert(Value::Null);
        }
        after.retain(|name, value| before.get(name) != Some(value));
        after
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.kind.known() == Some(kind)
    }

    pub fn is_lesson(&self) -> bool {
        self.kind.known().is_some_and(Kind::is_lesson)
    }

    pub fn is_done(&self) -> bool {
        self.progress == Some(Progress::Done.into())
    }

    /// Equal for two lessons of which one only repeats the other.
    pub fn fingerprint(&self) -> Id {
        let mut scopes = self.scopes.clone();
        scopes.sort();
        Id::derive(&[&self.kind.to_string(), &self.text, &scopes.join(" ")])
    }

    /// Whether each has a body of its own, so that they are two lessons even under one text.
    pub fn has_other_body_than(&self, other: &Self) -> bool {
        matches!((&self.body, &other.body), (Some(own), Some(other)) if one_line(own) != one_line(other))
    }

    pub fn check_sizes(&self) -> Result<()> {
        let refuse = |what: String, hint: &str| Err(Error::new(what).with_hint(hint));
        let (chars, body) = (self.text.chars().count(), self.body.as_ref().map_or(0, String::len));
        if chars > MAX_TEXT_CHARS {
            let what = format!("the text has {chars} characters, and the limit is {MAX_TEXT_CHARS}");
            return refuse(what, "keep one line, and put the rest in the body");
        }
        if body > MAX_BODY_BYTES {
            return refuse(format!("the body has {body} bytes, and the limit is 64 KiB"), "shorten it");
        }
        let lists = [
            ("scopes", &self.scopes, MAX_SCOPES),
            ("files", &self.files, MAX_LIST),
            ("tags", &self.tags, MAX_LIST),
        ];
        for (name, items, most) in lists {
            if items.len() > most || items.iter().any(|item| item.len() > MAX_ITEM_BYTES) {
                let what = format!("the limit for {name} is {most}, of {MAX_ITEM_BYTES} bytes each");
                return refuse(what, "give fewer or shorter ones");
            }
        }
        Ok(())
    }
}

/// The path of `path:line`.
pub fn path_of(file: &str) -> &str {
    let is_line = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit() || b == b'-');
    let mut path = file;
    while let Some((before, _)) = path.rsplit_once(':').filter(|(_, line)| is_line(line)) {
        path = before;
    }
    path
}

/// What, beyond its status, the events have made of an entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Ordinary,
    /// Forgotten by `inject`, which may bring it back.
    Withdrawn,
    Purged,
}

/// Why an entry may no longer be true.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stale {
    Gone,
    Rewritten,
    Disputed,
}

impl fmt::Display for Stale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Gone => "its file is gone",
            Self::Rewritten => "its file has changed heavily",
            Self::Disputed => "disputed",
        })
    }
}

/// The fold of an id's events.
#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub id: Id,
    pub content: Content,
    pub status: Status,
    pub fate: Fate,
    /// The origin of an injected copy that nobody has edited.
    pub follows: Option<Id>,
    /// Whether its branch was merged, so that it no longer stays there.
    pub carried: bool,
    pub author: String,
    /// The project that a proposal came from.
    pub project: Option<Id>,
    pub created: Time,
    pub changed: Time,
    /// The time of its last event of any kind.
    pub latest: Time,
    pub votes: Votes,
    /// Found by looking at its files, and never by the fold.
    pub stale: Option<Stale>,
    /// The agent that has claimed a task. It is found in the team, and never by the fold.
    pub holder: Option<String>,
}

impl Entry {
    /// The id that this entry shares with its copies.
    pub fn family(&self) -> Id {
        self.content.family.unwrap_or(self.id)
    }

    /// What a copy of this entry in another layer holds.
    pub fn copy(&self) -> Content {
        Content {
            origin: Some(self.id),
            family: Some(self.family()),
            aim: None,
            workspace: None,
            ..self.content.clone()
        }
    }
}
