//! Entries and their fields. An entry is the result of folding its events.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::error::{Error, Result};
use super::{Aim, Fields, Id, Kind, Named, Outcome, Progress, Scope, Status, Time, Votes, one_line};

pub const MAX_TEXT_CHARS: usize = 4000;
const MAX_BODY_BYTES: usize = 64 << 10;
const MAX_SCOPES: usize = 16;
const MAX_ERRORS: usize = 16;
const MAX_MATCHES: usize = 16;
const MAX_LIST: usize = 256;
const MAX_ITEM_BYTES: usize = 1024;

/// Tags a session whose text is a summary rather than its first prompt.
pub const SUMMARY: &str = "summary";

/// The author of anything that an agent did not write.
pub const PERSON: &str = "person";
/// The author of the lessons that ship with the binary.
pub const STARTER: &str = "starter";
/// The author of the entries that `stacklore learn` finds in the git history.
pub const LEARN: &str = "learn";
/// The author of the lessons and drafts that the hooks make from what fails in agents' sessions.
pub const OBSERVED: &str = "observed";

/// The fields that events set.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Content {
    pub kind: Named<Kind>,
    pub text: String,
    pub body: Option<String>,
    /// As text, such as `cargo:axum@>=0.8`. A scope that this release cannot parse matches nothing.
    pub scopes: Vec<String>,
    /// `path` or `path:line`, from the project's root.
    pub files: Vec<String>,
    pub tags: Vec<String>,
    pub error: Option<String>,
    /// Further wordings of the error.
    pub errors: Vec<String>,
    /// What is at fault, by its full path in its language, such as `numpy.trapz`.
    pub symbols: Vec<String>,
    /// Regular expressions for code that shows the mistake.
    pub matches: Vec<String>,
    /// Globs for the files that `matches` applies to, in place of those that import the package.
    pub paths: Vec<String>,
    /// Whether a model would make this mistake in ordinary code for the package.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub key: bool,
    pub supersedes: Option<Id>,
    pub issue: Option<Id>,
    pub outcome: Option<Named<Outcome>>,
    pub branch: Option<String>,
    /// `None` in the default workspace.
    pub workspace: Option<String>,
    pub progress: Option<Named<Progress>>,
    /// A branch's pull request.
    pub link: Option<String>,
    /// A session's start and end, and the commit that it ended on.
    pub started: Option<Time>,
    pub ended: Option<Time>,
    pub commit: Option<String>,
    /// The version of each scope's package or tool when the entry was written.
    pub versions: BTreeMap<String, String>,
    /// A sketch of each file's content when the entry was written, used to detect that it is stale.
    pub sketches: BTreeMap<String, String>,
    /// The entry that this is a copy of.
    pub origin: Option<Id>,
    /// The original entry, if this is a copy or a copy of a copy.
    pub family: Option<Id>,
    /// What approving a proposal does.
    pub aim: Option<Named<Aim>>,
    /// Fields from a newer release, kept unchanged.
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

    /// This, with `fields` replaced.
    pub fn with_fields(&self, fields: Fields) -> Result<Self> {
        Self::from_fields(self.to_fields().into_iter().chain(fields).collect())
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.kind.known() == Some(kind)
    }

    pub fn is_lesson(&self) -> bool {
        self.kind.known().is_some_and(Kind::is_lesson)
    }

    /// Every wording of the error.
    pub fn all_errors(&self) -> impl Iterator<Item = &String> {
        self.error.iter().chain(&self.errors)
    }

    /// This, with the files, tags, symbols, matches, paths and further errors that only `other` has.
    pub fn with_lists_of(self, other: &Self) -> Self {
        let merged = |own: Vec<String>, other: &[String]| super::distinct([&own, other].concat());
        Self {
            files: merged(self.files, &other.files),
            tags: merged(self.tags, &other.tags),
            errors: merged(self.errors, &other.errors),
            symbols: merged(self.symbols, &other.symbols),
            matches: merged(self.matches, &other.matches),
            paths: merged(self.paths, &other.paths),
            ..self
        }
    }

    /// Replaces the scopes, and keeps only their versions. A scope that has none takes it from `current`.
    pub fn set_scopes(&mut self, scopes: Vec<String>, mut current: BTreeMap<String, String>) {
        current.append(&mut self.versions);
        current.retain(|subject, _| scopes.iter().any(|scope| Scope::split(scope).0 == subject));
        (self.scopes, self.versions) = (scopes, current);
    }

    /// Whether a session's text is a saved summary rather than its first prompt.
    pub fn is_summary(&self) -> bool {
        self.tags.iter().any(|tag| tag == SUMMARY)
    }

    pub fn is_done(&self) -> bool {
        self.progress == Some(Progress::Done.into())
    }

    /// A hash of the kind, text and scopes, used to find duplicate lessons.
    pub fn fingerprint(&self) -> Id {
        let mut scopes = self.scopes.clone();
        scopes.sort();
        Id::derive(&[&self.kind.to_string(), &self.text, &scopes.join(" ")])
    }

    /// Whether both have a body and the bodies differ. Such lessons are distinct even with the same text.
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
        if self.errors.len() > MAX_ERRORS {
            return refuse(format!("the limit for further errors is {MAX_ERRORS}"), "give fewer");
        }
        let lists = [
            ("scopes", &self.scopes, MAX_SCOPES),
            ("files", &self.files, MAX_LIST),
            ("tags", &self.tags, MAX_LIST),
            ("symbols", &self.symbols, MAX_LIST),
            ("matches", &self.matches, MAX_MATCHES),
            ("paths", &self.paths, MAX_LIST),
        ];
        for (name, items, most) in lists {
            if items.len() > most || items.iter().any(|item| item.len() > MAX_ITEM_BYTES) {
                let what = format!("an entry may have up to {most} {name}, of {MAX_ITEM_BYTES} bytes each");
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

/// Tells a withdrawn or purged entry apart from one that a user forgot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Ordinary,
    /// Forgotten by `inject` or by the hooks that observed it, which may bring it back, or by `undo`. Nobody has
    /// judged it wrong.
    Withdrawn,
    Purged,
}

/// Why an entry may no longer be true.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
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

/// How often the failure behind an observed lesson has occurred in this project.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sightings {
    pub sessions: u32,
    /// How many of those sessions came after the lesson was written.
    pub came_back: u32,
    pub last_seen: Time,
}

impl fmt::Display for Sightings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { sessions, came_back, .. } = self;
        let plural = if *sessions == 1 { "" } else { "s" };
        write!(f, "observed in {sessions} session{plural}; came back in {came_back} after its lesson")
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub id: Id,
    pub content: Content,
    pub status: Status,
    pub fate: Fate,
    /// The original of an injected copy, until someone edits the copy.
    pub follows: Option<Id>,
    /// Whether its branch was merged, so that it shows on every branch.
    pub carried: bool,
    pub author: String,
    /// The project that a proposal or a global lesson came from.
    pub project: Option<Id>,
    pub created: Time,
    pub changed: Time,
    /// The time of its last event of any kind.
    pub latest: Time,
    pub votes: Votes,
    /// Set by checking the entry's files. The fold leaves it `None`.
    pub stale: Option<Stale>,
    /// The agent that has claimed this task. Set from the team's state; the fold leaves it `None`.
    pub holder: Option<String>,
    /// Set from the project's observations. The fold leaves it `None`.
    pub sightings: Option<Sightings>,
}

impl Entry {
    /// The id that this entry shares with its copies.
    pub fn family(&self) -> Id {
        self.content.family.unwrap_or(self.id)
    }

    /// The content for a copy of this entry in another layer.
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
