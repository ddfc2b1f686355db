//! Collects a hook's JSON as it arrives, without the middle of any huge string in it.

use crate::os::files::Encoding;

/// How much of the start of a string is kept, and again of its end. It is more than is ever
/// examined, even where each character is an escape.
const KEPT: usize = 1 << 20;
/// The longest escape, `\uXXXX`, with room for JSON inside a string.
const ESCAPE: usize = 8;

#[derive(Default)]
pub struct Payload {
    bytes: Vec<u8>,
    /// How far `bytes` has been searched for quotes. One past the end after a backslash.
    scanned: usize,
    /// Where the string that is still open starts.
    open_string: Option<usize>,
}

impl Payload {
    pub fn push(&mut self, chunk: &[u8]) {
        self.bytes.extend_from_slice(chunk);
        // UTF-16 is kept whole.
        if Encoding::sniff(&self.bytes).0 == Encoding::Utf8 {
            self.scan();
            self.shorten();
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Whether it is worth parsing what has come so far.
    pub fn may_be_whole(&self) -> bool {
        self.open_string.is_none() && self.bytes.trim_ascii_end().ends_with(b"}")
    }

    fn scan(&mut self) {
        let from = self.scanned.min(self.bytes.len());
        for at in memchr::memchr2_iter(b'"', b'\\', &self.bytes[from..]).map(|at| from + at) {
            match self.bytes[at] {
                _ if at < self.scanned => {}
                b'\\' => self.scanned = at + 2,
                _ => self.open_string = self.open_string.is_none().then_some(at),
            }
        }
        self.scanned = self.scanned.max(self.bytes.len());
    }

    fn shorten(&mut self) {
        let Some(start) = self.open_string.filter(|start| self.bytes.len() - start > 4 * KEPT) else {
            return;
        };
        if let (Some(from), Some(to)) = (self.seam(start + KEPT), self.seam(self.bytes.len() - KEPT)) {
            self.bytes.drain(from..to);
            self.scanned -= to - from;
        }
    }

    /// A place soon after `from` that is inside neither an escape nor a character.
    fn seam(&self, from: usize) -> Option<usize> {
        let is_seam = |&at: &usize| match self.bytes[at] {
            0x80..=0xBF => false,
            b'\\' => self.bytes[at - 1] != b'\\',
            _ => !self.bytes[at - ESCAPE..at].contains(&b'\\'),
        };
        (from..from + KEPT / 2).find(is_seam)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_string_keeps_its_ends_and_stays_json() {
        for filler in ["\"}\\\n\u{1b}", "路由", "{\"a\": \"b\"} and more "] {
            let output = format!("start{}end", filler.repeat(5 * KEPT / filler.len()));
            let json = serde_json::json!({"output": output, "next": 1}).to_string();
            let mut payload = Payload::default();
            json.as_bytes().chunks(65_521).for_each(|chunk| payload.push(chunk));
            assert!(payload.may_be_whole() && payload.bytes().len() < 4 * KEPT + 100);
            let value: serde_json::Value = serde_json::from_slice(payload.bytes()).unwrap();
            let kept = value["output"].as_str().unwrap();
            assert!(kept.starts_with("start") && kept.ends_with("end") && value["next"] == 1);
        }
    }
}
