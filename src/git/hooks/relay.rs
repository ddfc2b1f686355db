//! A hooks folder of ours whose scripts hand over to the hooks that git would otherwise run.
//!
//! The repository's config includes a file that points `core.hooksPath` at it. The user's own
//! setting stays and is read at each run, so husky may set it again. Git passes over an include
//! that is missing, so after a move of the repository the user's hooks run as before.

use std::fs;
use std::path::{Path, PathBuf};

use super::script::{self, OPENING, Script};
use super::{HOOKS, HookChange};
use crate::error::{Error, Result};
use crate::files::{self, Effect};
use crate::git::Repository;

const FOLDER: &str = "stacklore-hooks";
const CONFIG: &str = "config";

/// Relayed even if missing now, since they may be added later.
#[rustfmt::skip]
const COMMON: [&str; 14] = [
    "applypatch-msg", "pre-applypatch", "post-applypatch", "pre-commit", "pre-merge-commit",
    "prepare-commit-msg", "commit-msg", "post-commit", "pre-rebase", "post-checkout", "post-merge",
    "pre-push", "post-rewrite", "pre-auto-gc",
];

/// Relayed only if they exist: some run very often, and some change what git does by being there.
#[rustfmt::skip]
const RARE: [&str; 13] = [
    "reference-transaction", "post-index-change", "sendemail-validate", "push-to-checkout", "pre-receive",
    "update", "proc-receive", "post-receive", "post-update", "p4-changelist", "p4-prepare-changelist",
    "p4-post-changelist", "p4-pre-submit",
];

/// It needs only git and the shell's own commands, whatever `PATH` is.
const HAND_OVER: &str = r#"set -f
IFS='
'
hooks=
for folder in $(git config --path --get-all core.hooksPath); do
    case $folder in */stacklore-hooks) ;; *) hooks=$folder ;; esac
done
hook=${hooks:-$(git rev-parse --git-common-dir)/hooks}/${0##*/}
[ ! -x "$hook" ] || exec "$hook" "$@"
"#;

/// `in_use` is the folder in which git looks for hooks now.
pub fn install(git: &Repository, in_use: &Path, binary: &str, effect: Effect) -> Result<Vec<HookChange>> {
    let folder = git.real_common()?.join(FOLDER);
    let theirs = their_folder(git);
    let mut changes = Vec::new();
    for name in COMMON.into_iter().chain(RARE.into_iter().filter(|name| theirs.join(name).exists())) {
        let ours = HOOKS.iter().find(|hook| hook.name == name);
        let block = ours.map(|hook| script::block(hook, binary)).unwrap_or_default();
        let script = Script::at(folder.join(name));
        // A tool that asks git where hooks go may have put its own here.
        let changed = if script.path.exists() && !script.text().starts_with(OPENING) {
            ours.is_some() && script.can_take_block() && script.put_block(&block, effect)?
        } else {
            script.write(&format!("{OPENING}{block}{HAND_OVER}"), effect)?
        };
        let changed = changed || in_use != folder;
        changes.extend(ours.map(|hook| HookChange { hook: hook.name, path: script.path, changed }));
    }
    if effect == Effect::Write && in_use != folder {
        point_git_at(git, &folder)?;
        // A block from before the relay would now run as well.
        for hook in &HOOKS {
            for script in Script::candidates(&git.common.join("hooks"), hook.name) {
                script.take_block_out(effect)?;
            }
        }
    }
    Ok(changes)
}

pub fn remove(git: &Repository, effect: Effect) -> Result<Vec<HookChange>> {
    let folder = git.real_common()?.join(FOLDER);
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    if effect == Effect::Write {
        drop_include(git);
        // Even if the include is left, it is now of a missing file.
        files::optional(fs::remove_file(folder.join(CONFIG)))
            .map_err(|cause| Error::io("delete", &folder, &cause))?;
        for script in COMMON.iter().chain(&RARE).map(|name| Script::at(folder.join(name))) {
            if script.text().starts_with(OPENING) {
                script.delete(effect)?;
            } else {
                script.take_block_out(effect)?;
            }
        }
        // It stays if it holds someone else's file.
        let _ = fs::remove_dir(&folder);
    }
    Ok(HOOKS
        .iter()
        .map(|hook| HookChange { hook: hook.name, path: folder.join(hook.name), changed: true })
        .collect())
}

/// Where git would look for hooks without us.
fn their_folder(git: &Repository) -> PathBuf {
    let set = git.run(&["config", "--path", "--get-all", "core.hooksPath"]).unwrap_or_default();
    let theirs = set.lines().rfind(|folder| !folder.ends_with(FOLDER));
    theirs.map_or_else(|| git.common.join("hooks"), |folder| git.root.join(folder))
}

fn point_git_at(git: &Repository, folder: &Path) -> Result<()> {
    let spelled = folder.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let config = format!("{spelled}/{CONFIG}");
    drop_include(git);
    let set = git
        .run(&["config", "--file", &config, "core.hooksPath", &spelled])
        .and_then(|_| git.run(&["config", "--local", "--add", "include.path", &config]));
    if set.is_some() && git.hooks_folder()? == folder {
        return Ok(());
    }
    remove(git, Effect::Write)?;
    Err(Error::new("this repository's git config cannot be changed, or another setting overrides it")
        .with_hint("call `stacklore precheck` from your own pre-commit hook"))
}

fn drop_include(git: &Repository) {
    git.run(&["config", "--local", "--unset-all", "include.path", &format!("/{FOLDER}/{CONFIG}$")]);
}
