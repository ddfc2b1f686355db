//! The plan, the tasks and the bookmarks of one line of work.

use serde::Serialize;

use crate::error::{Error, Result};
use crate::index::Space;
use crate::lore::curate::Done;
use crate::lore::layers::{Found, Layers};
use crate::lore::overview::part;
use crate::lore::{Destination, Draft, Lore, Markup, Overview, Standing, Written, draft};
use crate::model::{Content, Fields, Id, Kind, Op, Progress, Reach, Status, Time, one_line};
use crate::system;

/// On a `forget` event, it marks those of one clearing.
const CLEARED: &str = "cleared";

#[derive(Debug, Serialize)]
pub struct Board {
    pub branch: Option<String>,
    pub workspace: Option<String>,
    /// What the branch is for.
    pub purpose: Option<Standing>,
    pub plan: Option<Standing>,
    /// Oldest first, the finished ones last.
    pub tasks: Vec<Task>,
    pub bookmarks: Vec<Standing>,
}

#[derive(Debug, Serialize)]
pub struct Task {
    #[serde(flatten)]
    pub entry: Standing,
    /// The agent that has claimed it.
    pub holder: Option<String>,
}

/// What is `None` stays as it is.
#[derive(Debug, Default)]
pub struct PlanChange {
    pub summary: Option<String>,
    /// One that opens with `[x]` is done.
    pub steps: Option<Vec<String>>,
    pub progress: Option<Progress>,
}

#[derive(Debug, Default)]
pub struct TaskChange {
    pub title: Option<String>,
    pub details: Option<String>,
    pub progress: Option<Progress>,
}

impl Lore {
    pub fn board(&self) -> Result<Board> {
        let layers = self.layers()?.on_this_line();
        let all = |kind| layers.standings(&layers.of_kind(kind)?);
        let (purpose, plan, bookmarks) = (
            all(Kind::Branch)?.into_iter().next(),
            all(Kind::Plan)?.into_iter().next(),
            all(Kind::Bookmark)?,
        );
        let (mut tasks, workspace) = (layers.tasks()?, layers.workspace()?);
        // What was assigned to this agent may have been planned on another branch.
        let me = self.member_name(&layers.team()?.1, None).ok();
        let layers = layers.on_every_line();
        let is_mine = |task: &Task| {
            me.is_some() && task.holder == me && tasks.iter().all(|it| it.entry.id != task.entry.id)
        };
        let mine: Vec<Task> = layers.tasks()?.into_iter().filter(is_mine).collect();
        tasks.splice(..0, mine);
        Ok(Board { branch: self.branch(), workspace, purpose, plan, tasks, bookmarks })
    }

    /// Changes this line's plan. A summary begins one, where there is none or it is done.
    pub fn update_plan(&self, change: &PlanChange) -> Result<Written> {
        let text = change.summary.as_deref().map(draft::text).transpose()?;
        let body = change
            .steps
            .as_ref()
            .map(|steps| draft::body(&steps.iter().filter_map(|it| step(it)).collect::<String>()));
        let done = self.write_on_this_line(|batch| {
            let newest =
                batch.layers.of_kind(Kind::Plan)?.first().map(|it| batch.layers.found(it)).transpose()?;
            let is_over = |it: &Found| it.entry.content.is_done() && text.is_some();
            let plan = newest.filter(|it| !is_over(it));
            let old = plan.as_ref().map(|it| it.entry.content.clone());
            let old = old.unwrap_or(Content {
                kind: Kind::Plan.into(),
                progress: Some(Progress::Begun.into()),
                ..Content::default()
            });
            let content = Content {
                text: text.clone().unwrap_or(old.text),
                body: body.unwrap_or(old.body),
                progress: change.progress.map(Into::into).or(old.progress),
                ..old
            };
            match plan {
                Some(plan) => batch.rewrite(plan, content),
                None if text.is_none() => {
                    Err(Error::usage("there is no plan here yet").with_hint("begin one with its summary"))
                }
                None => self.add_work(batch, system::random_id()?, content),
            }
        })?;
        self.written(done)
    }

