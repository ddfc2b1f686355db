//! Look-ups in the tables that the build script embeds.

use super::layout::{Class, RANK_MASK, SLOTS, locate};

type Numbers = &'static [[u8; 4]];

static HASH_TABLE: Numbers = include_bytes!(concat!(env!("OUT_DIR"), "/slots.bin")).as_chunks().0;
static OFFSETS: Numbers = include_bytes!(concat!(env!("OUT_DIR"), "/offsets.bin")).as_chunks().0;
static CLASSES: Numbers = include_bytes!(concat!(env!("OUT_DIR"), "/classes.bin")).as_chunks().0;
static SPELLINGS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/spellings.bin"));

/// The rank of the token spelled by exactly these bytes.
pub fn rank(bytes: &[u8]) -> Option<u32> {
    let (mut slot, tag) = locate(bytes);
    loop {
        let held = u32::from_le_bytes(HASH_TABLE[slot]);
        if held == 0 {
            return None;
        }
        if held & !RANK_MASK == tag && spelling(held & RANK_MASK) == bytes {
            return Some(held & RANK_MASK);
        }
        slot = (slot + 1) % SLOTS;
    }
}

fn spelling(rank: u32) -> &'static [u8] {
    let offset = |rank: u32| u32::from_le_bytes(OFFSETS[rank as usize]) as usize;
    &SPELLINGS[offset(rank)..offset(rank + 1)]
}

pub fn class(character: char) -> Class {
    match character {
        'a'..='z' => Class::Lower,
        'A'..='Z' => Class::Upper,
        '0'..='9' => Class::Number,
        ' ' | '\t'..='\r' => Class::Space,
        '\0'..='\x7f' => Class::Other,
        _ => {
            let after = CLASSES.partition_point(|&row| u32::from_le_bytes(row) >> 8 <= u32::from(character));
            Class::ALL[usize::from(CLASSES[after - 1][0])]
        }
    }
}
