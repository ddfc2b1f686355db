//! Which version of its language a project asks for.

use super::findings::{Findings, is_version};
use super::paths;
use super::source::{Parsed, Role, Source, from_toml};
use super::walk::Tree;
use crate::model::{Ecosystem, Range};

/// Pin files, in the order in which they win within one folder. The last two name several tools.
const PIN_FILES: [&str; 9] = [
    "rust-toolchain",
    "rust-toolchain.toml",
    ".nvmrc",
    ".node-version",
    ".python-version",
    ".go-version",
    "mise.toml",
    ".mise.toml",
    ".tool-versions",
];

/// What `lts/NAME` means to nvm.
const NODE_LTS: [(&str, &str); 7] = [
    ("erbium", "12"),
    ("fermium", "14"),
    ("gallium", "16"),
    ("hydrogen", "18"),
    ("iron", "20"),
    ("jod", "22"),
    ("krypton", "24"),
];

/// One statement about a language's version.
#[derive(Debug)]
pub struct Toolchain {
    pub folder: String,
    pub ecosystem: Ecosystem,
    pub claim: Claim,
    pub version: Option<String>,
    /// In the plain range grammar.
    pub requirement: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    /// The version in use.
    Pinned,
    /// The versions that would do.
    Supported,
}

impl Toolchain {
    /// From `3.12.4` or `3.12`. A channel such as `stable` says nothing.
    pub fn pinned(folder: &str, ecosystem: Ecosystem, text: &str) -> Option<Self> {
        let text = text.trim().trim_start_matches('v');
        let is_exact = is_version(text) && text.split('.').count() >= 3;
        let (version, requirement) =
            if is_exact { (Some(text.to_owned()), None) } else { (None, Some(plain(&Range::parse(text)?)?)) };
        Some(Self { folder: folder.to_owned(), ecosystem, claim: Claim::Pinned, version, requirement })
    }

    /// From a requirement in the ecosystem's own grammar.
    pub fn supported(folder: &str, ecosystem: Ecosystem, text: &str) -> Option<Self> {
        let requirement = Some(plain(&Range::from_requirement(text, ecosystem)?)?);
        Some(Self {
            folder: folder.to_owned(),
            ecosystem,
            claim: Claim::Supported,
            version: None,
            requirement,
        })
    }
}

fn plain(range: &Range) -> Option<String> {
    (!range.is_any() && !range.is_empty()).then(|| range.to_string())
}

pub fn is_pin_file(name: &str) -> bool {
    PIN_FILES.contains(&name)
}

pub fn read(tree: &Tree, source: &mut Source, findings: &mut Findings) {
    for name in PIN_FILES {
        for folder in tree.holding(name) {
            let pins = source.parse(folder, name, Role::Manifest, |text| pins(name, text));
            for (ecosystem, text) in pins.unwrap_or_default() {
                findings.toolchains.extend(Toolchain::pinned(folder, ecosystem, numbers(ecosystem, &text)));
            }
        }
    }
}

/// The statement that holds for `member`: the nearest pin, or else what its manifest supports.
pub fn of_member<'a>(toolchains: &[&'a Toolchain], member: &str) -> Option<&'a Toolchain> {
    let stated =
        |folder: &str, claim| toolchains.iter().copied().find(|it| it.claim == claim && it.folder == folder);
    // A crate's or a Go module's minimum is its own, while `engines` at the root is meant for all.
    let reaches =
        |it: &&Toolchain| it.folder == member || matches!(it.ecosystem, Ecosystem::Npm | Ecosystem::Pypi);
    let pinned = paths::upward(member).find_map(|folder| stated(folder, Claim::Pinned));
    pinned
        .or_else(|| paths::upward(member).find_map(|folder| stated(folder, Claim::Supported)).filter(reaches))
}

fn pins(file_name: &str, text: &str) -> Parsed<Vec<(Ecosystem, String)>> {
    let mut lines =
        text.lines().filter_map(|line| line.split('#').next()).map(str::trim).filter(|line| !line.is_empty());
    let ecosystem = match file_name {
        ".tool-versions" => {
            let pin = |line: &str| {
                let mut words = line.split_whitespace();
                Some((language(words.next()?)?, words.next()?.to_owned()))
            };
            return Ok(lines.filter_map(pin).collect());
        }
        "mise.toml" | ".mise.toml" => return from_toml(text).map(|config| mise_pins(&config)),
        ".nvmrc" | ".node-version" => Ecosystem::Npm,
        ".python-version" => Ecosystem::Pypi,
        ".go-version" => Ecosystem::Go,
        _ if text.contains(['[', '=']) => {
            let config: toml::Value = from_toml(text)?;
            let channel = config.get("toolchain").and_then(|table| table.get("channel")?.as_str());
            return Ok(channel.map(|channel| (Ecosystem::Cargo, channel.to_owned())).into_iter().collect());
        }
        _ => Ecosystem::Cargo,
    };
    Ok(lines.next().map(|line| (ecosystem, line.to_owned())).into_iter().collect())
}

fn mise_pins(config: &toml::Value) -> Vec<(Ecosystem, String)> {
    let pin = |(tool, value): (&String, &toml::Value)| {
        let first = value.get(0).unwrap_or(value);
        Some((language(tool)?, first.get("version").unwrap_or(first).as_str()?.to_owned()))
    };
    config.get("tools").and_then(toml::Value::as_table).into_iter().flatten().filter_map(pin).collect()
}

fn language(tool: &str) -> Option<Ecosystem> {
    match tool {
        "rust" => Some(Ecosystem::Cargo),
        "go" | "golang" => Some(Ecosystem::Go),
        "node" | "nodejs" => Some(Ecosystem::Npm),
        "python" => Some(Ecosystem::Pypi),
        _ => None,
    }
}

/// The version within a pin such as `cpython@3.12`, `3.13t`, `1.85.0-x86_64-apple-darwin` or `lts/iron`.
fn numbers(ecosystem: Ecosystem, pin: &str) -> &str {
    if let Some(name) = pin.strip_prefix("lts/") {
        return NODE_LTS
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .map_or(pin, |(_, major)| major);
    }
    let bare = ["cpython@", "cpython-", "python-", "python"]
        .iter()
        .find_map(|start| pin.strip_prefix(start))
        .unwrap_or(pin);
    let bare = bare.split(['-', '/']).next().unwrap_or(bare);
    if ecosystem == Ecosystem::Pypi { bare.trim_end_matches('t') } else { bare }
}
