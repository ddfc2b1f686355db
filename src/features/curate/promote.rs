//! Copies a project's entry into the global layer.

use super::copy::{put_copy, refuse_inactive};
use crate::features::change::{self, Done, Written, pending_proposal, refuse_read_only};
use crate::features::decision::{self, Family};
use crate::features::input;
use crate::lore::{Batch, Found, Layers, Lore};
use crate::model::{
    Aim, Content, Entry, Error, Fields, Kind, Op, Outcome, Result, Status, distilled_family, excerpt,
};
use crate::storage::decisions::Place;
use crate::storage::index::Space;

/// The limit for the problem and for the fix in a lesson made from an issue, so that both fit in its text.
const MAX_PART_CHARS: usize = 1990;

/// The scopes that a promoted lesson gets.
#[derive(Debug, Clone, Default)]
pub enum Promotion {
    /// Its own scopes, or else those that its text suggests.
    #[default]
    AsItIs,
    Under(Vec<String>),
    Everywhere,
}

impl Promotion {
    /// `everywhere` counts only when no scope is given.
    pub fn new(scopes: Vec<String>, everywhere: bool) -> Self {
        match (scopes.is_empty(), everywhere) {
            (false, _) => Self::Under(scopes),
            (true, true) => Self::Everywhere,
            (true, false) => Self::AsItIs,
        }
    }
}

pub fn promote(lore: &Lore, id: &str, promotion: &Promotion) -> Result<Written> {
    decision::on_one(lore, "promote", id, |batch, found| promote_found(batch, found, promotion))
}

pub fn promote_found(batch: &mut Batch, found: Found, promotion: &Promotion) -> Result<Done> {
    refuse_read_only(&found, "promoted")?;
    let (lore, id) = (batch.lore(), found.short_id());
    if found.space == Space::Global {
        return Err(Error::new(format!("{id} is global already"))
            .with_hint(format!("to change where it applies: `stacklore edit {id} --scope SCOPE`")));
    }
    refuse_inactive(&found)?;
    let proposal = pending_proposal(batch, &found)?;
    let mut content = lesson_from(batch.layers(), &found.entry)?;
    let proposer = change::proposers_project(batch.layers(), &found)?;
    let there = proposer.as_ref().unwrap_or(lore);
    let scopes = scopes_for(there, &found, &content, proposal.as_ref(), promotion)?;
    let warnings = match promotion {
        Promotion::AsItIs => input::scope_warnings(there, &scopes, &[]),
        Promotion::Under(_) => input::scope_warnings(there, &scopes, &content.scopes),
        Promotion::Everywhere => Vec::new(),
    };
    let current = if found.space == Space::Review { Default::default() } else { lore.versions(&scopes) };
    content.set_scopes(scopes, current);
    if lore.only_proposes() {
        change::propose(batch, found.entry.id, &content, Aim::Promote)?;
        let notice = format!("A person can approve it: `stacklore approve {id}`.");
        let done = Done::with_summary(format!("Proposed {id} for the global layer."), found);
        return Ok(done.with_notices(warnings).with_notices([notice]));
    }
    if let Some(entry) = proposal {
        close_proposal(batch, entry, Op::Approve)?;
    }
    let copy = put_copy(batch, Space::Global, &found.entry, &content)?;
    if content.family == Some(found.entry.family()) {
        // If it repeats a global lesson, it joins that one's family, so that the two have one fate.
        bring_in_line(batch, &found, &Content { family: Some(copy.entry.family()), ..content.clone() })?;
    }
    let scopes = if content.scopes.is_empty() { "every project" } else { &content.scopes.join(" and ") };
    let summary = format!("Promoted {id} to the global layer as {}, for {scopes}.", copy.short_id());
    Ok(Done::with_summary(summary, copy).with_notices(warnings))
}

/// Gives the copies and originals of `decided` the wording and the scopes of `content`, which a person has
/// accepted. One that was changed after `decided` keeps its wording, and one with no scope gets none.
pub fn bring_in_line(batch: &mut Batch, decided: &Found, content: &Content) -> Result<()> {
    Family::of(batch, decided)?.edit(batch, |member| {
        let (old, mut new) = (&member.entry.content, member.entry.content.clone());
        if member.place == Place::Global || member.entry.family() != decided.entry.family() {
            return Fields::new();
        }
        if member.entry.changed <= decided.entry.changed {
            (new.text, new.body) = (content.text.clone(), content.body.clone());
        }
        if !old.scopes.is_empty() && !content.scopes.is_empty() {
            new.scopes.clone_from(&content.scopes);
        }
        new.family = content.family.filter(|&it| it != member.entry.family()).or(old.family);
        new.changes_from(old)
    })?;
    Ok(())
}

/// Applies `op` to a proposal, and to its private original if that is also waiting for approval.
pub fn close_proposal(batch: &mut Batch, proposal: Entry, op: Op) -> Result<()> {
    if let Some(space) = proposal.project.map(Space::Private) {
        let original =
            batch.layers().get(space, proposal.id)?.filter(|it| it.entry.status == Status::Proposed);
        original.map(|original| batch.change(&original, op, Fields::new())).transpose()?;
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
        let message = format!("{} has no scope, and its text names no dependency", found.short_id());
        let hint =
            "say where it applies with `--scope cargo:NAME@RANGE`, or pass `--global` for every project";
        return Err(Error::new(message).with_hint(hint));
    }
    Ok(scopes)
}

/// The content of the lesson that promoting `entry` makes.
fn lesson_from(layers: &Layers, entry: &Entry) -> Result<Content> {
    let lore = layers.lore();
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

/// Makes a gotcha from a fixed issue: its error, the attempts that failed, and the fix.
pub fn distil(lore: &Lore, layers: &Layers, issue: &Entry) -> Result<Content> {
    let all = layers.resolve_ids([issue.id], &lore.unfiltered())?;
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
    let [problem_text, fix_text] = [problem, fix].map(|it| excerpt(&it.text, MAX_PART_CHARS));
    Ok(Content {
        kind: Kind::Gotcha.into(),
        text: format!("{problem_text}{stop} Fix: {fix_text}"),
        body: (!body.is_empty()).then(|| body.join("\n")),
        scopes: if problem.scopes.is_empty() { fix.scopes.clone() } else { problem.scopes.clone() },
        error: problem.error.clone().or(fix.error.clone()),
        origin: Some(issue.id),
        family: Some(distilled_family(issue.family())),
        supersedes: None,
        ..problem.clone()
    })
}
