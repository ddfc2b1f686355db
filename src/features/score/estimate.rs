//! What the observed events may have saved. Nothing here is measured.

use serde::Serialize;

use super::Observed;
use super::points::count_distinct;
use crate::lore::Assumptions;
use crate::storage::tally::{Delivery, Trigger};

#[derive(Debug, Serialize)]
pub struct Estimates {
    pub hours_saved: f64,
    /// Net of the tokens spent, so it can be negative.
    pub tokens_saved: i64,
    pub dollars_saved: f64,
    pub assumptions: Assumptions,
}

impl Estimates {
    pub fn of(deliveries: &[Delivery], observed: &Observed, assumptions: Assumptions) -> Self {
        // A repeated warning saves nothing more, so each counts once.
        let warnings = count_distinct(deliveries, Trigger::Warning) as f64;
        let fixes = observed.commands_passed as f64;
        let hours = (fixes * assumptions.minutes_per_fix + warnings * assumptions.minutes_per_warning) / 60.0;
        let tokens = fixes * assumptions.tokens_per_fix + warnings * assumptions.tokens_per_warning
            - observed.tokens_spent as f64;
        let dollars =
            hours * assumptions.dollars_per_hour + tokens / 1e6 * assumptions.dollars_per_million_tokens;
        // Adding zero turns a negative zero into a plain one.
        let rounded = |number: f64| (number * 100.0).round() / 100.0 + 0.0;
        let (hours_saved, dollars_saved) = (rounded(hours), rounded(dollars));
        Self { hours_saved, tokens_saved: tokens as i64, dollars_saved, assumptions }
    }
}
