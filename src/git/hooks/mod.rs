//! Our git hooks. Everything that they need is in the git folder, so no tracked file and no other
//! repository changes.
//!
//! A hook is a block of shell. It goes into the script in git's own hooks folder if that is a
//! shell script or missing. Any other hook stays untouched, and is reached by [`relay`].

mod relay;
mod script;

use std::path::PathBuf;

use serde::Serialize;

use super::Repository;
use crate::error::{Error, Result};
use crate::files::{self, Effect};
use script::Script;

/// A hook, and the arguments that it runs the binary with.
struct Hook {
    name: &'static str,
    arguments: &'static str,
}

const HOOKS: [Hook; 2] = [
    Hook { name: "pre-commit", arguments: "precheck" },
    Hook { name: "post-commit", arguments: "learn --last-commit >/dev/null 2>&1" },
];

/// A hook that was installed or removed, or would be.
#[derive(Debug, Serialize)]
pub struct HookChange {
    pub hook: &'static str,
    pub path: PathBuf,
    /// False if it was as it should be already.
    pub changed: bool,
}

/// One of our hooks as git would run it now.
pub struct HookState {
    pub hook: &'static str,
    /// The binary that it names. `None` if it is not installed.
    pub binary: Option<PathBuf>,
}

impl Repository {
    pub fn install_hooks(&self, binary: &str, effect: Effect) -> Result<Vec<HookChange>> {
        let folder = self.hooks_folder()?;
        let is_own = folder == self.real_common()?.join("hooks");
        let scripts: Vec<Script> = HOOKS.iter().map(|hook| Script::running(&folder, hook.name)).collect();
        if !is_own || !scripts.iter().all(Script::can_take_block) {
            return relay::install(self, &folder, binary, effect);
        }
        let install = |(hook, script): (&Hook, Script)| {
            let changed = script.put_block(&script::block(hook, binary), effect)?;
            Ok(HookChange { hook: hook.name, path: script.path, changed })
        };
        HOOKS.iter().zip(scripts).map(install).collect()
    }

    pub fn remove_hooks(&self, effect: Effect) -> Result<Vec<HookChange>> {
        let mut changes = relay::remove(self, effect)?;
        for hook in &HOOKS {
            for script in Script::candidates(&self.common.join("hooks"), hook.name) {
                if script.take_block_out(effect)? {
                    changes.push(HookChange { hook: hook.name, path: script.path, changed: true });
                }
            }
        }
        Ok(changes)
    }

    pub fn hook_states(&self) -> Result<Vec<HookState>> {
        let folder = self.hooks_folder()?;
        let state =
            |hook: &Hook| HookState { hook: hook.name, binary: Script::running(&folder, hook.name).binary() };
        Ok(HOOKS.iter().map(state).collect())
    }

    /// The real path of the folder in which git looks for hooks.
    fn hooks_folder(&self) -> Result<PathBuf> {
        let named = self.run(&["rev-parse", "--git-path", "hooks"]).ok_or_else(|| {
            Error::new("git cannot say where its hooks are").with_hint("check that `git status` works here")
        })?;
        let folder = self.root.join(named.trim_end_matches(['\r', '\n']));
        files::real_path(&folder).map_err(|cause| Error::io("find", &folder, &cause))
    }

    fn real_common(&self) -> Result<PathBuf> {
        files::real_path(&self.common).map_err(|cause| Error::io("find", &self.common, &cause))
    }
}
