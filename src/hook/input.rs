//! Reads a hook's payload from a stdin that may be slow, empty or never closed.

use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::Value;

use super::payload::Payload;

/// How long the payload may take to arrive.
const READ_TIMEOUT: Duration = Duration::from_millis(800);
/// The extra time allowed once the payload is here: enough to fill a cold cache, and below any agent's timeout.
const WORK_TIMEOUT: Duration = Duration::from_millis(2000);
/// Measured after [`Payload`] has dropped the middle of any huge string.
const MAX_PAYLOAD_BYTES: usize = 64 << 20;

static HAS_PAYLOAD: AtomicBool = AtomicBool::new(false);

/// Reads the JSON object on stdin, and starts a thread that ends the process with exit 0 on a timeout.
pub fn read() -> Option<Value> {
    let watchdog = || {
        std::thread::sleep(READ_TIMEOUT);
        if HAS_PAYLOAD.load(Ordering::Relaxed) {
            std::thread::sleep(WORK_TIMEOUT);
        }
        std::process::exit(0)
    };
    std::thread::Builder::new().stack_size(64 << 10).spawn(watchdog).ok()?;
    let payload = first_object(&mut io::stdin().lock());
    HAS_PAYLOAD.store(true, Ordering::Relaxed);
    payload.filter(Value::is_object)
}

/// Returns as soon as the object is complete, without waiting for the end of the input.
fn first_object(source: &mut impl Read) -> Option<Value> {
    let (mut payload, mut chunk) = (Payload::default(), vec![0; 64 << 10]);
    while payload.bytes().len() < MAX_PAYLOAD_BYTES {
        match source.read(&mut chunk) {
            Ok(0) => break,
            Ok(len) => payload.push(&chunk[..len]),
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
            Err(_) => break,
        }
        // An agent that has sent this much is not stuck, and the rest may take a while.
        HAS_PAYLOAD.fetch_or(payload.bytes().len() > 1 << 20, Ordering::Relaxed);
        if let Some(object) = payload.may_be_complete().then(|| parse(payload.bytes())).flatten() {
            return Some(object);
        }
    }
    parse(payload.bytes())
}

fn parse(bytes: &[u8]) -> Option<Value> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    match serde_json::from_str(&text) {
        Ok(value) => Some(value),
        Err(cause) if cause.is_eof() => None,
        // An agent that truncates output can leave half of a surrogate pair, which serde_json refuses.
        Err(_) => serde_json::from_str(&without_surrogates(&text)).ok(),
    }
}

fn without_surrogates(json: &str) -> String {
    let mut pieces = json.split("\\u");
    let mut repaired = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_escape = repaired.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 0;
        let unit = piece.get(..4).and_then(|hex| u16::from_str_radix(hex, 16).ok()).filter(|_| is_escape);
        match unit {
            Some(0xD800..=0xDFFF) => repaired.extend(["\\ufffd", &piece[4..]]),
            _ => repaired.extend(["\\u", piece]),
        }
    }
    repaired
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_payload_with_half_a_character_is_still_read() {
        let payload = first_object(&mut &b"{\"error\": \"cut \\ud83e \xff \\\\ud83e\"}"[..]).unwrap();
        assert_eq!(payload["error"], "cut \u{fffd} \u{fffd} \\ud83e");
    }
}
