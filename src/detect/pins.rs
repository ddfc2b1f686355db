//! Reads toolchain pins: each ecosystem's own pin files, then those of mise and asdf.

use super::ecosystems;
use super::scan::{Parsed, Scan, from_toml, pin_lines};
use crate::model::Ecosystem;

/// Each tool's name and its pinned version.
type Tools = Vec<(String, String)>;

/// Files that pin several tools, in the order in which they win within one folder.
pub const TOOL_FILES: [&str; 3] = ["mise.toml", ".mise.toml", ".tool-versions"];

pub fn read(scan: &mut Scan) {
    for ecosystem in Ecosystem::ALL {
        let descriptor = ecosystems::of(ecosystem);
        for name in descriptor.pin_files {
            for folder in scan.tree.folders_with(name) {
                let pin = scan.manifest(folder, name, descriptor.parse_pin_file).flatten();
                pin.inspect(|pin| add(scan, ecosystem, folder, pin));
            }
        }
    }
    for name in TOOL_FILES {
        let parse = if name.ends_with(".toml") { parse_mise } else { parse_tool_versions };
        for folder in scan.tree.folders_with(name) {
            for (tool, pin) in scan.manifest(folder, name, parse).unwrap_or_default() {
                let is_named = |it: &Ecosystem| ecosystems::of(*it).tool_names.contains(&tool.as_str());
                Ecosystem::ALL.into_iter().filter(is_named).for_each(|it| add(scan, it, folder, &pin));
            }
        }
    }
}

fn add(scan: &mut Scan, ecosystem: Ecosystem, folder: &str, pin: &str) {
    // A platform or an environment may follow the version, as in `1.85.0-x86_64-apple-darwin`.
    let version = (ecosystems::of(ecosystem).version_in_pin)(pin).split(['-', '/']).next();
    scan.toolchains.pin(ecosystem, folder, version);
}

fn parse_tool_versions(text: &str) -> Parsed<Tools> {
    let pin = |line: &str| {
        let mut words = line.split_whitespace().map(str::to_owned);
        words.next().zip(words.next())
    };
    Ok(pin_lines(text).filter_map(pin).collect())
}

fn parse_mise(text: &str) -> Parsed<Tools> {
    let config: toml::Value = from_toml(text)?;
    let pin = |(tool, value): (&String, &toml::Value)| {
        let first = value.get(0).unwrap_or(value);
        Some((tool.clone(), first.get("version").unwrap_or(first).as_str()?.to_owned()))
    };
    Ok(config.get("tools").and_then(toml::Value::as_table).into_iter().flatten().filter_map(pin).collect())
}
