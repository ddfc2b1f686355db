//! Cuts text into the pieces that are encoded separately, as `tiktoken_rs::O200K_BASE_PAT_STR` does.
//! Compiling that pattern would take longer than a whole command.

use super::layout::Class::{Caseless, Lower, Mark, Number, Other, Space, Upper};
use super::tables::class;

pub fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let length = word(text, first)
            .or_else(|| number(text))
            .or_else(|| symbols(text))
            .unwrap_or_else(|| space(text));
        let (piece, rest) = text.split_at(length);
        text = rest;
        Some(piece)
    })
}

/// Letters, with the space or symbol before them and a contraction after them.
fn word(text: &str, first: char) -> Option<usize> {
    let after = |lead: usize, letters: fn(&str) -> Option<usize>| Some(lead + letters(&text[lead..])?);
    let end = match class(first) {
        Number => None,
        Space if is_newline(first) => None,
        Upper | Lower | Caseless => lowercase(text).or_else(|| capitals(text)),
        // A mark is tried as the leading symbol, and then as a letter.
        Mark => after(first.len_utf8(), lowercase).or_else(|| lowercase(text)),
        Space | Other => after(first.len_utf8(), lowercase).or_else(|| after(first.len_utf8(), capitals)),
    }?;
    Some(end + contraction(&text[end..]))
}

/// Any capitals, then at least one small letter. Caseless letters and marks count as either.
fn lowercase(text: &str) -> Option<usize> {
    let head = capitals(text).unwrap_or(0);
    match run(&text[head..], |c| matches!(class(c), Lower | Caseless | Mark)) {
        0 => positive(text[..head].trim_end_matches(|c| class(c) == Upper).len()),
        tail => Some(head + tail),
    }
}

fn capitals(text: &str) -> Option<usize> {
    positive(run(text, |c| matches!(class(c), Upper | Caseless | Mark)))
}

fn contraction(text: &str) -> usize {
    let Some(rest) = text.strip_prefix('\'') else { return 0 };
    // Ignoring case, Unicode also equates the long s with `s`.
    ["s", "ſ", "t", "re", "ve", "m", "ll", "d"]
        .into_iter()
        .find(|ending| rest.get(..ending.len()).is_some_and(|start| start.eq_ignore_ascii_case(ending)))
        .map_or(0, |ending| 1 + ending.len())
}

fn number(text: &str) -> Option<usize> {
    positive(text.chars().take(3).take_while(|&c| class(c) == Number).map(char::len_utf8).sum())
}

fn symbols(text: &str) -> Option<usize> {
    let lead = usize::from(text.starts_with(' '));
    let end = lead + positive(run(&text[lead..], |c| matches!(class(c), Other | Mark)))?;
    Some(end + run(&text[end..], |c| is_newline(c) || c == '/'))
}

/// White space up to its last line break. Without one, its last character is left to lead the next piece.
fn space(text: &str) -> usize {
    let blank = &text[..run(text, |c| class(c) == Space)];
    match (blank.rfind(is_newline), blank.char_indices().next_back()) {
        (Some(newline), _) => newline + 1,
        (None, Some((last, _))) if last > 0 && blank.len() < text.len() => last,
        _ => blank.len(),
    }
}

fn is_newline(character: char) -> bool {
    matches!(character, '\r' | '\n')
}

fn run(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|c| !belongs(c)).unwrap_or(text.len())
}

fn positive(length: usize) -> Option<usize> {
    (length > 0).then_some(length)
}
