//! The properties of detection's own parsers that the targets in `fuzz/` check.

use serde::Deserialize;

use super::ecosystems::{go, npm, pypi};
use super::scan::toml_lock;
use crate::files;

/// A comment at the end of the file changes nothing.
pub fn go_mod(bytes: &[u8]) {
    let text = files::decode(bytes.to_vec());
    assert_eq!(go::fuzz(&text), go::fuzz(&format!("{text}\n\n// the end\n")));
}

/// A comment at the end of the file changes nothing.
pub fn requirements(bytes: &[u8]) {
    let text = files::decode(bytes.to_vec());
    assert_eq!(pypi::fuzz(&text), pypi::fuzz(&format!("{text}\n\n# the end\n")));
}

#[derive(Debug, PartialEq, Deserialize)]
struct Packages {
    package: Vec<Package>,
}

#[derive(Debug, PartialEq, Deserialize)]
struct Package {
    name: String,
    version: Option<String>,
}

/// Blank lines at the end change nothing, and skipping a TOML lockfile's bulk loses no package.
pub fn lockfiles(bytes: &[u8]) {
    let text = files::decode(bytes.to_vec());
    assert_eq!(npm::fuzz(&format!("{text}\n")), npm::fuzz(&format!("{text}\n\n\n")));
    let slim = toml_lock::parse::<Packages>(&text);
    if let Ok(whole) = toml::from_str::<Packages>(&text) {
        assert_eq!(slim.ok(), Some(whole));
    }
}
