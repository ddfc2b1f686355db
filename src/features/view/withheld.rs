//! Why an entry is in no packet, in words.

use crate::lore::Lore;
use crate::model::{DependencyDepth, Kind, Scope, State};
use crate::retrieval::resolve::{Candidate, Misfit, StackView, Withheld};

/// Why an entry is in no packet at `place`, whatever the budget.
pub fn why_withheld(lore: &Lore, candidate: &Candidate, here: &StackView) -> Option<String> {
    Some(match candidate.withheld {
        Some(Withheld::Inactive(status)) => format!("it is {status}"),
        Some(Withheld::Superseded(newer)) => format!("it is superseded by {}", newer.short()),
        Some(Withheld::Copy(shown)) => {
            format!("it is the same entry as {}, which stands in for it", shown.short())
        }
        Some(Withheld::Elsewhere) => {
            let line = [("branch", candidate.meta.branch), ("workspace", candidate.meta.workspace)];
            let line = line.iter().filter(|it| !it.1.is_empty()).map(|(what, name)| format!("{what} {name}"));
            format!(
                "it stays with {}",
                line.reduce(|a, b| format!("{a} and {b}")).unwrap_or("the default workspace".to_owned())
            )
        }
        Some(Withheld::Muted) => "it is muted in this project".to_owned(),
        Some(Withheld::Misfit(Misfit::Apart)) => {
            format!("no one member has all of {}", candidate.meta.scopes.replace('\n', " and "))
        }
        Some(Withheld::Misfit(Misfit::NotUsed(at) | Misfit::OtherVersion(at))) => {
            match scope_at(candidate, at) {
                Some(scope) => format!("it is for {scope}, and {}", instead_of(lore, &scope, here)),
                None => "it has a scope that this release cannot read".to_owned(),
            }
        }
        None if candidate.state == Some(State::Fixed) => "the issue is fixed".to_owned(),
        None if candidate.meta.kind == Some(Kind::Change) => "it is a routine change".to_owned(),
        None => return candidate.meta.kind.is_none().then(|| "its kind is from a newer release".to_owned()),
    })
}

/// What `place` has, where `scope` does not hold.
fn instead_of(lore: &Lore, scope: &Scope, here: &StackView) -> String {
    let (subject, name) = (scope.subject.as_str(), scope.subject.name());
    let mut has: Vec<String> = (here.uses(subject))
        .map(|row| match (&row.version, &row.requirement) {
            (Some(version), _) => format!("has version {version}"),
            (None, requirement) => format!("requires version {}", requirement.as_deref().unwrap_or("*")),
        })
        .collect();
    has.dedup();
    let is_direct = |row: &crate::model::Component| row.depth == DependencyDepth::Direct;
    match lore.stack(DependencyDepth::Transitive).uses(subject) {
        _ if !has.is_empty() => format!("this project {} of {name}", has.join(" and ")),
        [] => format!("this project does not use {name}"),
        rows if rows.iter().any(is_direct) => format!("only other members of this project use {name}"),
        _ => format!("{name} is not a direct dependency here"),
    }
}

pub fn scope_at(candidate: &Candidate, at: u8) -> Option<Scope> {
    candidate.meta.scopes.lines().nth(at.into())?.parse().ok()
}
