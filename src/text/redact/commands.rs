//! Finds secrets that a command takes as a word of its own, as in `npm config set NAME VALUE`.

use super::assignments::{kind_of, secret_at};
use super::values::{Form, Secret, SecretKind, is_placeholder};
use crate::text::shell::{CommandLine, unquoted};

/// Every command that is looked for has one of these.
const LITERALS: [&str; 7] = ["config", "secret", "set", "login", "put-parameter", "htpasswd", "-stdin"];
/// The words before a setting's name and its value. Options among them do not count.
#[rustfmt::skip]
const SETTERS: [&[&str]; 14] = [
    &["config", "set"], &["c", "set"], &["configure", "set"], &["user-secrets", "set"], &["env", "set"],
    &["git", "config"], &["poetry", "config"], &["composer", "config"], &["bundle", "config"],
    &["npm", "set"], &["setx"], &["setenv"], &["set", "-x"], &["set", "-gx"],
];
/// The words of a command that stores a secret under any name, and the options that take it.
const STORES: [(&[&str], &[&str]); 7] = [
    (&["secret", "set"], &["--body", "-b", "--value"]),
    (&["secret", "create"], &["--value"]),
    (&["create", "secret"], &["--from-literal"]),
    (&["secretsmanager"], &["--secret-string"]),
    (&["SecureString"], &["--value"]),
    (&["az", "login"], &["-p"]),
    (&["podman", "login"], &["-p"]),
];
/// The words of a command that reads a secret from its standard input.
const READERS: [&[&str]; 6] = [
    &["secret", "set"],
    &["secret", "put"],
    &["secret", "create"],
    &["secrets", "create"],
    &["--password-stdin"],
    &["--with-token"],
];

/// How far the end of a here-document is looked for.
const LONGEST_DOCUMENT: usize = 8192;

pub fn find(text: &str) -> Vec<Secret> {
    let mut found = Vec::new();
    if !LITERALS.iter().any(|literal| text.contains(literal)) {
        return found;
    }
    // A line that ends in a backslash goes on, and in prose a command stands between backticks.
    let mut previous = ' ';
    let is_end = |c: char| (std::mem::replace(&mut previous, c) != '\\' && c == '\n') || c == '`';
    let may_have_one = |line: &&str| LITERALS.iter().any(|literal| line.contains(literal));
    for line in text.split(is_end).filter(may_have_one).flat_map(with_pieces).filter(may_have_one) {
        let steps = CommandLine::parse(line).steps;
        for (number, step) in steps.iter().enumerate() {
            let before = number.checked_sub(1).filter(|_| step.is_piped).map(|it| &steps[it].words[..]);
            let values = [setting(&step.words), last_word(&step.words), piped(before, &step.words)];
            for (value, kind) in values.into_iter().flatten().chain(options(&step.words)) {
                found.extend(secret_at(text, Secret::part_of(text, value, kind).at.start, kind, Form::Flag));
            }
        }
        if steps.last().is_some_and(|last| is_reader(&last.words)) {
            found.extend(inline_input(text, line));
        }
    }
    found
}

/// `line`, and its pieces between what would hide the rest from a shell: a comment sign or an apostrophe.
fn with_pieces(line: &str) -> impl Iterator<Item = &str> {
    let mut previous = ' ';
    let hides =
        move |c: char| (std::mem::replace(&mut previous, c).is_alphanumeric() && c == '\'') || c == '#';
    std::iter::once(line).chain(line.split(hides).filter(move |piece| piece.len() < line.len()))
}

fn operands<'w>(words: &[&'w str]) -> Vec<&'w str> {
    words.iter().copied().filter(|word| !word.starts_with('-')).collect()
}

/// The words that follow the first `phrase` in `words`. Options and their values may stand inside the phrase.
fn after<'s, 'w>(words: &'s [&'w str], phrase: &[&str]) -> Option<&'s [&'w str]> {
    let next = |at: usize, wanted: &&str| {
        let is_option = |at: usize| words[at].starts_with('-') || words[at - 1].starts_with('-');
        (at + 1..words.len())
            .find(|&at| words[at] == *wanted || !is_option(at))
            .filter(|&at| words[at] == *wanted)
    };
    let mut starts = (0..words.len()).filter(|&at| words[at] == phrase[0]);
    starts.find_map(|start| phrase[1..].iter().try_fold(start, next)).map(|last| &words[last + 1..])
}

