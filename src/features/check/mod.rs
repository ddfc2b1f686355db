//! `check`: the places where the project's files make a mistake that a lesson describes.

mod files;
mod lessons;
mod report;

pub use files::{Selection, run, with_lessons};
pub use lessons::in_sources;
pub use report::{Finding, Findings};
