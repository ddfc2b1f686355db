//! Finds secrets by their shape. A pattern is compiled and run only where one of its literals occurs.

use std::sync::OnceLock;

use regex_lite::Regex;

use super::patterns::{KEYS, PHRASES};
use super::{Secret, values};

/// No key is shorter, so most words are never looked at.
const SHORTEST_KEY: usize = 15;

static COMPILED_KEYS: [OnceLock<Regex>; KEYS.len()] = [const { OnceLock::new() }; KEYS.len()];
static COMPILED_PHRASES: [OnceLock<Regex>; PHRASES.len()] = [const { OnceLock::new() }; PHRASES.len()];

pub struct Pattern {
    pub kind: &'static str,
    /// Every match holds one of these.
    literals: &'static [&'static str],
    /// The characters that all the literals share: a gate that costs less than a search.
    shared: u128,
    /// The secret is group 1, or without it the whole match. A leading `<` means "not inside a word".
    regex: &'static str,
    #[cfg(test)]
    pub sample: &'static str,
}

#[cfg_attr(not(test), expect(unused_variables, reason = "only tests read the sample"))]
pub const fn pattern(
    kind: &'static str,
    literals: &'static [&'static str],
    regex: &'static str,
    sample: &'static str,
) -> Pattern {
    let (mut shared, mut index) = (u128::MAX, 0);
    while index < literals.len() {
        shared &= characters(literals[index].as_bytes());
        index += 1;
    }
    Pattern {
        kind,
        literals,
        shared,
        regex,
        #[cfg(test)]
        sample,
    }
}

/// A set of ASCII characters, one bit each.
const fn characters(mut bytes: &[u8]) -> u128 {
    let mut set = 0;
    while let [first, rest @ ..] = bytes {
        set |= 1 << (*first & 0x7f);
        bytes = rest;
    }
    set
}

pub fn find(text: &str, found: &mut Vec<Secret>) {
    let mut start = 0;
    for word in text.as_bytes().split(|&byte| !IN_KEY[usize::from(byte)]) {
        if word.len() >= SHORTEST_KEY {
            search(KEYS, &COMPILED_KEYS, &text[start..start + word.len()], start, found);
        }
        start += word.len() + 1;
    }
    search(PHRASES, &COMPILED_PHRASES, text, 0, found);
}

/// The bytes of keys, of webhook addresses, and of the escapes that may come just before them.
const IN_KEY: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric()
            || matches!(byte, b'_' | b'-' | b'.' | b'/' | b'+' | b'=' | b':' | b'~' | b'%' | b'\\' | b'@');
        byte += 1;
    }
    table
};

fn search(
    patterns: &[Pattern],
    compiled: &[OnceLock<Regex>],
    text: &str,
    offset: usize,
    found: &mut Vec<Secret>,
) {
    let absent = !characters(text.as_bytes());
    for (pattern, regex) in patterns.iter().zip(compiled) {
        if pattern.shared & absent != 0 || !pattern.literals.iter().any(|literal| text.contains(literal)) {
            continue;
        }
        for groups in regex.get_or_init(|| compile(pattern.regex)).captures_iter(text) {
            let secret = groups.get(1).or(groups.get(0)).filter(|secret| {
                !values::is_placeholder(secret.as_str()) && !values::is_listed(secret.as_str())
            });
            found.extend(secret.map(|secret| Secret {
                at: offset + secret.start()..offset + secret.end(),
                kind: pattern.kind,
            }));
        }
    }
}

fn compile(regex: &str) -> Regex {
    // A word also starts after `\n`, `%3D` or a terminal's colour code.
    const WORD_START: &str = r"(?:^|^[0-9]+m|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{2})";
    let source =
        regex.strip_prefix('<').map_or_else(|| regex.to_owned(), |rest| format!("{WORD_START}({rest})"));
    Regex::new(&source).expect("a test compiles every pattern")
}
