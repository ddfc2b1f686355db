//! The workspace that is selected in this checkout.

use super::Lore;
use super::layers::Layers;
use crate::model::{Error, Result, excerpt, one_line};

pub const DEFAULT_WORKSPACE: &str = "default";
/// Selects a workspace for one process, so that two agents in the same folder can use different ones.
pub const WORKSPACE_VARIABLE: &str = "STACKLORE_WORKSPACE";
const MAX_NAME_CHARS: usize = 60;

impl Lore {
    /// Checks and redacts the name of a workspace or an agent. `what` says which, for the error.
    pub fn checked_name(&self, typed: &str, what: &str) -> Result<String> {
        let name = one_line(&self.gate.text(typed));
        if name.is_empty() || name.chars().count() > MAX_NAME_CHARS {
            return Err(Error::usage(format!("`{}` cannot be the name of {what}", excerpt(&name, 80)))
                .with_hint(format!("give one of 1 to {MAX_NAME_CHARS} characters")));
        }
        Ok(name)
    }

    pub fn workspace_key(&self) -> Vec<u8> {
        [b"w", self.folder_id().as_bytes()].concat()
    }
}

impl Layers<'_> {
    /// The selected workspace, or `None` for the default one.
    pub fn workspace(&self) -> Result<Option<String>> {
        let lore = self.lore;
        let name = match std::env::var(WORKSPACE_VARIABLE).ok().filter(|name| !name.trim().is_empty()) {
            Some(name) => {
                Some(lore.checked_name(&name, "a workspace").map_err(|it| it.at(WORKSPACE_VARIABLE))?)
            }
            None => self.state(&lore.workspace_key())?.map(|name| String::from_utf8_lossy(name).into_owned()),
        };
        Ok(name.filter(|name| name != DEFAULT_WORKSPACE))
    }
}
