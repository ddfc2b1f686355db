//! The public Rust API: a small facade over the use cases.

use std::path::Path;

use crate::features::context::{self, ContextRequest};
use crate::features::input::Draft;
use crate::features::record::{self, Destination};
use crate::lore::{Author, Home, Lore};
use crate::model::Result;

/// One user's lessons. Each call opens the store again, so it is safe to use while other
/// threads, the command line and agents use the same store.
#[derive(Debug, Clone)]
pub struct Stacklore {
    home: Home,
}

/// The lessons that apply in one folder, as text for an agent.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Packet {
    /// Empty if no entry applies or fits.
    pub text: String,
    /// The size of `text` in `o200k_base` tokens.
    pub tokens: usize,
    /// How many entries apply and did not fit.
    pub omitted: usize,
    /// Problems found in a manifest, the overlay or a config file.
    pub warnings: Vec<String>,
}

/// An entry that is not in a folder's packet.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Withheld {
    /// The entry's id.
    pub id: String,
    /// The entry's one-line text.
    pub text: String,
    /// Why the entry was left out.
    pub reason: String,
}

impl Stacklore {
    /// The store that the `stacklore` command uses: `STACKLORE_HOME`, or the platform's folders.
    pub fn for_user() -> Result<Self> {
        Home::find().map(|home| Self { home })
    }

    /// A separate store in `folder`, which the first write creates.
    pub fn at(folder: impl AsRef<Path>) -> Result<Self> {
        Home::at(folder.as_ref()).map(|home| Self { home })
    }

    /// Records a gotcha that was learned in `folder`, and returns its id. With scopes, such as
    /// `cargo:axum@>=0.8`, it is global; with none it stays in that project. The caller counts
    /// as a person, not an agent, so the gotcha needs no approval.
    pub fn add(&self, folder: impl AsRef<Path>, text: &str, scopes: &[&str]) -> Result<String> {
        let draft = Draft {
            text: text.to_owned(),
            scopes: scopes.iter().map(ToString::to_string).collect(),
            ..Draft::default()
        };
        Ok(record::add(&self.lore(folder.as_ref())?, &draft, Destination::ByScope)?.entry.id.to_string())
    }

    /// The packet for `folder`, within a budget of `tokens`.
    pub fn context(&self, folder: impl AsRef<Path>, tokens: usize) -> Result<Packet> {
        let lore = self.lore(folder.as_ref())?;
        let request = ContextRequest { tokens: Some(tokens), ..ContextRequest::default() };
        let context::Packet { text, tokens, omitted, .. } = context::packet(&lore, &request)?;
        Ok(Packet { text, tokens, omitted, warnings: lore.take_warnings() })
    }

    /// The entries that [`Self::context`] leaves out, each with its reason.
    pub fn withheld(&self, folder: impl AsRef<Path>, tokens: usize) -> Result<Vec<Withheld>> {
        let request = ContextRequest { tokens: Some(tokens), explain: true, ..ContextRequest::default() };
        let withheld =
            context::packet(&self.lore(folder.as_ref())?, &request)?.withheld.into_iter().flatten();
        Ok(withheld.map(|it| Withheld { id: it.id.to_string(), text: it.text, reason: it.reason }).collect())
    }

    fn lore(&self, folder: &Path) -> Result<Lore> {
        Lore::open(self.home.clone(), folder, Author::Person)
    }
}
