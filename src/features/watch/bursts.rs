//! Detects bursts: several edits to one file within a few minutes.

use std::collections::BTreeMap;

use crate::model::Time;
use crate::storage::churn::Burst;

const EDITS_PER_BURST: usize = 4;
const WITHIN_MILLIS: usize = 10 * 60 * 1000;
/// If more files than this change at once, a tool such as a formatter did it.
const MAX_FILES: usize = 10;

/// The times of each file's recent edits, since its last burst.
#[derive(Default)]
pub struct Edits(BTreeMap<String, Vec<Time>>);

impl Edits {
    /// Records that `files` changed together, and returns the bursts that this completes.
    pub fn add(&mut self, files: Vec<String>, at: Time) -> Vec<Burst> {
        self.0.retain(|_, times| {
            times.retain(|&time| time >= at.minus_millis(WITHIN_MILLIS));
            !times.is_empty()
        });
        if files.len() > MAX_FILES {
            return Vec::new();
        }
        let burst = |file: String| {
            let times = self.0.entry(file.clone()).or_default();
            times.push(at);
            (times.len() == EDITS_PER_BURST).then(|| Burst { at, file, edits: std::mem::take(times).len() })
        };
        files.into_iter().filter_map(burst).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bursts(files: usize, rounds: usize, minutes_apart: usize) -> usize {
        let (mut edits, end) = (Edits::default(), Time::parse("2026-03-10").unwrap());
        let names: Vec<String> = (0..files).map(|n| format!("{n}.rs")).collect();
        let times = (0..rounds).rev().map(|round| end.minus_millis(round * minutes_apart * 60_000));
        times.map(|at| edits.add(names.clone(), at).len()).sum()
    }

    #[test]
    fn every_fourth_edit_in_a_short_time_is_a_burst() {
        assert_eq!([bursts(1, 3, 1), bursts(1, 4, 1), bursts(1, 9, 1), bursts(2, 4, 1)], [0, 1, 2, 2]);
    }

    #[test]
    fn slow_edits_and_changes_to_many_files_are_no_burst() {
        assert_eq!([bursts(1, 20, 4), bursts(11, 20, 1)], [0, 0]);
    }
}
