//! The plan, the tasks and the bookmarks of one line of work.

use serde::Serialize;

use crate::error::{Error, Result};
use crate::index::Space;
use crate::lore::Lore;
use crate::lore::curate::Done;
use crate::lore::draft::{self, Draft};
use crate::lore::layers::{Found, Layers};
use crate::lore::overview::Overview;
use crate::lore::overview::markup::{Markup, part};
use crate::lore::record::{Destination, Written};
use crate::lore::standing::Standing;
use crate::model::{Content, Fields, Id, Kind, Op, Progress, Reach, Status, Time, one_line};
use crate::system;

/// On a `forget` event, it names the line of work that was cleared, and when.
const CLEARED: &str = "cleared";

#[derive(Debug, Serialize)]
pub struct Board {
    pub branch: Option<String>,
    pub workspace: Option<String>,
    /// What the branch is for.
    pub purpose: Option<Standing>,
    pub plan: Option<Standing>,
    /// Oldest first, the finished ones last.
    pub tasks: Vec<Standing>,
    pub bookmarks: Vec<Standing>,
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
        let work = layers.of_kinds(&[Kind::Branch, Kind::Plan, Kind::Bookmark, Kind::Task])?;
        let all = |kind| layers.standings(work.iter().filter(|it| it.card.kind == Some(kind)));
        let (purpose, plan, bookmarks) = (
            all(Kind::Branch)?.into_iter().next(),
            all(Kind::Plan)?.into_iter().next(),
            all(Kind::Bookmark)?,
        );
        let (tasks, workspace) = (in_working_order(all(Kind::Task)?), layers.workspace()?);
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
            // A task that was shared is one task, under either id.
            let copies = batch.layers.family(task.entry.family(), batch.layers.project_shelves())?;
            let copies = copies
                .into_iter()
                .filter(|it| it.entry.status == Status::Active && it.entry.id != task.entry.id);
            let changed = |old: Content| -> Result<Content> {
                Ok(Content {
                    text: change.title.as_deref().map(draft::text).transpose()?.unwrap_or(old.text),
                    body: change.details.as_deref().map_or(old.body, draft::body),
                    progress: change.progress.map(Into::into).or(old.progress),
                    ..old
                })
            };
            for copy in copies {
                let content = changed(copy.entry.content.clone())?;
                batch.rewrite(copy, content)?;
            }
            let content = changed(task.entry.content.clone())?;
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
        self.write_on_this_line(|batch| {
            let (layers, branch) = (batch.layers, self.branch());
            let workspace = layers.workspace()?.unwrap_or_default();
            let mark = Fields::from_iter([(
                CLEARED.to_owned(),
                format!("{} {}", self.line_id(layers)?, system::now()).into(),
            )]);
            let mut all = layers.judge_project(&self.here(Reach::Direct))?;
            all.retain(|it| {
                let is_own = it.card.workspace == workspace
                    && (branch.is_none() || Some(it.card.branch) == branch.as_deref());
                let is_work = match it.card.kind {
                    Some(Kind::Plan) => true,
                    // One that is only held here was planned by another.
                    Some(Kind::Task) => {
                        is_own
                            || it.card.branch.is_empty()
                            || layers.team_as_read().is_ok_and(|team| team.holder(it.card.family()).is_none())
                    }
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

    /// Brings back what the last clearing of this line of work took.
    pub fn unclear_work(&self) -> Result<Vec<Standing>> {
        self.write(|batch| {
            let (line, mut cleared) = (self.line_id(batch.layers)?, Vec::<(Time, Found)>::new());
            for shelf in batch.layers.private_shelves() {
                for card in shelf.cards_from(b"")?.iter().filter(|card| card.status == Status::Forgotten) {
                    let last = shelf.events(card.id)?.into_iter().rfind(|event| event.is(Op::Forget));
                    let Some(at) = last.and_then(|it| {
                        Time::parse(it.set.get(CLEARED)?.as_str()?.strip_prefix(line.as_str())?.trim())
                    }) else {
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

    fn line_id(&self, layers: &Layers) -> Result<Id> {
        Ok(Id::derive(&[&self.branch().unwrap_or_default(), &layers.workspace()?.unwrap_or_default()]))
    }

    pub fn done_with(&self, summary: String, task: Id) -> Result<Written> {
        let found = self.layers()?.find(task.as_str())?;
        self.written(Done::saying(summary, found))
    }
}

impl Layers<'_> {
    pub fn tasks(&self) -> Result<Vec<Standing>> {
        self.standings(&self.of_kind(Kind::Task)?).map(in_working_order)
    }
}

fn in_working_order(mut tasks: Vec<Standing>) -> Vec<Standing> {
    tasks.sort_by_key(|it| (it.is_done(), it.created, it.id));
    tasks
}

/// A step as a line of a checklist.
fn step(typed: &str) -> Option<String> {
    let typed = one_line(typed);
    let typed = typed.strip_prefix("- ").unwrap_or(&typed);
    let done = typed.strip_prefix("[x]").or(typed.strip_prefix("[X]"));
    let text = done.or(typed.strip_prefix("[ ]")).unwrap_or(typed).trim();
    (!text.is_empty()).then(|| format!("[{}] {text}\n", if done.is_some() { 'x' } else { ' ' }))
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
            let tasks: Vec<&Standing> = self.tasks.iter().filter(|it| it.is_done() == is_done).collect();
            let row = |it: &&Standing| if is_done { markup.task(it) } else { with_body(markup.task(it), it) };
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
        self.purpose.iter().chain(&self.plan).chain(&self.tasks).chain(&self.bookmarks)
    }
}