fn has(words: &[&str], phrase: &[&str]) -> bool {
    after(words, phrase).is_some()
}

fn setting<'w>(words: &[&'w str]) -> Option<(&'w str, SecretKind)> {
    let rest = operands(SETTERS.iter().find_map(|setter| after(words, setter))?);
    // An option's own value, such as a profile or a file, may come before the name.
    (0..rest.len().min(3)).find_map(|at| {
        let (name, value) = (unquoted(rest[at]), *rest.get(at + 1)?);
        match name.split('.').next()? {
            "http-basic" => Some((*rest.get(at + 2)?, SecretKind::Password)),
            "pypi-token" | "github-oauth" | "gitlab-token" | "bearer" => Some((value, SecretKind::Token)),
            "requirepass" | "masterauth" => Some((value, SecretKind::Password)),
            // Bundler's setting for a host is `user:password`.
            _ if words.contains(&"bundle")
                && name.contains('.')
                && !value.contains(['/', '\\'])
                && let Some((_, password)) = value.split_once(':') =>
            {
                Some((password, SecretKind::Password))
            }
            _ if name.ends_with("_auth") => Some((value, SecretKind::Key)),
            _ if words.contains(&"--secret") && at + 2 == rest.len() => Some((value, SecretKind::Password)),
            _ => Some((value, kind_of(name)?)),
        }
    })
}

fn options<'w>(words: &[&'w str]) -> Vec<(&'w str, SecretKind)> {
    let names = STORES.iter().filter(|(command, _)| has(words, command)).flat_map(|(_, names)| *names);
    let value_at = |name: &str, at: usize| {
        let value = match words[at].strip_prefix(name)? {
            "" => *words.get(at + 1)?,
            attached if name.len() == 2 && !attached.starts_with('=') => attached,
            attached => attached.strip_prefix('=')?,
        };
        if name == "--from-literal" { Some(value.split_once('=')?.1) } else { Some(value) }
    };
    let values = names.flat_map(|name| (0..words.len()).filter_map(move |at| value_at(name, at)));
    values.map(|value| (value, SecretKind::Password)).collect()
}

fn last_word<'w>(words: &[&'w str]) -> Option<(&'w str, SecretKind)> {
    let operands = operands(words);
    if let Some(&[token]) = after(&operands, &["cargo", "login"]).or(after(&operands, &["vault", "login"])) {
        return Some((token, SecretKind::Token)).filter(|_| !token.contains('='));
    }
    let option = after(words, &["htpasswd"])?.iter().find(|it| it.starts_with('-') && it.contains('b'))?;
    let count = if option.contains('n') { 2 } else { 3 };
    Some((*after(&operands, &["htpasswd"])?.get(count - 1)?, SecretKind::Password))
}

fn is_reader(words: &[&str]) -> bool {
    READERS.iter().any(|reader| has(words, reader))
}

/// The here-string or here-document that `line` of `text` ends with.
fn inline_input(text: &str, line: &str) -> Option<Secret> {
    let (kind, operand) = (SecretKind::Password, line.split_once("<<")?.1);
    if let Some(value) = operand.strip_prefix('<') {
        return secret_at(text, Secret::part_of(text, value.trim_start(), kind).at.start, kind, Form::Flag);
    }
    let last_line = unquoted(operand.trim_start_matches('-').split_whitespace().next()?);
    let rest = &text[Secret::part_of(text, line, kind).at.end..];
    let lines = rest[..rest.floor_char_boundary(LONGEST_DOCUMENT)].split_once('\n')?.1;
    let end = lines.lines().find(|it| it.trim() == last_line)?;
    let value = lines[..Secret::part_of(lines, end, kind).at.start].trim();
    (!is_placeholder(value)).then(|| Secret::part_of(text, value, kind))
}

/// `echo VALUE | gh secret set NAME`
fn piped<'w>(before: Option<&[&'w str]>, words: &[&str]) -> Option<(&'w str, SecretKind)> {
    let before = before.filter(|_| is_reader(words))?;
    let printed = after(before, &["echo"]).or_else(|| after(before, &["printf"]))?;
    Some((*printed.last()?, SecretKind::Password))
}
