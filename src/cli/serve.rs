//! `mcp`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::PossibleValuesParser;

use crate::error::{Error, Result};
use crate::home::Home;
use crate::mcp;
use crate::model::excerpt;

#[derive(Args)]
pub struct Mcp {
    /// The sets of tools to offer [default: `tools` in config.toml, or lessons,project]
    #[arg(
        long,
        value_name = "SET,...",
        value_delimiter = ',',
        value_parser = PossibleValuesParser::new(mcp::set_names())
    )]
    tools: Vec<String>,
}

impl Mcp {
    pub fn run(&self, folder: PathBuf) -> Result<()> {
        if !self.tools.is_empty() {
            return mcp::serve(folder, &self.tools);
        }
        // A broken file is for each call to report, where a model can pass it on.
        let configured =
            Home::find().and_then(|home| home.config()).ok().and_then(|(config, _)| config.tools);
        let sets = configured.unwrap_or_else(|| mcp::DEFAULT_SETS.map(str::to_owned).into());
        if let Some(unknown) = sets.iter().find(|set| mcp::set_names().all(|name| name != *set)) {
            return Err(Error::new(format!(
                "`tools` in config.toml names no set `{}`",
                excerpt(unknown, 40)
            ))
            .with_hint(format!("choose from {}", Vec::from_iter(mcp::set_names()).join(", "))));
        }
        mcp::serve(folder, &sets)
    }
}
