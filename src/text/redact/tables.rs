//! Finds secrets in columns: beside a secret's name, below one, or in a line of a `.pgpass` file.

use super::assignments::kind_of;
use super::values::{self, Form, Secret, SecretKind, Value};

/// A comma separates too much else, so it counts only below a header.
const SEPARATORS: [&str; 5] = ["|", "│", "\t", "  ", ","];
const LONGEST_LABEL: usize = 40;

/// A table's first row.
struct Header {
    separator: &'static str,
    /// For each column, the kind of secret that its label names.
    kinds: Vec<Option<SecretKind>>,
}

pub fn find(text: &str) -> Vec<Secret> {
    let (mut found, mut header) = (Vec::new(), None::<Header>);
    let mut add = |cell: &str, kind: SecretKind| found.push(Secret::part_of(text, cell, kind));
    for line in text.lines() {
        pgpass(line).into_iter().for_each(|password| add(password, SecretKind::Password));
        let Some(separator) = SEPARATORS.into_iter().find(|it| line.trim().contains(it)) else {
            // A rule below the header is part of the table.
            header = header.filter(|_| !line.trim().is_empty() && !line.contains(char::is_alphanumeric));
            continue;
        };
        let cells = cells(line, separator);
        let above = header.as_ref().filter(|it| it.separator == separator && it.kinds.len() == cells.len());
        for (at, &cell) in cells.iter().enumerate() {
            let name = at.checked_sub(1).map(|at| cells[at]).filter(|it| separator != "," && is_name(it));
            let kind = above.and_then(|header| header.kinds[at]).or_else(|| kind_of(name?));
            kind.filter(|&kind| is_secret(cell, kind)).into_iter().for_each(|kind| add(cell, kind));
        }
        if above.is_none() && cells.iter().all(|cell| is_label(cell)) {
            header = Some(Header { separator, kinds: cells.iter().map(|cell| kind_of(cell)).collect() });
        }
    }
    found
}

fn cells<'l>(line: &'l str, separator: &str) -> Vec<&'l str> {
    let cells = line.split(separator).map(|cell| cell.trim().trim_matches(['"', '`']));
    cells.filter(|cell| !cell.is_empty() || separator != "  ").collect()
}

fn is_label(cell: &str) -> bool {
    cell.len() <= LONGEST_LABEL && cell.chars().all(|c| c.is_alphabetic() || " _-.".contains(c))
}

/// An option's name is followed by its help, and a name with spaces is a sentence.
fn is_name(cell: &str) -> bool {
    is_label(cell) && !cell.starts_with('-') && cell.split(' ').count() <= 3
}

/// Types, states and comments stand in columns too, so a word without a digit is no secret.
fn is_secret(cell: &str, kind: SecretKind) -> bool {
    let value = Value { text: cell, after: "", form: Form::Mention };
    cell.len() >= 6
        && !cell.contains(char::is_whitespace)
        && values::has_digit(cell)
        && cell.contains(char::is_alphabetic)
        && !cell.starts_with(['*', '['])
        && !values::is_type(cell)
        && !is_time_or_file(cell)
        && value.is_secret(kind)
}

/// `2024-05-01T10:00:00Z` or `src/token.rs:12`
fn is_time_or_file(cell: &str) -> bool {
    let fits = |(byte, shape): (u8, u8)| byte == shape || shape == b'0' && byte.is_ascii_digit();
    let is_time = cell.bytes().zip(*b"0000-00-00T00:").all(fits);
    let is_plain = cell.chars().all(|c| c.is_ascii_alphanumeric() || "/._-:".contains(c));
    is_time || is_plain && cell.rsplit_once('/').is_some_and(|(_, name)| name.contains('.'))
}

/// The password in `host:port:database:user:password`.
fn pgpass(line: &str) -> Option<&str> {
    const WORD_ENDS: [char; 5] = [' ', '\t', '"', '\'', '`'];
    memchr::memchr_iter(b':', line.as_bytes()).nth(3)?;
    // In the file itself, a quote is part of the password.
    let is_bare = !line.split(':').next()?.contains(WORD_ENDS);
    let is_named = line.contains("pgpass");
    let is_ipv6 = |word: &&str| word.chars().all(|c| c.is_ascii_hexdigit() || c == ':');
    line.split(&WORD_ENDS[..if is_bare { 2 } else { 5 }]).filter(|word| !is_ipv6(word)).find_map(|word| {
        // A file's name and a line number may come first, and a host may have colons of its own.
        let starts = std::iter::successors(Some(word), |rest| Some(rest.split_once(':')?.1));
        starts.take(10).find_map(|fields| password_in(fields, is_named))
    })
}

fn password_in(fields: &str, is_file_named: bool) -> Option<&str> {
    let [host, port, database, user, password] = fields.splitn(5, ':').collect::<Vec<_>>()[..] else {
        return None;
    };
    let is_plain = |field: &str| {
        field == "*"
            || field.contains(|c: char| c.is_ascii_alphabetic())
                && field.chars().all(|c| c.is_ascii_alphanumeric() || "_-.@".contains(c))
    };
    // `file:line:` starts a line of many tools, so any other port needs the file's name nearby.
    let is_usual =
        port.contains("5432") || matches!(port.parse(), Ok(5433..=5439 | 6432 | 6543 | 25060 | 26257));
    let is_port = port == "*" || port.parse::<u16>().is_ok() && (is_usual || is_file_named);
    let is_secret = password.len() >= 3 && !values::is_placeholder(password) && !values::is_dummy(password);
    let is_host = host.contains(|c: char| !c.is_ascii_digit());
    (is_host && is_port && is_plain(database) && is_plain(user) && is_secret).then_some(password)
}
