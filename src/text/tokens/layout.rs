//! How the embedded tables are laid out. The build script and the counter both use this file.
//!
//! All numbers are little-endian `u32`s.
//! - `slots`: a hash table with linear probing. A slot is 0, or a token's tag above its rank.
//! - `offsets`: where each rank's bytes start in `spellings`, and where the last one ends.
//! - `classes`: each code point at which the class changes, shifted left by a byte, and that class.

/// The size of the hash table. Three quarters full, it fits in a megabyte.
pub const SLOTS: usize = 1 << 18;

/// The bits of a slot that hold the rank.
pub const RANK_MASK: u32 = (1 << 18) - 1;

/// The first slot to probe for these bytes, and their tag, which is never 0.
/// Comparing tags rules out most misses without loading pages of the other two tables.
pub fn locate(bytes: &[u8]) -> (usize, u32) {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let mut hash = ODD;
    for &byte in bytes {
        hash = (hash.rotate_left(23) ^ u64::from(byte)).wrapping_mul(ODD);
    }
    ((hash >> 46) as usize, ((hash >> 14) as u32 & !RANK_MASK).max(RANK_MASK + 1))
}

/// The classes of character that decide where text is cut into pieces.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Upper,
    Lower,
    Caseless,
    Mark,
    Number,
    Space,
    Other,
}

impl Class {
    /// Every class, indexed by its stored byte.
    pub const ALL: [Self; 7] =
        [Self::Upper, Self::Lower, Self::Caseless, Self::Mark, Self::Number, Self::Space, Self::Other];
}
