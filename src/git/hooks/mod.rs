//! Installs and removes our git hooks. They live entirely in the git folder, so no tracked file and no other
//! repository is changed.
//!
//! Each hook is a marked block of shell code. It goes into the script in `.git/hooks`, if that script is
//! missing or is a shell script. Any other hook is left untouched, and [`relay`] calls it after ours.

mod relay;
mod script;

use std::path::PathBuf;

pub use script::HookChange;
use script::{HOOKS, Hook, Script};

use super::Repository;
use crate::model::Result;
use crate::os::files::Effect;

/// One of our hooks as git would run it now.
pub struct HookState {
    pub hook: &'static str,
    /// The binary that the hook runs. `None` if the hook is not installed.
    pub binary: Option<PathBuf>,
}

impl Repository {
    pub fn install_hooks(&self, binary: &str, effect: Effect) -> Result<Vec<HookChange>> {
        let folder = self.hooks_folder()?;
        let is_default_folder = folder == self.real_common()?.join("hooks");
        let scripts: Vec<Script> = HOOKS.iter().map(|hook| Script::active(&folder, hook.name)).collect();
        if !is_default_folder || !scripts.iter().all(Script::can_take_block) {
            return relay::install(self, &folder, binary, effect);
        }
        let install = |(hook, script): (&Hook, Script)| {
            let changed = script.write_block(&script::block(hook, binary), effect)?;
            Ok(HookChange { hook: hook.name, path: script.path, changed })
        };
        HOOKS.iter().zip(scripts).map(install).collect()
    }

    pub fn remove_hooks(&self, effect: Effect) -> Result<Vec<HookChange>> {
        let mut changes = relay::remove(self, effect)?;
        changes.extend(script::remove_blocks(&self.common.join("hooks"), effect)?);
        Ok(changes)
    }

    pub fn hook_states(&self) -> Result<Vec<HookState>> {
        let folder = self.hooks_folder()?;
        let state =
            |hook: &Hook| HookState { hook: hook.name, binary: Script::active(&folder, hook.name).binary() };
        Ok(HOOKS.iter().map(state).collect())
    }
}