    pub fn add_task(&self, title: &str, details: Option<&str>) -> Result<Written> {
        let draft = Draft {
            kind: Kind::Task,
            text: title.to_owned(),
            body: details.map(str::to_owned),
            ..Draft::default()
        };
        self.record(&draft, Destination::Private)
    }

    pub fn update_task(&self, id: &str, change: &TaskChange) -> Result<Written> {
        let done = self.write(|batch| {
            let task = batch.layers.find_kind(id, Kind::Task)?;
            let old = task.entry.content.clone();
            let content = Content {
                text: change.title.as_deref().map(draft::text).transpose()?.unwrap_or(old.text),
                body: change.details.as_deref().map_or(old.body, draft::body),
                progress: change.progress.map(Into::into).or(old.progress),
                ..old
            };
            batch.rewrite(task, content)
        })?;
        self.written(done)
    }

    /// `place` is `file` or `file:line`.
    pub fn add_bookmark(&self, place: &str, label: &str) -> Result<Written> {
        let draft = Draft {
            kind: Kind::Bookmark,
            text: label.to_owned(),
            files: vec![place.to_owned()],
            ..Draft::default()
        };
        if self.files(&draft.files)?.is_empty() {
            return Err(Error::usage("a bookmark needs a file").with_hint("give it like `src/db.rs:12`"));
        }
        self.record(&draft, Destination::Private)
    }

    /// Forgets an entry that must be of `kind`.
    pub fn remove(&self, id: &str, kind: Kind) -> Result<Written> {
        let id = self.layers()?.find_kind(id, kind)?.entry.id;
        self.forget(id.as_str())
    }

    /// Forgets an entry of this project, and no other.
    pub fn forget_own(&self, id: &str) -> Result<Written> {
        let Found { space, entry } = self.layers()?.find_living(id)?;
        if !space.layer().is_project() {
            return Err(Error::new(format!(
                "{} is not this project's own, but {}",
                entry.id.short(),
                space.layer()
            ))
            .with_hint("if it is wrong, say so with rate_entry"));
        }
        self.forget(entry.id.as_str())
    }

    /// Forgets the private plan, tasks, bookmarks and notes that were written on this line of work.
    pub fn clear_work(&self) -> Result<Vec<Standing>> {
        let mark = Fields::from_iter([(CLEARED.to_owned(), system::now().to_string().into())]);
        self.write_on_this_line(|batch| {
            let (layers, branch) = (batch.layers, self.branch());
            let workspace = layers.workspace()?.unwrap_or_default();
            let mut all = layers.judge_project(&self.here(Reach::Direct))?;
            all.retain(|it| {
                let is_own = it.card.workspace == workspace
                    && (branch.is_none() || Some(it.card.branch) == branch.as_deref());
                let is_work = match it.card.kind {
                    Some(Kind::Plan | Kind::Task) => true,
                    Some(Kind::Bookmark | Kind::Note) => is_own,
                    _ => false,
                };
                is_work && it.is_shown() && it.space != Space::Repo
            });
            let found: Vec<Found> = all.iter().map(|it| layers.found(it)).collect::<Result<_>>()?;
            found.iter().try_for_each(|it| batch.change(it, Op::Forget, mark.clone()))?;
            Ok(found
                .into_iter()
                .map(|it| Standing { status: Status::Forgotten, ..Standing::alone(it) })
                .collect())
        })
    }

    /// Brings back what the last clearing in this project took.
    pub fn unclear_work(&self) -> Result<Vec<Standing>> {
        self.write(|batch| {
            let mut cleared: Vec<(Time, Found)> = Vec::new();
            for shelf in batch.layers.private_shelves() {
                for card in shelf.cards_from(b"")?.iter().filter(|card| card.status == Status::Forgotten) {
                    let last = shelf.events(card.id)?.into_iter().rfind(|event| event.is(Op::Forget));
                    let Some(at) = last.and_then(|it| Time::parse(it.set.get(CLEARED)?.as_str()?)) else {
                        continue;
                    };
                    cleared.push((at, Found { space: shelf.space, entry: shelf.entry_of(card)? }));
                }
            }
            let last = cleared.iter().map(|(at, _)| *at).max();
            cleared.retain(|(at, _)| Some(*at) == last);
            cleared.iter().try_for_each(|(_, it)| batch.change(it, Op::Restore, Fields::new()))?;
            Ok(cleared
                .into_iter()
                .map(|(_, it)| Standing { status: Status::Active, ..Standing::alone(it) })
                .collect())
        })
    }

