//! A hook's script, and our block in it.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::Hook;
use crate::error::{Error, Result};
use crate::files::{self, Effect, MIB};

/// How a script opens that was not there before.
pub const OPENING: &str =
    "#!/bin/sh\n# Made by `stacklore init`; `stacklore uninstall --project` removes it.\n";
const BEGIN: &str = "# stacklore:begin\n";
const END: &str = "# stacklore:end\n";
const SHELLS: [&str; 6] = ["sh", "bash", "dash", "ash", "ksh", "zsh"];

/// The lines that run the binary. They cannot fail, even under `set -e`, and leave stdin unread.
pub fn block(hook: &Hook, binary: &str) -> String {
    let binary = shlex::try_quote(binary).unwrap_or_default();
    format!("{BEGIN}[ ! -x {binary} ] || {binary} {} </dev/null || true\n{END}", hook.arguments)
}

pub struct Script {
    pub path: PathBuf,
    /// `None` for anything but a regular file of text.
    text: Option<String>,
}

impl Script {
    pub fn at(path: PathBuf) -> Self {
        let is_file = path.symlink_metadata().is_ok_and(|metadata| metadata.is_file());
        let bytes = is_file.then(|| files::read_bytes(&path, MIB).ok()).flatten();
        Self { text: bytes.and_then(|bytes| String::from_utf8(bytes).ok()), path }
    }

    /// Where the block may be. The pre-commit framework renames the hook that it finds, and runs it.
    pub fn candidates(folder: &Path, hook: &str) -> [Self; 2] {
        [hook.to_owned(), format!("{hook}.legacy")].map(|name| Self::at(folder.join(name)))
    }

    /// The script of `hook` that has the block, or else the one that git runs.
    pub fn running(folder: &Path, hook: &str) -> Self {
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
    pub fn put_block(&self, block: &str, effect: Effect) -> Result<bool> {
        let mut text = self.text.clone().unwrap_or_else(|| OPENING.to_owned());
        let top =
            if text.starts_with(OPENING) { OPENING.len() } else { text.find('\n').map_or(0, |at| at + 1) };
        text.replace_range(self.checked_block()?.unwrap_or(top..top), block);
        self.write(&text, effect)
    }

    pub fn take_block_out(&self, effect: Effect) -> Result<bool> {
        let Some(block) = self.checked_block()? else { return Ok(false) };
        let mut text = self.text().to_owned();
        text.replace_range(block, "");
        if text == OPENING { self.delete(effect).map(|()| true) } else { self.write(&text, effect) }
    }

    fn checked_block(&self) -> Result<Option<Range<usize>>> {
        let markers = self.text().matches(BEGIN).count() + self.text().matches(END).count();
        match (self.block(), markers) {
            (block @ Some(_), 2) | (block @ None, 0) => Ok(block),
            _ => Err(Error::new("the `# stacklore:begin` and `# stacklore:end` lines do not pair up")
                .with_hint("delete them and our line between them")
                .at(self.path.display())),
        }
    }

    /// Says whether `text` is news.
    pub fn write(&self, text: &str, effect: Effect) -> Result<bool> {
        let is_program = files::is_program(&self.path);
        let changed = self.text() != text || !is_program;
        if changed && effect == Effect::Write {
            files::replace(&self.path, text.as_bytes())?;
            if self.text.is_none() || self.text().starts_with(OPENING) {
                files::set_mode(&self.path, 0o755)?;
            }
        }
        Ok(changed)
    }

    pub fn delete(&self, effect: Effect) -> Result<()> {
        match effect {
            Effect::Write => {
                fs::remove_file(&self.path).map_err(|cause| Error::io("delete", &self.path, &cause))
            }
            Effect::DryRun => Ok(()),
        }
    }
}
