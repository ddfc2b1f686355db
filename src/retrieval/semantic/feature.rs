//! Whether this build has the `semantic` cargo feature.

use crate::model::{Error, Result};

pub fn require_feature() -> Result<()> {
    if cfg!(feature = "semantic") { Ok(()) } else { Err(not_built_in()) }
}

pub fn not_built_in() -> Error {
    Error::new("this build of stacklore has no semantic search")
        .with_hint("install a release binary or a wheel, or build with `--features semantic`")
}
