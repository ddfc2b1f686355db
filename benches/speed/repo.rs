//! Generates a Cargo project from a fixed seed.

use std::fs;
use std::path::Path;

use fastrand::Rng;

use crate::entries::{major_version, old_name, package};
use crate::process::Result;

const DIRECT: usize = 50;
const LOCK_BYTES: usize = 1 << 20;
const FILES_IN_FOLDER: usize = 25;
const SOURCE: &str = "registry+https://registry.example/index";

/// A source file that no entry is about, and that imports no dependency.
pub const QUIET_FILE: &str = "src/main.rs";

/// A file of 1,000 lines that imports the first package.
pub const LONG_FILE: &str = "src/long.rs";

pub fn write(path: &Path, text: impl AsRef<[u8]>) -> Result {
    fs::create_dir_all(path.parent().ok_or("no folder")?)?;
    Ok(fs::write(path, text)?)
}

/// Writes a package with 250 source files, and as many more for each of its `members`.
/// Returns the source files that entries may be about.
pub fn create(root: &Path, members: usize) -> Result<Vec<String>> {
    let mut lock = String::from("version = 4\n");
    let mut files = Vec::new();
    for member in 0..=members {
        let (name, folder, uses): (_, _, Vec<usize>) = match member {
            0 => ("app".to_owned(), String::new(), (0..DIRECT).collect()),
            _ => {
                let uses = (0..10).map(|at| (member + 5 * at) % DIRECT).collect();
                (format!("part{member}"), format!("crates/part{member}/"), uses)
            }
        };
        let workspace =
            if member == 0 && members > 0 { "\n[workspace]\nmembers = [\"crates/*\"]\n" } else { "" };
        write(&root.join(format!("{folder}Cargo.toml")), manifest(&name, &uses) + workspace)?;
        lock += &format!("\n[[package]]\nname = \"{name}\"\nversion = \"0.1.0\"\n{}", dependencies(&uses));
        for number in 0..250 {
            let file = format!("{folder}src/area{}/unit{number}.rs", number / FILES_IN_FOLDER);
            let used = uses[number % uses.len()];
            let mistake = if number % 100 == 0 { mistake(used) } else { String::new() };
            write(&root.join(&file), source(used, 100) + &mistake)?;
            files.push(file);
        }
    }
    write(&root.join(QUIET_FILE), format!("use std::env;\n\n{}", "fn step() {}\n".repeat(300)))?;
    write(&root.join(LONG_FILE), source(0, 1000))?;
    write(&root.join("Cargo.lock"), with_registry_packages(lock))?;
    Ok(files)
}

/// About this many lines of code that uses a package correctly.
fn source(used: usize, lines: usize) -> String {
    let function = |number| {
        format!(
            "/// Sends the request again until the server accepts it.\n\
             pub fn send_{number}(client: &Client, retries: usize) -> Result<Vec<u8>, Error> {{\n    \
             for attempt in 0..retries {{\n        match client.get(\"/orders\").header(\"try\", attempt).send() {{\n            \
             Ok(response) if response.is_success() => return Ok(response.bytes()),\n            \
             _ => std::thread::sleep(BACKOFF * attempt),\n        }}\n    }}\n    Err(Error::TimedOut)\n}}\n"
        )
    };
    format!("use {}::{{Client, Error}};\n", package(used)) + &String::from_iter((0..lines / 10).map(function))
}

/// A line that the first lesson on this package is about.
pub fn mistake(used: usize) -> String {
    format!("fn wrong() {{ {}::{}() }}\n", package(used), old_name(used))
}

fn manifest(name: &str, uses: &[usize]) -> String {
    let rows: String =
        uses.iter().map(|&it| format!("{} = \"{}\"\n", package(it), major_version(it))).collect();
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\n[dependencies]\n{rows}")
}

fn dependencies(uses: &[usize]) -> String {
    let rows: String = uses.iter().map(|&it| format!(" \"{}\",\n", package(it))).collect();
    format!("dependencies = [\n{rows}]\n")
}

fn with_registry_packages(mut lock: String) -> String {
    let (mut random, mut number) = (Rng::with_seed(3), 0);
    while lock.len() < LOCK_BYTES {
        let version = format!("{}.{}.{}", major_version(number), random.u8(..9), random.u8(..20));
        let checksum = format!("{:032x}{:032x}", random.u128(..), random.u128(..));
        let uses: Vec<usize> = (0..random.u8(1..12)).map(|_| random.usize(..3000)).collect();
        lock += &format!(
            "\n[[package]]\nname = \"{}\"\nversion = \"{version}\"\nsource = \"{SOURCE}\"\nchecksum = \"{checksum}\"\n{}",
            package(number),
            dependencies(&uses),
        );
        number += 1;
    }
    lock
}

/// Moves the lockfile's last package to another version, as `cargo update` would.
pub fn update_lockfile(root: &Path) -> Result {
    let path = root.join("Cargo.lock");
    let mut lock = fs::read_to_string(&path)?;
    let digit = lock.rfind("\"\nsource = ").ok_or("no package in the lockfile")? - 1;
    lock.replace_range(digit..=digit, if lock[digit..].starts_with('1') { "2" } else { "1" });
    Ok(fs::write(path, lock)?)
}
