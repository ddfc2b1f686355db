//! Records a new entry: chooses its layer, and confirms an existing lesson instead of adding a duplicate.

use super::change::{self, Written, layer_name};
use super::decision::Log;
use super::input::{self, Draft, Location, Mistake, own_output};
use super::observe;
use super::view::{self, EntryView};
use crate::lore::{Approval, Batch, Found, Layers, Lore, Prepared};
use crate::model::{
    Aim, Content, Entry, Error, Event, Fate, Kind, Layer, Op, Result, State, Status, Time, excerpt, lesson_in,
};
use crate::os::system;
use crate::storage::index::Space;

/// Where the caller wants an entry to go.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Destination {
    /// A lesson with a scope is global, and anything else stays in the project.
    #[default]
    ByScope,
    /// The overlay if there is one, else the private layer.
    Project,
    Global,
    Repo,
    Private,
}

/// Where a new entry is stored, and the proposal to make for it, if any.
pub struct Route {
    pub space: Space,
    pub op: Op,
    pub aim: Option<Aim>,
}

/// What became of a new entry.
enum Recorded {
    Added,
    Confirmed,
    /// An agent may not bring back what a person forgot or rejected.
    Skipped,
}

pub fn add(lore: &Lore, draft: &Draft, destination: Destination) -> Result<Written> {
    let mut content = input::content_of(lore, draft)?;
    (content.versions, content.branch) = (lore.versions(&content.scopes), lore.project().branch());
    let mut notices = input::scope_warnings(lore, &content.scopes, &[]);
    let (found, recorded) = lore.write(|batch| add_in(batch, draft, content, destination, &mut notices))?;
    let (kind, id, layer) = (&found.entry.content.kind, found.short_id(), layer_name(found.space));
    let summary = match recorded {
        Recorded::Added => format!("Added {kind} {id} to {layer}."),
        Recorded::Confirmed => format!("Confirmed {kind} {id}, already in {layer}."),
        Recorded::Skipped => format!("Not added: the same {kind}, {id}, was {}.", found.entry.status),
    };
    let entry = match recorded {
        Recorded::Confirmed => view::after_write(lore, found)?,
        Recorded::Added | Recorded::Skipped => EntryView::unresolved(found),
    };
    Ok(Written { entry, summary, notices })
}

/// Records `draft` in the project. A `location` that is not a file is kept as a tag.
pub fn add_at(lore: &Lore, mut draft: Draft, location: Option<&str>) -> Result<Written> {
    let Location { file, mut words } = location.map(|typed| input::locate(lore, typed)).unwrap_or_default();
    let mut destination = Destination::Project;
    if let Some(lesson) = lesson_in(&draft.text).filter(|_| draft.kind == Kind::Note) {
        (draft.kind, draft.text, destination) = (Kind::Gotcha, lesson.to_owned(), Destination::ByScope);
        draft.scopes.extend(words.take_if(|library| lore.scope(library).is_ok()));
    }
    draft.files.extend(file);
    draft.tags.extend(words);
    add(lore, &draft, destination)
}

/// Adds an entry with `text` that supersedes `old`. It keeps the layer, scopes, files and tags of `old`.
pub fn supersede(lore: &Lore, old: &EntryView, text: &str) -> Result<Written> {
    // A view also has the symbols that follow from the old text, which may not be the new text's.
    let symbols = lore.layers()?.find(old.id.as_str())?.entry.content.symbols;
    // A draft's relative paths start at the working folder, but an entry's start at the project's root.
    let absolute = |file| lore.project().root.join(file).to_string_lossy().into_owned();
    let draft = Draft {
        kind: old.kind.known().unwrap_or_default(),
        text: text.to_owned(),
        scopes: old.scopes.clone(),
        files: old.files.iter().map(absolute).collect(),
        tags: old.tags.clone(),
        error: old.error.clone(),
        mistake: Mistake {
            errors: Some(old.errors.clone()),
            symbols: Some(symbols),
            matches: Some(old.matches.clone()),
            paths: Some(old.paths.clone()),
        },
        outcome: old.outcome.as_ref().and_then(|outcome| outcome.known()),
        issue: old.issue.map(|issue| issue.to_string()),
        supersedes: Some(old.id.to_string()),
        ..Draft::default()
    };
    let destination = match old.layer {
        Layer::Starter | Layer::Source | Layer::Global => Destination::Global,
        Layer::Private => Destination::Private,
        Layer::Repo => Destination::Repo,
    };
    add(lore, &draft, destination)
}

