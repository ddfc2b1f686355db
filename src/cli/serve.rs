//! `mcp`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::PossibleValuesParser;

use crate::error::Result;
use crate::mcp;

#[derive(Args)]
pub struct Mcp {
    /// The sets of tools to offer
    #[arg(
        long,
        value_name = "SET,...",
        value_delimiter = ',',
        value_parser = PossibleValuesParser::new(mcp::set_names()),
        default_values = mcp::DEFAULT_SETS
    )]
    tools: Vec<String>,
}

impl Mcp {
    pub fn run(&self, folder: PathBuf) -> Result<()> {
        mcp::serve(folder, &self.tools)
    }
}
