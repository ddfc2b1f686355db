//! The output of a command that failed: the part that is kept, and the lines that tell.

use std::io::{self, Read};

use crate::files;
use crate::gate::Gate;
use crate::model::excerpt;

/// How much of the start of some output is examined, and again of its end.
const EXAMINED: usize = 128 << 10;
/// How much of the start is stored, and again of the end.
const STORED: usize = 6 << 10;
const TELLING_LINES: usize = 6;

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
    let between: Vec<String> = error_lines(&text[start..end]).collect();
    format!("{}\n…\n{}\n…\n{}", &text[..start], between.join("\n"), &text[end..])
}

/// The few lines that say what went wrong.
pub fn telling_lines(output: &str) -> Vec<String> {
    let lines: Vec<String> = error_lines(output).collect();
    if !lines.is_empty() {
        return lines;
    }
    let last: Vec<&str> =
        output.lines().map(str::trim).filter(|line| !line.is_empty()).rev().take(3).collect();
    last.into_iter().rev().map(|line| excerpt(line, 400)).collect()
}

fn error_lines(output: &str) -> impl Iterator<Item = String> {
    const SIGNS: [&str; 7] = ["error", "exception", "panic", "fatal", "cannot ", "undefined", "warning:"];
    let mut after_panic = false;
    let tells = move |line: &&str| {
        let lower = line.to_lowercase();
        // Rust prints a panic's message on the line after its place.
        std::mem::replace(&mut after_panic, lower.contains("panicked at"))
            || SIGNS.iter().any(|it| lower.contains(it))
    };
    output.lines().map(str::trim).filter(tells).take(TELLING_LINES).map(|line| excerpt(line, 400))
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