pub fn choose_route(
    lore: &Lore,
    layers: &Layers,
    content: &Content,
    destination: Destination,
) -> Result<Route> {
    let is_global = match destination {
        Destination::Global if !content.is_lesson() => {
            return Err(Error::usage(format!("an entry of kind {} belongs to its project", content.kind))
                .with_hint("only a gotcha, pattern, convention or decision can be global"));
        }
        Destination::Global => true,
        Destination::ByScope => content.is_lesson() && !content.scopes.is_empty(),
        _ => false,
    };
    let in_project = match destination {
        Destination::Private => layers.private_space(),
        Destination::Repo => Space::Repo,
        _ if content.kind.known().is_some_and(Kind::is_work) => layers.private_space(),
        _ => lore.overlay().map_or(layers.private_space(), |_| Space::Repo),
    };
    let (space, op, aim) = if !lore.only_proposes() || !content.is_lesson() {
        (if is_global { Space::Global } else { in_project }, Op::Add, None)
    } else if lore.config().approval == Approval::All {
        (layers.private_space(), Op::Propose, Some(if is_global { Aim::Promote } else { Aim::Activate }))
    } else {
        let offer = (destination == Destination::ByScope).then_some(Aim::Offer);
        (in_project, Op::Add, is_global.then_some(Aim::Promote).or(offer))
    };
    Ok(Route { space, op, aim })
}

fn add_in(
    batch: &mut Batch,
    draft: &Draft,
    mut content: Content,
    mut destination: Destination,
    notices: &mut Vec<String>,
) -> Result<(Found, Recorded)> {
    let (lore, layers) = (batch.lore(), batch.layers());
    own_output::refuse_packet_line(layers, &content.text)?;
    content.sketches = view::sketches(lore, &content.files);
    let mut old = draft.supersedes.as_deref().map(|id| layers.find(id)).transpose()?;
    if let Some(explained) = observe::explained_by(batch, &mut content, old.as_ref().map(|it| it.entry.id))? {
        old.take_if(|it| it.entry.id == explained);
        notices.push(format!(
            "It takes the place of draft {}, and has its error and its fix.",
            explained.short()
        ));
    }
    content.supersedes = old.as_ref().map(|old| old.entry.id);
    let mut has_private_issue = false;
    if let Some(issue) = issue_for(layers, draft, notices)? {
        content.issue = Some(issue.id);
        has_private_issue = layers.family(issue.family(), [layers.index(Space::Repo)])?.is_empty();
    }
    let workspace = layers.workspace()?.filter(|_| draft.kind.stays_on_branch());
    // Teammates cannot see a private issue or a workspace, so the entries that belong to one stay private.
    if (has_private_issue || workspace.is_some()) && destination == Destination::Project {
        destination = Destination::Private;
    }
    let route = choose_route(lore, layers, &content, destination)?;
    content.workspace = workspace.filter(|_| route.space.layer() == Layer::Private);
    let event = batch.event(system::random_id()?, route.op, Time::default());
    // `demote` returns a global lesson to the project that it came from.
    let event = Event { project: (route.space == Space::Global).then(|| layers.identity().id()), ..event };
    let prepared = batch.prepare(route.space, event.with_fields(content.to_fields()))?;
    let (found, recorded) = add_unless_repeated(batch, prepared)?;
    if let Some(old) = &old {
        notices.extend(mute_what_stays(batch, &found, old)?);
    }
    if let Recorded::Added = recorded {
        notices.extend(change::unrecalled_errors(&found.entry.content));
        notices.extend(match route.aim {
            Some(aim) => Some(propose(batch, &found.entry, aim)),
            None => promotion_hint(lore, &found),
        });
    }
    if let Some(old) = old {
        let mut log = Log::default();
        notices.extend(log.note(batch, &old, &found.entry)?);
        log.save(batch, "supersede")?;
    }
    Ok((found, recorded))
}

