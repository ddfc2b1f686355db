//! The sets of tools that a user can choose from.

use super::tool::Tool;
use super::{code, lessons, project, team, work};

pub const SETS: &[Set] = &[
    Set { name: "lessons", tools: lessons::TOOLS },
    Set { name: "project", tools: project::TOOLS },
    Set { name: "work", tools: work::TOOLS },
    Set { name: "team", tools: team::TOOLS },
    Set { name: "code", tools: code::TOOLS },
];
pub const DEFAULT_SETS: [&str; 2] = ["lessons", "project"];
pub const EVERY_SET: &str = "all";

/// A named list of tools.
pub struct Set {
    name: &'static str,
    tools: &'static [Tool],
}

pub fn tools_in(names: &[String]) -> Vec<&'static Tool> {
    let is_named = |set: &&Set| names.iter().any(|name| name == set.name || name == EVERY_SET);
    SETS.iter().filter(is_named).flat_map(|set| set.tools).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_settings_know_every_set() {
        assert!(SETS.iter().map(|set| set.name).chain([EVERY_SET]).eq(crate::lore::TOOL_SETS));
    }
}
