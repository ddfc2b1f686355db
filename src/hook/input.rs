//! Reading a hook's payload from a stdin that may be slow, empty or never closed.

use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::Value;

use super::payload::Payload;

/// How long the payload may take to arrive.
const TO_HEAR: Duration = Duration::from_millis(800);
/// How much longer the work may take. It is enough to fill a cold cache, and less than any agent's timeout.
const TO_ANSWER: Duration = Duration::from_millis(2000);
/// Counted without the middle of huge strings.
const MAX_PAYLOAD: usize = 64 << 20;

static HEARD: AtomicBool = AtomicBool::new(false);

/// The JSON object on stdin. From now on the process ends by itself, with exit 0, if it is late.
pub fn read() -> Option<Value> {
    let watch = || {
        std::thread::sleep(TO_HEAR);
        if HEARD.load(Ordering::Relaxed) {
            std::thread::sleep(TO_ANSWER);
        }
        std::process::exit(0)
    };
    std::thread::Builder::new().stack_size(64 << 10).spawn(watch).ok()?;
    let payload = first_object(&mut io::stdin().lock());
    HEARD.store(true, Ordering::Relaxed);
    payload.filter(Value::is_object)
}

/// Returns as soon as the object is whole, without waiting for the end of the input.
fn first_object(source: &mut impl Read) -> Option<Value> {
    let (mut payload, mut chunk) = (Payload::default(), vec![0; 64 << 10]);
    while payload.bytes().len() < MAX_PAYLOAD {
        match source.read(&mut chunk) {
            Ok(0) => break,
            Ok(len) => payload.push(&chunk[..len]),
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
            Err(_) => break,
        }
        // An agent that has sent this much is not stuck, and the rest may take a while.
        HEARD.fetch_or(payload.bytes().len() > 1 << 20, Ordering::Relaxed);
        if let Some(whole) = payload.may_be_whole().then(|| parse(payload.bytes())).flatten() {
            return Some(whole);
        }
    }
    parse(payload.bytes())
}

fn parse(bytes: &[u8]) -> Option<Value> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    match serde_json::from_str(&text) {
        Ok(value) => Some(value),
        Err(cause) if cause.is_eof() => None,
        // An agent that cuts output short can leave half a character behind.
        Err(_) => serde_json::from_str(&without_surrogates(&text)).ok(),
    }
}

fn without_surrogates(json: &str) -> String {
    let mut pieces = json.split("\\u");
    let mut mended = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_escape = mended.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 0;
        let unit = piece.get(..4).and_then(|hex| u16::from_str_radix(hex, 16).ok()).filter(|_| is_escape);
        match unit {
            Some(0xD800..=0xDFFF) => mended.extend(["\\ufffd", &piece[4..]]),
            _ => mended.extend(["\\u", piece]),
        }
    }
    mended
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_character_does_not_cost_the_payload() {
        let payload = first_object(&mut &b"{\"error\": \"cut \\ud83e \xff \\\\ud83e\"}"[..]).unwrap();
        assert_eq!(payload["error"], "cut \u{fffd} \u{fffd} \\ud83e");
    }
}
