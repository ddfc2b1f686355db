//! Combines similarity, word matches and an entry's quality into one score.
//!
//! Scores are added rather than ranks. With ranks, the best of a few stray word matches would count as much
//! as the best match by meaning.

/// A query has no results unless some text contains one of its words or is at least this similar to it.
const MIN_RELEVANCE: f32 = 0.25;
/// A text with none of the query's words needs this fraction of the best score. A clear match is then the
/// only result, while a vague query gets several.
const MIN_SHARE_OF_BEST: f32 = 0.5;
/// The bonus for containing every query word. It exceeds the gap between a fair and a close similarity.
const WORDS_WEIGHT: f32 = 0.6;
/// Small, so that quality only breaks near ties.
const QUALITY_WEIGHT: f32 = 0.04;

/// How one text relates to one query.
#[derive(Debug, Clone, Copy, Default)]
pub struct Signals {
    /// From `Embedder::similarities`.
    pub similarity: Option<f32>,
    /// The fraction of the query's words that the text contains, with rare words weighted more.
    pub words: f32,
    /// The entry's quality regardless of the query, from -1 to 1.
    pub quality: f32,
}

impl Signals {
    fn relevance(&self) -> f32 {
        // Cubing makes one or two shared words count for almost nothing, and a near-full match decisive.
        self.similarity.unwrap_or(0.0) + WORDS_WEIGHT * self.words.powi(3)
    }
}

/// The indexes of the matching `texts`, best first. Ties keep their order.
pub fn fuse(texts: &[Signals]) -> Vec<usize> {
    if !texts.iter().any(|it| it.words > 0.0 || it.relevance() >= MIN_RELEVANCE) {
        return Vec::new();
    }
    let cutoff = MIN_SHARE_OF_BEST * texts.iter().map(Signals::relevance).fold(MIN_RELEVANCE, f32::max);
    let mut results: Vec<_> = (0..texts.len()).collect();
    results.retain(|&at| texts[at].words > 0.0 || texts[at].relevance() >= cutoff);
    let score = |at: usize| texts[at].relevance() + QUALITY_WEIGHT * texts[at].quality;
    results.sort_by(|&a, &b| score(b).total_cmp(&score(a)));
    results
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(texts: &[(f32, f32, f32)]) -> Vec<usize> {
        let signals =
            |&(similarity, words, quality)| Signals { similarity: Some(similarity), words, quality };
        fuse(&Vec::from_iter(texts.iter().map(signals)))
    }

    #[test]
    fn all_the_words_beat_meaning_and_a_stray_word_does_not() {
        assert_eq!(order(&[(0.6, 0.0, 1.0), (0.15, 1.0, 0.0)]), [1, 0]);
        assert_eq!(order(&[(0.4, 0.3, 0.0), (0.45, 0.0, 0.0)]), [1, 0]);
    }

    #[test]
    fn quality_settles_only_a_near_tie() {
        assert_eq!(order(&[(0.51, 0.0, 0.0), (0.5, 0.0, 1.0), (0.6, 0.0, -1.0)]), [2, 1, 0]);
    }

    #[test]
    fn what_is_far_from_the_query_or_from_the_best_is_left_out() {
        assert!(order(&[(0.2, 0.0, 1.0), (0.1, 0.0, 0.0)]).is_empty());
        assert_eq!(order(&[(0.3, 0.0, 0.0), (0.2, 0.0, 0.0), (0.05, 0.0, 0.0)]), [0, 1]);
        assert_eq!(order(&[(0.7, 1.0, 0.0), (0.4, 0.0, 0.0), (0.0, 0.1, 0.0)]), [0, 2]);
    }
}
