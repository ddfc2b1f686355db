//! The git hooks that stacklore has, and how their block of shell code is put into a hook's script.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::model::{Error, Result};
use crate::os::files::{self, Effect, MIB};

pub struct Hook {
    pub name: &'static str,
    /// What the hook passes to the stacklore binary.
    arguments: &'static str,
}

pub const HOOKS: [Hook; 2] = [
    Hook { name: "pre-commit", arguments: "precheck" },
    Hook { name: "post-commit", arguments: "learn --last-commit >/dev/null 2>&1" },
];

/// A hook that was installed or removed, or that would be in a dry run.
#[derive(Debug, Serialize)]
pub struct HookChange {
    pub hook: &'static str,
    pub path: PathBuf,
    /// False if the hook was already up to date.
    pub changed: bool,
}

/// The first lines of a script that stacklore creates.
pub const HEADER: &str =
    "#!/bin/sh\n# Made by `stacklore init`; `stacklore uninstall --project` removes it.\n";
const BEGIN: &str = "# stacklore:begin\n";
const END: &str = "# stacklore:end\n";
const SHELLS: [&str; 6] = ["sh", "bash", "dash", "ash", "ksh", "zsh"];

/// The lines that run the binary. They cannot fail, even under `set -e`, and leave stdin unread.
pub fn block(hook: &Hook, binary: &str) -> String {
    let binary = shlex::try_quote(binary).unwrap_or_default();
    format!("{BEGIN}[ ! -x {binary} ] || {binary} {} </dev/null || true\n{END}", hook.arguments)
}

/// Removes our block from the scripts in `folder`.
pub fn remove_blocks(folder: &Path, effect: Effect) -> Result<Vec<HookChange>> {
    let mut changes = Vec::new();
    for hook in &HOOKS {
        for script in Script::candidates(folder, hook.name) {
            if script.remove_block(effect)? {
                changes.push(HookChange { hook: hook.name, path: script.path, changed: true });
            }
        }
    }
    Ok(changes)
}

pub struct Script {
    pub path: PathBuf,
    /// `None` unless the script is a regular UTF-8 file.
    text: Option<String>,
}

impl Script {
    pub fn at(path: PathBuf) -> Self {
        let is_file = path.symlink_metadata().is_ok_and(|metadata| metadata.is_file());
        let bytes = is_file.then(|| files::read_bytes(&path, MIB).ok()).flatten();
        Self { text: bytes.and_then(|bytes| String::from_utf8(bytes).ok()), path }
    }

    /// The scripts that may hold our block. The pre-commit framework renames a hook to `NAME.legacy`.
    fn candidates(folder: &Path, hook: &str) -> [Self; 2] {
        [hook.to_owned(), format!("{hook}.legacy")].map(|name| Self::at(folder.join(name)))
    }

    /// The script of `hook` that has the block, or else the one that git runs.
    pub fn active(folder: &Path, hook: &str) -> Self {
        let [first, renamed] = Self::candidates(folder, hook);
        let runs_renamed = first.text.as_ref().is_some_and(|text| text.contains("hook-impl"));
        if runs_renamed && first.block().is_none() && renamed.block().is_some() { renamed } else { first }
    }

    pub fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    fn block(&self) -> Option<Range<usize>> {
        let start = self.text().find(BEGIN)?;
        Some(start..start + self.text()[start..].find(END)? + END.len())
    }

    /// The binary that git would run through this script.
    pub fn binary(&self) -> Option<PathBuf> {
        let words = shlex::split(&self.text()[self.block()?]).filter(|_| files::is_program(&self.path))?;
        words.into_iter().skip_while(|word| word != "-x").nth(1).map(PathBuf::from)
    }

    pub fn can_take_block(&self) -> bool {
        self.path.symlink_metadata().is_err() || (self.is_shell() && files::is_program(&self.path))
    }

    fn is_shell(&self) -> bool {
        let first_line = self.text().strip_prefix("#!").and_then(|text| text.split_once('\n'));
        let words = first_line.map_or("", |(line, _)| line).split([' ', '\t']);
        let mut programs = words.filter_map(|word| word.rsplit('/').next());
        let program = programs.find(|word| !word.is_empty() && *word != "env" && !word.starts_with('-'));
        program.is_some_and(|program| SHELLS.contains(&program))
    }

    /// The block goes first, since the script may end in `exec` or `exit`.
    pub fn write_block(&self, block: &str, effect: Effect) -> Result<bool> {
        let mut text = self.text.clone().unwrap_or_else(|| HEADER.to_owned());
        let top =
            if text.starts_with(HEADER) { HEADER.len() } else { text.find('\n').map_or(0, |at| at + 1) };
        text.replace_range(self.checked_block()?.unwrap_or(top..top), block);
        self.write(&text, effect)
    }

    pub fn remove_block(&self, effect: Effect) -> Result<bool> {
        let Some(block) = self.checked_block()? else { return Ok(false) };
        let mut text = self.text().to_owned();
        text.replace_range(block, "");
        if text == HEADER { self.delete(effect).map(|()| true) } else { self.write(&text, effect) }
    }

    fn checked_block(&self) -> Result<Option<Range<usize>>> {
        let markers = self.text().matches(BEGIN).count() + self.text().matches(END).count();
        match (self.block(), markers) {
            (block @ Some(_), 2) | (block @ None, 0) => Ok(block),
            _ => Err(Error::new("the `# stacklore:begin` and `# stacklore:end` lines do not pair up")
                .with_hint("delete them and the stacklore line between them")
                .at(self.path.display())),
        }
    }

    /// Returns whether the script needed writing.
    pub fn write(&self, text: &str, effect: Effect) -> Result<bool> {
        let changed = self.text() != text || !files::is_program(&self.path);
        if changed && effect == Effect::Write {
            files::replace(&self.path, text.as_bytes())?;
            if self.text.is_none() || self.text().starts_with(HEADER) {
                files::set_mode(&self.path, 0o755)?;
            }
        }
        Ok(changed)
    }

    pub fn delete(&self, effect: Effect) -> Result<()> {
        if effect == Effect::Write {
            fs::remove_file(&self.path).map_err(|cause| Error::io("delete", &self.path, &cause))?;
        }
        Ok(())
    }
}
