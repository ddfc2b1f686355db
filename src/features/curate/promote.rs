//! Copying an entry into another layer: promote, demote and share.

use crate::features::change::{self, Done, Written, place_name, refuse_read_only, waiting};
use crate::features::input;
use crate::lore::{Batch, Found, Layers, Lore};
use crate::model::{
    Aim, Content, Entry, Error, Fields, Kind, Op, Outcome, Result, Status, distilled_family, excerpt,
};
use crate::storage::index::Space;

/// Half of what an entry's text may hold, less the word between the halves.
const HALF_TEXT: usize = 1990;

/// Where a promoted lesson is to hold.
#[derive(Debug, Clone, Default)]
pub enum Promotion {
    /// Under its own scopes, or else those that its text suggests.
    #[default]
    AsItIs,
    Under(Vec<String>),
    Everywhere,
}

pub fn promote(lore: &Lore, id: &str, promotion: &Promotion) -> Result<Written> {
    change::one_entry(lore, id, |batch, found| promote_found(lore, batch, found, promotion))
}

pub fn promote_found(lore: &Lore, batch: &mut Batch, found: Found, promotion: &Promotion) -> Result<Done> {
    refuse_read_only(&found, "promoted")?;
    let id = found.entry.id;
    if found.space == Space::Global {
        return Err(Error::new(format!("{} is global already", id.short()))
            .with_hint(format!("to change where it holds: `stacklore edit {} --scope SCOPE`", id.short())));
    }
    refuse_inactive(&found)?;
    let proposal = waiting(batch, &found)?;
    let mut content = lesson_from(lore, batch.layers(), &found.entry)?;
    content.scopes = scopes_for(lore, &found, &content, proposal.as_ref(), promotion)?;
    let mut versions =
        if found.space == Space::Review { Default::default() } else { lore.versions(&content.scopes) };
    versions.extend(content.versions);
    versions.retain(|subject, _| content.scopes.iter().any(|scope| scope.starts_with(subject)));
    content.versions = versions;
    if lore.only_proposes() {
        change::propose(batch, id, &content, Aim::Promote)?;
        let notice = format!("A person can approve it: `stacklore approve {}`.", id.short());
        return Ok(
            Done::saying(format!("Proposed {} for the global layer.", id.short()), found).noting([notice])
        );
    }
    if let Some(entry) = proposal {
        close_proposal(batch, entry, Op::Approve)?;
    }
    let copy = put_copy(lore, batch, Space::Global, &found.entry, &content)?;
    let holds = match content.scopes.as_slice() {
        [] => "every project".to_owned(),
        scopes => scopes.join(" and "),
    };
    Ok(Done::saying(
        format!("Promoted {} to the global layer as {}, for {holds}.", id.short(), copy.entry.id.short()),
        copy,
    ))
}

/// Ends a proposal's wait, and that of an original that was held back with it.
pub fn close_proposal(batch: &mut Batch, proposal: Entry, op: Op) -> Result<()> {
    if let Some(space) = proposal.project.map(Space::Private) {
        let original =
            batch.layers().index(space).entry(proposal.id)?.filter(|it| it.status == Status::Proposed);
        original.map(|entry| batch.change(&Found { space, entry }, op, Fields::new())).transpose()?;
    }
    batch.change(&Found { space: Space::Review, entry: proposal }, op, Fields::new())
}

fn scopes_for(
    lore: &Lore,
    found: &Found,
    content: &Content,
    proposal: Option<&Entry>,
    promotion: &Promotion,
) -> Result<Vec<String>> {
    let proposed = proposal.map(|it| &it.content).filter(|it| it.aim == Some(Aim::Promote.into()));
    let scopes = match (promotion, proposed) {
        (Promotion::Under(typed), _) => return lore.scopes(typed),
        (Promotion::Everywhere, _) => return Ok(Vec::new()),
        (Promotion::AsItIs, Some(proposed)) => return Ok(proposed.scopes.clone()),
        _ if !content.scopes.is_empty() || found.space == Space::Review => content.scopes.clone(),
        _ => input::suggested_scopes(lore, content),
    };
    if scopes.is_empty() {
        return Err(Error::new(format!(
            "{} has no scope, and its text names no dependency",
            found.entry.id.short()
        ))
        .with_hint(
            "say where it holds with `--scope cargo:NAME@RANGE`, or pass `--global` for every project",
        ));
    }
    Ok(scopes)
}

