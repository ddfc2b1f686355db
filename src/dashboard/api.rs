//! The requests that the page can send. Each one calls one use case.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::wording;
use crate::features::context::ContextRequest;
use crate::features::curate::{self, Edit, MuteIn, Promotion, Vote};
use crate::features::find::{self, Filter};
use crate::features::input::{Draft, Mistake};
use crate::features::record::{self, Destination};
use crate::features::{dashboard_data, decision, inject, review, score};
use crate::lore::Lore;
use crate::model::{Error, Kind, Result};
use crate::os::system;

const MAX_SEARCH_RESULTS: usize = 100;

#[derive(Debug, Deserialize)]
#[serde(tag = "ask", rename_all = "lowercase")]
pub enum Query {
    /// The entries that the page lists.
    Survey,
    /// The matrix of which lessons apply in which projects.
    Reach,
    Review,
    Folders,
    Score,
    Packet {
        tokens: String,
        focus: Option<String>,
        query: Option<String>,
    },
    Search {
        words: String,
    },
    Entry {
        id: String,
    },
}

#[derive(Debug, Deserialize)]
pub struct Change {
    /// Empty for a new lesson.
    #[serde(default)]
    id: String,
    #[serde(flatten)]
    action: Action,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum Action {
    Add {
        kind: Kind,
        text: String,
        body: Option<String>,
        #[serde(flatten)]
        reach: PromotionScopes,
    },
    Approve(PromotionScopes),
    Promote(PromotionScopes),
    Reject,
    Keep,
    Demote,
    Confirm,
    Forget,
    Restore,
    Mute {
        #[serde(default)]
        everywhere: bool,
    },
    Unmute,
    Undo,
    Merge {
        into: String,
    },
    Edit {
        text: Option<String>,
        body: Option<String>,
        scopes: Option<Vec<String>>,
        #[serde(flatten)]
        mistake: Mistake,
    },
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct PromotionScopes {
    scopes: Vec<String>,
    everywhere: bool,
}

impl PromotionScopes {
    fn promotion(self) -> Promotion {
        Promotion::new(self.scopes, self.everywhere)
    }
}

impl Query {
    pub fn answer_json(self, lore: &Lore) -> Result<String> {
        match self {
            Self::Survey => to_json(&dashboard_data::entries(lore)?),
            Self::Reach => to_json(&dashboard_data::matrix(lore, |_| true)?),
            Self::Review => to_json(&review::list(lore)?),
            Self::Folders => to_json(&dashboard_data::folders(lore)?),
            Self::Score => to_json(&score::run(lore, None)?),
            Self::Packet { tokens, focus, query } => {
                let bad = |_| Error::usage("the budget is not a whole number").with_hint("try 2000");
                let (tokens, focus) = (Some(tokens.parse().map_err(bad)?), Vec::from_iter(focus));
                let request = ContextRequest { tokens, focus, query, ..Default::default() };
                to_json(&dashboard_data::preview_packet(lore, request)?)
            }
            Self::Search { words } => {
                let filter = Filter { all: true, limit: Some(MAX_SEARCH_RESULTS), ..Filter::default() };
                to_json(&find::search(lore, &words, &filter, &|_, _| {})?)
            }
            Self::Entry { id } => to_json(&find::show(lore, &id)?),
        }
    }
}

impl Change {
    pub fn apply(self, lore: &Lore) -> Result<Value> {
        let (id, ids) = (&self.id, std::slice::from_ref(&self.id));
        let (started, decisions) = (system::now(), decision::next_number(lore)?);
        let is_add = matches!(self.action, Action::Add { .. });
        let written = match self.action {
            Action::Add { kind, text, body, reach: PromotionScopes { scopes, everywhere } } => {
                let destination = if everywhere { Destination::Global } else { Destination::ByScope };
                vec![record::add(lore, &Draft { kind, text, body, scopes, ..Draft::default() }, destination)?]
            }
            Action::Restore => curate::restore(lore, ids)?,
            Action::Mute { everywhere: true } => curate::mute(lore, ids, MuteIn::EveryProject)?,
            Action::Mute { everywhere: false } => curate::mute(lore, ids, MuteIn::ThisProject)?,
            Action::Unmute => curate::unmute(lore, ids, MuteIn::ThisProject)?,
            Action::Undo => decision::undo(lore, Some(id))?,
            Action::Approve(scopes) => review::approve(lore, ids, &scopes.promotion())?,
            Action::Promote(scopes) => vec![curate::promote(lore, id, &scopes.promotion())?],
            Action::Reject => review::reject(lore, ids)?,
            Action::Keep => vec![review::keep_in_project(lore, id)?],
            Action::Demote => vec![curate::demote(lore, id)?],
            Action::Confirm => vec![curate::vote(lore, id, Vote::Confirm)?],
            Action::Forget => vec![curate::forget(lore, id)?],
            Action::Merge { into } => vec![curate::merge(lore, &into, id)?],
            Action::Edit { text, body, scopes, mistake } => {
                vec![curate::edit(lore, id, &Edit { text, body, scopes, mistake, ..Edit::default() })?]
            }
        };
        let changed = written.first().map(|it| &it.entry);
        // If nothing was changed, Undo would take back an earlier decision, or forget an earlier lesson.
        let undo = match changed.filter(|entry| is_add && entry.created >= started) {
            Some(added) => Some(json!({"action": "forget", "id": added.id})),
            None => (decision::next_number(lore)? > decisions).then(|| json!({"action": "undo", "id": id})),
        };
        let stale = inject::stale_notice(lore);
        let notices = written.iter().flat_map(|it| &it.notices).chain(&stale);
        Ok(json!({
            "said": Vec::from_iter(written.iter().map(|it| &it.summary)),
            "warnings": Vec::from_iter(notices.filter_map(|it| wording::notice(it))),
            "id": changed.map(|entry| entry.id),
            "undo": undo,
        }))
    }
}

pub fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|cause| Error::new(format!("cannot write JSON: {cause}")))
}
