//! Workspaces: named lines of work within a project. Each checkout has one selected.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::index::Table;
use crate::lore::layers::Layers;
use crate::lore::{Lore, Markup};
use crate::model::{Id, Status, excerpt, one_line};
use crate::store::Change;

const DEFAULT: &str = "default";
/// Chooses one for a single process, so that two agents in one folder can differ.
const VARIABLE: &str = "STACKLORE_WORKSPACE";
const MAX_NAME_CHARS: usize = 60;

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

impl Lore {
    pub fn workspaces(&self) -> Result<Workspaces> {
        let layers = self.layers()?;
        let selected = layers.workspace()?.unwrap_or(DEFAULT.to_owned());
        let mut workspaces = BTreeMap::from([(DEFAULT.to_owned(), 0), (selected.clone(), 0)]);
        for shelf in layers.private_shelves() {
            shelf.each_card(|card| {
                let name = if card.workspace.is_empty() { DEFAULT } else { card.workspace };
                if card.status == Status::Active {
                    *workspaces.entry(name.to_owned()).or_default() += 1;
                }
            })?;
        }
        Ok(Workspaces { selected, workspaces })
    }

    /// A name that is new makes a workspace.
    pub fn select_workspace(&self, name: &str) -> Result<Workspaces> {
        let name = self.name_for(name, "a workspace")?;
        let value = Some(name).filter(|name| name != DEFAULT).map(String::into_bytes);
        self.write_store(|_| {
            Ok(Change { rows: vec![(Table::State, self.workspace_key(), value)], ..Change::default() })
        })?;
        self.warn(
            std::env::var_os(VARIABLE).map(|_| format!("{VARIABLE} is set, and overrides the selection")),
        );
        self.workspaces()
    }

    /// A short name in its stored form.
    pub(super) fn name_for(&self, typed: &str, what: &str) -> Result<String> {
        let name = one_line(&self.gate.text(typed));
        if name.is_empty() || name.chars().count() > MAX_NAME_CHARS {
            return Err(Error::usage(format!("`{}` cannot be the name of {what}", excerpt(&name, 80)))
                .with_hint(format!("give one of 1 to {MAX_NAME_CHARS} characters")));
        }
        Ok(name)
    }

    pub(in crate::lore) fn folder_id(&self) -> Id {
        Id::of_path(&self.project.root)
    }

    fn workspace_key(&self) -> Vec<u8> {
        [b"w", self.folder_id().as_bytes()].concat()
    }
}

impl Layers<'_> {
    /// `None` for the default one.
    pub fn workspace(&self) -> Result<Option<String>> {
        let name = match std::env::var(VARIABLE).ok().filter(|name| !name.trim().is_empty()) {
            Some(name) => Some(self.lore.name_for(&name, "a workspace").map_err(|error| error.at(VARIABLE))?),
            None => {
                self.state(&self.lore.workspace_key())?.map(|name| String::from_utf8_lossy(name).into_owned())
            }
        };
        Ok(name.filter(|name| name != DEFAULT))
    }
}
