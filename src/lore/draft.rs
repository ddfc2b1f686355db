//! What a caller typed, checked and put in its stored form.

use std::collections::BTreeMap;

use super::{Lore, echo};
use crate::error::{Error, Result};
use crate::model::{Content, Kind, Outcome, Progress, Reach, Scope, Subject, excerpt, one_line};
use crate::output;
use crate::resolve::version_here;

/// A new entry in the caller's own spelling.
#[derive(Debug, Clone, Default)]
pub struct Draft {
    pub kind: Kind,
    pub text: String,
    pub body: Option<String>,
    pub scopes: Vec<String>,
    pub files: Vec<String>,
    pub tags: Vec<String>,
    pub error: Option<String>,
    pub outcome: Option<Outcome>,
    /// Why a decision was taken, and what was turned down. Both go into the body.
    pub reason: Option<String>,
    pub alternatives: Vec<String>,
    /// Ids, whole or short.
    pub supersedes: Option<String>,
    pub issue: Option<String>,
}

impl Lore {
    /// The content of `draft`, less what needs the layers (the ids) and the time of writing.
    pub(super) fn content_of(&self, draft: &Draft) -> Result<Content> {
        let reason = draft.reason.iter().map(|reason| ("Why", reason));
        let reasons = reason
            .chain(draft.alternatives.iter().map(|it| ("Instead of", it)))
            .filter(|it| !it.1.trim().is_empty());
        let reasons = reasons.map(|(label, text)| format!("{label}: {}\n", one_line(text)));
        let whole_body: String = reasons.chain(draft.body.clone()).collect();
        [&whole_body, &draft.text].into_iter().try_for_each(|text| echo::refuse_packet(text))?;
        let content = Content {
            kind: draft.kind.into(),
            text: text(&draft.text)?,
            body: body(&whole_body),
            progress: matches!(draft.kind, Kind::Task | Kind::Plan).then(|| Progress::Todo.into()),
            scopes: self.scopes(&draft.scopes)?,
            files: self.files(&draft.files)?,
            tags: tags(&draft.tags),
            error: draft.error.as_deref().and_then(|error| self.error(error)),
            outcome: (draft.kind == Kind::Attempt).then(|| draft.outcome.unwrap_or(Outcome::Failed).into()),
            ..Content::default()
        };
        content.check_sizes().map(|()| content)
    }

    pub(super) fn error(&self, output: &str) -> Option<String> {
        Some(output::to_keep(output, self.gate)).filter(|kept| !kept.is_empty())
    }

    pub(super) fn files(&self, spelled: &[String]) -> Result<Vec<String>> {
        let spelled = spelled.iter().filter(|file| !file.trim().is_empty());
        spelled.map(|file| self.project.file(file)).collect::<Result<_>>().map(distinct)
    }

    pub(super) fn scopes(&self, typed: &[String]) -> Result<Vec<String>> {
        typed.iter().map(|scope| Ok(self.scope(scope)?.to_string())).collect::<Result<_>>().map(distinct)
    }

    /// Parses a scope, completing a bare name from the stack.
    pub(super) fn scope(&self, typed: &str) -> Result<Scope> {
        let typed = typed.trim();
        let name = bare_name(typed);
        let scope: Scope = match name {
            Some(name) => {
                format!("{}{}", self.subject_named(name, typed)?, with_at(&typed[name.len()..])).parse()?
            }
            None => typed.parse()?,
        };
        if scope.subject.ecosystem().is_none() && !self.own_stacks().knows(scope.subject.name()) {
            return Err(Error::usage(format!(
                "bad scope `{}`: the catalog has no such stack",
                excerpt(typed, 120)
            ))
            .with_hint("`stacklore detect` shows this project's stacks; a package is like `npm:react`"));
        }
        Ok(scope)
    }

    pub(super) fn subject_named(&self, name: &str, typed: &str) -> Result<Subject> {
        let place = self.here(Reach::Transitive);
        let is_named = |subject: &Subject| match subject.ecosystem() {
            Some(ecosystem) => *subject == Subject::package(ecosystem, name),
            None => *subject == Subject::stack(name),
        };
        // A direct dependency is meant before a transitive one, and a package before the stack named after it.
        let subjects =
            place.stack.components.iter().map(|row| &row.subject).filter(|subject| is_named(subject));
        let rows = subjects.flat_map(|subject| place.uses(subject.as_str()));
        let mut named: Vec<_> =
            rows.map(|row| ((row.reach, row.subject.ecosystem().is_none()), &row.subject)).collect();
        named.sort();
        named.dedup();
        let bad = |why: &str| Error::usage(format!("bad scope `{}`: {why}", excerpt(typed, 120)));
        match named.as_slice() {
            [] => Err(bad("it names no ecosystem, and this project has no such dependency").with_hint(
                concat!("put one of `", crate::model::ecosystem_names!(":`, `"), "stack:` before it"),
            )),
            [(best, one), (next, other), ..] if best == next => {
                Err(bad("it is ambiguous here").with_hint(format!("write `{one}` or `{other}`")))
            }
            [(_, subject), ..] => Ok((*subject).clone()),
        }
    }

    /// What the subjects of these scopes resolve to here.
    pub(super) fn versions(&self, scopes: &[String]) -> BTreeMap<String, String> {
        let scopes = scopes.iter().filter_map(|scope| scope.parse::<Scope>().ok());
        let resolved = |scope: Scope| {
            Some((scope.subject.to_string(), version_here(&self.here(Reach::Transitive), &scope)?.to_owned()))
        };
        scopes.filter_map(resolved).collect()
    }
}

/// The name that opens a scope with no ecosystem: `axum` in `axum@0.8` and in `axum >=0.8`.
pub(super) fn bare_name(typed: &str) -> Option<&str> {
    let subject = Scope::split(typed).0;
    let name = subject.split([' ', '<', '>', '=', '~', '^', '!']).next().unwrap_or_default();
    (!subject.contains(':')).then_some(name)
}

fn with_at(range: &str) -> String {
    let range = range.trim();
    if range.is_empty() || range.starts_with('@') { range.to_owned() } else { format!("@{range}") }
}

pub(super) fn text(typed: &str) -> Result<String> {
    let text = one_line(&crate::gate::printable(typed));
    if text.is_empty() {
        return Err(Error::usage("the text is empty").with_hint("say in one line what to remember"));
    }
    Ok(text)
}

pub(super) fn body(typed: &str) -> Option<String> {
    Some(typed.trim_matches(['\r', '\n']).trim_end().to_owned()).filter(|body| !body.is_empty())
}

pub(super) fn tags(typed: &[String]) -> Vec<String> {
    distinct(typed.iter().map(|tag| one_line(tag)).filter(|tag| !tag.is_empty()).collect())
}

fn distinct(mut items: Vec<String>) -> Vec<String> {
    let mut seen = rustc_hash::FxHashSet::default();
    items.retain(|item| seen.insert(item.clone()));
    items
}
