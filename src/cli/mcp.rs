//! `mcp`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::PossibleValuesParser;

use crate::lore::{Home, TOOL_SETS};
use crate::mcp;
use crate::model::Result;

#[derive(Args)]
pub struct Mcp {
    /// The sets of tools to offer [default: `tools` in config.toml, or lessons,project]
    #[arg(
        long,
        value_name = "SET,...",
        value_delimiter = ',',
        value_parser = PossibleValuesParser::new(TOOL_SETS)
    )]
    tools: Vec<String>,
}

impl Mcp {
    pub fn run(&self, folder: PathBuf) -> Result<()> {
        if !self.tools.is_empty() {
            return mcp::serve(folder, &self.tools);
        }
        // A broken file is for each call to report, where a model can pass it on.
        let config = Home::find().and_then(|home| home.config()).unwrap_or_default().0;
        config.check_tools()?;
        let sets = config.tools.unwrap_or_else(|| mcp::DEFAULT_SETS.map(str::to_owned).into());
        mcp::serve(folder, &sets)
    }
}
