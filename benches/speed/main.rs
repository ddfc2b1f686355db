//! Times whole stacklore processes beside projectmem and an empty program.
//! `docs/performance.md` has the method.

mod entries;
mod process;
mod programs;
mod repo;
mod rows;
mod site;
mod table;

use std::env;
use std::process::Command;

use programs::Programs;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const BUILD_DATA: &str = "--build-data";

fn main() -> Result {
    let args: Vec<String> = env::args().skip(1).collect();
    // `cargo test --all-targets` runs this too, but without `--bench`.
    if !args.iter().any(|arg| arg == "--bench") {
        return Ok(());
    }
    let programs = Programs::find()?;
    let words: Vec<&String> = args.iter().filter(|arg| !arg.starts_with('-')).collect();
    let mut rows = rows::all();
    rows.retain(|row| words.is_empty() || words.iter().any(|word| row.title.contains(*word)));
    if rows.is_empty() {
        return Err("no row's title holds any of these words; docs/performance.md lists the rows".into());
    }
    if args.iter().any(|arg| arg == BUILD_DATA) {
        let mut sites = rows.iter().flat_map(|row| [row.ours.site, row.baseline.site]);
        return sites.try_for_each(|site| site.build(&programs));
    }
    // A child's peak memory starts from its parent's, so this process must stay small.
    process::finish(Command::new(env::current_exe()?).args(&args).arg(BUILD_DATA))?;
    println!("{}", table::HEADING);
    for row in rows {
        println!("{}", table::measure(&row, &programs).map_err(|error| format!("{}: {error}", row.title))?);
    }
    Ok(())
}