/// Mutes `old` here if it, or a copy or original of it, is in a layer that `new` may not supersede.
fn mute_what_stays(batch: &mut Batch, new: &Found, old: &Found) -> Result<Option<String>> {
    let (layers, family) = (batch.layers(), old.entry.family());
    let mut all = layers.family(family, layers.indexes())?;
    all.retain(|it| it.entry.status == Status::Active);
    let stays = |it: &&Found| !new.space.layer().may_supersede(it.space.layer());
    let Some(staying) = std::iter::once(old).chain(&all).find(stays) else { return Ok(None) };
    if !layers.annotations()?.is_muted(family) {
        batch.annotate_in(family, layers.identity().id(), Op::Mute)?;
    }
    Ok(Some(format!("{} is in another layer, so it was muted here instead.", staying.short_id())))
}

fn add_unless_repeated(batch: &mut Batch, prepared: Prepared) -> Result<(Found, Recorded)> {
    if !prepared.entry.content.is_lesson() {
        return Ok((batch.add(prepared), Recorded::Added));
    }
    let (lore, layers, is_agent) = (batch.lore(), batch.layers(), batch.lore().is_agent());
    let indexes = layers.same_layer(prepared.space).chain(is_agent.then(|| layers.index(Space::Global)));
    let mut repeats = layers.repeats(&prepared.entry.content, indexes)?;
    if !repeats.is_empty() {
        // Repeating a superseded lesson makes a new entry.
        let mut superseded = layers.resolve_ids(repeats.iter().map(|it| it.entry.id), &lore.here())?;
        superseded.retain(|it| it.status() == Status::Superseded);
        repeats.retain(|repeat| superseded.iter().all(|it| it.meta.id != repeat.entry.id));
    }
    // A decision from another branch or workspace may be hidden here, and then it is no duplicate.
    let limited_to = |it: &Content| it.is(Kind::Decision).then(|| (it.branch.clone(), it.workspace.clone()));
    repeats.retain(|it| {
        let shows_here = it.space.layer() != Layer::Private
            || it.entry.carried
            || limited_to(&it.entry.content) == limited_to(&prepared.entry.content);
        shows_here || it.entry.status != Status::Active || lore.is_on_trunk(&it.entry.content)
    });
    let is_live = |status| status == Status::Active || (is_agent && status == Status::Proposed);
    if let Some(at) = repeats.iter().position(|it| is_live(it.entry.status)) {
        let found = repeats.swap_remove(at);
        // In a sandbox where only the overlay is writable, skip the vote and do the rest.
        if found.space.layer().is_in_store() || batch.check_store_is_writable().is_ok() {
            change::vote_on(batch, &found, Op::Confirm)?;
        }
        change::merge_details(batch, &found, prepared.entry.content)?;
        return Ok((found, Recorded::Confirmed));
    }
    if is_agent {
        repeats.extend(layers.repeats(&prepared.entry.content, [layers.index(Space::Review)])?);
        let refused = |it: &Found| match it.space {
            Space::Review => it.entry.status == Status::Rejected,
            _ => it.entry.fate != Fate::Withdrawn && it.entry.status != Status::Proposed,
        };
        if let Some(found) = repeats.into_iter().find(refused) {
            return Ok((found, Recorded::Skipped));
        }
    }
    Ok((batch.add(prepared), Recorded::Added))
}

