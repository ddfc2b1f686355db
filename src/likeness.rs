//! A few bytes that tell how much of a file is still as it was.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

/// How many of a file's lines a sketch samples.
const SAMPLED: usize = 24;
/// Below this share of its old lines left, a file has changed heavily.
const SURVIVING: f32 = 0.4;
/// Opens a sketch of this form.
const FORM: &str = "s";

/// What stands for a file that was not there.
pub const MISSING: &str = "-";

/// Two bytes of the hash of some of the lines. No line can be read back from it.
pub fn sketch(text: &str) -> String {
    let sample = line_hashes(text).collect::<BTreeSet<u64>>().into_iter().take(SAMPLED);
    FORM.to_owned() + &hex::encode(sample.flat_map(mark).collect::<Vec<u8>>())
}

/// Whether `text` still has enough of the sketched lines, whatever was added. A sketch of another form says nothing.
pub fn survives_in(sketch: &str, text: &str) -> bool {
    let Some(marks) = sketch.strip_prefix(FORM).and_then(|marks| hex::decode(marks).ok()) else {
        return true;
    };
    let now: FxHashSet<[u8; 2]> = line_hashes(text).map(mark).collect();
    let left = marks.chunks_exact(2).filter(|mark| now.contains(*mark)).count();
    left as f32 >= SURVIVING * (marks.len() / 2) as f32
}

/// Indentation does not count.
fn line_hashes(text: &str) -> impl Iterator<Item = u64> {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).map(|line| xxh3_64(line.as_bytes()))
}

/// The low bytes, since the high ones choose the sample.
fn mark(hash: u64) -> [u8; 2] {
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
