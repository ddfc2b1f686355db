//! One score from meaning, words and standing.
//!
//! Scores are added, not ranks: by rank, the best of a few stray word matches would count for as
//! much as the best match by meaning.

/// Less similar than this, a text is no result unless it holds a word of the query.
const RELATED: f32 = 0.25;
/// What holding the whole query is worth: more than the gap between a fair and a close meaning.
const WORDS: f32 = 0.6;
/// Standing only decides between texts that match about as well.
const STANDING: f32 = 0.04;

/// What is known of one text, for one query.
#[derive(Debug, Clone, Copy, Default)]
pub struct Signals {
    /// From `Embedder::similarities`.
    pub similarity: Option<f32>,
    /// The share of the query's words that it holds, from 0 to 1, a rare word counting for more.
    pub words: f32,
    /// What speaks for or against it whatever the query, from -1 to 1.
    pub standing: f32,
}

/// Greater is better. `None` if the text is no result.
pub fn fuse(Signals { similarity, words, standing }: Signals) -> Option<f32> {
    let similarity = similarity.unwrap_or(0.0);
    // Cubed, a word or two of a sentence is next to nothing, and nearly all of it is decisive.
    (words > 0.0 || similarity >= RELATED).then(|| similarity + WORDS * words.powi(3) + STANDING * standing)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn score(similarity: f32, words: f32, standing: f32) -> Option<f32> {
        fuse(Signals { similarity: Some(similarity), words, standing })
    }

    #[test]
    fn all_the_words_beat_meaning_and_a_stray_word_does_not() {
        assert!(score(0.15, 1.0, 0.0) > score(0.6, 0.0, 1.0));
        assert!(score(0.4, 0.3, 0.0) < score(0.45, 0.0, 0.0));
    }

    #[test]
    fn standing_settles_a_near_tie_and_makes_no_result() {
        assert!(score(0.5, 0.0, 1.0) > score(0.51, 0.0, 0.0));
        assert!(score(0.4, 0.0, 1.0) < score(0.5, 0.0, -1.0));
        assert_eq!(score(0.1, 0.0, 1.0), None);
        assert!(fuse(Signals { words: 0.1, ..Signals::default() }).is_some());
    }
}