    pub(super) fn done_with(&self, summary: String, task: Id) -> Result<Written> {
        let found = self.layers()?.find(task.as_str())?;
        self.written(Done::saying(summary, found))
    }
}

impl Layers<'_> {
    pub(super) fn tasks(&self) -> Result<Vec<Task>> {
        let (judged, (_, team)) = (self.of_kind(Kind::Task)?, self.team()?);
        let task = |(entry, family): (Standing, Id)| Task {
            holder: team.holder(family).filter(|_| !entry.is_done()).map(str::to_owned),
            entry,
        };
        let mut tasks: Vec<Task> = self
            .standings(&judged)?
            .into_iter()
            .zip(judged.iter().map(|it| it.card.family()))
            .map(task)
            .collect();
        tasks.sort_by_key(|it| (it.entry.is_done(), it.entry.created, it.entry.id));
        Ok(tasks)
    }
}

/// A step as a line of a checklist.
fn step(typed: &str) -> Option<String> {
    let typed = one_line(typed);
    let typed = typed.strip_prefix("- ").unwrap_or(&typed);
    let done = typed.strip_prefix("[x]").or(typed.strip_prefix("[X]"));
    let text = done.or(typed.strip_prefix("[ ]")).unwrap_or(typed).trim();
    (!text.is_empty()).then(|| format!("[{}] {text}\n", if done.is_some() { 'x' } else { ' ' }))
}

impl Task {
    pub fn text(&self, markup: Markup) -> String {
        let holder =
            self.holder.as_ref().map(|name| format!(", held by {}", markup.text(name))).unwrap_or_default();
        let progress = self.entry.progress.clone().unwrap_or(Progress::Todo.into());
        format!(
            "{} ({}{holder}) [{}]",
            markup.text(&self.entry.text),
            markup.text(&progress.to_string()),
            self.entry.id.short()
        )
    }
}

impl Overview for Board {
    fn text(&self, markup: Markup, limit: usize) -> String {
        let place = [("branch", &self.branch), ("workspace", &self.workspace)];
        let place =
            place.iter().filter_map(|(what, name)| Some(format!("{what} {}", markup.text(name.as_ref()?))));
        let place = place.collect::<Vec<_>>().join(", ");
        let mut text = if place.is_empty() { "# Work\n".to_owned() } else { format!("# Work on {place}\n") };
        let with_body = |row: String, entry: &Standing| {
            let lines =
                entry.body.iter().flat_map(|body| body.lines()).filter(|line| !line.trim().is_empty());
            row + &lines.take(limit).map(|line| format!("\n  {}", markup.text(line))).collect::<String>()
        };
        text += &part("Purpose", self.purpose.iter().map(|it| markup.entry(it)), 0);
        text += &part("Plan", self.plan.iter().map(|it| with_body(markup.entry(it), it)), 0);
        for (title, is_done) in [("Open tasks", false), ("Finished tasks", true)] {
            let tasks: Vec<&Task> = self.tasks.iter().filter(|it| it.entry.is_done() == is_done).collect();
            let row =
                |it: &&Task| if is_done { it.text(markup) } else { with_body(it.text(markup), &it.entry) };
            text += &part(title, tasks.iter().take(limit).map(row), tasks.len());
        }
        text += &part(
            "Bookmarks",
            self.bookmarks.iter().take(limit).map(|it| markup.entry(it)),
            self.bookmarks.len(),
        );
        if self.entries().next().is_none() { text + "\nNo plan, task or bookmark yet.\n" } else { text }
    }

    fn entries(&self) -> impl Iterator<Item = &Standing> {
        let tasks = self.tasks.iter().map(|task| &task.entry);
        self.purpose.iter().chain(&self.plan).chain(tasks).chain(&self.bookmarks)
    }
}
