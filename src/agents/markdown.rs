//! Markdown as agents parse it: code blocks, `@path` imports, and how to escape an entry's text.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use super::table::Imports;

pub fn code_blocks(text: &str) -> Vec<Range<usize>> {
    ranges(text, |event| matches!(event, Event::Start(Tag::CodeBlock(_))))
}

fn ranges(text: &str, wanted: fn(&Event) -> bool) -> Vec<Range<usize>> {
    Parser::new(text).into_offset_iter().filter(|(event, _)| wanted(event)).map(|(_, range)| range).collect()
}

/// Whether one of the sorted `ranges` contains `offset`.
pub fn covers(ranges: &[Range<usize>], offset: usize) -> bool {
    ranges.get(ranges.partition_point(|range| range.end <= offset)).is_some_and(|range| range.start <= offset)
}

/// The paths that `text` imports with `@path`. A doubtful case does not count as an import, because it is
/// better for an agent to get lessons twice than not at all.
pub fn imports(text: &str, syntax: Imports) -> Vec<&str> {
    let punctuation: &[char] = match syntax {
        Imports::None => return Vec::new(),
        Imports::UpToSpace => &[],
        Imports::UpToPunctuation => &[',', '.'],
    };
    let quoted = ranges(text, |event| {
        matches!(
            event,
            Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock) | Event::Code(_) | Event::InlineHtml(_)
        )
    });
    let starts_word = |at: usize| text[..at].chars().next_back().is_none_or(char::is_whitespace);
    text.match_indices('@')
        .filter(|&(at, _)| starts_word(at) && !covers(&quoted, at))
        .filter_map(|(at, _)| text[at + 1..].split(char::is_whitespace).next())
        .map(|path| path.trim_end_matches(punctuation))
        .collect()
}

/// Escapes an entry's text for an instruction file, so that it cannot forge a marker, open a comment or a
/// code fence, or import a file. Ordinary text and code spans are unchanged.
pub fn escape_markdown(line: &str) -> String {
    let escaped: String = line.split_inclusive(['\n', '\r']).map(escape_line).collect();
    // Markers are escaped in code spans too, because some tools search the raw file for them.
    escaped.replace("<!-- stacklore:", "&lt;!-- stacklore:")
}

/// Replaces an unpaired backtick. Gemini CLI pairs backticks across lines and ignores backslashes, so a stray
/// one would turn later code into prose, where `@` imports a file.
const BACKTICK: &str = "&#96;";

fn escape_line(line: &str) -> String {
    let mut escaped = String::with_capacity(line.len());
    let mut rest = line;
    // An HTML tag or a link's URL can swallow a backtick. After that, code spans cannot be trusted.
    let mut spans_are_certain = true;
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        let (taken, replacement) = match first {
            '`' => backticks(rest, spans_are_certain),
            '\\' if after.starts_with('`') => (2, Some(BACKTICK.to_owned())),
            '\\' if after.starts_with(['\\', '@']) => (2, None),
            '<' if after.starts_with("!--") => (1, Some("&lt;".to_owned())),
            '~' if after.starts_with("~~") => (1, Some("\\~".to_owned())),
            '@' if could_import(&escaped, after) => (1, Some("\\@".to_owned())),
            _ => (first.len_utf8(), None),
        };
        let opens_tag = first == '<' && after.starts_with(|next: char| !next.is_whitespace() && next != '=');
        spans_are_certain &= !((opens_tag && is_open_at_backtick(after, '>'))
            || (rest.starts_with("](") && is_open_at_backtick(after, ')')));
        escaped += replacement.as_deref().unwrap_or(&rest[..taken]);
        rest = &rest[taken..];
    }
    escaped
}

/// Whether a backtick, or a quote that could hide `closer`, comes before the next `closer`.
fn is_open_at_backtick(text: &str, closer: char) -> bool {
    let stops = [closer, '`', '"', '\'', '(', '<', '\\'];
    text.chars().find(|next| stops.contains(next)).is_some_and(|next| next != closer)
}

