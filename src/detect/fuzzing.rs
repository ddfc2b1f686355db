//! The properties of detection's own parsers that the targets in `fuzz/` check.

use serde::Deserialize;

pub use super::ecosystems::go::fuzz as go_mod;
use super::ecosystems::npm;
pub use super::ecosystems::pypi::fuzz as requirements;
use super::scan::toml_lock;
use crate::os::files;

#[derive(Debug, PartialEq, Deserialize)]
struct Packages {
    package: Vec<Package>,
}

#[derive(Debug, PartialEq, Deserialize)]
struct Package {
    name: String,
    version: Option<String>,
}

/// Blank lines at the end change nothing, and skipping a TOML lockfile's unread lines loses no package.
pub fn lockfiles(bytes: &[u8]) {
    let text = files::decode(bytes.to_vec());
    assert_eq!(npm::fuzz(&format!("{text}\n")), npm::fuzz(&format!("{text}\n\n\n")));
    let slim = toml_lock::parse::<Packages>(&text);
    if let Ok(whole) = toml::from_str::<Packages>(&text) {
        assert_eq!(slim.ok(), Some(whole));
    }
}
