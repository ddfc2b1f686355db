//! Recording a new entry: where it goes, and whether it only repeats one.

use super::change::{self, Written, place_name};
use super::input::{self, Draft, Location, own_output};
use super::view::{self, EntryView};
use crate::lore::{Approval, Batch, Found, Layers, Lore, Prepared};
use crate::model::{
    Aim, Content, Error, Fate, Kind, Layer, Op, Result, State, Status, Time, excerpt, lesson_in,
};
use crate::os::system;
use crate::storage::index::{LayerIndex, Space};
use crate::storage::session::SolvedError;

/// How long a solved error waits for its lesson. After that, the next one is about something else.
const SOLVED_WAITS: &str = "15m";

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

/// Where a new entry goes, and what is proposed for it.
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
    let mut notices = Vec::new();
    let (found, recorded) = with_solved_error(lore, content, |content, has_attached| {
        notices.extend(has_attached.then(|| "The error that kept coming back is attached.".to_owned()));
        lore.write(|batch| add_in(lore, batch, draft, content, destination, &mut notices))
    })?;
    let (kind, id, place) =
        (found.entry.content.kind.clone(), found.entry.id, place_name(found.space.layer()));
    let (id, status) = (id.short(), found.entry.status);
    let (summary, entry) = match recorded {
        Recorded::Added => (format!("Added {kind} {id} to {place}."), EntryView::unjudged(found)),
        Recorded::Confirmed => {
            (format!("Confirmed {kind} {id}, already in {place}."), view::after_write(lore, found)?)
        }
        Recorded::Skipped => {
            (format!("Not added: the same {kind}, {id}, was {status}."), EntryView::unjudged(found))
        }
    };
    Ok(Written { entry, summary, notices })
}

fn add_in(
    lore: &Lore,
    batch: &mut Batch,
    draft: &Draft,
    mut content: Content,
    mut destination: Destination,
    notices: &mut Vec<String>,
) -> Result<(Found, Recorded)> {
    own_output::refuse_packet_line(batch.layers(), &content.text)?;
    content.sketches = view::sketches(lore, &content.files);
    let old = draft.supersedes.as_deref().map(|id| batch.layers().find(id)).transpose()?;
    content.supersedes = old.as_ref().map(|old| old.entry.id);
    if let Some(issue) = issue_for(lore, batch.layers(), draft, notices)? {
        content.issue = Some(issue.entry.id);
        // The team cannot see a private issue, so its steps stay with it.
        let shared = batch.layers().family(issue.entry.family(), [batch.layers().index(Space::Repo)])?;
        if shared.is_empty() && destination == Destination::Project {
            destination = Destination::Private;
        }
    }
    let workspace = batch.layers().workspace()?.filter(|_| draft.kind.stays_on_branch());
    if workspace.is_some() && destination == Destination::Project {
        destination = Destination::Private;
    }
    let route = choose_route(lore, batch.layers(), &content, destination)?;
    content.workspace = workspace.filter(|_| route.space.layer() == Layer::Private);
    let event = batch.event(system::random_id()?, route.op, Time::default());
    let prepared = batch.prepare(route.space, event.with_fields(content.to_fields()))?;
    let (found, recorded) = add_unless_repeated(lore, batch, prepared)?;
    if let Some(old) = old.filter(|old| !found.space.layer().may_supersede(old.space.layer())) {
        batch.annotate_in(old.entry.family(), batch.layers().identity().id(), Op::Mute)?;
        notices.push(format!("{} is in another layer, so it is now muted here.", old.entry.id.short()));
    }
    if let Recorded::Added = recorded {
        notices.extend(follow_up(lore, batch, &found, route.aim)?);
    }
    Ok((found, recorded))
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
        Destination::Private => layers.private(),
        Destination::Repo => Space::Repo,
        _ if content.kind.known().is_some_and(Kind::is_work) => layers.private(),
        _ => lore.overlay().map_or(layers.private(), |_| Space::Repo),
    };
    let (space, op, aim) = if !lore.only_proposes() || !content.is_lesson() {
        (if is_global { Space::Global } else { in_project }, Op::Add, None)
    } else if lore.config().approval == Approval::All {
        (layers.private(), Op::Propose, Some(if is_global { Aim::Promote } else { Aim::Activate }))
    } else {
        let offer = (destination == Destination::ByScope).then_some(Aim::Offer);
        (in_project, Op::Add, is_global.then_some(Aim::Promote).or(offer))
    };
    Ok(Route { space, op, aim })
}

