//! What the page may ask for and do. Each is one use case.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::features::context::ContextRequest;
use crate::features::curate::{self, Edit, Promotion, Vote};
use crate::features::find::{self, Filter};
use crate::features::{dashboard_data, review, score};
use crate::lore::Lore;
use crate::model::{Error, Result};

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
            Self::Survey => to_json(&dashboard_data::entries(lore)?),
            Self::Reach => to_json(&dashboard_data::matrix(lore)?),
            Self::Review => to_json(&review::list(lore)?),
            Self::Folders => to_json(&dashboard_data::folders(lore)?),
            Self::Score => to_json(&score::run(lore, None)?),
            Self::Packet { tokens, focus, query } => {
                let bad = |_| Error::usage("the budget is not a whole number").with_hint("try 2000");
                let (tokens, focus) = (Some(tokens.parse().map_err(bad)?), Vec::from_iter(focus));
                to_json(&dashboard_data::preview_packet(
                    lore,
                    ContextRequest { tokens, focus, query, ..Default::default() },
                )?)
            }
            Self::Search { words } => {
                let filter = Filter { all: true, limit: Some(MOST_FOUND), ..Filter::default() };
                to_json(&find::search(lore, &words, &filter, &|_, _| {})?)
            }
            Self::Entry { id } => to_json(&find::show(lore, &id)?),
        }
    }
}

impl Change {
    pub fn make(self, lore: &Lore) -> Result<Value> {
        let (id, ids) = (&self.id, std::slice::from_ref(&self.id));
        let written = match self.action {
            Action::Approve(holds) => review::approve(lore, ids, &holds.promotion())?,
            Action::Promote(holds) => vec![curate::promote(lore, id, &holds.promotion())?],
            Action::Reject => review::reject(lore, ids)?,
            Action::Keep => vec![review::keep_in_project(lore, id)?],
            Action::Demote => vec![curate::demote(lore, id)?],
            Action::Confirm => vec![curate::vote(lore, id, Vote::Confirm)?],
            Action::Forget => vec![curate::forget(lore, id)?],
            Action::Merge { into } => vec![curate::merge(lore, &into, id)?],
            Action::Edit { text, body, scopes } => {
                vec![curate::edit(lore, id, &Edit { text, body, scopes, ..Edit::default() })?]
            }
        };
        let said = written.iter().flat_map(|it| std::iter::once(&it.summary).chain(&it.notices));
        Ok(json!({"said": Vec::from_iter(said), "id": written.first().map(|it| it.entry.id)}))
    }
}

fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|cause| Error::new(format!("cannot write JSON: {cause}")))
}
