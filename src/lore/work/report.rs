//! What an agent reports as it goes. The more a report is worth, the more is made of it.

use crate::error::{Error, Result};
use crate::lore::Lore;
use crate::lore::draft::Draft;
use crate::lore::record::{Destination, Written};
use crate::model::Kind;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Report {
    /// It is kept quietly, and is in no packet.
    Change,
    Design,
    Solution,
    /// With whether the user has asked for it to be kept.
    Chat {
        requested: bool,
    },
}

impl Lore {
    /// Records `content` privately: its first line as the text, and the rest as the body.
    pub fn report(&self, report: Report, content: &str, files: Vec<String>) -> Result<Written> {
        let (kind, tag) = match report {
            Report::Change => (Kind::Change, None),
            Report::Design => (Kind::Decision, Some("design")),
            Report::Solution => (Kind::Note, Some("solution")),
            Report::Chat { requested: true } => (Kind::Note, Some("chat")),
            Report::Chat { requested: false } => {
                return Err(Error::usage("chat is recorded only when the user asks for it").with_hint(
                    "if they did, set `requested`; otherwise record the decision that came of it",
                ));
            }
        };
        let (text, body) = self.first_line_and_rest(content);
        let (body, tags) = (Some(body), Vec::from_iter(tag.map(str::to_owned)));
        self.record(&Draft { kind, text, body, files, tags, ..Draft::default() }, Destination::Private)
    }
}
