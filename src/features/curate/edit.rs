//! Edits an entry, or proposes the edit if the caller needs a person's approval.

use crate::features::change::{self, Done, Written, refuse_read_only};
use crate::features::decision::{self, Family, Member};
use crate::features::input::{self, draft, own_output};
use crate::features::view;
use crate::lore::{Batch, Found, Lore};
use crate::model::{Aim, Content, Error, Fields, Kind, Op, Outcome, Result, Status};
use crate::os::system;
use crate::storage::index::Space;

/// The fields to replace. An empty body, error or list clears that field.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Edit {
    pub kind: Option<Kind>,
    pub text: Option<String>,
    pub body: Option<String>,
    pub scopes: Option<Vec<String>>,
    pub files: Option<Vec<String>>,
    pub tags: Option<Vec<String>>,
    pub error: Option<String>,
    pub mistake: input::Mistake,
    pub outcome: Option<Outcome>,
}

/// Changes the entry together with its copies and originals.
pub fn edit(lore: &Lore, id: &str, edit: &Edit) -> Result<Written> {
    decision::on_one(lore, "edit", id, |batch, found| {
        refuse_read_only(&found, "changed")?;
        let family = Family::of(batch, &found)?;
        let found = family.followed_by(&found.entry).map_or(found, Member::found);
        let proposer = change::proposers_project(batch.layers(), &found)?;
        let (there, old) = (proposer.as_ref().unwrap_or(lore), &found.entry.content);
        let mut content = edited(there, &found, edit)?;
        if found.space.layer().is_project() && content != *old {
            content.sketches = view::sketches(lore, &content.files);
        }
        let mut changes = content.changes_from(old);
        let mut warnings = input::scope_warnings(there, &content.scopes, &old.scopes);
        if ["text", "body", "error", "errors", "symbols"].iter().any(|it| changes.contains_key(*it)) {
            warnings.extend(change::unrecalled_errors(&content));
        }
        let is_active_lesson = content.is_lesson() && found.entry.status == Status::Active;
        let needs_approval = match found.space {
            Space::Global => !lore.changes_global(),
            _ => lore.needs_approval_in_project() && is_active_lesson,
        };
        if needs_approval && !changes.is_empty() {
            return Ok(propose_revision(batch, &found, content)?.with_notices(warnings));
        }
        // A copy may differ in a field that is already right in this entry.
        changes.extend(edit.text.as_ref().map(|_| ("text".to_owned(), content.text.clone().into())));
        Ok(match family.edit(batch, |_| if needs_approval { Fields::new() } else { changes.clone() })? {
            Some(others) => Done::new("Edited", found, "in").with_notices(warnings).with_notices(others),
            None => Done::new("Nothing to change in", found, "of"),
        })
    })
}

fn edited(lore: &Lore, found: &Found, edit: &Edit) -> Result<Content> {
    edit.text.iter().chain(&edit.body).try_for_each(|text| own_output::refuse_packet(text))?;
    let old = found.entry.content.clone();
    let typed_scopes = edit.scopes.as_ref().map(|typed| draft::tags(typed));
    let scopes = typed_scopes.map(|typed| lore.scopes(&typed)).transpose()?;
    let mut content = Content {
        kind: edit.kind.map_or(old.kind, Into::into),
        text: edit.text.as_deref().map(|it| draft::text(lore, it)).transpose()?.unwrap_or(old.text),
        body: edit.body.as_deref().map_or(old.body, draft::body),
        files: edit.files.as_ref().map_or(Ok(old.files), |files| input::project_files(lore, files))?,
        tags: edit.tags.as_deref().map_or(old.tags, draft::tags),
        error: edit.error.as_deref().map_or(old.error, |error| input::stored_error(lore, error)),
        outcome: edit.outcome.map(Into::into).or(old.outcome),
        ..old
    };
    if let Some(scopes) = scopes {
        let current = lore.versions(&scopes);
        content.set_scopes(scopes, current);
    }
    if edit.kind.is_some() && !found.space.layer().is_project() && !content.is_lesson() {
        return Err(Error::usage(format!("a global entry cannot be of kind {}", content.kind))
            .with_hint("`stacklore demote` it first"));
    }
    if edit.outcome.is_some() && !content.is(Kind::Attempt) {
        return Err(Error::usage("only an attempt has an outcome").with_hint("leave the outcome out"));
    }
    edit.mistake.apply(lore, content)
}

fn propose_revision(batch: &mut Batch, found: &Found, content: Content) -> Result<Done> {
    let content = Content { origin: Some(found.entry.id), aim: Some(Aim::Revise.into()), ..content };
    let event = batch.event_here(system::random_id()?, Op::Propose, found.entry.latest);
    let proposal = batch.add(batch.prepare(Space::Review, event.with_fields(content.to_fields()))?);
    let (old, new) = (found.short_id(), proposal.short_id());
    let summary = format!("Proposed the change as {new}; {old} stays as it is for now.");
    let notice = format!("A person can apply it: `stacklore approve {new}`.");
    Ok(Done::with_summary(summary, proposal).with_notices([notice]))
}
