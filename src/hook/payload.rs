//! Collects a hook's JSON as it arrives, and drops the middle of any huge string in it.

use crate::os::files::Encoding;

/// How many bytes are kept at each end of a huge string. A hook examines less than this, even if every
/// character is escaped.
const KEPT_BYTES: usize = 1 << 20;
/// The length of the longest escape, `\uXXXX`, plus room for extra backslashes in JSON nested in a string.
const MAX_ESCAPE_BYTES: usize = 8;

#[derive(Default)]
pub struct Payload {
    bytes: Vec<u8>,
    /// How far `bytes` has been searched for quotes. After a final backslash, this is one past the end.
    scanned: usize,
    /// Where the string that is still open starts.
    open_string: Option<usize>,
}

impl Payload {
    pub fn push(&mut self, chunk: &[u8]) {
        self.bytes.extend_from_slice(chunk);
        // The scan works on UTF-8 bytes, so a UTF-16 payload is never shortened.
        if Encoding::sniff(&self.bytes).0 == Encoding::Utf8 {
            self.scan();
            self.shorten();
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Whether it is worth parsing the bytes received so far.
    pub fn may_be_complete(&self) -> bool {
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
        let Some(start) = self.open_string.filter(|start| self.bytes.len() - start > 4 * KEPT_BYTES) else {
            return;
        };
        if let (Some(from), Some(to)) =
            (self.cut_point(start + KEPT_BYTES), self.cut_point(self.bytes.len() - KEPT_BYTES))
        {
            self.bytes.drain(from..to);
            self.scanned -= to - from;
        }
    }

    /// An offset soon after `from` that splits neither an escape nor a UTF-8 character.
    fn cut_point(&self, from: usize) -> Option<usize> {
        let is_safe = |&at: &usize| match self.bytes[at] {
            0x80..=0xBF => false,
            b'\\' => self.bytes[at - 1] != b'\\',
            _ => !self.bytes[at - MAX_ESCAPE_BYTES..at].contains(&b'\\'),
        };
        (from..from + KEPT_BYTES / 2).find(is_safe)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_string_keeps_its_ends_and_stays_json() {
        for filler in ["\"}\\\n\u{1b}", "路由", "{\"a\": \"b\"} and more "] {
            let output = format!("start{}end", filler.repeat(5 * KEPT_BYTES / filler.len()));
            let json = serde_json::json!({"output": output, "next": 1}).to_string();
            let mut payload = Payload::default();
            json.as_bytes().chunks(65_521).for_each(|chunk| payload.push(chunk));
            assert!(payload.may_be_complete() && payload.bytes().len() < 4 * KEPT_BYTES + 100);
            let value: serde_json::Value = serde_json::from_slice(payload.bytes()).unwrap();
            let kept = value["output"].as_str().unwrap();
            assert!(kept.starts_with("start") && kept.ends_with("end") && value["next"] == 1);
        }
    }
}
