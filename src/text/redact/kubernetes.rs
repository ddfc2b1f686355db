//! Finds the values of a Kubernetes Secret, in YAML or JSON. They are secret whatever their names.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::values::{Secret, SecretKind, is_placeholder};

static KIND: LazyLock<Regex> = LazyLock::new(|| regex(r#"\bkind\\?"?: ?\\?["']?Secret(?:[^\w]|$)"#));
static DATA: LazyLock<Regex> = LazyLock::new(|| regex(r#"\b(?:stringData|data)\\?"?:[ \t]*"#));
/// A field between braces. Group 1, 2 or 3 is its value.
static FIELD: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"^[{,\s]*[\\"'\w.-]+:\s*(?:\\"(.*?)\\"|"((?:[^"\\]|\\.)*)"|\\?"?([^\s,}"\\]+))"#)
});
/// What `cat -n`, `grep -n` and agents' file viewers put before a line.
static LINE_NUMBER: LazyLock<Regex> = LazyLock::new(|| regex(r"^(?:\S*?[:-])?? *\d+(?:[→\t:-]| ?[|│])"));
/// In bytes, with the file's name.
const LONGEST_LINE_NUMBER: usize = 256;

fn regex(source: &str) -> Regex {
    Regex::new(source).expect("a test compiles every pattern")
}

pub fn find(text: &str) -> Vec<Secret> {
    let mut values = Vec::new();
    let documents = text.split("\n---").filter(|it| it.contains("Secret") && it.contains("kind"));
    for document in documents.filter(|document| KIND.is_match(document)) {
        let mut done = 0;
        while let Some(data) = DATA.find_at(document, done) {
            let (before, rest) = (&document[..data.start()], &document[data.end()..]);
            let taken = match rest.split_once('\n') {
                _ if rest.starts_with('{') => in_braces(rest, &mut values),
                Some((end, lines)) if end.trim().is_empty() || end.starts_with(['#', '&', '!']) => {
                    in_block(lines, before.rsplit('\n').next().unwrap_or_default(), &mut values)
                }
                _ => 0,
            };
            done = document.ceil_char_boundary(data.end() + taken);
        }
    }
    values.retain(|value| !is_placeholder(value));
    values.into_iter().map(|value| Secret::part_of(text, value, SecretKind::Key)).collect()
}

/// Returns how many bytes it has read.
fn in_braces<'t>(text: &'t str, values: &mut Vec<&'t str>) -> usize {
    let mut read = 0;
    while let Some(field) = FIELD.captures(&text[read..]) {
        values.extend(field.iter().skip(1).flatten().map(|value| value.as_str()));
        read += field[0].len();
    }
    read
}

/// Reads the lines that are indented by more than a key that has `head` before it, and returns how many bytes
/// they have. Line numbers, a diff's signs and the marks of a quotation or a comment count as indentation.
fn in_block<'t>(text: &'t str, head: &str, values: &mut Vec<&'t str>) -> usize {
    let number_in = |line: &str| {
        LINE_NUMBER.find(&line[..line.floor_char_boundary(LONGEST_LINE_NUMBER)]).map_or(0, |it| it.end())
    };
    let (is_numbered, margin) = (number_in(head) > 0, head.len() - number_in(head));
    let indent = |line: &str| line.len() - line.trim_start().len();
    let (mut read, mut names_at) = (0, None);
    for whole in text.split_inclusive('\n') {
        let line = &whole[if is_numbered { number_in(whole) } else { 0 }..];
        let skipped = line.bytes().take(margin).take_while(|byte| b" \t+->#".contains(byte)).count();
        let line = &line[skipped..];
        let is_inside = skipped == margin && indent(line) > 0;
        if !is_inside && !line.trim().is_empty() {
            break;
        }
        read += whole.len();
        if line.trim().is_empty() || line.trim_start().starts_with('#') {
            continue;
        }
        if indent(line) > *names_at.get_or_insert(indent(line)) {
            values.push(line.trim());
        } else if let Some((_, value)) = line.split_once(": ") {
            let value = value.split(" #").next().unwrap_or_default().trim().trim_matches(['"', '\'']);
            values.extend((!value.starts_with(['|', '>'])).then_some(value));
        }
    }
    read
}