/// The lesson that `entry` holds.
fn lesson_from(lore: &Lore, layers: &Layers, entry: &Entry) -> Result<Content> {
    let (id, copy) = (entry.id.short(), Content { issue: None, outcome: None, ..entry.copy() });
    match (entry.content.kind.known(), entry.content.issue) {
        _ if entry.content.is_lesson() => Ok(copy),
        (Some(Kind::Issue), _) => distil(lore, layers, entry),
        (Some(Kind::Fix), Some(issue)) => distil(lore, layers, &layers.find_unpurged(issue.as_str())?.entry),
        (Some(Kind::Note | Kind::Fix), _) => Ok(Content { kind: Kind::Gotcha.into(), ..copy }),
        _ => Err(Error::new(format!("{id} is of kind {}, which cannot be promoted", entry.content.kind))
            .with_hint("promote its issue once that is fixed, or `stacklore add` the lesson")),
    }
}

/// One gotcha from a fixed issue: its error, what failed, and the fix.
pub fn distil(lore: &Lore, layers: &Layers, issue: &Entry) -> Result<Content> {
    let all = layers.judge_some([issue.id], &lore.unfiltered())?;
    let steps = all.iter().filter(|it| it.is_shown() && it.meta.issue.is_some());
    let mut steps: Vec<Entry> = steps.map(|candidate| layers.entry(candidate)).collect::<Result<_>>()?;
    steps.sort_by_key(|step| step.created);
    let id = issue.id.short();
    let fix = steps.iter().rfind(|step| step.content.is(Kind::Fix)).ok_or_else(|| {
        Error::new(format!("issue {id} is still open"))
            .with_hint(format!("record what fixed it first: `stacklore fix TEXT --issue {id}`"))
    })?;
    let (problem, fix) = (&issue.content, &fix.content);
    let failed = steps.iter().map(|step| &step.content);
    let failed = failed.filter(|step| step.is(Kind::Attempt) && step.outcome != Some(Outcome::Worked.into()));
    let failed = failed.map(|attempt| format!("Did not work: {}", attempt.text));
    let body: Vec<String> = problem.body.iter().cloned().chain(failed).chain(fix.body.clone()).collect();
    let stop = if problem.text.ends_with(['.', '!', '?', '。']) { "" } else { "." };
    Ok(Content {
        kind: Kind::Gotcha.into(),
        text: format!("{}{stop} Fix: {}", excerpt(&problem.text, HALF_TEXT), excerpt(&fix.text, HALF_TEXT)),
        body: (!body.is_empty()).then(|| body.join("\n")),
        scopes: if problem.scopes.is_empty() { fix.scopes.clone() } else { problem.scopes.clone() },
        error: problem.error.clone().or(fix.error.clone()),
        origin: Some(issue.id),
        family: Some(distilled_family(issue.family())),
        supersedes: None,
        ..problem.clone()
    })
}

/// Makes `content` an active entry in `space`: an earlier copy brought up to date, a repeat, or a new one.
fn put_copy(
    lore: &Lore,
    batch: &mut Batch,
    space: Space,
    original: &Entry,
    content: &Content,
) -> Result<Found> {
    let (layers, prepared) = (batch.layers(), batch.prepare_copy(space, original, content)?);
    let content = &prepared.entry.content;
    let is_active = |found: &Found| found.entry.status == Status::Active;
    let earlier =
        layers.family(prepared.entry.family(), layers.same_layer(space))?.into_iter().find(is_active);
    if let Some(earlier) = earlier {
        let (origin, family) = (earlier.entry.content.origin, earlier.entry.content.family);
        let changes = Content { origin, family, ..content.clone() }.changes_from(&earlier.entry.content);
        if !changes.is_empty() {
            let seen = earlier.entry.latest.max(original.latest);
            batch.push(earlier.space, batch.event(earlier.entry.id, Op::Edit, seen).with_fields(changes))?;
        }
        return Ok(earlier);
    }
    let Some(repeat) = layers.repeats(content, layers.same_layer(space))?.into_iter().find(is_active) else {
        return Ok(batch.add(prepared));
    };
    change::vote_on(lore, batch, &repeat, Op::Confirm).map(|()| repeat)
}

