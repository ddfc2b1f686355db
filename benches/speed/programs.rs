//! The programs that are compared.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::process::{Result, run};

const PROJECTMEM: &str = "projectmem==0.3.4";

pub struct Programs {
    pub stacklore: PathBuf,
    pub pjm: PathBuf,
    pub pjm_mcp: PathBuf,
    /// An empty Rust program.
    pub floor: PathBuf,
}

/// Where programs and data are kept between runs.
pub fn folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("speed")
}

impl Programs {
    /// Installs or compiles those that are missing.
    pub fn find() -> Result<Self> {
        let (venv, floor) = (folder().join("venv"), folder().join("floor"));
        let scripts = venv.join(if cfg!(windows) { "Scripts" } else { "bin" });
        let program = |path: PathBuf| path.with_extension(env::consts::EXE_EXTENSION);
        let stacklore =
            env::var_os("STACKLORE_BENCH_BINARY").unwrap_or(env!("CARGO_BIN_EXE_stacklore").into());
        let programs = Self {
            stacklore: std::path::absolute(stacklore)?,
            pjm: program(scripts.join("pjm")),
            pjm_mcp: program(scripts.join("pjm-mcp")),
            floor: program(floor.clone()),
        };
        if !programs.pjm.exists() {
            eprintln!("Installing {PROJECTMEM}");
            run(Command::new("python3").args(["-m", "venv"]).arg(&venv))?;
            run(Command::new(scripts.join("pip")).args(["install", "--quiet", PROJECTMEM]))?;
        }
        if !programs.floor.exists() {
            let source = floor.with_extension("rs");
            fs::write(&source, "fn main() {}\n")?;
            run(Command::new("rustc")
                .args(["-O", "-Cstrip=symbols", "-o"])
                .args([&programs.floor, &source]))?;
        }
        Ok(programs)
    }
}
