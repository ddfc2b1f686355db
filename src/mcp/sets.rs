//! The sets of tools that a user can choose from.

use super::tool::Tool;
use super::{code, lessons, project, team, work};

const SETS: &[(&str, &[Tool])] = &[
    ("lessons", lessons::TOOLS),
    ("project", project::TOOLS),
    ("work", work::TOOLS),
    ("team", team::TOOLS),
    ("code", code::TOOLS),
];
pub const DEFAULT_SETS: [&str; 2] = ["lessons", "project"];
const EVERY_SET: &str = "all";

pub fn tools_in(names: &[String]) -> Vec<&'static Tool> {
    let is_named = |set: &str| names.iter().any(|name| name == set || name == EVERY_SET);
    SETS.iter().filter(|(set, _)| is_named(set)).flat_map(|(_, tools)| *tools).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_settings_know_every_set() {
        assert!(SETS.iter().map(|(name, _)| *name).chain([EVERY_SET]).eq(crate::lore::TOOL_SETS));
    }
}
