//! `init` and `inject`: copies matching lessons into the overlay, and writes the managed block from it.

use serde::Serialize;

use super::view::{self, EntryView};
use crate::agents::Agent;
use crate::agents::instructions::{self, Action, Change};
use crate::detect::Walk;
use crate::lore::{Batch, Found, Layers, Lore};
use crate::model::{Content, DependencyDepth, Entry, Error, Event, Fate, Fields, Id, Op, Result, Status};
use crate::os::files::Effect;
use crate::retrieval::packet::{self, Frame, Packed, Packer, Section, Size};
use crate::retrieval::resolve::{Candidate, Focus, StackView, Withheld};
use crate::storage::index::Space;
use crate::storage::overlay::{Overlay, SETTINGS_FILE};

/// The block's budget if the overlay sets none. It is not the user's setting, so all teammates get the same.
const DEFAULT_TOKENS: usize = 2000;

const MARKERS: &str = "<!-- stacklore:begin -->\n<!-- stacklore:end -->\n";

const BLOCK: Frame = Frame {
    opening: "Lessons from earlier work, kept by stacklore. `stacklore inject` rewrites this block.\n\
              When an error is new to you, or before you retry a fix: `stacklore search WORDS`.\n\
              When you find a trap or its cause: `stacklore add 'ONE LINE' --scope ECOSYSTEM:PACKAGE@RANGE`.",
    closing: "",
    heading: "###",
    lists_stack: false,
    escape: |line| instructions::escape_markdown(&packet::escape_line(line)),
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InjectMode {
    /// Updates the overlay's copies, and then the block.
    Write,
    /// Says what [`Self::Write`] would do.
    DryRun,
    /// Compares the block with the overlay, without reading the user's store.
    Check,
    /// Rewrites the existing blocks, without changing the overlay.
    BlockOnly,
}

/// The report of an `init` or an `inject`.
#[derive(Debug, Default, Serialize)]
pub struct InjectReport {
    pub created_overlay: bool,
    /// The lessons that were copied into the overlay, or updated there.
    pub copied: Vec<EntryView>,
    /// Copies whose origin is no longer active.
    pub withdrawn: Vec<EntryView>,
    pub files: Vec<FileChange>,
    pub lessons: usize,
    pub omitted: usize,
    pub tokens: usize,
    pub budget: usize,
    pub notices: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct FileChange {
    pub path: String,
    pub action: Action,
}

impl InjectReport {
    pub fn changed_files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().filter(|file| file.action != Action::Unchanged).map(|file| file.path.as_str())
    }
}

/// Creates the overlay if it is missing, and writes the block to existing instruction files and those of
/// `agents`.
pub fn init(lore: &Lore, agents: &[Agent], mode: InjectMode) -> Result<InjectReport> {
    let root = &lore.project().root;
    if lore.project().walk == Walk::TopOnly {
        return Err(Error::new(format!(
            "{} is a folder that contains projects, not a project",
            root.display()
        ))
        .with_hint("run `stacklore init` inside a project"));
    }
    let settings = Overlay::of(root).settings()?;
    let tokens = settings.tokens.is_none().then_some(lore.config().tokens);
    Ok(InjectReport { created_overlay: lore.overlay().is_none(), ..inject_into(lore, agents, tokens, mode)? })
}

/// `tokens` replaces the budget in the overlay's settings.
pub fn run(lore: &Lore, tokens: Option<usize>, mode: InjectMode) -> Result<InjectReport> {
    lore.existing_overlay()?;
    inject_into(lore, &[], tokens, mode)
}

fn inject_into(
    lore: &Lore,
    agents: &[Agent],
    tokens: Option<usize>,
    mode: InjectMode,
) -> Result<InjectReport> {
    let (root, overlay) = (&lore.project().root, Overlay::of(&lore.project().root));
    let stored = overlay.settings()?.tokens;
    let mut done =
        InjectReport { budget: tokens.or(stored).unwrap_or(DEFAULT_TOKENS), ..InjectReport::default() };
    let plan = |body: &str| match mode {
        InjectMode::BlockOnly => instructions::plan_refresh(root, body),
        _ => instructions::plan(root, agents, body),
    };
    // Fail on a damaged block marker before anything is written.
    plan("")?;
    if mode == InjectMode::Write && tokens.is_some() && tokens != stored {
        overlay.set_budget(done.budget)?;
        let action = if stored.is_some() { Action::Update } else { Action::Create };
        done.files.push(FileChange { path: SETTINGS_FILE.to_owned(), action });
    }
    let stack = lore.stack(DependencyDepth::Direct);
    let here = StackView { stack, members: stack.members_at("."), depth: Some(DependencyDepth::Direct) };
    match mode {
        InjectMode::Write => lore.write(|batch| update_copies(batch, &here, &mut done))?,
        InjectMode::DryRun => {
            lore.write_as(Effect::DryRun, |batch| update_copies(batch, &here, &mut done))?
        }
        InjectMode::Check | InjectMode::BlockOnly => {}
    }
    let mut body = block_text(lore, &here, &mut done)?;
    if mode == InjectMode::DryRun {
        // A dry run made no copies, so add their ids to make the block count as changed.
        body.extend(done.copied.iter().chain(&done.withdrawn).map(|entry| entry.id.as_str()));
    }
    let changes = plan(&body)?;
    if matches!(mode, InjectMode::Write | InjectMode::BlockOnly) {
        changes.iter().try_for_each(Change::apply)?;
    }
    for Change { path, action, notice, .. } in changes {
        done.notices.extend(notice);
        done.files.push(FileChange { path, action });
    }
    Ok(done)
}

/// The block's text, which depends only on the overlay, the lockfiles and the budget.
fn block_text(lore: &Lore, here: &StackView, done: &mut InjectReport) -> Result<String> {
    let layers = lore.overlay_alone()?;
    let all = layers.resolve_for(here)?;
    let packed = pack_block(all.iter(), here, done.budget, |it| layers.entry(it))?;
    let opening = format!("{}\n", BLOCK.opening);
    let fits_opening = Size::of(&opening).tokens + Size::of(MARKERS).tokens <= done.budget;
    let text = if packed.text.is_empty() && fits_opening { opening } else { packed.text };
    (done.lessons, done.omitted, done.tokens) =
        (packed.entries.len(), packed.omitted, Size::of(&text).tokens);
    Ok(text)
}

fn update_copies(batch: &mut Batch, here: &StackView, done: &mut InjectReport) -> Result<()> {
    let layers = batch.layers();
    let all = layers.resolve_for(here)?;
    let copies = all.iter().filter(|it| it.space == Space::Repo && it.meta.follows.is_some());
    for copy in copies.filter(|it| it.meta.status == Status::Active) {
        update_copy(batch, view::checked_entry(layers, copy)?, &all, done)?;
    }
    // An existing copy is withheld in favor of its origin, so a second run chooses the same lessons.
    let mut wanted = Vec::new();
    for candidate in all.iter().filter(|it| it.is_shown()) {
        let is_scoped_lesson = !candidate.space.layer().is_project() && !candidate.meta.scopes.is_empty();
        if candidate.space == Space::Repo || (is_scoped_lesson && !is_forgotten_here(layers, candidate)?) {
            wanted.push(candidate);
        }
    }
    let with_copy_id = |candidate: &Candidate| {
        let entry = layers.entry(candidate)?;
        Ok(if candidate.space == Space::Repo { entry } else { Entry { id: copy_id(entry.id), ..entry } })
    };
    for (candidate, _) in pack_block(wanted.into_iter(), here, done.budget, with_copy_id)?.entries {
        let copies = layers.family(candidate.meta.family(), [layers.index(Space::Repo)])?;
        if copies.iter().all(|copy| copy.entry.fate == Fate::Withdrawn) {
            let origin = layers.entry(candidate)?;
            let earlier =
                copies.into_iter().map(|copy| copy.entry).find(|copy| copy.id == copy_id(origin.id));
            copy_into_overlay(batch, &origin, earlier.as_ref(), done)?;
        }
    }
    Ok(())
}

/// Updates or withdraws `copy` to match its origin, if this user has the origin.
fn update_copy(batch: &mut Batch, copy: Entry, all: &[Candidate], done: &mut InjectReport) -> Result<()> {
    let origin = copy.follows.map(|origin| batch.layers().origin(origin)).transpose()?;
    let Some((space, meta)) = origin.flatten() else { return Ok(()) };
    let is_global = |id: Id| all.iter().any(|it| it.meta.id == id && it.space == Space::Global);
    let is_superseded = all.iter().any(|it| {
        it.meta.id == meta.id && matches!(it.withheld, Some(Withheld::Superseded(newer)) if is_global(newer))
    });
    if meta.status == Status::Active && !meta.scopes.is_empty() && !is_superseded {
        return copy_into_overlay(batch, &batch.layers().index(space).entry_of(&meta)?, Some(&copy), done);
    }
    let copy = Found { space: Space::Repo, entry: copy };
    batch.change(&copy, Op::Withdraw, Fields::new())?;
    done.withdrawn.push(EntryView { status: Status::Forgotten, ..EntryView::unresolved(copy) });
    Ok(())
}

/// Copies `origin` into the overlay, or updates the `earlier` copy if that differs.
fn copy_into_overlay(
    batch: &mut Batch,
    origin: &Entry,
    earlier: Option<&Entry>,
    done: &mut InjectReport,
) -> Result<()> {
    let content = Content { files: Vec::new(), sketches: Default::default(), branch: None, ..origin.copy() };
    let words = [&[content.text.clone()][..], content.body.as_slice(), &content.tags].concat().join("\n");
    if let Some(name) = batch.mask()?.project_named_in(&batch.mask()?.mask_prose(&words)) {
        let id = origin.id.short();
        let notice = format!(
            "{id} names your project {name}, so it was not copied; reword it: `stacklore edit {id}`."
        );
        done.notices.push(notice);
        return Ok(());
    }
    let (id, seen) =
        earlier.map_or((copy_id(origin.id), origin.latest), |it| (it.id, it.latest.max(origin.latest)));
    let event = Event { by: origin.author.clone(), ..batch.event(id, Op::Inject, seen) };
    let entry = batch.prepare(Space::Repo, event.clone().with_fields(content.to_fields()))?.entry;
    let mut set = entry.content.to_fields();
    if let Some(earlier) = earlier {
        let changes = entry.content.changes_from(&earlier.content);
        if changes.is_empty() && earlier.status == Status::Active {
            return Ok(());
        }
        set.extend(changes);
    }
    batch.push(Space::Repo, event.with_fields(set))?;
    done.copied.push(EntryView::unresolved(Found { space: Space::Repo, entry }));
    Ok(())
}

/// A copy's id is derived, so that teammates who inject the same lesson on two branches get one entry.
fn copy_id(origin: Id) -> Id {
    Id::derive(&["copy", origin.as_str()])
}

fn is_forgotten_here(layers: &Layers, lesson: &Candidate) -> Result<bool> {
    let copy = layers.index(Space::Repo).entry(copy_id(lesson.meta.id))?;
    Ok(copy.is_some_and(|copy| copy.status != Status::Active && copy.fate != Fate::Withdrawn))
}

/// Only lessons go into the block, so that a note or an attempt never makes it stale.
fn pack_block<'j, 't>(
    candidates: impl Iterator<Item = &'j Candidate<'t>>,
    here: &StackView,
    budget: usize,
    read: impl Fn(&Candidate<'t>) -> Result<Entry>,
) -> Result<Packed<'j, 't>> {
    let lessons = candidates.filter(|it| it.is_shown() && it.meta.is_lesson());
    let focus = Focus::default();
    let ranked = Vec::from_iter(lessons.filter_map(|it| Some((it, Section::of(it)?, focus.rank(it)))));
    let limit = Size { tokens: budget.saturating_sub(Size::of(MARKERS).tokens + 2), bytes: usize::MAX };
    Packer { frame: BLOCK, limit, here, ranked: &ranked, git_activity: &[] }.pack(read)
}
