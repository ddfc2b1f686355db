//! The managed block in the bytes of one file. No byte outside it is decoded and written back.

use std::ops::Range;

use crate::agents::markdown;
use crate::error::{Error, Result};
use crate::files::{self, Encoding};

pub const BEGIN: &str = "<!-- stacklore:begin -->";
pub const END: &str = "<!-- stacklore:end -->";

/// An instruction file whose markers are sound.
pub struct Document {
    bytes: Vec<u8>,
    encoding: Encoding,
    mark: usize,
    /// The text with one ASCII character for each code unit, so that offsets map back to bytes.
    outline: String,
    /// From the start of the begin marker to the end of the end marker.
    block: Option<Range<usize>>,
    ends_in_fence: bool,
}

/// Where a file that has no block gets one.
#[derive(Clone, Copy)]
pub enum Place {
    Top,
    Bottom,
}

/// A file of ours alone.
pub fn new_file(front_matter: &str, body: &str) -> Vec<u8> {
    format!("{front_matter}{}\n", framed(body)).into_bytes()
}

fn framed(body: &str) -> String {
    let lines: Vec<&str> = [BEGIN].into_iter().chain(body.trim_end().lines()).chain([END]).collect();
    lines.join("\n")
}

impl Document {
    /// `name` is what an error calls the file.
    pub fn parse(name: &str, bytes: Vec<u8>) -> Result<Self> {
        files::check_encoding(&bytes).map_err(|cause| Error::io("read", name.as_ref(), &cause))?;
        let (encoding, mark) = Encoding::sniff(&bytes);
        let outline = outline(&bytes[mark..], encoding);
        // A fence that is never closed takes in a paragraph added at the end.
        let mut code = markdown::code_blocks(&format!("{}\n\nx", with_line_feeds(&outline)));
        let open_fence = code.pop_if(|last| last.end > outline.len() + 2).map(|fence| fence.start);
        let block = find_block(&outline, &code, open_fence).map_err(|(offset, error)| {
            let line = with_line_feeds(&outline[..offset]).matches('\n').count() + 1;
            error.at(format_args!("{name}:{line}"))
        })?;
        Ok(Self { bytes, encoding, mark, outline, block, ends_in_fence: open_fence.is_some() })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn has_block(&self) -> bool {
        self.block.is_some()
    }

    /// Whether the file is as [`new_file`] made it, whatever is in its block.
    pub fn is_only_ours(&self, front_matter: &str) -> bool {
        self.block.as_ref().is_some_and(|block| {
            self.outline[..block.start].lines().eq(front_matter.lines())
                && self.outline[block.end..].trim().is_empty()
        })
    }

    /// The file with `body` in its block.
    pub fn with(&self, body: &str, place: Place) -> Vec<u8> {
        let framed = framed(body);
        let end = self.outline.len();
        match (&self.block, place) {
            (Some(block), _) => self.splice(block.clone(), &framed),
            (None, Place::Bottom) if !self.ends_in_fence => {
                // The file keeps its lack of a final line end, so that removal can tell.
                let is_ended = end == 0 || line_end_before(&self.outline) > 0;
                self.splice(
                    end..end,
                    &if is_ended { format!("\n{framed}\n") } else { format!("\n\n{framed}") },
                )
            }
            (None, _) => self.splice(self.top()..self.top(), &format!("{framed}\n\n")),
        }
    }

    /// The file without its block and the blank line that came with it.
    pub fn without(&self) -> Vec<u8> {
        let Some(block) = &self.block else { return self.bytes.clone() };
        let back = |at: usize| at - line_end_before(&self.outline[..at]);
        let forward = |at: usize| at + line_end_after(&self.outline[at..]);
        let past = forward(block.end);
        let follows_blank_line = back(block.start) == 0 || back(back(block.start)) < back(block.start);
        let range = if block.start == self.top() {
            block.start..forward(past)
        } else if past == block.end {
            back(back(block.start))..past
        } else if follows_blank_line {
            back(block.start)..past
        } else {
            block.start..past
        };
        self.splice(range, "")
    }

    /// The start of the text, below any front matter.
    fn top(&self) -> usize {
        let mut lines = lines(&self.outline);
        let is_rule = |line: &Range<usize>| self.outline[line.clone()].trim_end() == "---";
        let closing = lines.next().filter(is_rule).and_then(|_| lines.find(is_rule));
        let below = closing.and_then(|_| lines.next()).map(|line| line.start);
        // Text between two rules that holds a fence or a comment, our own included, is no front matter.
        let is_front_matter =
            |&end: &usize| !["```", "~~~", "<!--"].iter().any(|sign| self.outline[..end].contains(sign));
        below.filter(is_front_matter).unwrap_or(0)
    }

    fn splice(&self, range: Range<usize>, text: &str) -> Vec<u8> {
        let width = if self.encoding == Encoding::Utf8 { 1 } else { 2 };
        let offset = |unit: usize| self.mark + unit * width;
        let encoded = self.encoding.encode(&text.replace('\n', self.line_end()));
        [&self.bytes[..offset(range.start)], &encoded, &self.bytes[offset(range.end)..]].concat()
    }

    /// The line end of the begin marker, else that of the first line.
    fn line_end(&self) -> &str {
        let text = &self.outline[self.block.as_ref().map_or(0, |block| block.start)..];
        text.find(['\r', '\n']).map_or("\n", |at| &text[at..at + line_end_after(&text[at..])])
    }
}

fn outline(bytes: &[u8], encoding: Encoding) -> String {
    let ascii = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii).map_or('x', char::from);
    let pairs = bytes.as_chunks().0.iter().copied();
    match encoding {
        Encoding::Utf8 => bytes.iter().copied().map(u16::from).map(ascii).collect(),
        Encoding::Utf16Le => pairs.map(u16::from_le_bytes).map(ascii).collect(),
        Encoding::Utf16Be => pairs.map(u16::from_be_bytes).map(ascii).collect(),
    }
}

