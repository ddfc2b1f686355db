//! Finds values given to a secret's name: in env files, JSON, YAML, TOML, XML, code, flags, query strings
//! and connection strings.

use std::ops::Range;

use super::values::{Form, Secret, SecretKind, Value};

/// How much of an unquoted value is examined. Reading it all at every `=` would be quadratic.
const EXAMINED: usize = 128;

/// The endings of secrets' names, in lower case and without separators.
#[rustfmt::skip]
const NAMES: [(SecretKind, &[&str]); 3] = [
    (SecretKind::Password, &["password", "passwd", "passphrase", "pwd", "smtppass", "imappass", "authident"]),
    (SecretKind::Key, &[
        "secret", "secretkey", "secretkeybase", "apikey", "accesskey", "accountkey", "privatekey",
        "signingkey", "encryptionkey", "masterkey", "subscriptionkey", "licensekey", "appkey", "authkey",
    ]),
    (SecretKind::Token, &["token", "credential", "credentials", "authorization"]),
];

pub fn find(text: &str) -> Vec<Secret> {
    let mut found: Vec<Secret> = Vec::new();
    for (sign, byte) in text.bytes().enumerate() {
        let candidate = match byte {
            _ if found.last().is_some_and(|last| sign < last.at.end) => None,
            b'=' | b':' => assigned(text, sign),
            b'>' => element(text, sign),
            b'-' => flag(text, sign),
            _ => None,
        };
        found.extend(candidate);
    }
    found
}

/// `name=value`, `name: value`, `"name" => "value"` and the like.
fn assigned(text: &str, sign: usize) -> Option<Secret> {
    let left = text[..sign].trim_end_matches([' ', '\t']);
    let left = left.strip_suffix(']').filter(|inner| inner.ends_with(['"', '\''])).unwrap_or(left);
    let (before, name) = split_name(left.trim_end_matches(['"', '\'', '\\']));
    let kind = match name {
        "value" => kind_of(name_before_value(before)?)?,
        "key" if before.ends_with(['?', '&']) => SecretKind::LongKey,
        _ => kind_of(name)?,
    };
    let rest = &text[sign..];
    let colon = rest.starts_with(':');
    let after = rest.strip_prefix("=>").or(rest.strip_prefix(":=")).unwrap_or(&rest[1..]);
    let value = after.trim_start_matches([' ', '\t']);
    let (touches_name, touches_value) = (before.len() + name.len() == sign, value.len() + 1 == rest.len());
    let is_operator = rest.starts_with("==") || rest.starts_with("::");
    let in_path =
        colon && touches_name && (before.ends_with(['/', '\\']) || touches_value && before.ends_with(':'));
    // In a shell, `PASSWORD= command` sets it to nothing.
    let is_emptied = rest.starts_with("= ") && touches_name && !value.starts_with(['"', '\'']);
    if is_operator || in_path || is_emptied || before.ends_with("${") {
        return None;
    }
    let form = match (colon, touches_value) {
        (false, true) => unspaced_form(before, name),
        _ if !stands_alone(before, name) => Form::Mention,
        (true, _) => Form::Field,
        (false, false) => Form::Binding,
    };
    let value = after_type(value).filter(|_| colon).unwrap_or(value);
    secret_at(text, text.len() - value.len(), kind, form)
}

/// The name that comes just before a `value`, as in Kubernetes: `name: DB_PASSWORD`.
fn name_before_value(before: &str) -> Option<&str> {
    let (before, name) =
        split_name(before.trim_end_matches(|c: char| c.is_whitespace() || ",\"'".contains(c)));
    before.trim_end_matches([' ', ':', '"', '\'']).ends_with("name").then_some(name)
}

fn unspaced_form(before: &str, name: &str) -> Form {
    let in_settings = before.is_empty() || before.ends_with(['\n', '\u{feff}', '?', '&', ';']);
    if in_settings || is_capitals(name) || name.starts_with('-') { Form::Setting } else { Form::Argument }
}

fn stands_alone(before: &str, name: &str) -> bool {
    let before = before.trim_end_matches([' ', '\t', '-', '"', '\'']);
    let starts_line = before.is_empty() || before.ends_with(['\n', '`', '\u{feff}']);
    let is_member = name.starts_with("self.") || name.starts_with("this.");
    !is_member && (starts_line || is_capitals(name))
}

/// `<name>value</name>`
fn element(text: &str, sign: usize) -> Option<Secret> {
    let (before, name) = split_name(&text[..sign]);
    let kind = kind_of(name).filter(|_| before.ends_with('<'))?;
    let (value, rest) = text[sign + 1..].split_once('<')?;
    let secret =
        rest.starts_with('/') && Value { text: value, after: rest, form: Form::Quoted }.is_secret(kind);
    secret.then(|| Secret { at: sign + 1..sign + 1 + value.len(), kind: kind.label() })
}

/// `--name value`
fn flag(text: &str, sign: usize) -> Option<Secret> {
    let rest = text[sign..].strip_prefix("--").filter(|_| !text[..sign].ends_with(in_name))?;
    let (name, rest) = rest.split_at(rest.find(|c| !in_name(c))?);
    let value = rest.strip_prefix(' ').filter(|value| !value.starts_with('-'))?;
    secret_at(text, text.len() - value.len(), kind_of(name)?, Form::Flag)
}

