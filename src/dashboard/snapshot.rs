//! The dashboard as one read-only file, with its data embedded.

use serde_json::json;

use super::page::Page;
use crate::features::context::ContextRequest;
use crate::features::{dashboard_data, projects, review, score};
use crate::lore::Lore;
use crate::model::Result;
use crate::os::system;

const BUDGETS: [usize; 4] = [500, 1000, 2000, 4000];

pub struct Snapshot {
    pub html: String,
    /// How many of its entries are private or global, which a teammate would not otherwise see.
    pub private: usize,
    pub other_projects: Vec<String>,
}

impl Snapshot {
    pub fn of(lore: &Lore) -> Result<Self> {
        let (listed, matrix, review) =
            (dashboard_data::entries(lore)?, dashboard_data::matrix(lore)?, review::list(lore)?);
        let mut budgets = [&BUDGETS[..], &[listed.budget]].concat();
        budgets.sort_unstable();
        budgets.dedup();
        let packet = |tokens| {
            let request = ContextRequest { tokens: Some(tokens), ..Default::default() };
            dashboard_data::preview_packet(lore, request)
        };
        let data = json!({
            "written": system::now(),
            "survey": listed,
            "reach": matrix,
            "review": review,
            "folders": dashboard_data::folders(lore)?,
            "score": score::run(lore, None)?,
            "packets": budgets.into_iter().map(packet).collect::<Result<Vec<_>>>()?,
        });
        let entries =
            listed.entries.iter().map(|it| &it.entry).chain(review.entries.iter().map(|it| &it.entry));
        let private = entries.filter(|it| it.layer.is_in_store());
        let others = projects::list(lore)?.projects.into_iter().filter(|it| !it.current).map(|it| it.name);
        // The review queue can name a project that has no folder on this machine, and so is not in the matrix.
        let is_named = |name: &String| {
            matrix.projects[1..].contains(name) || review.entries.iter().any(|it| it.reason.contains(name))
        };
        Ok(Self {
            html: Page::new(Some(&data))?.html,
            private: rustc_hash::FxHashSet::from_iter(private.map(|it| it.id)).len(),
            other_projects: others.filter(is_named).collect(),
        })
    }
}
