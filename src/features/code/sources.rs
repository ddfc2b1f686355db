//! Chooses the files for the code index, and reads their text.

use std::path::Path;

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::secrets;
use crate::detect::tree::Tree;
use crate::os::files::{self, MIB, Stamp};
use crate::os::system;
use crate::text::gate::Gate;

/// A file whose average line is longer than this was generated.
const GENERATED_LINE_LENGTH: usize = 1000;

const GENERATED_SUFFIXES: [&str; 8] =
    [".lock", "-lock.json", "-lock.yaml", "go.sum", ".min.js", ".min.css", ".js.map", ".css.map"];

pub struct SourceFile {
    /// Relative to the project's root.
    pub path: String,
    /// `None` if the file was modified so recently that another change might get the same stamp.
    pub stamp: Option<i64>,
}

/// Why a file is not in the index.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SkipReason {
    Binary = 1,
    Secret,
    Generated,
    Large,
    Unreadable,
}

impl SkipReason {
    pub const ALL: [Self; 5] = [Self::Binary, Self::Secret, Self::Generated, Self::Large, Self::Unreadable];

    pub fn label(self) -> &'static str {
        ["binary", "secret", "generated", "over 1 MiB", "unreadable"][self as usize - 1]
    }
}

/// The project's own regular files, shallow ones first, and whether there were too many to list.
pub fn list_sources(mut tree: Tree) -> (Vec<SourceFile>, bool) {
    let (mut found, now) = (Vec::new(), system::file_clock());
    let is_cut_short = tree.walk(
        tree.root,
        |_| false,
        |path, item| {
            let stamp = item.metadata().ok().map(|it| Stamp::of(&it)).filter(|stamp| stamp.is_settled(now));
            let stamp =
                stamp.and_then(|it| postcard::to_stdvec(&it).ok()).map(|bytes| xxh3_64(&bytes) as i64);
            found.push(SourceFile { path, stamp });
        },
    );
    (found, is_cut_short)
}

impl SourceFile {
    /// The file's redacted text, with the same line numbers.
    pub fn text(&self, root: &Path, gate: Gate) -> Result<String, SkipReason> {
        let name = self.path.rsplit('/').next().unwrap_or_default().to_lowercase();
        if secrets::is_secret_name(&name) {
            return Err(SkipReason::Secret);
        }
        if GENERATED_SUFFIXES.iter().any(|suffix| name.ends_with(suffix)) {
            return Err(SkipReason::Generated);
        }
        let text = files::read_text(&root.join(&self.path), MIB).map_err(|cause| match cause.kind() {
            std::io::ErrorKind::FileTooLarge => SkipReason::Large,
            std::io::ErrorKind::InvalidData => SkipReason::Binary,
            _ => SkipReason::Unreadable,
        })?;
        let lines = text.lines().count();
        if text.contains('\0') || text.matches('\u{fffd}').count() > 8 + text.len() / 20 {
            return Err(SkipReason::Binary);
        }
        if secrets::is_secret_data(&self.path.to_lowercase(), &text) {
            return Err(SkipReason::Secret);
        }
        if text.len() > GENERATED_LINE_LENGTH * (lines + 4) {
            return Err(SkipReason::Generated);
        }
        // If redaction changed the number of lines, it removed a private key, so the file is left out.
        Some(gate.text(&text)).filter(|clean| clean.lines().count() == lines).ok_or(SkipReason::Secret)
    }
}