/// Adds an agent's new lesson to the review queue, and returns the notice for the agent.
fn propose(batch: &mut Batch, entry: &Entry, mut aim: Aim) -> String {
    let (lore, mut content) = (batch.lore(), entry.content.clone());
    // Suggest scopes now, because the review may run in another project with another stack.
    let scopes = if aim == Aim::Offer { input::suggested_scopes(lore, &content) } else { Vec::new() };
    if !scopes.is_empty() {
        (content.versions, content.scopes, aim) = (lore.versions(&scopes), scopes, Aim::Promote);
    }
    let purpose = if entry.status == Status::Active { "to reach other projects" } else { "to be shown" };
    match change::propose(batch, entry.id, &content, aim) {
        Ok(()) => format!("It needs a person's approval {purpose}, in `stacklore review`."),
        Err(error) => format!("It could not be proposed for other projects: {error}."),
    }
}

/// Tells the caller how to promote a new entry, if it has a scope or its text names a dependency.
fn promotion_hint(lore: &Lore, found: &Found) -> Option<String> {
    let (entry, id) = (&found.entry, found.entry.id);
    let promoted = match entry.content.kind.known() {
        _ if found.space == Space::Global => None,
        Some(Kind::Fix) => entry.content.issue.or(Some(id)),
        kind => kind.filter(|&kind| kind.is_lesson() || kind == Kind::Note).map(|_| id),
    }?;
    let has_scope = !entry.content.scopes.is_empty();
    let scopes = if has_scope { Vec::new() } else { input::suggested_scopes(lore, &entry.content) };
    let flags: String = scopes.iter().map(|scope| format!(" --scope {scope}")).collect();
    let hint = format!("To use it in other projects: `stacklore promote {}{flags}`.", promoted.short());
    (has_scope || !scopes.is_empty()).then_some(hint)
}

/// The issue that an attempt or a fix belongs to: the one named, or this branch's newest open one.
fn issue_for(layers: &Layers, draft: &Draft, notices: &mut Vec<String>) -> Result<Option<Entry>> {
    if let Some(id) = &draft.issue {
        let entry = layers.find(id)?.entry;
        if !entry.content.is(Kind::Issue) {
            return Err(Error::new(format!("`{id}` is of kind {}, not an issue", entry.content.kind))
                .with_hint("see `stacklore list --kind issue`"));
        }
        return Ok(Some(entry));
    }
    if !matches!(draft.kind, Kind::Attempt | Kind::Fix) {
        return Ok(None);
    }
    let (branch, workspace) = (layers.lore().project().branch(), layers.workspace()?);
    let all = layers.resolve_project(&layers.lore().here())?;
    let open = all.iter().filter(|it| it.is_shown() && it.state == Some(State::Open));
    let mut open = open.map(|it| layers.entry(it)).collect::<Result<Vec<_>>>()?;
    open.retain(|issue| issue.content.branch == branch && issue.content.workspace == workspace);
    let newest = open.into_iter().max_by_key(|issue| (issue.created, issue.id));
    notices.push(match &newest {
        Some(Entry { id, content, .. }) => {
            format!("It belongs to the newest open issue, {}: {}", id.short(), excerpt(&content.text, 80))
        }
        None => "No issue is open on this branch, so it is not linked to one.".to_owned(),
    });
    Ok(newest)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lore::{Author, Home};

    #[test]
    fn a_superseding_entry_does_not_inherit_symbols_that_came_from_the_old_text() {
        let (home, folder) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let lore = Lore::open(Home::at(home.path()).unwrap(), folder.path(), Author::Person).unwrap();
        let draft = Draft {
            text: "`numpy.trapz` was removed; use `numpy.trapezoid`".into(),
            scopes: vec!["pypi:numpy@>=2".into()],
            ..Draft::default()
        };
        let old = add(&lore, &draft, Destination::ByScope).unwrap().entry;
        assert_eq!(old.symbols, ["numpy.trapz"]);
        assert!(supersede(&lore, &old, "Integrate with care").unwrap().entry.symbols.is_empty());
    }
}
