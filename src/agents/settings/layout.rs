//! Where an agent keeps its user's settings, and in what shape: the words of the agent table.

use std::env;
use std::path::PathBuf;

/// Spellings of one path, of which the first whose start is known counts. Each starts with
/// `$VARIABLE`, `~`, or `APPS` for the platform's folder of application settings.
pub type Location = &'static [&'static str];

pub struct Settings {
    /// Any of these shows that the agent is installed, as does its program.
    pub signs: &'static [Location],
    pub servers: &'static [Server],
    pub hooks: Option<Hooks>,
    /// What is left for its user to do, such as trusting our hooks.
    pub next_step: &'static str,
}

/// A file that lists MCP servers.
pub struct Server {
    pub file: Location,
    pub shape: ServerShape,
    pub needed: Needed,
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

pub enum Needed {
    Always,
    If(Location),
    Unless(Location),
}

pub enum Hooks {
    Listed(HookList),
    /// One executable for each event, named after it, in the first of these folders that has room.
    Scripts {
        folders: &'static [Location],
        events: &'static [&'static str],
    },
}

/// A JSON file that lists commands under `hooks` and an event's name.
pub struct HookList {
    pub file: Location,
    pub shape: HookShape,
    /// The key of a hook's timeout, and how many of its units make a second.
    pub timeout: (&'static str, u32),
    pub events: &'static [Event],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HookShape {
    /// An event has groups, each with a matcher and its hooks.
    Grouped,
    /// An event has hooks, and the file a `version`.
    Flat,
    /// As `Flat`, but the payload does not name the event, so the command does.
    FlatUnnamed,
}

pub struct Event {
    pub name: &'static str,
    /// The tools that it is for.
    pub matcher: Option<&'static str>,
    pub seconds: u32,
}

impl Settings {
    pub const NONE: Self = Self { signs: &[], servers: &[], hooks: None, next_step: "" };
}

pub const fn server(file: Location, shape: ServerShape) -> Server {
    Server { file, shape, needed: Needed::Always }
}

pub const fn on(name: &'static str) -> Event {
    Event { name, matcher: None, seconds: 5 }
}

pub const fn on_tools(name: &'static str, matcher: &'static str) -> Event {
    Event { matcher: Some(matcher), ..on(name) }
}

pub(super) fn locate(location: Location) -> Option<PathBuf> {
    location.iter().find_map(|spelling| {
        let mut parts = spelling.split('/');
        let mut path = match parts.next()? {
            "~" => env::home_dir()?,
            "APPS" => directories::BaseDirs::new()?.config_dir().to_owned(),
            variable => env::var_os(variable.strip_prefix('$')?).filter(|it| !it.is_empty())?.into(),
        };
        path.extend(parts);
        std::path::absolute(path).ok()
    })
}

pub(super) fn exists(location: Location) -> bool {
    locate(location).is_some_and(|path| path.exists())
}

impl Needed {
    pub(super) fn holds(&self) -> bool {
        match self {
            Self::Always => true,
            Self::If(location) => exists(location),
            Self::Unless(location) => !exists(location),
        }
    }
}
