//! One score from meaning, words and standing.
//!
//! Scores are added, not ranks: by rank, the best of a few stray word matches would count for as
//! much as the best match by meaning.

/// A query is about nothing if no text holds a word of it or is this similar to it.
const RELATED: f32 = 0.25;
/// A text that holds no word of the query must score this part of the best score. So a sure match
/// stands alone, while a vague query gets several guesses.
const RIVAL: f32 = 0.5;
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

impl Signals {
    fn relevance(&self) -> f32 {
        // Cubed, a word or two of a sentence is next to nothing, and nearly all of it is decisive.
        self.similarity.unwrap_or(0.0) + WORDS * self.words.powi(3)
    }
}

/// The places in `texts` of those that are results, best first. Equals keep their order.
pub fn fuse(texts: &[Signals]) -> Vec<usize> {
    if !texts.iter().any(|it| it.words > 0.0 || it.relevance() >= RELATED) {
        return Vec::new();
    }
    let least = RIVAL * texts.iter().map(Signals::relevance).fold(RELATED, f32::max);
    let results = texts.iter().enumerate().filter(|(_, it)| it.words > 0.0 || it.relevance() >= least);
    let mut scored: Vec<_> = results.map(|(at, it)| (it.relevance() + STANDING * it.standing, at)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().map(|it| it.1).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(texts: &[(f32, f32, f32)]) -> Vec<usize> {
        let signals =
            |&(similarity, words, standing)| Signals { similarity: Some(similarity), words, standing };
        fuse(&Vec::from_iter(texts.iter().map(signals)))
    }

    #[test]
    fn all_the_words_beat_meaning_and_a_stray_word_does_not() {
        assert_eq!(order(&[(0.6, 0.0, 1.0), (0.15, 1.0, 0.0)]), [1, 0]);
        assert_eq!(order(&[(0.4, 0.3, 0.0), (0.45, 0.0, 0.0)]), [1, 0]);
    }

    #[test]
    fn standing_settles_only_a_near_tie() {
        assert_eq!(order(&[(0.51, 0.0, 0.0), (0.5, 0.0, 1.0), (0.6, 0.0, -1.0)]), [2, 1, 0]);
    }

    #[test]
    fn what_is_far_from_the_query_or_from_the_best_is_left_out() {
        assert!(order(&[(0.2, 0.0, 1.0), (0.1, 0.0, 0.0)]).is_empty());
        assert_eq!(order(&[(0.3, 0.0, 0.0), (0.2, 0.0, 0.0), (0.05, 0.0, 0.0)]), [0, 1]);
        assert_eq!(order(&[(0.7, 1.0, 0.0), (0.4, 0.0, 0.0), (0.0, 0.1, 0.0)]), [0, 2]);
    }
}
