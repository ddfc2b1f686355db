//! Finds the names that a lesson's text plainly says are gone. Where there is doubt, it finds none.

use super::has_word;

/// What follows a name that is gone, after any of the [`AUXILIARIES`].
const GONE: [&str; 13] = [
    "gone",
    "removed",
    "renamed",
    "moved to",
    "moved out of",
    "replaced by",
    "no longer exported",
    "no longer available",
    "no longer exists",
    "no longer exist",
    "no longer in",
    "no longer part of",
    "now called",
];
const AUXILIARIES: [&str; 9] = ["is", "are", "was", "were", "has", "have", "been", "both", "all"];
/// What comes before a name that is gone.
const NO_LONGER: [&str; 4] = ["exports", "export", "ships", "provides"];
/// What a name may be called, and whether code reaches such a thing by its path.
const NOUNS: [(&str, bool); 12] = [
    ("module", true),
    ("function", true),
    ("class", true),
    ("export", true),
    ("hook", true),
    ("component", true),
    ("method", false),
    ("option", false),
    ("argument", false),
    ("parameter", false),
    ("feature", false),
    ("setting", false),
];
const CONDITIONS: [&str; 10] =
    ["if", "when", "unless", "after", "once", "while", "only", "without", "until", "except"];
const FILE_ENDINGS: [&str; 9] = [".py", ".js", ".ts", ".rs", ".go", ".json", ".toml", ".cfg", ".mod"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Gone {
    /// As the text spells it, with a keyword argument as its last name.
    pub path: String,
    /// False for an option, a feature or a method whose owner the text does not give.
    pub is_importable: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Token<'t> {
    Code(&'t str),
    Word(&'t str),
}

/// Whether `text` says that something is gone, whatever that is.
pub fn tells_of_removal(text: &str) -> bool {
    ["gone", "removed", "renamed", "moved", "dropped", "no longer"].iter().any(|it| has_word(text, it))
}

pub fn gone_in(text: &str) -> Vec<Gone> {
    let clauses = clauses(text);
    let is_plain = |it: &&Vec<Token>| !it.iter().any(|token| CONDITIONS.iter().any(|it| is_word(token, it)));
    let gone = |clause: &Vec<Token>| as_subjects(clause).or_else(|| as_objects(clause)).unwrap_or_default();
    clauses.iter().filter(is_plain).flat_map(gone).collect()
}

fn clauses(text: &str) -> Vec<Vec<Token<'_>>> {
    let (mut clauses, mut clause) = (Vec::new(), Vec::new());
    for (position, piece) in text.split('`').enumerate() {
        if position % 2 == 1 {
            clause.push(Token::Code(piece));
            continue;
        }
        for chunk in piece.split_whitespace() {
            let word = chunk.trim_end_matches([',', '.', ':', ';']);
            let is_code = word.contains(['.', '_', ':']) && word.starts_with(char::is_alphabetic)
                || word.starts_with(char::is_lowercase) && word.contains(char::is_uppercase);
            if !word.is_empty() {
                clause.push(if is_code { Token::Code(word) } else { Token::Word(word) });
            }
            if chunk.ends_with(['.', ':', ';']) {
                clauses.push(std::mem::take(&mut clause));
            }
        }
    }
    clauses.push(clause);
    clauses
}

/// "`a.b` and `a.c` are gone"
fn as_subjects(clause: &[Token]) -> Option<Vec<Gone>> {
    let is_version = |it: &Token| matches!(it, Token::Word(it) if it.contains(|c: char| c.is_ascii_digit()));
    let mut rest = clause;
    if after(rest, "in").or(after(rest, "since")).is_some() {
        rest = &rest[rest.iter().take(3).position(is_version)? + 1..];
    }
    let (subjects, mut rest) = list(after(rest, "the").unwrap_or(rest));
    let noun =
        NOUNS.iter().find_map(|it| Some((after(rest, it.0).or(after(rest, &format!("{}s", it.0)))?, it.1)));
    let mut is_importable = noun.is_none_or(|it| it.1);
    rest = noun.map_or(rest, |it| it.0);
    if let ([old], Some([Token::Code(new), ..])) = (&subjects[..], after(rest, "is now")) {
        // Only a new name in the same place tells this from "`x` is now `None`".
        let (old, new) = (path_in(old)?, path_in(new)?);
        let is_renamed = old != new && owner_of(&old).is_some() && owner_of(&old) == owner_of(&new);
        return is_renamed.then(|| vec![Gone { path: old, is_importable }]);
    }
    let is_passive = rest.first().is_some_and(|first| AUXILIARIES.iter().any(|it| is_word(first, it)));
    while let Some(next) = AUXILIARIES.iter().find_map(|it| after(rest, it)) {
        rest = next;
    }
    let (phrase, rest) = GONE.iter().find_map(|it| Some((*it, after(rest, it)?)))?;
    // "`a.b` removed the check" is about something else.
    if !is_passive && !phrase.contains(' ') && !rest.is_empty() && after(rest, "to").is_none() {
        return None;
    }
    let place = ["from", "on", "in"].iter().find_map(|it| after(rest, it));
    let owner = match place.or((phrase.ends_with(" of") || phrase.ends_with(" in")).then_some(rest)) {
        Some([Token::Code(owner), ..]) => Some(path_in(owner)?),
        Some(place) if place.iter().take(2).any(is_version) => None,
        Some([Token::Word(owner)]) => Some((*owner).to_owned()),
        Some(_) => return None,
        None => None,
    };
    is_importable |= matches!(place, Some([Token::Code(_), ..]));
    Some(with_owner(&subjects, owner, is_importable))
}

/// "gizmo no longer exports `a` or `b`"
fn as_objects(clause: &[Token]) -> Option<Vec<Gone>> {
    let (at, rest) = (0..clause.len()).find_map(|at| Some((at, after(&clause[at..], "no longer")?)))?;
    let (objects, rest) = list(NO_LONGER.iter().find_map(|it| after(rest, it))?);
    let owner = match clause[..at] {
        [.., Token::Code(owner)] => Some(path_in(owner)?),
        _ => None,
    };
    rest.is_empty().then(|| with_owner(&objects, owner, true))
}

/// A bare name belongs to `owner`, or else to the owner of the name before it, as in "`a.b` and `c`".
fn with_owner(spans: &[&str], owner: Option<String>, is_importable: bool) -> Vec<Gone> {
    let (mut gone, mut sibling) = (Vec::new(), None::<String>);
    for mut path in spans.iter().filter_map(|it| path_in(it)) {
        if let Some(own) = owner_of(&path) {
            sibling = Some(own.to_owned());
        } else if let Some(owner) = &owner {
            path = format!("{owner}.{path}");
        } else if let Some(sibling) = &sibling {
            // A type is not inside another type.
            let is_type =
                |name: &str| name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
            if !(is_type(&path)
                && is_type(sibling.rsplit(['.', ':']).find(|it| !it.is_empty()).unwrap_or("")))
            {
                path = format!("{sibling}{path}");
            }
        }
        gone.push(Gone { path, is_importable });
    }
    gone
}

/// With the separator that follows it.
fn owner_of(path: &str) -> Option<&str> {
    path.rfind(['.', ':']).map(|at| &path[..=at])
}

/// The path in `a.b`, `a.b()` or `a.b(key=…)`. Of a call with other arguments, only that use may be gone.
fn path_in(code: &str) -> Option<String> {
    let (path, arguments) =
        code.split_once('(').map_or(Some((code, "")), |it| Some((it.0, it.1.strip_suffix(')')?)))?;
    let path = match arguments.split_once('=') {
        Some((key, value)) if !value.contains(',') && !value.starts_with(['"', '\'']) => {
            ["...", "…", "", key].contains(&value).then(|| format!("{path}.{key}"))?
        }
        _ => ["", "...", "…"].contains(&arguments).then(|| path.to_owned())?,
    };
    let is_path = path.len() > 2
        && (path.starts_with(|c: char| c.is_alphabetic() || c == '_')
            || path.starts_with('@') && path.contains('/'))
        && path.ends_with(|c: char| c.is_alphanumeric() || c == '_')
        && path.chars().all(|c| c.is_alphanumeric() || "_-.:/@$".contains(c))
        && !FILE_ENDINGS.iter().any(|it| path.ends_with(it));
    is_path.then_some(path)
}

/// The code at the start of `tokens`, and what follows it.
fn list<'t, 's>(mut tokens: &'s [Token<'t>]) -> (Vec<&'t str>, &'s [Token<'t>]) {
    let mut items = Vec::new();
    while let [Token::Code(code), rest @ ..] | [Token::Word("and" | "or"), Token::Code(code), rest @ ..] =
        tokens
    {
        items.push(*code);
        tokens = rest;
    }
    (items, tokens)
}

fn after<'t, 's>(tokens: &'s [Token<'t>], phrase: &str) -> Option<&'s [Token<'t>]> {
    phrase
        .split(' ')
        .try_fold(tokens, |rest, word| Some(rest.split_first().filter(|it| is_word(it.0, word))?.1))
}

fn is_word(token: &Token, word: &str) -> bool {
    matches!(token, Token::Word(own) if own.eq_ignore_ascii_case(word))
}
