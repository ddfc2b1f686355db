//! Lists the entries that pass a filter.

use std::cmp::Reverse;
use std::str::FromStr;

use crate::features::view::{self, EntryView, Listing};
use crate::lore::{Found, Layers, Lore, bare_name};
use crate::model::{DependencyDepth, Error, Kind, Layer, Range, Result, Scope, Status, Time};
use crate::retrieval::resolve::{Candidate, StackView, Withheld};
use crate::storage::index::{EntryMeta, Space};

/// Which entries to list. The default is all the active entries that apply here.
#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub layer: Option<Layer>,
    pub kind: Option<Kind>,
    pub status: StatusFilter,
    pub scope: Option<String>,
    pub tag: Option<String>,
    /// The branch that a project's entry was written on.
    pub branch: Option<String>,
    pub since: Option<Time>,
    pub limit: Option<usize>,
    /// Includes entries whose scopes do not match this project's stack.
    pub all: bool,
}

/// The status that a [`Filter`] asks for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum StatusFilter {
    #[default]
    Shown,
    Status(Status),
    Muted,
    Any,
}

impl FromStr for StatusFilter {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        match word {
            "active" => Ok(Self::Shown),
            "muted" => Ok(Self::Muted),
            "any" => Ok(Self::Any),
            _ => Status::from_str(word)
                .map(Self::Status)
                .map_err(|it| it.with_hint("`muted` and `any` work too")),
        }
    }
}

/// A [`Filter`] with its scope parsed.
pub struct EntryFilter<'f> {
    filter: &'f Filter,
    /// A subject or a bare name, and a range that the entry's range must overlap.
    scope: Option<(String, Option<Range>)>,
}

impl<'f> EntryFilter<'f> {
    pub fn new(filter: &'f Filter) -> Result<Self> {
        let parse = |typed: &str| match bare_name(typed) {
            Some(name) => {
                Ok((name.to_owned(), Range::parse(typed[name.len()..].trim_start_matches([' ', '@']))))
            }
            None => typed.parse().map(|scope: Scope| (scope.subject.to_string(), scope.range)),
        };
        Ok(Self { filter, scope: filter.scope.as_deref().map(str::trim).map(parse).transpose()? })
    }

    pub fn passes(&self, layers: &Layers, candidate: &Candidate) -> Result<bool> {
        let has_status = match (self.filter.status, candidate.withheld) {
            (_, Some(Withheld::Misfit(_))) => false,
            // A filter for one layer lists all its entries, even if a copy in another layer is shown instead.
            (StatusFilter::Shown, Some(Withheld::Copy(_))) => self.filter.layer.is_some(),
            (StatusFilter::Shown, withheld) => withheld.is_none(),
            (StatusFilter::Muted, withheld) => withheld == Some(Withheld::Muted),
            (StatusFilter::Status(status), _) => candidate.status() == status,
            (StatusFilter::Any, _) => true,
        };
        Ok(has_status && self.passes_meta(layers, candidate.space, &candidate.meta)?)
    }

    fn passes_meta(&self, layers: &Layers, space: Space, meta: &EntryMeta) -> Result<bool> {
        let Filter { layer, kind, since, tag, branch, .. } = self.filter;
        let has_scope = |wanted| meta.scopes.lines().any(|scope| is_about(scope, wanted));
        let passes = layer.is_none_or(|layer| layer == space.layer())
            && kind.is_none_or(|kind| Some(kind) == meta.kind)
            && since.is_none_or(|since| meta.changed >= since)
            && self.scope.as_ref().is_none_or(has_scope);
        if !passes || (tag.is_none() && branch.is_none()) {
            return Ok(passes);
        }
        let content = layers.index(space).entry_of(meta)?.content;
        let has_tag = |tag: &String| content.tags.iter().any(|has| has.to_lowercase() == tag.to_lowercase());
        Ok(tag.as_ref().is_none_or(has_tag)
            && (branch.is_none() || (space.layer().is_project() && content.branch == *branch)))
    }

    pub fn newest_first<'l>(&self, layers: &'l Layers, here: &StackView) -> Result<Vec<Candidate<'l>>> {
        let mut passed = Vec::new();
        for candidate in layers.resolve_for(here)? {
            if self.passes(layers, &candidate)? {
                passed.push(candidate);
            }
        }
        passed.sort_unstable_by_key(|candidate| Reverse((candidate.meta.changed, candidate.meta.id)));
        Ok(passed)
    }
}

/// The stack view for `filter`: the dependencies down to `depth`, or no stack filter with `all`.
pub fn stack_view_for<'l>(lore: &'l Lore, filter: &Filter, depth: DependencyDepth) -> StackView<'l> {
    StackView { depth: (!filter.all).then_some(depth), ..lore.here_to(depth) }
}

/// The entries that pass `filter`, newest first.
pub fn list(lore: &Lore, filter: &Filter) -> Result<Listing> {
    let (entry_filter, layers) = (EntryFilter::new(filter)?, lore.layers()?);
    let here = stack_view_for(lore, filter, DependencyDepth::Direct);
    let (passed, limit) = (entry_filter.newest_first(&layers, &here)?, filter.limit.unwrap_or(usize::MAX));
    let (mut entries, mut total) = (view::of_candidates(&layers, passed.iter().take(limit))?, passed.len());
    if let StatusFilter::Status(status @ (Status::Proposed | Status::Rejected)) = filter.status {
        let (space, review) = (Space::Review, layers.index(Space::Review));
        for meta in review.metas_from(b"")?.iter().filter(|meta| meta.status == status) {
            if passed.iter().all(|it| it.meta.id != meta.id)
                && entry_filter.passes_meta(&layers, space, meta)?
            {
                entries.push(EntryView::unresolved(Found { space, entry: review.entry_of(meta)? }));
                total += 1;
            }
        }
        entries.sort_by_key(|entry| Reverse(entry.changed));
        entries.truncate(limit);
    }
    Ok(Listing { omitted: total - entries.len(), entries })
}

fn is_about(scope: &str, (name, range): &(String, Option<Range>)) -> bool {
    scope.parse().is_ok_and(|scope: Scope| {
        (scope.subject.as_str() == name || scope.subject.name().eq_ignore_ascii_case(name))
            && scope.range.zip(range.as_ref()).is_none_or(|(own, wanted)| own.overlaps(wanted))
    })
}
