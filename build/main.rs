//! Makes what the binary embeds.

mod embed;
mod vocabulary;

use std::io;
use std::path::PathBuf;

fn main() -> io::Result<()> {
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    embed::stacks(&out)?;
    vocabulary::tables(&out)?;
    embed::build_name()
}
