//! Counts `o200k_base` tokens exactly, from embedded tables that need no loading.

mod layout;
mod pieces;
mod tables;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The number of tokens in `text`. A special token such as `<|endoftext|>` counts as ordinary text.
pub fn count(text: &str) -> usize {
    let mut merger = Merger::default();
    pieces::pieces(text).map(|piece| merger.count(piece.as_bytes())).sum()
}

/// Byte-pair merging in O(n log n). The buffers are reused from piece to piece.
#[derive(Default)]
struct Merger {
    /// Indexed by the byte at which a segment starts.
    segments: Vec<Segment>,
    /// The rank and start of each possible merge: lowest rank first, then leftmost.
    queue: BinaryHeap<Reverse<(u32, usize)>>,
}

struct Segment {
    previous: Option<usize>,
    end: usize,
    /// The rank of this segment joined to the next. A queued merge that disagrees is out of date.
    joined: Option<u32>,
}

impl Merger {
    fn count(&mut self, piece: &[u8]) -> usize {
        if piece.len() == 1 || tables::rank(piece).is_some() {
            return 1;
        }
        self.segments.clear();
        self.segments.extend((0..piece.len()).map(|at| Segment {
            previous: at.checked_sub(1),
            end: at + 1,
            joined: None,
        }));
        (0..piece.len()).for_each(|start| self.queue_merge(piece, start));
        let mut tokens = piece.len();
        while let Some(Reverse((rank, start))) = self.queue.pop() {
            if self.segments[start].joined == Some(rank) {
                self.merge(piece, start);
                tokens -= 1;
            }
        }
        tokens
    }

    /// Queues the merge of the segment at `start` with the next, if they spell a token.
    fn queue_merge(&mut self, piece: &[u8], start: usize) {
        let next = self.segments.get(self.segments[start].end);
        let joined = next.and_then(|next| tables::rank(&piece[start..next.end]));
        self.segments[start].joined = joined;
        self.queue.extend(joined.map(|rank| Reverse((rank, start))));
    }

    fn merge(&mut self, piece: &[u8], start: usize) {
        let absorbed = self.segments[start].end;
        let end = self.segments[absorbed].end;
        self.segments[absorbed].joined = None;
        self.segments[start].end = end;
        if let Some(next) = self.segments.get_mut(end) {
            next.previous = Some(start);
        }
        self.queue_merge(piece, start);
        if let Some(previous) = self.segments[start].previous {
            self.queue_merge(piece, previous);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_exact(text: &str) {
        assert_eq!(count(text), tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len(), "{text:?}");
    }

    #[test]
    fn counts_mixed_text_as_tiktoken_does() {
        let fragments: Vec<&str> = concat!(
            "the| lesson|Router|HTTP|XMLHttpRequest|don't|I'LL|'s|'Re|'ſ|'|a|Z|fn main() {|::|/|///|=>|`/{id}`|",
            "0.8.4|1234567|²|٣|路径参数|数据库连接。|，|ひらがな|ー|한국어|Привет|مرحبا|नमस्ते|ไม่|ǅ|ʰ|É|ß|",
            "😀|👩‍👩‍👧|🇩🇪|❤️|\u{301}|\u{20dd}|\u{200b}|\u{feff}|\0|\x1c|\x7f|<endoftext>|",
            " | |  |\t|\n|\r\n|\r|\x0b|\u{85}|\u{a0}|\u{2028}|\u{3000}"
        )
        .split('|')
        .collect();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let mut text = String::new();
            for _ in 0..random.usize(..16) {
                match random.u8(..12) {
                    0 => text.push(random.char(..'\u{3400}')),
                    1 => text.push(random.char(..)),
                    _ => text.push_str(fragments[random.usize(..fragments.len())]),
                }
            }
            assert_exact(&text);
        }
    }

    #[test]
    fn counts_whole_files_as_tiktoken_does() {
        assert_exact(include_str!("pieces.rs"));
        assert_exact(include_str!("../../../LICENSE"));
    }

    #[test]
    fn counts_long_pieces_as_tiktoken_does() {
        for unit in ["a", "ab", "A", " ", "\n", "=", "的", "😀", "\u{301}"] {
            assert_exact(&unit.repeat(3001));
        }
    }

    #[test]
    fn a_special_token_is_ordinary_text() {
        assert_exact("<|endoftext|>");
    }

    #[test]
    fn every_token_is_found_at_its_rank() {
        let encoding = tiktoken_rs::o200k_base_singleton();
        for (rank, bytes) in (0..).map_while(|rank| Some((rank, encoding.decode_bytes(&[rank]).ok()?))) {
            assert_eq!(tables::rank(&bytes), Some(rank));
        }
    }
}