/// `outline` with every line ended by `\n`, and no offset moved.
fn with_line_feeds(outline: &str) -> String {
    outline.replace("\r\n", " \n").replace('\r', "\n")
}

fn line_end_before(text: &str) -> usize {
    if text.ends_with("\r\n") { 2 } else { usize::from(text.ends_with(['\r', '\n'])) }
}

fn line_end_after(text: &str) -> usize {
    if text.starts_with("\r\n") { 2 } else { usize::from(text.starts_with(['\r', '\n'])) }
}

/// Each line, without its line end.
fn lines(text: &str) -> impl Iterator<Item = Range<usize>> {
    let line_at =
        |start: usize| start..text[start..].find(['\r', '\n']).map_or(text.len(), |len| start + len);
    std::iter::successors(Some(line_at(0)), move |line| {
        (line.end < text.len()).then(|| line_at(line.end + line_end_after(&text[line.end..])))
    })
}

/// The block, or the offset of a damaged marker and what is wrong with it.
fn find_block(
    outline: &str,
    code: &[Range<usize>],
    open_fence: Option<usize>,
) -> Result<Option<Range<usize>>, (usize, Error)> {
    let damaged = |offset: usize, problem: &str| {
        let hint = format!("leave one `{BEGIN}` line and then one `{END}` line, or delete the whole block");
        Err((offset, Error::new(problem).with_hint(hint)))
    };
    let (mut begin, mut end) = (None, None);
    for line in lines(outline) {
        let text = outline[line.clone()].trim();
        let is_meant = text.strip_prefix("<!--").is_some_and(|comment| {
            ["stacklore:begin", "stacklore:end"].iter().any(|name| comment.trim_start().starts_with(name))
        });
        if !is_meant || markdown::covers(code, line.end - 1) {
            continue;
        }
        if let Some(fence) = open_fence.filter(|&fence| fence < line.start) {
            return Err((
                fence,
                Error::new("this open code fence hides a stacklore marker").with_hint("close it"),
            ));
        }
        match (text, begin, end) {
            (BEGIN, None, _) => begin = Some(line.start),
            (END, Some(_), None) => end = Some(line.end),
            (BEGIN, ..) => return damaged(line.start, "a second stacklore begin marker"),
            (END, None, _) => {
                return damaged(line.start, "a stacklore end marker with no begin marker before it");
            }
            (END, ..) => return damaged(line.start, "a second stacklore end marker"),
            _ => {
                return damaged(
                    line.start,
                    "a stacklore marker is altered, or shares its line with other text",
                );
            }
        }
    }
    match (begin, end) {
        (Some(begin), None) => damaged(begin, "a stacklore begin marker with no end marker after it"),
        _ => Ok(begin.zip(end).map(|(begin, end)| begin..end)),
    }
}