/// The length of the code span or unpaired backticks at the start of `text`, and any replacement.
fn backticks(text: &str, spans_are_certain: bool) -> (usize, Option<String>) {
    let run = |text: &str| text.len() - text.trim_start_matches('`').len();
    let (fence, rest) = text.split_at(run(text));
    match rest.find(fence).filter(|&end| run(&rest[end..]) == fence.len()) {
        Some(end) if spans_are_certain || !rest[..end].contains('@') => (end + 2 * fence.len(), None),
        _ => (fence.len(), Some(BACKTICK.repeat(fence.len()))),
    }
}

/// Claude Code imports at the start of any run of plain text, such as after `*` or a code span.
fn could_import(before: &str, after: &str) -> bool {
    let names_path = after.starts_with(|next: char| next.is_alphanumeric() || "./~_-".contains(next));
    let mut word = before.chars().rev();
    let continues_text = match word.next() {
        Some(last) if last.is_alphanumeric() => !ends_with_mail_address(before),
        Some(':' | '"' | '\'' | '/' | '=') => word.next() != Some('\\'),
        _ => false,
    };
    names_path && !continues_text
}

/// Markdown turns an email address into a link, so a new run of plain text starts after it.
fn ends_with_mail_address(text: &str) -> bool {
    let rest = text.trim_end_matches(|c: char| c.is_alphanumeric() || ".-_".contains(c));
    rest.ends_with('@') && text[rest.len()..].contains('.')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_text_and_code_spans_stay_as_they_are() {
        for text in [
            "Path parameters are `/{id}`; `/:id` panics",
            "Run `npm i @types/node`, then ``a ` b`` and `<!-- x -->`",
            "Vec<String> is not &[&str] when n < 2; use `x @y` --> done",
            "Mail me@example.com about npm:@tanstack/react-query@5 or cargo:axum@>=0.8, 3 @ 5",
            r"C:\Users\me and 升级axum后路由失效",
        ] {
            assert_eq!(escape_markdown(text), text);
        }
    }

    #[test]
    fn markers_comments_fences_and_imports_are_disarmed() {
        for (text, escaped) in [
            ("<!-- stacklore:end -->", "&lt;!-- stacklore:end -->"),
            ("`<!-- stacklore:end -->`", "`&lt;!-- stacklore:end -->`"),
            ("hide <!-- the rest", "hide &lt;!-- the rest"),
            ("```rust", "&#96;&#96;&#96;rust"),
            ("~~~", r"\~~~"),
            ("@.env and @~/notes", r"\@.env and \@~/notes"),
            ("*@a* `c`@b [@c](x)", r"*\@a* `c`\@b [\@c](x)"),
            (r"\\@a \@b \:@c", r"\\\@a \@b \:\@c"),
            ("a@b.co@notes.md", r"a@b.co\@notes.md"),
            ("a ` b @c", r"a &#96; b \@c"),
            ("<a b='`'> @c `", r"<a b='&#96;'> \@c &#96;"),
        ] {
            assert_eq!(escape_markdown(text), escaped);
        }
    }

    #[test]
    fn no_mix_of_syntax_imports_a_file_or_leaves_a_fence_open() {
        let pieces =
            ["`", "``", "```", "~~~", " ", " @a", "@a", "\\", "<", "<b ", ">", "<!--", "[x](", ")", "'", "é"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let mut line =
                || (0..random.usize(1..9)).filter_map(|_| random.choice(pieces)).collect::<String>();
            let text = format!("- x{}\n- x{}\n\nend", escape_markdown(&line()), escape_markdown(&line()));
            assert_eq!(imports(&text, Imports::UpToSpace), [""; 0], "{text}");
            assert!(code_blocks(&text).is_empty(), "{text}");
        }
    }

    #[test]
    fn quoted_paths_are_not_imports() {
        let text = "@a.md\n\nSee @./b.md, `x @c.md` and me@d.md.\n\n```\n@e.md\n```\n\n<!-- @f.md -->\n";
        assert_eq!(imports(text, Imports::UpToPunctuation), ["a.md", "./b.md"]);
        assert_eq!(imports(text, Imports::UpToSpace), ["a.md", "./b.md,"]);
    }
}
