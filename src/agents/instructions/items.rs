//! Reads the lessons back from a block or a packet, which a Markdown formatter may have rewritten.

/// Each top-level list item without its bullet, including the lines that continue it.
pub fn list_items(text: &str) -> Vec<&str> {
    let mut items: Vec<std::ops::Range<usize>> = Vec::new();
    let (mut start, mut is_open, mut follows_blank_line) = (0, false, false);
    for line in text.split_inclusive('\n') {
        let (end, is_blank) = (start + line.trim_end().len(), line.trim().is_empty());
        if ["- ", "* ", "+ "].iter().any(|bullet| line.starts_with(bullet)) && end > start + 2 {
            items.push(start + 2..end);
            is_open = true;
        } else if !is_blank {
            is_open &= line.starts_with([' ', '\t']) || !(follows_blank_line || line.starts_with(['#', '<']));
            items.last_mut().filter(|_| is_open).into_iter().for_each(|item| item.end = end);
        }
        (start, follows_blank_line) = (start + line.len(), is_blank);
    }
    items.into_iter().map(|item| &text[item]).collect()
}

/// `text` without what escaping or a formatter may change: escapes, backticks, the choice between `*` and
/// `_`, and any white space that does not part two words. Other punctuation stays, since `<` is not `>`.
pub fn without_layout(text: &str) -> String {
    let text = text.replace("&lt;", "<").replace("&#96;", "`");
    let (mut plain, mut follows_space) = (String::with_capacity(text.len()), false);
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        if c.is_whitespace() {
            follows_space = true;
        } else if c != '`' && !(c == '\\' && chars.peek().is_some_and(char::is_ascii_punctuation)) {
            let follows_word = plain.ends_with(|last: char| last.is_ascii_alphanumeric());
            plain.extend((follows_space && follows_word && c.is_ascii_alphanumeric()).then_some(' '));
            plain.push(if c == '*' { '_' } else { c });
            follows_space = false;
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_ends_at_the_next_item_heading_comment_or_paragraph() {
        let text = "Opening\n- a\n  | b\n* c\nd\n\n  e\n### Next\n- f\n\nFooter\n- g\r\n<!-- end -->\n";
        assert_eq!(list_items(text), ["a\n  | b", "c\nd\n\n  e", "f", "g"]);
    }

    #[test]
    fn layout_is_ignored_and_words_and_symbols_are_not() {
        assert_eq!(
            without_layout("Use *a* or\n  b_c \\[x\\] &lt;!--"),
            without_layout("Use _a_ or b\\_c [x] <!--")
        );
        for (one, other) in
            [("/{id}", "/:id"), (">=2", "<=2"), ("np.float_", "np.float"), ("a b", "ab"), ("\\d", "d")]
        {
            assert_ne!(without_layout(one), without_layout(other));
        }
    }
}
