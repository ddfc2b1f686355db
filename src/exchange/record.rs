//! What a reader makes of another tool's data.

use std::path::PathBuf;

use crate::model::{Kind, Outcome, Progress, Time};

/// One thing in a source: a record, or the reason why it is none.
#[derive(Debug)]
pub struct Item {
    /// Where it is in its file: a line's number, or the tool's id.
    pub place: String,
    pub record: Result<Record, String>,
}

impl Item {
    pub fn of(record: Record) -> Self {
        Self { place: record.key.clone(), record: Ok(record) }
    }

    pub fn skipped(place: impl ToString, why: impl Into<String>) -> Self {
        Self { place: place.to_string(), record: Err(why.into()) }
    }
}

/// Whose memory a record is.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    /// The project that the file is about.
    #[default]
    Source,
    /// The project in this folder, as the tool spelled it.
    Folder(PathBuf),
    /// The user's, in every project.
    User,
}

/// Who may see a record.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Audience {
    #[default]
    Team,
    Private,
    /// Private, and found in git by the tool rather than written by anyone.
    FromGit,
    /// Nobody, until a person approves it.
    Review,
}

/// A package known only by its name.
#[derive(Debug, Clone)]
pub struct Library {
    pub name: String,
    pub range: Option<String>,
    /// The name of the project where the lesson was learned, whose stack tells the ecosystem.
    pub learned_in: Option<String>,
}

/// An entry in another tool's spelling. It follows the records that it names.
#[derive(Debug, Clone, Default)]
pub struct Record {
    /// The same at each reading, and unique among the tool's records of one project.
    pub key: String,
    pub owner: Owner,
    pub audience: Audience,
    pub kind: Kind,
    pub text: String,
    pub body: Option<String>,
    pub files: Vec<String>,
    /// A path or a symbol.
    pub location: Option<String>,
    pub tags: Vec<String>,
    pub outcome: Option<Outcome>,
    pub progress: Option<Progress>,
    pub link: Option<String>,
    pub created: Option<Time>,
    /// Whether `created` is only a guess, which the next reading may change.
    pub is_undated: bool,
    pub branch: Option<String>,
    /// Keys of other records.
    pub issue: Option<String>,
    pub supersedes: Option<String>,
    pub library: Option<Library>,
    /// It holds for any one of these stacks.
    pub stacks: Vec<String>,
    /// The same for records that are copies of one another.
    pub family: Option<String>,
}

/// A body of those paragraphs that have a text, each after its label.
pub fn paragraphs<const N: usize>(parts: [(&str, Option<String>); N]) -> Option<String> {
    let parts = parts.into_iter().filter_map(|(label, text)| Some(format!("{label}{}", text?)));
    Some(parts.collect::<Vec<_>>().join("\n\n")).filter(|body| !body.is_empty())
}
