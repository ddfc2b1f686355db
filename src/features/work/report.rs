//! `record_context`: stores what an agent reports during a session as a private entry.

use super::entries::first_line_and_rest;
use crate::features::change::Written;
use crate::features::input::Draft;
use crate::features::record::{self, Destination};
use crate::lore::Lore;
use crate::model::{Error, Kind, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Report {
    /// A routine change, which packets leave out.
    Change,
    Design,
    Solution,
    /// `requested` says whether the user asked for it to be recorded.
    Chat {
        requested: bool,
    },
}

/// Records `content` privately: its first line as the text, and the rest as the body.
pub fn report(lore: &Lore, report: Report, content: &str, files: Vec<String>) -> Result<Written> {
    let (kind, tag) = match report {
        Report::Change => (Kind::Change, None),
        Report::Design => (Kind::Decision, Some("design")),
        Report::Solution => (Kind::Note, Some("solution")),
        Report::Chat { requested: true } => (Kind::Note, Some("chat")),
        Report::Chat { requested: false } => {
            return Err(Error::usage("chat is recorded only when the user asks for it")
                .with_hint("if they did, set `requested`; otherwise record the decision that came of it"));
        }
    };
    let (text, body) = first_line_and_rest(lore, content);
    let (body, tags) = (Some(body), Vec::from_iter(tag.map(str::to_owned)));
    record::add(lore, &Draft { kind, text, body, files, tags, ..Draft::default() }, Destination::Private)
}
