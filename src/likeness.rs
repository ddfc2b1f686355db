//! A few bytes that tell how much of a file is still as it was.

use xxhash_rust::xxh3::xxh3_64;

const SLOTS: usize = 24;
/// Below this share of lines in common, a file has changed heavily.
const ALIKE: f32 = 0.4;

/// What stands for a file that was not there.
pub const MISSING: &str = "-";

/// A MinHash of the lines, less their indentation, a byte to a slot. No line can be read back from it.
pub fn sketch(text: &str) -> String {
    let mut least = [u64::MAX; SLOTS];
    for hash in
        text.lines().map(str::trim).filter(|line| !line.is_empty()).map(|line| xxh3_64(line.as_bytes()))
    {
        for (slot, least) in (0..).zip(&mut least) {
            let mixed = (hash ^ hash.rotate_left(2 * slot + 1)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            *least = (mixed ^ (mixed >> 29)).min(*least);
        }
    }
    hex::encode(least.map(|hash| hash as u8))
}

pub fn are_alike(then: &str, now: &str) -> bool {
    let same = then.as_bytes().chunks(2).zip(now.as_bytes().chunks(2)).filter(|(then, now)| then == now);
    same.count() as f32 >= ALIKE * SLOTS as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rewrite_is_told_from_an_edit() {
        for file in 0..50 {
            let lines = |range: std::ops::Range<u32>| {
                sketch(&range.map(|n| format!("  let x{file} = {n};\r\n")).collect::<String>())
            };
            assert!(
                are_alike(&lines(0..100), &lines(10..110)) && !are_alike(&lines(0..100), &lines(85..185))
            );
        }
    }
}
