//! `stacklore hook AGENT`: an agent's event on stdin, and perhaps a few lines for it on stdout.
//!
//! Whatever happens, it ends soon and with exit 0, since to an agent a failure can mean "block
//! this action". It parses its own arguments for the same reason.

mod input;
mod payload;
mod wire;

use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};
use wire::Dialect;

use crate::agents::Agent;
use crate::features::hooks;
use crate::lore::{Author, Home, Lore};
use crate::model::Result;

/// The event with which `doctor` finds out that a registered command leads here.
const PROBE: &str = "StackloreDoctor";

/// The arguments of a hook's command line.
pub struct Invocation {
    agent: Option<Agent>,
    /// For an agent whose payload does not name its event.
    event: Option<String>,
    folder: Option<PathBuf>,
}

impl Invocation {
    /// `None` if these are the arguments of another command, or ask for help.
    pub fn parse(args: impl Iterator<Item = std::ffi::OsString>) -> Option<Self> {
        let (mut args, mut words) = (args, Vec::new());
        let mut invocation = Self { agent: None, event: None, folder: None };
        while let Some(arg) = args.next() {
            match &*arg.to_string_lossy() {
                "-h" | "--help" => return None,
                "-C" => invocation.folder = args.next().map(PathBuf::from),
                "--event" => invocation.event = args.next().map(|event| event.to_string_lossy().into_owned()),
                option if option.starts_with('-') => {
                    invocation.event =
                        option.strip_prefix("--event=").map(str::to_owned).or(invocation.event);
                }
                word if words.is_empty() && word != "hook" => return None,
                word => words.push(word.to_owned()),
            }
        }
        invocation.agent = words.get(1).and_then(|name| Agent::named(name));
        (!words.is_empty()).then_some(invocation)
    }

    pub fn run(self) {
        let is_loud = is_set("STACKLORE_DEBUG");
        if !is_loud {
            std::panic::set_hook(Box::new(|_| std::process::exit(0)));
        }
        let answer = std::panic::catch_unwind(|| input::read().map(|payload| self.answer(&payload)));
        match answer.ok().flatten() {
            Some(Ok(Some(answer))) => _ = writeln!(std::io::stdout(), "{answer}"),
            Some(Err(error)) if is_loud => _ = writeln!(std::io::stderr(), "stacklore: {error}"),
            _ => {}
        }
    }

    fn answer(&self, payload: &Value) -> Result<Option<Value>> {
        let Some(agent) = self.agent else { return Ok(None) };
        if payload["hook_event_name"] == PROBE {
            return Ok(Some(json!({"stacklore": env!("CARGO_PKG_VERSION")})));
        }
        let dialect = Dialect::of(agent, payload).filter(|_| !is_off());
        let Some(heard) = dialect.and_then(|dialect| dialect.hear(agent, payload, self.event.as_deref()))
        else {
            return Ok(None);
        };
        let folder = self.folder.clone().or(heard.folder.clone()).unwrap_or_else(|| ".".into());
        let lore = Lore::open(Home::find()?, &folder, Author::Agent(agent.name().to_owned()))?;
        Ok(heard.answer(hooks::answer(&lore, &heard.call)?))
    }
}

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty() && value != "0")
}

/// Whether the user has turned the hooks off for this command.
pub fn is_off() -> bool {
    is_set("STACKLORE_OFF")
}
