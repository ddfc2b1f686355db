//! Parses the TOML lockfiles of Cargo, uv, Poetry and PDM, skipping the lines that detection does not need.

use serde::de::DeserializeOwned;

use super::reader::{Parsed, from_toml};

/// Most of a lockfile is hashes and URLs, and parsing them would be most of detection's time.
/// If the rest does not parse, the whole text is parsed, so that an error has the right line.
pub fn parse<T: DeserializeOwned>(text: &str) -> Parsed<T> {
    without_bulk(text).and_then(|slim| toml::from_str(&slim).ok()).map_or_else(|| from_toml(text), Ok)
}

/// `None` if an array is not laid out as these tools write it.
fn without_bulk(text: &str) -> Option<String> {
    const UNREAD: [&str; 4] = ["checksum = \"", "description = \"", "python-versions = \"", "sdist = {"];
    let mut slim = String::new();
    // Only the dependencies of the repo's own packages are read.
    let mut is_external = false;
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        if line.starts_with('[') {
            is_external = false;
        }
        is_external |= line.starts_with("source = \"") || line.starts_with("source = { registry");
        if matches!(line, "wheels = [" | "files = [") || (is_external && line == "dependencies = [") {
            lines.find(|item| !item.starts_with(' ')).filter(|&end| end == "]")?;
        } else if !(UNREAD.iter().any(|start| line.starts_with(start)) && line.ends_with(['"', '}'])) {
            slim.extend([line, "\n"]);
        }
    }
    Some(slim)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damage_within_the_bulk_is_still_an_error() {
        let whole = "[[package]]\nname = 'a'\nwheels = [\n    { url = 'x' },\n]\n";
        assert_eq!(without_bulk(whole).unwrap(), "[[package]]\nname = 'a'\n");
        for damaged in [whole.replace(",\n]", ","), whole.replace("    {", "<<<<<<< HEAD\n    {")] {
            assert!(parse::<toml::Table>(&damaged).is_err(), "{damaged}");
        }
    }
}
