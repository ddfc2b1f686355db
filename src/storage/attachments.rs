//! Attached files, each stored once under its SHA-256, and the events that link them to entries.
//!
//! Each attachment link has its own id in [`Space::Annotations`]. Removing the link purges that id, which erases
//! the file's name from the store, the backups and the sync remote.

use std::io::{self, Write};
use std::path::PathBuf;
use std::{fmt, fs};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::index::{LayerIndex, Space};
use crate::model::{Error, Event, Fields, Id, Op, Result};
use crate::os::files::{self, MIB};
use crate::os::system;

pub const MAX_BYTES: u64 = 25 * MIB;
/// The prefix of a link's id. No other id has it, because their alphabet has no `i` or `l`.
const ID_PREFIX: &str = "file";

/// The file types that may be attached. Any other type could hold text that was never redacted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Png,
    Jpeg,
    Gif,
    Webp,
    Pdf,
}

impl Format {
    /// Checks the full signature at the start of the file, so text that mentions one does not match.
    fn of(bytes: &[u8]) -> Option<Self> {
        Some(match bytes {
            [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1A, b'\n', ..] => Self::Png,
            [0xFF, 0xD8, 0xFF, ..] => Self::Jpeg,
            [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Self::Gif,
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Self::Webp,
            [b'%', b'P', b'D', b'F', b'-', b'1'..=b'9', b'.', ..] => Self::Pdf,
            _ => return None,
        })
    }

    pub fn is_image(self) -> bool {
        self != Self::Pdf
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Png => "image/png",
            Self::Jpeg => "image/jpeg",
            Self::Gif => "image/gif",
            Self::Webp => "image/webp",
            Self::Pdf => "application/pdf",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.media_type().split_once('/').unwrap_or_default().1)
    }
}

/// Identifies a file by its content.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fingerprint {
    sha256: String,
    pub format: Format,
    pub bytes: u64,
}

impl Fingerprint {
    /// `None` if the file's type or size is not allowed.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let format = Format::of(bytes).filter(|_| bytes.len() as u64 <= MAX_BYTES)?;
        Some(Self { format, sha256: hex::encode(Sha256::digest(bytes)), bytes: bytes.len() as u64 })
    }

    pub fn sha256(&self) -> &str {
        &self.sha256
    }

    /// The name has an extension, so that a viewer can open the file.
    pub fn file_name(&self) -> String {
        format!("{}.{}", self.sha256, self.format)
    }

    pub fn matches(&self, bytes: &[u8]) -> bool {
        Self::of(bytes).as_ref() == Some(self)
    }
}

/// A link from a file to an entry and its copies: the fields of an [`Op::Attach`] event.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Attachment {
    /// The entry that it was attached to.
    pub origin: Id,
    pub family: Id,
    pub name: String,
    #[serde(flatten)]
    pub file: Fingerprint,
}

impl Attachment {
    pub fn new_id() -> Result<Id> {
        let random = system::random_id()?;
        Ok(Id::parse([ID_PREFIX.as_bytes(), &random.as_bytes()[ID_PREFIX.len()..]].concat())
            .unwrap_or(random))
    }

    pub fn to_fields(&self) -> Fields {
        serde_json::to_value(self).and_then(serde_json::from_value).unwrap_or_default()
    }

    /// The link that `event` creates, with the event. The hash is validated, because it becomes a file name.
    pub fn from_event(space: Space, event: &Event) -> Option<(Event, Self)> {
        let set = (space == Space::Annotations && event.is(Op::Attach)).then(|| event.set.clone())?;
        let link: Self = serde_json::from_value(Value::Object(set)).ok()?;
        let is_hash = hex::decode(&link.file.sha256).is_ok_and(|hash| hash.len() == 32);
        (is_hash && link.file.bytes <= MAX_BYTES).then(|| (event.clone(), link))
    }

    /// Every link among the user's annotations, oldest first.
    pub fn all(annotations: LayerIndex) -> Result<Vec<(Event, Self)>> {
        let events = annotations.events_from(ID_PREFIX.as_bytes())?;
        Ok(events.iter().filter_map(|event| Self::from_event(annotations.space, event)).collect())
    }
}

/// The folder of attached files, which only this user can enter.
pub struct Attachments(pub PathBuf);

impl Attachments {
    fn location(&self, file: &Fingerprint) -> PathBuf {
        self.0.join(file.file_name())
    }

    /// The file's path, if this machine has the file.
    pub fn path(&self, file: &Fingerprint) -> Option<PathBuf> {
        Some(self.location(file)).filter(|path| path.is_file())
    }

    pub fn read(&self, file: &Fingerprint) -> Result<Vec<u8>> {
        let path = self.location(file);
        let intact = |bytes: Vec<u8>| {
            file.matches(&bytes).then_some(bytes).ok_or(io::Error::other("it does not match its hash"))
        };
        files::read_bytes(&path, MAX_BYTES)
            .and_then(intact)
            .map_err(|cause| Error::io("read", &path, &cause).with_hint("attach the original again"))
    }

    /// Stores the file, replacing any damaged copy.
    pub fn save(&self, file: &Fingerprint, bytes: &[u8]) -> Result<()> {
        let (path, draft) = (self.location(file), self.draft());
        let write = || {
            let mut written = files::open_private(&draft, fs::OpenOptions::new().write(true).truncate(true))?;
            written.write_all(bytes)?;
            written.sync_all()?;
            fs::rename(&draft, &path)?;
            files::sync_folder(&self.0)
        };
        write().map_err(|cause| {
            let _ = fs::remove_file(&draft);
            Error::io("write", &path, &cause)
        })
    }

    /// The temporary file. Writers hold the store's lock, so one name is enough, and `erase` can find
    /// whatever a killed writer left.
    fn draft(&self) -> PathBuf {
        self.0.join("draft")
    }

    pub fn erase(&self, file: &Fingerprint) -> Result<()> {
        [self.location(file), self.draft()].iter().try_for_each(|path| {
            let removed = files::optional(fs::remove_file(path));
            removed.map(drop).map_err(|cause| Error::io("delete", path, &cause))
        })
    }
}
