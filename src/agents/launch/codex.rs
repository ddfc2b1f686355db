//! The `developer_instructions` that Codex would use if we passed none.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::arguments;
use super::environment::{Variables, git_root, home};
use crate::model::{Error, Result};
use crate::os::files;

const KEY: &str = "developer_instructions";

/// The value for `-c`. It is one line, because Windows' `.cmd` shims cannot pass a newline.
pub fn setting(instructions: &str) -> String {
    // A JSON string is a valid TOML string, except that TOML needs DEL escaped.
    format!("{KEY}={}", serde_json::Value::from(instructions)).replace('\u{7f}', "\\u007f")
}

/// The user's own instructions. Any given with `-c` are removed from `args`, or they would override ours.
pub fn take_own_instructions(args: &mut Vec<OsString>, cwd: &Path, variables: Variables) -> Result<String> {
    let mut uses = arguments::uses_of(args, &["-c", "--config"]);
    uses.retain(|option| instructions_in(&option.value).is_some());
    arguments::remove(args, &uses);
    if let Some(own) = uses.last().and_then(|option| instructions_in(&option.value)) {
        return Ok(own);
    }
    let configs = configs(args, cwd, variables)?;
    Ok(configs.iter().rev().find_map(|config| config.get(KEY)?.as_str()).unwrap_or_default().to_owned())
}

/// The instructions in the value of one `-c`: a TOML string, or else the text as it stands.
fn instructions_in(setting: &OsString) -> Option<String> {
    let setting = setting.to_string_lossy();
    let raw = setting.split_once('=').filter(|(key, _)| key.trim() == KEY)?.1.trim();
    Some(match raw.parse() {
        Ok(Value::String(text)) => text,
        _ => raw.trim_matches(['"', '\'']).to_owned(),
    })
}

/// The config files that Codex loads, lowest precedence first.
fn configs(args: &[OsString], cwd: &Path, variables: Variables) -> Result<Vec<Table>> {
    // Codex itself reports on a system file that this user cannot read.
    let mut configs = vec![read(Path::new("/etc/codex/config.toml")).unwrap_or_default()];
    let named = variables("CODEX_HOME").filter(|folder| !folder.is_empty()).map(|folder| cwd.join(folder));
    let folder = named.or_else(|| Some(home(variables)?.join(".codex")));
    if let Some(folder) = folder.filter(|_| !arguments::has(args, &["--ignore-user-config"])) {
        configs.push(read(&folder.join("config.toml"))?);
        if let Some(profile) = arguments::last(args, &["-p", "--profile"]) {
            configs.push(read(&folder.join(format!("{}.config.toml", profile.display())))?);
        }
    }
    let start = cwd.join(arguments::last(args, &["-C", "--cd"]).unwrap_or_default());
    for folder in trusted_folders(&dunce::canonicalize(&start).unwrap_or(start), &configs) {
        // Even in a trusted repo, do not follow a symlink that leads outside it.
        if let Ok(path) = files::inside(git_root(&folder), &folder.join(".codex/config.toml")) {
            configs.push(read(&path)?);
        }
    }
    Ok(configs)
}

/// The folders from the project's root down to `start` whose config the user lets Codex load.
fn trusted_folders(start: &Path, configs: &[Table]) -> Vec<PathBuf> {
    let root = git_root(start);
    let main = main_checkout(root);
    let trust = |folder: &Path| {
        let projects = configs.iter().rev().filter_map(|config| config.get("projects"));
        projects.filter_map(|all| all.get(folder.to_str()?)).find_map(|project| project.get("trust_level"))
    };
    let is_trusted = |folder: &&Path| {
        let level = [Some(*folder), Some(root), main.as_deref()].into_iter().flatten().find_map(trust);
        level.and_then(Value::as_str) == Some("trusted")
    };
    let folders: Vec<&Path> = start.ancestors().take_while(|folder| folder.starts_with(root)).collect();
    folders.into_iter().rev().filter(is_trusted).map(Path::to_owned).collect()
}

/// For a linked worktree, the main checkout whose trust it inherits. The two must point at each other.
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
