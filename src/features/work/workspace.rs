//! Workspaces: named areas for separate work within one project. Each checkout has one selected.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::features::view::Markup;
use crate::lore::{DEFAULT_WORKSPACE, Lore, WORKSPACE_VARIABLE};
use crate::model::{Result, Status};
use crate::storage::index::Table;
use crate::storage::store::Change;

#[derive(Debug, Serialize)]
pub struct Workspaces {
    pub selected: String,
    /// How many active private entries each has.
    pub workspaces: BTreeMap<String, usize>,
}

impl Workspaces {
    pub fn text(&self) -> String {
        let row = |(name, count): (&String, &usize)| {
            let mark = if *name == self.selected { '*' } else { ' ' };
            format!("{mark} {} ({count})\n", Markup::Plain.text(name))
        };
        self.workspaces.iter().map(row).collect()
    }
}

pub fn workspaces(lore: &Lore) -> Result<Workspaces> {
    let layers = lore.layers()?;
    let selected = layers.workspace()?.unwrap_or(DEFAULT_WORKSPACE.to_owned());
    let mut workspaces = BTreeMap::from([(DEFAULT_WORKSPACE.to_owned(), 0), (selected.clone(), 0)]);
    for index in layers.private_indexes() {
        index.each_meta(|meta| {
            let name = if meta.workspace.is_empty() { DEFAULT_WORKSPACE } else { meta.workspace };
            if meta.status == Status::Active {
                *workspaces.entry(name.to_owned()).or_default() += 1;
            }
        })?;
    }
    Ok(Workspaces { selected, workspaces })
}

/// Selects a workspace for this checkout. A new name creates one.
pub fn select_workspace(lore: &Lore, name: &str) -> Result<Workspaces> {
    let name = lore.checked_name(name, "a workspace")?;
    let value = Some(name).filter(|name| name != DEFAULT_WORKSPACE).map(String::into_bytes);
    lore.write_store(|_| {
        Ok(Change { rows: vec![(Table::State, lore.workspace_key(), value)], ..Change::default() })
    })?;
    if std::env::var_os(WORKSPACE_VARIABLE).is_some() {
        lore.warn([format!("{WORKSPACE_VARIABLE} is set, and overrides the selection")]);
    }
    workspaces(lore)
}
