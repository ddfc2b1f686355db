//! What the observed events may have saved. Nothing here is measured.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Observed;
use crate::lore::Assumptions;
use crate::storage::tally::{Delivery, Trigger};

#[derive(Debug, Serialize)]
pub struct Estimates {
    pub hours_saved: f64,
    /// Less those spent, so it can be negative.
    pub tokens_saved: i64,
    pub dollars_saved: f64,
    pub assumptions: Assumptions,
}

impl Estimates {
    pub fn of(counts: &[Delivery], observed: &Observed, assumptions: Assumptions) -> Self {
        let warnings = counts.iter().filter(|it| it.occasion == Trigger::Warning);
        // The same warning saves nothing the second time.
        let warnings = BTreeSet::from_iter(warnings.filter_map(|it| it.entries.first())).len() as f64;
        let fixes = observed.commands_passed as f64;
        let hours = (fixes * assumptions.minutes_per_fix + warnings * assumptions.minutes_per_warning) / 60.0;
        let tokens = fixes * assumptions.tokens_per_fix + warnings * assumptions.tokens_per_warning
            - observed.tokens_spent as f64;
        let dollars =
            hours * assumptions.dollars_per_hour + tokens / 1e6 * assumptions.dollars_per_million_tokens;
        // Adding zero turns a negative zero into a plain one.
        let rounded = |number: f64| (number * 100.0).round() / 100.0 + 0.0;
        Self {
            hours_saved: rounded(hours),
            tokens_saved: tokens as i64,
            dollars_saved: rounded(dollars),
            assumptions,
        }
    }
}
