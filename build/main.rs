//! The build script, which generates the data that the binary embeds.

mod embed;
mod vocabulary;

use std::io;
use std::path::PathBuf;

fn main() -> io::Result<()> {
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    embed::stacks(&out)?;
    vocabulary::tables(&out)?;
    // A hook runs on every tool call, and relocating a large position-independent binary slows its start.
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    embed::source_hash()
}
