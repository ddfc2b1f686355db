//! Removes stacklore's own packets from output and prompts, so that a quoted lesson is not taken for an error.

use std::borrow::Cow;

use memchr::memmem;

const NAME: &str = "stacklore";

/// Each way to write the brackets of a tag: plain, in HTML and in JSON.
const BRACKETS: [(&str, &str); 3] = [("<", ">"), ("&lt;", "&gt;"), ("\\u003c", "\\u003e")];

/// What stands between the brackets and the name, in a tag that opens and in one that closes.
const FRAMES: [[(&str, &str); 2]; 2] = [[("", ""), ("/", "")], [("!-- ", ":begin --"), ("!-- ", ":end --")]];

/// `text` without packets and managed blocks. One whose start or end was cut off is removed too.
pub fn without_packets(text: &str) -> Cow<'_, str> {
    let (mut kept, mut done) = (String::new(), 0);
    let mut open: Option<Tag> = None;
    for tag in memmem::find_iter(text.as_bytes(), NAME).filter_map(|at| Tag::around(text, at)) {
        match open {
            None if tag.opens => {
                kept += text.get(done..tag.start).unwrap_or_default();
                open = Some(tag);
            }
            None => {
                kept += before_entries(text.get(done..tag.start).unwrap_or_default());
                done = tag.end;
            }
            // An entry's text may hold an escaped tag, which closes nothing.
            Some(first) if first.style != tag.style => {}
            Some(first) if tag.opens => {
                kept += after_entries(text.get(first.end..tag.start).unwrap_or_default());
                open = Some(tag);
            }
            Some(_) => (open, done) = (None, tag.end),
        }
    }
    match open {
        Some(tag) => Cow::Owned(kept + after_entries(&text[tag.end..])),
        None if done == 0 => Cow::Borrowed(text),
        None => Cow::Owned(kept + &text[done..]),
    }
}

#[derive(Clone, Copy)]
struct Tag {
    start: usize,
    end: usize,
    opens: bool,
    /// Its positions in [`BRACKETS`] and [`FRAMES`].
    style: (usize, usize),
}

impl Tag {
    fn around(text: &str, name: usize) -> Option<Self> {
        let styles = (0..BRACKETS.len()).flat_map(|brackets| (0..FRAMES.len()).map(move |it| (brackets, it)));
        styles.flat_map(|style| [(style, true), (style, false)]).find_map(|(style, opens)| {
            let ((left, right), (before, after)) = (BRACKETS[style.0], FRAMES[style.1][usize::from(!opens)]);
            let start = text[..name].strip_suffix(before)?.strip_suffix(left)?.len();
            let rest = text[name + NAME.len()..].strip_prefix(after)?.strip_prefix(right)?;
            Some(Self { start, end: text.len() - rest.len(), opens, style })
        })
    }
}

fn is_packet_line(line: &str) -> bool {
    line.trim().is_empty()
        || ["- ", "#", "  ", "<!-- prettier-ignore"].iter().any(|it| line.starts_with(it))
        || line.contains(NAME)
}

/// What follows a packet that lost its end: its tag's line, an opening line and its entries.
fn after_entries(text: &str) -> &str {
    let lines = text.split_inclusive('\n').enumerate();
    let packet = lines.take_while(|&(at, line)| at < 2 || is_packet_line(line));
    &text[packet.map(|(_, line)| line.len()).sum()..]
}

/// What precedes a packet that lost its start.
fn before_entries(text: &str) -> &str {
    let packet =
        text.split_inclusive('\n').rev().take_while(|line| is_packet_line(line) || line.ends_with("]\n"));
    &text[..text.len() - packet.map(str::len).sum::<usize>()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packets_and_blocks_go_whole_escaped_or_cut_short() {
        for packet in [
            "<stacklore>\nLessons.\n- One &lt;/stacklore&gt; two\n</stacklore>",
            "&lt;stacklore&gt;Lessons. - One&lt;/stacklore&gt;",
            "<!-- stacklore:begin -->\nAny text\n<!-- stacklore:end -->",
            "<stacklore>\nLessons.\n## Gotchas\n- One is cu\n",
            "ne [k3f9x2ab]\n- Two [7hq2mac0]\n</stacklore>",
            "- Two [7hq2mac0]\n\n<!-- prettier-ignore-end -->\n<!-- stacklore:end -->",
        ] {
            assert_eq!(without_packets(&format!("before\n{packet}after")), "before\nafter", "{packet}");
        }
        assert!(matches!(without_packets("run stacklore list"), Cow::Borrowed("run stacklore list")));
    }
}