pub fn demote(lore: &Lore, id: &str) -> Result<Written> {
    change::one_entry(lore, id, |batch, found| {
        let layers = batch.layers();
        let found = global_behind(layers, found)?;
        change::refuse_agent_on_global(lore, &found, "demote")?;
        refuse_inactive(&found)?;
        batch.change(&found, Op::Forget, Fields::new())?;
        let global = &found.entry;
        let is_original = |it: &Found| {
            let same_words =
                it.entry.content.text == global.content.text && it.entry.content.body == global.content.body;
            it.entry.status == Status::Active && it.entry.follows.is_none() && same_words
        };
        let kept =
            match layers.family(global.family(), layers.project_indexes())?.into_iter().find(is_original) {
                Some(original) => original,
                None => put_copy(lore, batch, layers.private(), global, &global.copy())?,
            };
        let (from, to, place) = (global.id.short(), kept.entry.id.short(), place_name(kept.space.layer()));
        Ok(Done::saying(
            format!("Demoted {from}: it is forgotten globally, and kept as {to} in {place}."),
            kept,
        ))
    })
}

/// The global lesson that `found` is, or has as a copy or an origin.
fn global_behind(layers: &Layers, found: Found) -> Result<Found> {
    refuse_read_only(&found, "demoted")?;
    if found.space == Space::Global {
        return Ok(found);
    }
    let copies = layers.family(found.entry.family(), [layers.index(Space::Global)])?;
    copies.into_iter().find(|copy| copy.entry.status == Status::Active).ok_or_else(|| {
        Error::new(format!("{} is not a global lesson", found.entry.id.short()))
            .with_hint("see `stacklore list --layer global --all`")
    })
}

/// Copies private entries into the overlay: all of them, or none.
pub fn share(lore: &Lore, ids: &[String]) -> Result<Vec<Written>> {
    change::all_entries(lore, ids, |batch, found| {
        let named = ids.iter().map(|id| Ok(batch.layers().find(id)?.entry.id)).collect::<Result<Vec<_>>>()?;
        let mut left = batch.layers().judge_some([found.entry.id], &lore.unfiltered())?;
        left.retain(|it| {
            it.is_shown()
                && it.meta.kind == Some(Kind::Fix)
                && it.space.layer().is_in_store()
                && !named.contains(&it.meta.id)
        });
        let notices = left.iter().map(|fix| {
            format!(
                "Its fix is still private, so your team sees it as open: `stacklore share {}`.",
                fix.meta.id.short()
            )
        });
        Ok(share_one(lore, batch, &found)?.noting(notices))
    })
}

fn share_one(lore: &Lore, batch: &mut Batch, found: &Found) -> Result<Done> {
    let id = found.entry.id.short();
    if !matches!(found.space, Space::Private(_)) || found.entry.status == Status::Proposed {
        let place =
            if found.entry.status == Status::Proposed { "review" } else { place_name(found.space.layer()) };
        return Err(Error::new(format!("{id} is in {place}, and only a private entry can be shared"))
            .with_hint("`stacklore inject` copies the global lessons that apply here"));
    }
    refuse_inactive(found)?;
    let copy = put_copy(lore, batch, Space::Repo, &found.entry, &found.entry.copy())?;
    Ok(Done::saying(
        format!("Shared {id} as {} in {}.", copy.entry.id.short(), place_name(copy.space.layer())),
        copy,
    ))
}

fn refuse_inactive(Found { entry, .. }: &Found) -> Result<()> {
    match entry.status {
        Status::Active | Status::Proposed => Ok(()),
        status => Err(Error::new(format!("{} is {status}", entry.id.short()))
            .with_hint(format!("run `stacklore restore {}` first", entry.id.short()))),
    }
}
