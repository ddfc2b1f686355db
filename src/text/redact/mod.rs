//! Replaces secrets in text with `[REDACTED:kind]`, and leaves hashes, ids, paths, prose and code alone.

mod assignments;
mod commands;
mod kubernetes;
mod patterns;
mod shapes;
mod tables;
#[cfg(test)]
mod tests;
mod urls;
mod values;

use std::borrow::Cow;
use std::ops::Range;

use values::Secret;

const MARKER: &str = "[REDACTED:";

/// Longer than any kind, and too short to hide a key in.
const LONGEST_KIND: usize = 24;

/// Removing a secret can expose one that was glued to it, so what is left is searched again. A line that still
/// has one after this many rounds goes whole.
const ROUNDS: usize = 8;

type Finder = fn(&str) -> Vec<Secret>;

const FINDERS: [Finder; 4] = [shapes::find, urls::find, assignments::find, commands::find];
/// These know a secret by an earlier line, which a marker may stand after.
const LAYOUT_FINDERS: [Finder; 2] = [tables::find, kubernetes::find];

/// `text` without its secrets, borrowed when it has none. Redacting the result changes nothing.
pub fn redact(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    for round in 0..2 * ROUNDS {
        let mut secrets = find(&text);
        if secrets.is_empty() {
            break;
        } else if round >= ROUNDS {
            for Secret { at, .. } in &mut secrets {
                at.start = text[..at.start].rfind('\n').map_or(0, |end| end + 1);
                at.end = text[at.end..].find('\n').map_or(text.len(), |end| at.end + end);
            }
        }
        text = Cow::Owned(replace(&text, secrets));
    }
    text
}

/// No `[REDACTED:…]` marker is taken for a secret.
fn find(text: &str) -> Vec<Secret> {
    let mut secrets = Vec::new();
    let mut start = 0;
    for marker in markers(text).chain(std::iter::once(text.len()..text.len())) {
        let stretch = &text[start..marker.start];
        let found = FINDERS.into_iter().flat_map(|find| find(stretch));
        secrets.extend(
            found.map(|secret| Secret { at: start + secret.at.start..start + secret.at.end, ..secret }),
        );
        start = marker.end;
    }
    let by_layout = LAYOUT_FINDERS.into_iter().flat_map(|find| find(text));
    secrets.extend(by_layout.filter(|secret| markers(&text[secret.at.clone()]).next().is_none()));
    secrets
}

fn markers(text: &str) -> impl Iterator<Item = Range<usize>> {
    memchr::memchr_iter(b'[', text.as_bytes()).filter_map(|start| {
        let rest = text[start..].strip_prefix(MARKER)?;
        let kind =
            rest.bytes().take(LONGEST_KIND).take_while(|&b| b.is_ascii_lowercase() || b == b'-').count();
        rest[kind..].starts_with(']').then_some(start..start + MARKER.len() + kind + 1)
    })
}

/// Overlapping secrets become one marker. The sort is stable, so a provider's name wins over a generic kind.
fn replace(text: &str, mut secrets: Vec<Secret>) -> String {
    secrets.sort_by_key(|secret| secret.at.start);
    let mut clean = String::with_capacity(text.len());
    let mut done = 0;
    for Secret { at, kind } in secrets {
        if at.start >= done {
            clean.extend([&text[done..at.start], MARKER, kind, "]"]);
        }
        done = done.max(at.end);
    }
    clean + &text[done..]
}
