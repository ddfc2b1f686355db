//! A separate hooks folder, whose scripts run our hook and then the hook that git would otherwise run.
//!
//! The repository's config includes a file that points `core.hooksPath` at this folder. The user's own
//! `core.hooksPath` is kept and read at each run, so husky can set it again. Git ignores a missing include,
//! so if the repository is moved, the user's hooks still run.

use std::fs;
use std::path::{Path, PathBuf};

use super::script::{self, HEADER, HOOKS, HookChange, Script};
use crate::git::Repository;
use crate::model::{Error, Result};
use crate::os::files::{self, Effect};

const FOLDER: &str = "stacklore-hooks";
const CONFIG: &str = "config";

/// These hooks are relayed even if they do not exist yet, since the user may add them later.
#[rustfmt::skip]
const COMMON: [&str; 14] = [
    "applypatch-msg", "pre-applypatch", "post-applypatch", "pre-commit", "pre-merge-commit",
    "prepare-commit-msg", "commit-msg", "post-commit", "pre-rebase", "post-checkout", "post-merge",
    "pre-push", "post-rewrite", "pre-auto-gc",
];

/// These are relayed only if they exist: some run very often, and some change git's behaviour by existing.
#[rustfmt::skip]
const RARE: [&str; 13] = [
    "reference-transaction", "post-index-change", "sendemail-validate", "push-to-checkout", "pre-receive",
    "update", "proc-receive", "post-receive", "post-update", "p4-changelist", "p4-prepare-changelist",
    "p4-post-changelist", "p4-pre-submit",
];

/// Shell code that runs the user's own hook. It needs only git and shell built-ins.
const RUN_USER_HOOK: &str = r#"set -f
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
    let user_hooks = user_hooks_folder(git);
    let mut changes = Vec::new();
    for name in COMMON.into_iter().chain(RARE.into_iter().filter(|name| user_hooks.join(name).exists())) {
        let ours = HOOKS.iter().find(|hook| hook.name == name);
        let block = ours.map(|hook| script::block(hook, binary)).unwrap_or_default();
        let script = Script::at(folder.join(name));
        // Another tool may have asked git for the hooks folder, and installed its own script here.
        let changed = if script.path.exists() && !script.text().starts_with(HEADER) {
            ours.is_some() && script.can_take_block() && script.write_block(&block, effect)?
        } else {
            script.write(&format!("{HEADER}{block}{RUN_USER_HOOK}"), effect)?
        };
        let changed = changed || in_use != folder;
        changes.extend(ours.map(|hook| HookChange { hook: hook.name, path: script.path, changed }));
    }
    if effect == Effect::Write && in_use != folder {
        point_git_at(git, &folder)?;
        // A block installed earlier in `.git/hooks` would now run a second time.
        script::remove_blocks(&git.common.join("hooks"), effect)?;
    }
    Ok(changes)
}

pub fn remove(git: &Repository, effect: Effect) -> Result<Vec<HookChange>> {
    let folder = git.real_common()?.join(FOLDER);
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    if effect == Effect::Write {
        remove_include(git);
        // Should the include remain, it points to a missing file, which git ignores.
        files::optional(fs::remove_file(folder.join(CONFIG)))
            .map_err(|cause| Error::io("delete", &folder, &cause))?;
        for script in COMMON.iter().chain(&RARE).map(|name| Script::at(folder.join(name))) {
            if script.text().starts_with(HEADER) {
                script.delete(effect)?;
            } else {
                script.remove_block(effect)?;
            }
        }
        // This fails, as it should, if the folder holds another tool's file.
        let _ = fs::remove_dir(&folder);
    }
    let removed = |hook| HookChange { hook, path: folder.join(hook), changed: true };
    Ok(HOOKS.iter().map(|hook| removed(hook.name)).collect())
}

/// The hooks folder that git would use without the relay.
fn user_hooks_folder(git: &Repository) -> PathBuf {
    let set = git.run(&["config", "--path", "--get-all", "core.hooksPath"]).unwrap_or_default();
    let user_hooks = set.lines().rfind(|folder| !folder.ends_with(FOLDER));
    user_hooks.map_or_else(|| git.common.join("hooks"), |folder| git.root.join(folder))
}

fn point_git_at(git: &Repository, folder: &Path) -> Result<()> {
    let spelled = folder.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let config = format!("{spelled}/{CONFIG}");
    remove_include(git);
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

fn remove_include(git: &Repository) {
    git.run(&["config", "--local", "--unset-all", "include.path", &format!("/{FOLDER}/{CONFIG}$")]);
}
