//! The `developer_instructions` that Codex would use if we passed none.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::{Variables, arguments, git_root, home};
use crate::error::{Error, Result};
use crate::files;

const KEY: &str = "developer_instructions";

/// The value for `-c`, on one line because Windows' `.cmd` shims take no more.
pub fn setting(instructions: &str) -> String {
    // A JSON string is a TOML string, but for this one character.
    format!("{KEY}={}", serde_json::Value::from(instructions)).replace('\u{7f}', "\\u007f")
}

/// The user's own instructions. Any given with `-c` leave `args`, where they would replace ours.
pub fn take_own_instructions(args: &mut Vec<OsString>, cwd: &Path, variables: Variables) -> Result<String> {
    let mut uses = arguments::given(args, &["-c", "--config"]);
    uses.retain(|given| overridden(&given.value).is_some());
    arguments::remove(args, &uses);
    if let Some(own) = uses.last().and_then(|given| overridden(&given.value)) {
        return Ok(own);
    }
    let layers = layers(args, cwd, variables)?;
    Ok(layers.iter().rev().find_map(|layer| layer.get(KEY)?.as_str()).unwrap_or_default().to_owned())
}

/// The instructions in the value of one `-c`: a TOML string, or else the text as it stands.
fn overridden(setting: &OsString) -> Option<String> {
    let setting = setting.to_string_lossy();
    let raw = setting.split_once('=').filter(|(key, _)| key.trim() == KEY)?.1.trim();
    Some(match raw.parse() {
        Ok(Value::String(text)) => text,
        _ => raw.trim_matches(['"', '\'']).to_owned(),
    })
}

/// The config files in force, weakest first.
fn layers(args: &[OsString], cwd: &Path, variables: Variables) -> Result<Vec<Table>> {
    // Codex itself reports on a system file that this user cannot read.
    let mut layers = vec![read(Path::new("/etc/codex/config.toml")).unwrap_or_default()];
    let named = variables("CODEX_HOME").filter(|folder| !folder.is_empty()).map(|folder| cwd.join(folder));
    let folder = named.or_else(|| Some(home(variables)?.join(".codex")));
    if let Some(folder) = folder.filter(|_| !arguments::has(args, &["--ignore-user-config"])) {
        layers.push(read(&folder.join("config.toml"))?);
        if let Some(profile) = arguments::last(args, &["-p", "--profile"]) {
            layers.push(read(&folder.join(format!("{}.config.toml", profile.display())))?);
        }
    }
    let start = cwd.join(arguments::last(args, &["-C", "--cd"]).unwrap_or_default());
    for folder in trusted_folders(&dunce::canonicalize(&start).unwrap_or(start), &layers) {
        // Trusted or not, a clone's link does not make us read outside it.
        if let Ok(path) =
            files::inside(git_root(&folder).unwrap_or(&folder), &folder.join(".codex/config.toml"))
        {
            layers.push(read(&path)?);
        }
    }
    Ok(layers)
}

/// The folders from the project's root down to `start` whose config the user lets Codex load.
fn trusted_folders(start: &Path, layers: &[Table]) -> Vec<PathBuf> {
    let root = git_root(start).unwrap_or(start);
    let main = main_checkout(root);
    let trust = |folder: &Path| {
        layers.iter().rev().find_map(|layer| layer.get("projects")?.get(folder.to_str()?)?.get("trust_level"))
    };
    let is_trusted = |folder: &&Path| {
        let level = [Some(*folder), Some(root), main.as_deref()].into_iter().flatten().find_map(trust);
        level.and_then(Value::as_str) == Some("trusted")
    };
    let folders: Vec<&Path> = start.ancestors().take_while(|folder| folder.starts_with(root)).collect();
    folders.into_iter().rev().filter(is_trusted).map(Path::to_owned).collect()
}

/// The checkout whose trust a linked worktree shares, if that one knows of the worktree too.
fn main_checkout(root: &Path) -> Option<PathBuf> {
    let pointed_at = |file: &Path| {
        let text = files::read_text(file, files::MIB).ok()?;
        dunce::canonicalize(file.parent()?.join(text.trim_start_matches("gitdir:").trim())).ok()
    };
    let git_folder = pointed_at(&root.join(".git"))?;
    let main = git_folder.ancestors().nth(3)?;
    (pointed_at(&git_folder.join("gitdir"))? == root.join(".git")).then(|| main.to_owned())
}

fn read(path: &Path) -> Result<Table> {
    let text = files::optional(files::read_text(path, 8 * files::MIB));
    let text = text.map_err(|error| Error::io("read", path, &error))?.unwrap_or_default();
    text.parse().map_err(|error: toml::de::Error| {
        let line = text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|&byte| byte == b'\n');
        Error::new(error.message())
            .with_hint("correct it, so that your own Codex instructions can be kept")
            .at(format_args!("{}:{}", path.display(), line.count() + 1))
    })
}
