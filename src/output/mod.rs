//! The output of a command that failed: the part that is kept, and the lines that tell.

mod failure;
mod lines;
mod packets;

use std::io::{self, Read};

pub use failure::shows_failure;
pub use lines::{Line, Role, lines, most_telling, read as read_line};
pub use packets::without_packets;

use crate::files;
use crate::gate::{Gate, printable};

/// How much of the start of some output is examined, and again of its end.
const EXAMINED: usize = 128 << 10;
/// How much of the start is stored, and again of the end.
const STORED: usize = 6 << 10;
const TELLING_LINES: usize = 8;

/// Reads output of any size, keeping its start and its end.
pub fn read(mut source: impl Read) -> io::Result<String> {
    let (mut head, mut tail, mut cut) = (Vec::new(), Vec::new(), false);
    source.by_ref().take(EXAMINED as u64).read_to_end(&mut head)?;
    while source.by_ref().take(EXAMINED as u64).read_to_end(&mut tail)? > 0 {
        // An even count, so that UTF-16 stays aligned.
        let excess = tail.len().saturating_sub(EXAMINED) & !1;
        cut |= excess > 0;
        tail.drain(..excess);
    }
    if !cut {
        head.append(&mut tail);
        return Ok(files::decode(head));
    }
    // The tail needs the head's byte-order mark to be decoded the same way.
    tail.splice(..0, head[..files::Encoding::sniff(&head).1].iter().copied());
    let (head, tail) = (files::decode(head), files::decode(tail));
    // Half a line could be half a secret, which the gate would not know.
    let (head, tail) =
        (head.rsplit_once('\n').map_or(&*head, |it| it.0), tail.split_once('\n').map_or(&*tail, |it| it.1));
    Ok(format!("{head}\n…\n{tail}"))
}

/// What is stored of `output`: its start, its end, and the telling lines between them.
pub fn to_keep(output: &str, gate: Gate) -> String {
    let text = gate.text(output);
    let text = text.trim_matches('\n').trim_end();
    if text.len() <= 3 * STORED {
        return text.to_owned();
    }
    let (start, end) = (text.floor_char_boundary(STORED), text.ceil_char_boundary(text.len() - STORED));
    let start = text[..start].rfind('\n').unwrap_or(start);
    let end = text[end..].find('\n').map_or(end, |at| end + at + 1);
    let between = most_telling(lines(&text[start..end]).filter(|it| it.role > Role::Plain), TELLING_LINES);
    let between: Vec<&str> = between.iter().map(|line| line.text).collect();
    format!("{}\n…\n{}\n…\n{}", &text[..start], between.join("\n"), &text[end..])
}

/// The start and the end of `output`, or all of it and nothing.
pub fn examined(output: &str) -> [&str; 2] {
    if output.len() <= 2 * EXAMINED {
        return [output, ""];
    }
    [
        &output[..output.floor_char_boundary(EXAMINED)],
        &output[output.ceil_char_boundary(output.len() - EXAMINED)..],
    ]
}

/// The few lines that say what went wrong. Recall reads no others of an entry's error.
pub fn telling_lines(output: &str) -> Vec<String> {
    telling(&printable(output)).iter().map(|line| line.text.to_owned()).collect()
}

/// [`telling_lines`] of output that has no colour codes.
pub fn telling(output: &str) -> Vec<Line<'_>> {
    let (logged, mut rest): (Vec<Line>, Vec<Line>) =
        lines(output).partition(|line| line.role == Role::Logged);
    if rest.iter().any(|line| matches!(line.role, Role::Error | Role::Detail)) {
        rest.retain(|line| line.role != Role::Plain);
    }
    // A noisy log must leave room for a message that has no sign of being an error.
    rest.extend(most_telling(logged.into_iter(), TELLING_LINES / 2));
    most_telling(rest.into_iter(), TELLING_LINES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_output_keeps_its_start_its_end_and_its_errors() {
        let noise = "compiling one more crate\n".repeat(2000);
        let output = format!("first\n{noise}error: the cause\n{}last\n", noise.repeat(100));
        let kept = to_keep(&read(output.as_bytes()).unwrap(), Gate::Redact);
        assert!(
            kept.starts_with("first\n") && kept.contains("\nerror: the cause\n") && kept.ends_with("\nlast")
        );
        assert!(kept.len() < 3 * STORED);
    }
}
