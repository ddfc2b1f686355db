//! Writing an overview to a Markdown file.

use std::path::{Component, Path, PathBuf};

use serde::Serialize;

use crate::features::view::{Markup, Overview};
use crate::lore::Lore;
use crate::model::{Error, Result};
use crate::os::files;

/// An overview that was written to a file.
#[derive(Debug, Serialize)]
pub struct Saved {
    pub path: String,
    /// How many of its entries are private or global, and so not in the repo.
    pub private: usize,
}

/// Writes `overview` as Markdown to `path`, which is relative to the working folder.
pub fn save(lore: &Lore, overview: &impl Overview, path: &Path) -> Result<Saved> {
    let mut target = lore.project().working_folder().join(path);
    // A cloned repository could contain a symlink that redirects the write to outside the project.
    if without_dots(&target).starts_with(&lore.project().root) {
        target = files::inside(&lore.project().root, &target)?;
    }
    if target.metadata().is_ok_and(|it| !it.is_file()) {
        return Err(Error::usage(format!("{} is not a regular file", path.display()))
            .with_hint("name a file, or leave out `--out` to print it"));
    }
    files::replace(&target, overview.text(Markup::Markdown, usize::MAX).as_bytes())?;
    let private = overview.entries().filter(|it| it.layer.is_in_store());
    Ok(Saved { path: path.display().to_string(), private: private.count() })
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir { _ = plain.pop() } else { plain.push(part) }
    }
    plain
}