fn add_unless_repeated(lore: &Lore, batch: &mut Batch, prepared: Prepared) -> Result<(Found, Recorded)> {
    if !prepared.entry.content.is_lesson() {
        return Ok((batch.add(prepared), Recorded::Added));
    }
    let is_agent = lore.is_agent();
    let layers = batch.layers();
    let mut indexes: Vec<LayerIndex> = layers.same_layer(prepared.space).collect();
    if is_agent {
        indexes.push(layers.index(Space::Global));
    }
    let mut repeats = layers.repeats(&prepared.entry.content, indexes)?;
    if !repeats.is_empty() {
        // Going back to what was superseded is a new entry.
        let candidate = layers.judge_some(repeats.iter().map(|it| it.entry.id), &lore.here())?;
        repeats.retain(|it| {
            candidate
                .iter()
                .all(|candidate| candidate.meta.id != it.entry.id || candidate.status() != Status::Superseded)
        });
    }
    // What was decided on another line of work may not show on this one.
    let line = |it: &Content| it.is(Kind::Decision).then(|| (it.branch.clone(), it.workspace.clone()));
    repeats.retain(|it| {
        let shows_here = it.space.layer() != Layer::Private
            || it.entry.carried
            || line(&it.entry.content) == line(&prepared.entry.content);
        shows_here || it.entry.status != Status::Active || lore.is_on_trunk(&it.entry.content)
    });
    let stands =
        |it: &Found| it.entry.status == Status::Active || (is_agent && it.entry.status == Status::Proposed);
    if let Some(at) = repeats.iter().position(stands) {
        let found = repeats.swap_remove(at);
        // A sandbox that leaves only the overlay writable costs the vote, and no more.
        if found.space.layer().is_in_store() || batch.check_store_is_writable().is_ok() {
            change::vote_on(lore, batch, &found, Op::Confirm)?;
        }
        change::fill_in(lore, batch, &found, prepared.entry.content)?;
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

/// Proposes an agent's lesson, or tells a person how to promote theirs.
fn follow_up(lore: &Lore, batch: &mut Batch, found: &Found, aim: Option<Aim>) -> Result<Option<String>> {
    let (entry, id) = (&found.entry, found.entry.id);
    if let Some(aim) = aim {
        let waits = if entry.status == Status::Active { "to reach other projects" } else { "to be shown" };
        // Only here is the stack known that a scope can be suggested from.
        let suggested =
            if aim == Aim::Offer { input::suggested_scopes(lore, &entry.content) } else { Vec::new() };
        let (content, aim) = if suggested.is_empty() {
            (entry.content.clone(), aim)
        } else {
            (
                Content { versions: lore.versions(&suggested), scopes: suggested, ..entry.content.clone() },
                Aim::Promote,
            )
        };
        return Ok(Some(match change::propose(batch, id, &content, aim) {
            Ok(()) => format!("It needs a person's approval {waits}, in `stacklore review`."),
            Err(error) => format!("It could not be proposed for other projects: {error}."),
        }));
    }
    let promoted = match entry.content.kind.known() {
        _ if found.space == Space::Global => None,
        Some(Kind::Fix) => entry.content.issue.or(Some(id)),
        kind => kind.filter(|&kind| kind.is_lesson() || kind == Kind::Note).map(|_| id),
    };
    let Some(promoted) = promoted else { return Ok(None) };
    let scopes = input::suggested_scopes(lore, &entry.content);
    let flags: String = scopes.iter().map(|scope| format!(" --scope {scope}")).collect();
    let offer = format!("To take it to other projects: `stacklore promote {}{flags}`.", promoted.short());
    Ok((!scopes.is_empty()).then_some(offer))
}

/// The issue that an attempt or a fix belongs to: the one named, or this branch's newest open one.
fn issue_for(
    lore: &Lore,
    layers: &Layers,
    draft: &Draft,
    notices: &mut Vec<String>,
) -> Result<Option<Found>> {
    if let Some(id) = &draft.issue {
        let Found { space, entry } = layers.find(id)?;
        if !entry.content.is(Kind::Issue) {
            return Err(Error::new(format!("`{id}` is of kind {}, not an issue", entry.content.kind))
                .with_hint("see `stacklore list --kind issue`"));
        }
        return Ok(Some(Found { space, entry }));
    }
    if !matches!(draft.kind, Kind::Attempt | Kind::Fix) {
        return Ok(None);
    }
    let (line, mut open) = ((lore.project().branch(), layers.workspace()?), Vec::new());
    let all = layers.judge_project(&lore.here())?;
    for issue in all.iter().filter(|candidate| candidate.is_shown() && candidate.state == Some(State::Open)) {
        let issue = Found { space: issue.space, entry: layers.entry(issue)? };
        open.extend(
            Some(issue)
                .filter(|it| (&it.entry.content.branch, &it.entry.content.workspace) == (&line.0, &line.1)),
        );
    }
    let newest = open.into_iter().max_by_key(|issue| (issue.entry.created, issue.entry.id));
    notices.push(match &newest {
        Some(Found { entry: issue, .. }) => format!(
            "It belongs to the newest open issue, {}: {}",
            issue.id.short(),
            excerpt(&issue.content.text, 80)
        ),
        None => "No issue is open on this branch, so it stands alone.".to_owned(),
    });
    Ok(newest)
}

/// Gives an agent's lesson the error, and the files, that a hook has asked it to explain.
/// `record` is called with the content, and the error is used up only if that succeeds.
fn with_solved_error<T>(
    lore: &Lore,
    mut content: Content,
    record: impl FnOnce(Content, bool) -> Result<T>,
) -> Result<T> {
    let (sessions, root) = (lore.home().sessions(), &lore.project().root);
    let explains = lore.is_agent() && content.is_lesson() && !content.is(Kind::Decision);
    if !(explains && sessions.has_solved(root)) {
        return record(content, false);
    }
    let mut solved = sessions.solved(root);
    let SolvedError { at, error, files } = std::mem::take(&mut solved.value);
    let attaches = content.error.is_none() && at >= system::now().parse_relative(SOLVED_WAITS)?;
    if attaches {
        content.error = Some(error);
        content.files = if content.files.is_empty() { files } else { content.files };
    }
    record(content, attaches).inspect(|_| solved.save())
}

/// Records `draft` in the project. A location that is no file is kept as a tag.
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

/// Records `text` in place of an entry, with its layer and all that it is about.
pub fn supersede(lore: &Lore, old: &EntryView, text: &str) -> Result<Written> {
    let draft = Draft {
        kind: old.kind.known().unwrap_or_default(),
        text: text.to_owned(),
        scopes: old.scopes.clone(),
        // A draft's paths are from the working folder.
        files: old
            .files
            .iter()
            .map(|file| lore.project().root.join(file).to_string_lossy().into_owned())
            .collect(),
        tags: old.tags.clone(),
        error: old.error.clone(),
        outcome: old.outcome.as_ref().and_then(|outcome| outcome.known()),
        issue: old.issue.map(|issue| issue.to_string()),
        supersedes: Some(old.id.to_string()),
        ..Draft::default()
    };
    add(
        lore,
        &draft,
        match old.layer {
            Layer::Starter | Layer::Global => Destination::Global,
            Layer::Private => Destination::Private,
            Layer::Repo => Destination::Repo,
        },
    )
}
