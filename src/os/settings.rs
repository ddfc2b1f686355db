//! Reads a TOML file of settings, with errors that name the line.

use std::path::Path;

use serde::de::DeserializeOwned;

use super::files::{self, MIB};
use crate::model::{Error, Result, excerpt};

/// Reads a TOML file of settings. A missing file gives the defaults.
pub fn read_settings<T: DeserializeOwned + Default>(path: &Path, shown: &str) -> Result<T> {
    let text =
        files::optional(files::read_text(path, MIB)).map_err(|cause| Error::io("read", path, &cause))?;
    let Some(text) = text else { return Ok(T::default()) };
    toml::from_str(&text).map_err(|cause| {
        let before = text.get(..cause.span().map_or(0, |span| span.start)).unwrap_or_default();
        let place = format!("{shown}:{}", before.matches('\n').count() + 1);
        let key =
            key_at_fault::<T>(&text).map(|key| format!(", for `{}`", excerpt(&key, 80))).unwrap_or_default();
        Error::new(format!("{}{key}", cause.message().trim()))
            .with_hint("correct that line or take it out")
            .at(place)
    })
}

fn key_at_fault<T: DeserializeOwned>(text: &str) -> Option<String> {
    let fault = serde_path_to_error::deserialize::<_, T>(toml::Deserializer::parse(text).ok()?).err()?;
    fault.path().iter().next().map(|_| fault.path().to_string())
}

/// A warning for each of the first ten `unknown` keys. `known` lists the valid ones.
pub fn unknown_keys(unknown: &toml::Table, file: impl std::fmt::Display, known: &str) -> Vec<String> {
    unknown
        .keys()
        .take(10)
        .map(|key| format!("{file}: unknown key `{}` is ignored; the keys are {known}", excerpt(key, 40)))
        .collect()
}