pub fn secret_at(text: &str, start: usize, kind: SecretKind, form: Form) -> Option<Secret> {
    let rest = &text[start..];
    let at = if let Some(at) = quoted(rest) {
        let value = Value { text: &rest[at.clone()], after: &rest[at.end..], form: Form::Quoted };
        value.is_secret(kind).then_some(at)?
    } else {
        // A quote that is never closed was cut short.
        let open = usize::from(rest.starts_with(['"', '\'']));
        let rest = &rest[open..];
        let (value, after) = rest.split_at(unquoted(&rest[..rest.floor_char_boundary(EXAMINED)]));
        Value { text: value, after, form }.is_secret(kind).then(|| open..open + unquoted(rest))?
    };
    Some(Secret { at: start + at.start..start + at.end, kind: kind.label() })
}

/// The inside of the string that `text` starts with. Its quotes are escaped if it is itself inside a string.
fn quoted(text: &str) -> Option<Range<usize>> {
    let literal = text.strip_prefix(['b', 'r']).unwrap_or(text);
    let quote =
        ["\"\"\"", "'''", "\\\"", "\"", "'", "“"].into_iter().find(|quote| literal.starts_with(quote))?;
    let start = text.len() - literal.len() + quote.len();
    let closing = if quote == "“" { "”" } else { quote };
    let mut characters = text[start..].char_indices();
    loop {
        match characters.next()? {
            (at, _) if text[start + at..].starts_with(closing) => return Some(start..start + at),
            (_, '\n' | '“') => return None,
            (_, '\\') if !characters.as_str().starts_with("\\\"") || quote != "\\\"" => {
                characters.next();
            }
            _ => {}
        }
    }
}

/// The length of the unquoted value that `text` starts with, without the punctuation that follows it.
fn unquoted(text: &str) -> usize {
    let ends = |&(at, character): &(usize, char)| {
        let next = &text[at + character.len_utf8()..];
        match character {
            '"' | '\'' => !next.starts_with(|c: char| c.is_ascii_alphanumeric()),
            '\\' => next.starts_with(['n', 'r', '"']),
            '&' | ';' | ',' => {
                next.trim_start_matches(in_name).starts_with(['=', ' ']) && next.starts_with(in_name)
            }
            // From the dashes and curly quotes up, characters are the sentence around it.
            _ => {
                character.is_whitespace()
                    || character.is_control()
                    || character == '`'
                    || character >= '\u{2000}'
            }
        }
    };
    let end = text.char_indices().find(ends).map_or(text.len(), |(at, _)| at);
    text[..end].trim_end_matches(['.', ',', ';', ':', ')', ']', '}']).len()
}

/// The value in `name: Type = "value"`, given what follows the colon.
fn after_type(text: &str) -> Option<&str> {
    let rest = text
        .strip_prefix("&'static ")
        .unwrap_or(text)
        .trim_start_matches(|c| in_name(c) || "&[]<>".contains(c));
    rest.strip_prefix(" = ").filter(|value| value.starts_with(['"', '\'']))
}

pub fn kind_of(name: &str) -> Option<SecretKind> {
    let mut name = name.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
    if let Some((stem, last)) = name.rsplit_once('_')
        && is_any(last, &["prod", "production", "staging", "dev", "test", "value", "confirmation"])
    {
        name = stem;
    }
    // Git's setting names a public key.
    if name.eq_ignore_ascii_case("user.signingkey") {
        return None;
    }
    let letters = name.bytes().rev().filter(u8::is_ascii_alphanumeric).map(|b| b.to_ascii_lowercase());
    let last = letters.clone().next()?;
    let fits = |ending: &str| {
        ending.as_bytes().last() == Some(&last) && letters.clone().take(ending.len()).eq(ending.bytes().rev())
    };
    if let Some(&(kind, _)) = NAMES.iter().find(|(_, endings)| endings.iter().any(|ending| fits(ending))) {
        return Some(kind);
    }
    // These count only as a whole word: `bypass` and `monkey` do not.
    match name.rsplit(['_', '-', '.']).next()? {
        "PASS" | "PW" if name.contains('_') => Some(SecretKind::Password),
        word if is_any(word, &["pass", "pw"]) => Some(SecretKind::Token),
        "KEY" if !["PUBLIC", "CACHE", "IDEMPOTENCY"].iter().any(|open| name.contains(open)) => {
            Some(SecretKind::LongKey)
        }
        word if is_any(word, &["auth", "sig"]) || name.eq_ignore_ascii_case("x-amz-signature") => {
            Some(SecretKind::LongKey)
        }
        _ => None,
    }
}

fn is_any(word: &str, list: &[&str]) -> bool {
    list.iter().any(|listed| word.eq_ignore_ascii_case(listed))
}

/// What comes before the name that `text` ends with, and that name.
fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.trim_end_matches(in_name).len())
}

fn in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-' | '.')
}

fn is_capitals(name: &str) -> bool {
    !name.bytes().any(|byte| byte.is_ascii_lowercase())
}
