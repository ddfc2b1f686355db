//! The agent table's `settings` column: where an agent keeps its user-level settings, and their format.

use std::env;
use std::path::PathBuf;

/// Candidates for one path. Each starts with `$VARIABLE`, `~`, or `APPS` (the platform's folder for
/// application settings). The first candidate whose start can be resolved is used.
pub type Location = &'static [&'static str];

pub struct Settings {
    /// The agent counts as installed if one of these paths exists, or if its executable is on `PATH`.
    pub install_paths: &'static [Location],
    pub servers: &'static [Server],
    pub hooks: Option<Hooks>,
    /// What the user has to do after `setup`, such as trusting our hooks.
    pub next_step: &'static str,
}

/// A file that lists MCP servers.
pub struct Server {
    pub file: Location,
    pub shape: ServerShape,
    pub condition: Condition,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ServerShape {
    /// `mcpServers`, with `command` and `args`.
    Standard,
    /// The same, with the list of tools to offer.
    WithTools,
    /// `mcp`, with the program and its arguments in one list.
    CommandList,
    /// `mcp_servers` in TOML, with the variables to pass on.
    Toml,
}

pub enum Condition {
    Always,
    If(Location),
    Unless(Location),
}

pub enum Hooks {
    Listed(HookList),
    /// One script per event, named after the event, in the first of these folders where that name is free.
    Scripts {
        folders: &'static [Location],
        events: &'static [&'static str],
    },
}

/// A JSON file that lists commands under `hooks` and an event's name.
pub struct HookList {
    pub file: Location,
    pub shape: HookShape,
    /// The JSON key of a hook's timeout, and the number of its units per second.
    pub timeout: (&'static str, u32),
    pub events: &'static [Event],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HookShape {
    /// Each event lists groups, and each group has a matcher and hooks.
    Grouped,
    /// Each event lists its hooks directly, and the file has a `version` key.
    Flat,
    /// Like `Flat`, but the payload lacks the event's name, so the command passes `--event`.
    FlatUnnamed,
}

pub struct Event {
    pub name: &'static str,
    /// A pattern for the tool names that trigger the hook.
    pub matcher: Option<&'static str>,
    pub seconds: u32,
}

impl Settings {
    pub const NONE: Self = Self { install_paths: &[], servers: &[], hooks: None, next_step: "" };
}

pub const fn server(file: Location, shape: ServerShape) -> Server {
    Server { file, shape, condition: Condition::Always }
}

pub const fn on(name: &'static str) -> Event {
    Event { name, matcher: None, seconds: 5 }
}

pub const fn on_tools(name: &'static str, matcher: &'static str) -> Event {
    Event { matcher: Some(matcher), ..on(name) }
}

pub fn locate(location: Location) -> Option<PathBuf> {
    location.iter().find_map(|candidate| {
        let mut parts = candidate.split('/');
        let mut path = match parts.next()? {
            "~" => env::home_dir()?,
            "APPS" => directories::BaseDirs::new()?.config_dir().to_owned(),
            variable => env::var_os(variable.strip_prefix('$')?).filter(|it| !it.is_empty())?.into(),
        };
        path.extend(parts);
        std::path::absolute(path).ok()
    })
}

pub fn exists(location: Location) -> bool {
    locate(location).is_some_and(|path| path.exists())
}

impl Condition {
    pub fn holds(&self) -> bool {
        match self {
            Self::Always => true,
            Self::If(location) => exists(location),
            Self::Unless(location) => !exists(location),
        }
    }
}
