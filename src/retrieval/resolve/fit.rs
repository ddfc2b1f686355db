//! Whether an entry's scopes hold in a stack, and for which members.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::model::{Component, DependencyDepth, Members, Range, Scope, Stack, Version, Votes};
use crate::storage::index::EntryMeta;

/// The part of a project that a command is about.
#[derive(Debug, Clone)]
pub struct StackView<'s> {
    pub stack: &'s Stack,
    pub members: Members,
    /// How far down the dependencies count. `None` lifts the stack filter.
    pub depth: Option<DependencyDepth>,
}

/// How an entry's scopes hold here.
#[derive(Debug, Clone, Default)]
pub struct Fit {
    /// The members in which they hold. `None` for an entry that holds everywhere.
    pub members: Option<Rc<Members>>,
    pub specificity: u8,
    /// A scope with no range that was learned, and so far confirmed, only on other lines of releases.
    pub other_line: Option<u8>,
}

/// Why they do not. The number is a scope's place among the entry's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Misfit {
    NotUsed(u8),
    OtherVersion(u8),
    /// Each scope holds, but no one member has them all.
    Apart,
}

impl Fit {
    /// Whether this holds wherever `other` does.
    pub fn covers(&self, other: &Self) -> bool {
        match (&self.members, &other.members) {
            (Some(these), Some(those)) => those.difference(these).is_empty(),
            _ => true,
        }
    }
}

impl<'s> StackView<'s> {
    /// Whether the card's scopes hold here, whatever its status.
    pub fn holds(&self, meta: &EntryMeta) -> bool {
        fit(self, meta, &[], &mut Ranges::default()).is_ok()
    }

    /// The rows for `subject` that count here.
    pub fn uses(&self, subject: &str) -> impl Iterator<Item = &'s Component> {
        let depth = self.depth.unwrap_or(DependencyDepth::Transitive);
        let counts = move |row: &&Component| row.depth <= depth && row.members.intersects(&self.members);
        self.stack.uses(subject).iter().filter(counts)
    }
}

/// The resolved version of `scope`'s subject here: one in its range if there is one.
pub fn version_here<'s>(here: &StackView<'s>, scope: &Scope) -> Option<&'s str> {
    let resolved = here.uses(scope.subject.as_str()).filter(|row| row.version.is_some());
    resolved.min_by_key(|row| (!allows(row, scope.range.as_ref()), row.depth))?.version.as_deref()
}

/// The lockfile decides. Without one, only a requirement that excludes the range does.
fn allows(row: &Component, range: Option<&Range>) -> bool {
    let Some(range) = range else { return true };
    if let Some(version) = row.version.as_deref().and_then(Version::parse) {
        return range.contains(&version);
    }
    let required = row.requirement.as_deref().and_then(|text| match row.subject.ecosystem() {
        Some(ecosystem) => Range::from_requirement(text, ecosystem),
        None => Range::parse(text),
    });
    required.is_none_or(|required| required.overlaps(range))
}

/// The ranges that have been parsed, by their text.
type Ranges<'t> = FxHashMap<&'t str, Option<Range>>;

/// Matches cards against a place. Many lessons share their scopes, so each list is judged once.
pub(super) struct Matcher<'p, 't> {
    here: &'p StackView<'p>,
    ranges: Ranges<'t>,
    candidate: FxHashMap<(&'t str, &'t str), (Fit, Option<Misfit>)>,
}

impl<'p, 't> Matcher<'p, 't> {
    pub fn new(here: &'p StackView<'p>) -> Self {
        Self { here, ranges: Ranges::default(), candidate: FxHashMap::default() }
    }

    pub fn fit(&mut self, meta: &EntryMeta<'t>, votes: Option<&Votes>) -> (Fit, Option<Misfit>) {
        if meta.scopes.is_empty() {
            return Default::default();
        }
        let (here, ranges) = (self.here, &mut self.ranges);
        let mut judge = |confirmed: &[&str]| match fit(here, meta, confirmed, ranges) {
            Ok(fit) => (fit, None),
            Err(misfit) => (Fit::default(), here.depth.map(|_| misfit)),
        };
        match votes {
            Some(votes) => judge(&votes.confirmed_on.iter().map(String::as_str).collect::<Vec<_>>()),
            None => self.candidate.entry((meta.scopes, meta.versions)).or_insert_with(|| judge(&[])).clone(),
        }
    }
}

fn fit<'t>(
    here: &StackView,
    meta: &EntryMeta<'t>,
    confirmed: &[&str],
    ranges: &mut Ranges<'t>,
) -> Result<Fit, Misfit> {
    let (mut fit, mut members) = (Fit::default(), here.members.clone());
    for (at, scope) in (0..=u8::MAX).zip(meta.scopes.lines()) {
        // A stored scope is in its plain form, so only its range is parsed, and each range once.
        let (subject, range) = Scope::split(scope);
        let mut rows: Vec<&Component> = here.uses(subject).collect();
        rows.first().ok_or(Misfit::NotUsed(at))?;
        let parsed = range.map(|range| ranges.entry(range).or_insert_with(|| Range::parse(range)).as_ref());
        let range = parsed.map(|range| range.ok_or(Misfit::NotUsed(at))).transpose()?;
        rows.retain(|row| allows(row, range));
        if rows.is_empty() {
            return Err(Misfit::OtherVersion(at));
        }
        members =
            members.intersection(&rows.iter().fold(Members::default(), |all, row| all.union(&row.members)));
        // A package says more than a language or a tool, and a range more than none.
        fit.specificity += 1 + u8::from(!subject.starts_with("stack:")) + 2 * u8::from(range.is_some());
        let known = versions_of(subject, meta.versions);
        if range.is_none() && known.clone().next().is_some() {
            let known = known.chain(confirmed.iter().flat_map(|pair| versions_of(subject, pair)));
            let known: Vec<Version> = known.filter_map(Version::parse).collect();
            let is_new = |here: Version| !known.iter().any(|version| version.is_compatible(&here));
            if rows.iter().all(|row| row.version.as_deref().and_then(Version::parse).is_some_and(is_new)) {
                fit.other_line.get_or_insert(at);
            }
        }
    }
    if members.is_empty() { Err(Misfit::Apart) } else { Ok(Fit { members: Some(Rc::new(members)), ..fit }) }
}

/// The versions for `subject` among lines of `subject@version`.
fn versions_of<'a>(subject: &str, pairs: &'a str) -> impl Iterator<Item = &'a str> + Clone {
    pairs.lines().filter_map(move |pair| pair.strip_prefix(subject)?.strip_prefix('@'))
}