/// Writing a block twice changes nothing more, and no byte outside it ever changes.
#[cfg(fuzzing)]
pub fn fuzz(bytes: &[u8]) {
    let Ok(before) = Document::parse("file", bytes.to_vec()) else { return };
    for place in [Place::Top, Place::Bottom] {
        // A block that could not be found again is refused by the caller.
        let written = Document::parse("file", before.with("- a lesson", place));
        let Some(after) = written.ok().filter(Document::has_block) else { continue };
        assert_eq!(after.with("- a lesson", place), after.bytes());
        assert_eq!(after.without(), before.without());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(bytes: impl Into<Vec<u8>>) -> Document {
        Document::parse("AGENTS.md", bytes.into()).unwrap()
    }

    #[test]
    fn adding_changing_and_removing_a_block_gives_back_every_byte() {
        let pieces = ["# Título", "路由", "\n", "\n", "\n\n", "---\n", "```\n", "- a", "    b", " ", "<!--"];
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..3000 {
            let text: String = (0..random.usize(..8)).filter_map(|_| random.choice(pieces)).collect();
            let text = text.replace('\n', random.choice(["\n", "\r\n", "\r"]).unwrap());
            let before = match random.u8(..5) {
                0 => Encoding::Utf16Le.encode(&format!("\u{feff}{text}")),
                1 => Encoding::Utf16Be.encode(&format!("\u{feff}{text}")),
                2 => format!("\u{feff}{text}").into_bytes(),
                3 => [b"caf\xE9 ", text.as_bytes()].concat(),
                _ => text.clone().into_bytes(),
            };
            let place = random.choice([Place::Top, Place::Bottom]).unwrap();
            let added = parse(parse(before.clone()).with("- old", place));
            let changed = parse(added.with("- é\n- 路由\n", place));
            assert!(files::decode(changed.bytes.clone()).contains(&format!("{BEGIN}\n- é\n- 路由\n{END}")));
            assert_eq!(changed.with("- é\n- 路由", place), changed.bytes, "{text:?}");
            assert_eq!(changed.without(), before, "{text:?}");
        }
    }

    #[test]
    fn the_block_takes_the_line_ends_of_the_file() {
        let written = parse("# Rules\r\n").with("a\nb\n", Place::Bottom);
        assert_eq!(written, format!("# Rules\r\n\r\n{BEGIN}\r\na\r\nb\r\n{END}\r\n").as_bytes());
    }

    #[test]
    fn a_damaged_marker_is_an_error_with_its_line() {
        for (text, line) in [
            (format!("a\r\n{BEGIN}\r\nb\r\n"), 2),
            (format!("a\nb\n{END}\n"), 3),
            (format!("{END}\n{BEGIN}\n"), 1),
            (format!("{BEGIN}\n{BEGIN}\n{END}\n"), 2),
            (format!("{BEGIN}\n{END}\n{END}\n"), 3),
            (format!("{BEGIN}\n{END}\n{BEGIN}\n{END}\n"), 3),
            (format!("{BEGIN} mine\n{END} mine\n"), 1),
            (format!("a\n\n```\n{BEGIN}\n{END}\n"), 3),
        ] {
            let error = Document::parse("AGENTS.md", text.clone().into()).err().unwrap();
            assert!(error.message().starts_with(&format!("AGENTS.md:{line}: ")), "{text:?}: {error}");
        }
    }

    #[test]
    fn quoted_markers_are_not_markers() {
        for text in [
            format!("```md\n{BEGIN}\n{END}\n```\n"),
            format!("- like so:\r\n  ~~~\r\n  {BEGIN}\r\n  ~~~\r\n"),
            format!("Like so:\n\n    {BEGIN}\n"),
            format!("Never edit below `{BEGIN}`.\n"),
        ] {
            let written = parse(text.clone()).with("a", Place::Bottom);
            assert!(written.starts_with(text.as_bytes()) && parse(written).has_block(), "{text}");
        }
    }
}
