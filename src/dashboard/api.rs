//! What the page may ask for and do. Each is one use case.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::lore::{ContextRequest, Edit, Filter, Lore, Promotion, Vote};

const MOST_FOUND: usize = 100;

#[derive(Debug, Deserialize)]
#[serde(tag = "ask", rename_all = "lowercase")]
pub enum Question {
    Survey,
    Reach,
    Review,
    Folders,
    Score,
    Packet { tokens: String, focus: Option<String>, query: Option<String> },
    Search { words: String },
    Entry { id: String },
}

#[derive(Debug, Deserialize)]
pub struct Change {
    id: String,
    #[serde(flatten)]
    action: Action,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum Action {
    Approve(Holds),
    Promote(Holds),
    Reject,
    Keep,
    Demote,
    Confirm,
    Forget,
    Merge { into: String },
    Edit { text: Option<String>, body: Option<String>, scopes: Option<Vec<String>> },
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Holds {
    scopes: Vec<String>,
    everywhere: bool,
}

impl Holds {
    fn promotion(self) -> Promotion {
        match self {
            Self { everywhere: true, .. } => Promotion::Everywhere,
            Self { scopes, .. } if scopes.is_empty() => Promotion::AsItIs,
            Self { scopes, .. } => Promotion::Under(scopes),
        }
    }
}

impl Question {
    /// The answer as JSON.
    pub fn answer(self, lore: &Lore) -> Result<String> {
        match self {
            Self::Survey => to_json(&lore.survey()?),
            Self::Reach => to_json(&lore.reach()?),
            Self::Review => to_json(&lore.review()?),
            Self::Folders => to_json(&lore.folders()?),
            Self::Score => to_json(&lore.score(None)?),
            Self::Packet { tokens, focus, query } => {
                let bad = |_| Error::usage("the budget is not a whole number").with_hint("try 2000");
                let (tokens, focus) = (Some(tokens.parse().map_err(bad)?), Vec::from_iter(focus));
                to_json(&lore.preview_packet(ContextRequest {
                    tokens,
                    focus,
                    query,
                    ..Default::default()
                })?)
            }
            Self::Search { words } => {
                let filter = Filter { all: true, limit: Some(MOST_FOUND), ..Filter::default() };
                to_json(&lore.search(&words, &filter, &|_, _| {})?)
            }
            Self::Entry { id } => to_json(&lore.show(&id)?),
        }
    }
}

impl Change {
    pub fn make(self, lore: &Lore) -> Result<Value> {
        let (id, ids) = (&self.id, std::slice::from_ref(&self.id));
        let written = match self.action {
            Action::Approve(holds) => lore.approve(ids, &holds.promotion())?,
            Action::Promote(holds) => vec![lore.promote(id, &holds.promotion())?],
            Action::Reject => lore.reject(ids)?,
            Action::Keep => vec![lore.keep_in_project(id)?],
            Action::Demote => vec![lore.demote(id)?],
            Action::Confirm => vec![lore.vote(id, Vote::Confirm)?],
            Action::Forget => vec![lore.forget(id)?],
            Action::Merge { into } => vec![lore.merge(&into, id)?],
            Action::Edit { text, body, scopes } => {
                vec![lore.edit(id, &Edit { text, body, scopes, ..Edit::default() })?]
            }
        };
        let said = written.iter().flat_map(|it| std::iter::once(&it.summary).chain(&it.notices));
        Ok(json!({"said": Vec::from_iter(said), "id": written.first().map(|it| it.entry.id)}))
    }
}

fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|cause| Error::new(format!("cannot write JSON: {cause}")))
}
