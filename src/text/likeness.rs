//! Samples the lines of a file into a short sketch, to tell later whether the file was largely rewritten.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

/// How many of a file's lines a sketch samples.
const SAMPLED: usize = 24;
/// A file that keeps less than this share of its sampled lines has changed heavily.
const SURVIVING: f32 = 0.4;
/// The first character of a sketch in this format.
const FORMAT_PREFIX: &str = "s";

/// The sketch of a file that did not exist.
pub const MISSING: &str = "-";

/// Two bytes of the hash of each sampled line, in hex. No line can be recovered from it.
pub fn sketch(text: &str) -> String {
    let sample = line_hashes(text).collect::<BTreeSet<u64>>().into_iter().take(SAMPLED);
    FORMAT_PREFIX.to_owned() + &hex::encode(sample.flat_map(short_hash).collect::<Vec<u8>>())
}

/// Whether `text` still has enough of the sketched lines. A sketch in an unknown format gives `true`.
pub fn survives_in(sketch: &str, text: &str) -> bool {
    let Some(hashes) = sketch.strip_prefix(FORMAT_PREFIX).and_then(|hashes| hex::decode(hashes).ok()) else {
        return true;
    };
    let now: FxHashSet<[u8; 2]> = line_hashes(text).map(short_hash).collect();
    let left = hashes.chunks_exact(2).filter(|hash| now.contains(*hash)).count();
    left as f32 >= SURVIVING * (hashes.len() / 2) as f32
}

/// Indentation does not count.
fn line_hashes(text: &str) -> impl Iterator<Item = u64> {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).map(|line| xxh3_64(line.as_bytes()))
}

/// The low bytes, since the high ones choose the sample.
fn short_hash(hash: u64) -> [u8; 2] {
    (hash as u16).to_be_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rewrite_is_told_from_an_edit() {
        for file in 0..50 {
            let lines = |range: std::ops::Range<u32>| {
                range.map(|n| format!("  let x{file} = {n};\r\n")).collect::<String>()
            };
            let survives = |then, now| survives_in(&sketch(&lines(then)), &lines(now));
            assert!(survives(0..100, 10..110) && survives(0..30, 0..90) && survives(0..3, 0..900));
            assert!(!survives(0..100, 85..185) && !survives(0..100, 0..10) && !survives(0..30, 30..900));
        }
    }
}
