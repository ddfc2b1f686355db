//! `impact`: the lessons that start and stop applying when versions change.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{Lore, Standing};
use crate::catalog::Catalog;
use crate::detect;
use crate::error::{Error, Result};
use crate::model::{Component, Id, Reach, Scope, Stack, Subject};
use crate::resolve::Judged;

#[derive(Debug, Serialize)]
pub struct Impact {
    pub changes: Vec<Bump>,
    pub starts: Vec<Standing>,
    pub stops: Vec<Standing>,
}

/// One package or stack whose versions differ. `None` where it is not used.
#[derive(Debug, Serialize)]
pub struct Bump {
    pub subject: Subject,
    pub from: Option<String>,
    pub to: Option<String>,
}

impl Lore {
    /// Of moving to `scope`, or with none of the uncommitted changes to manifests and lockfiles.
    pub fn impact(&self, scope: Option<&str>) -> Result<Impact> {
        let now = self.stack(Reach::Direct);
        match scope {
            Some(typed) => self.between(now, &self.moved_to(&self.scope(typed)?)),
            None => self.between(&self.committed_stack()?, now),
        }
    }

    fn between(&self, before: &Stack, after: &Stack) -> Result<Impact> {
        let layers = self.layers()?;
        let lessons = |stack| {
            let mut all = layers.judge_for(&self.place_in(stack, Reach::Direct))?;
            all.retain(|it| it.is_shown() && it.card.is_lesson());
            all.sort_by_key(|it| (it.card.scopes, it.card.id));
            Result::Ok(all)
        };
        let only_in = |these: &[Judged], those: &[Judged]| {
            let those: BTreeSet<Id> = those.iter().map(|it| it.card.family()).collect();
            layers.standings(these.iter().filter(|it| !those.contains(&it.card.family())))
        };
        let (old, new) = (lessons(before)?, lessons(after)?);
        let subjects: BTreeSet<&Subject> =
            before.components.iter().chain(&after.components).map(|row| &row.subject).collect();
        let bump = |subject: &Subject| Bump {
            subject: subject.clone(),
            from: self.versions_in(before, subject),
            to: self.versions_in(after, subject),
        };
        let changes = subjects.into_iter().map(bump).filter(|bump| bump.from != bump.to).collect();
        Ok(Impact { changes, starts: only_in(&new, &old)?, stops: only_in(&old, &new)? })
    }

    fn versions_in(&self, stack: &Stack, subject: &Subject) -> Option<String> {
        let place = self.place_in(stack, Reach::Direct);
        let of_row = |row: &Component| {
            row.version.clone().or(row.requirement.as_ref().map(|it| it.trim_start_matches('=').to_owned()))
        };
        let versions: BTreeSet<String> =
            place.uses(subject.as_str()).map(|row| of_row(row).unwrap_or("*".into())).collect();
        (!versions.is_empty()).then(|| Vec::from_iter(versions).join(", "))
    }

    /// The stack with the scope's subject, and the framework that goes with it, somewhere in the scope's range.
    fn moved_to(&self, scope: &Scope) -> Stack {
        let (mut stack, here) = (self.stack(Reach::Direct).clone(), self.here(Reach::Direct));
        let mut subjects = vec![scope.subject.clone()];
        for file in Catalog::without_lessons(self.own_stacks()).files() {
            let package =
                file.packages.first().and_then(|package| package.parse::<Scope>().ok()).map(|it| it.subject);
            let pair = package
                .map(|package| [package, Subject::stack(&file.name)])
                .filter(|pair| pair.contains(&scope.subject));
            subjects.extend(pair.into_iter().flatten().filter(|subject| *subject != scope.subject));
        }
        let users = here.uses(scope.subject.as_str()).map(|row| row.members.intersection(&here.members));
        let members = users.reduce(|all, members| all.union(&members)).unwrap_or(here.members.clone());
        stack.components.retain(|row| !subjects.contains(&row.subject));
        stack.components.extend(subjects.into_iter().map(|subject| Component {
            subject,
            version: None,
            requirement: scope.range.as_ref().map(|range| in_every_dialect(&range.to_string())),
            reach: Reach::Direct,
            declared_in: members.clone(),
            members: members.clone(),
        }));
        stack.components.sort_by(|a, b| a.subject.cmp(&b.subject));
        stack
    }

    fn committed_stack(&self) -> Result<Stack> {
        let no_commit = || {
            Error::new("there is no commit to compare with")
                .with_hint("name the new version, as in `stacklore impact npm:express@5`")
        };
        let git = self.project.git.as_ref().ok_or_else(no_commit)?;
        let changed = git
            .run(&["diff", "--name-only", "-z", "--no-renames", "--no-ext-diff", "HEAD"])
            .ok_or_else(no_commit)?;
        let new = git.run(&["ls-files", "-z", "--others", "--exclude-standard"]).unwrap_or_default();
        let differs: BTreeSet<&str> = changed.split('\0').chain(new.split('\0')).collect();
        let committed = |path: &str| {
            differs.contains(path).then(|| git.run(&["cat-file", "blob", &format!("HEAD:{path}")]))
        };
        Ok(detect::with_other_texts(&self.detection_request(Reach::Direct), &committed).stack)
    }
}

/// A bare `1.2` means more in a Cargo or Go requirement than in a scope, and `=1.2` does not.
fn in_every_dialect(range: &str) -> String {
    let comparator =
        |text: &str| if text.starts_with(char::is_numeric) { format!("={text}") } else { text.to_owned() };
    range
        .split("||")
        .map(|all| all.split(',').map(comparator).collect::<Vec<_>>().join(","))
        .collect::<Vec<_>>()
        .join("||")
}
