//! One project's records into its layers, each once, with the links between them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::content::content_of_record;
use super::report::{RecordReport, Verdict};
use crate::features::import::formats::{Audience, Owner, Record, Tool};
use crate::features::record::{self, Destination, Route};
use crate::lore::{Batch, Lore};
use crate::model::{Aim, Content, Event, Fate, Id, LEARN, Layer, Op, Result, Scope, Status, Time};
use crate::os::system;
use crate::storage::index::Space;

/// A record that knows its project.
pub struct Pending {
    /// The place of its account in the report.
    pub at: usize,
    pub record: Record,
    /// It becomes one entry for each.
    pub scopes: Vec<Scope>,
}

/// The entry that stands for a record.
#[derive(Clone, Copy)]
struct Held {
    space: Space,
    id: Id,
    status: Status,
}

pub struct Importer<'s, 'b> {
    lore: &'s Lore,
    batch: &'s mut Batch<'b>,
    tool: Tool,
    destination: Destination,
    now: Time,
    origin: Option<String>,
    /// What this import has met: records by key, lessons by fingerprint, and what is superseded.
    records: FxHashMap<String, Held>,
    lessons: FxHashMap<(bool, Id), Vec<(Held, Content)>>,
    superseded: FxHashSet<Id>,
}

impl<'s, 'b> Importer<'s, 'b> {
    pub fn new(lore: &'s Lore, batch: &'s mut Batch<'b>, tool: Tool, destination: Destination) -> Self {
        let (records, lessons, superseded) = Default::default();
        let origin = lore.project().git.as_ref().and_then(|git| git.origin());
        Self { lore, batch, tool, destination, now: system::now(), origin, records, lessons, superseded }
    }

    pub fn import(
        &mut self,
        Pending { record, scopes, .. }: &Pending,
        account: &mut RecordReport,
    ) -> Result<()> {
        let mut content = match content_of_record(self.lore, record, &mut account.remarks) {
            Ok(content) => content,
            Err(error) => {
                account.reason = Some(self.lore.gate().text(error.message()));
                return Ok(());
            }
        };
        let mut link = |key: &Option<String>, what: &str| {
            let held = self.records.get(key.as_ref()?).copied();
            account.remarks.extend(held.is_none().then(|| format!("{what} is not in the source")));
            held
        };
        let (issue, old) = (link(&record.issue, "its issue"), link(&record.supersedes, "what it supersedes"));
        (content.issue, content.supersedes) = (issue.map(|it| it.id), old.map(|it| it.id));
        content.family = record.family.as_ref().map(|name| Id::derive(&["import", self.tool.name(), name]));
        self.superseded.extend(content.supersedes);
        // The team cannot see a private entry, so what names one stays with it.
        let names_private = issue.iter().chain(&old).any(|held| held.space != Space::Repo);
        let route = self.route(record, &content, names_private)?;

        if scopes.is_empty() {
            return self.entry(record, &record.key, content, &route, account);
        }
        for scope in scopes {
            let key =
                if record.library.is_some() { record.key.clone() } else { format!("{} {scope}", record.key) };
            let content = Content { scopes: vec![scope.to_string()], ..content.clone() };
            // Where several of its stacks apply, it shows once.
            let family = content.family.unwrap_or_else(|| self.id_at("review", &record.key));
            self.entry(record, &key, Content { family: Some(family), ..content }, &route, account)?;
        }
        Ok(())
    }

    fn route(&self, record: &Record, content: &Content, names_private: bool) -> Result<Route> {
        let proposal = |space, aim| Route { space, op: Op::Propose, aim: Some(aim) };
        let needs_review = record.audience == Audience::Review;
        if record.owner == Owner::User && content.is_lesson() {
            return Ok(if needs_review || self.lore.only_proposes() {
                proposal(Space::Review, Aim::Promote)
            } else {
                Route { space: Space::Global, op: Op::Add, aim: None }
            });
        }
        if needs_review {
            return Ok(proposal(self.batch.layers().private(), Aim::Activate));
        }
        let is_private =
            names_private || record.audience != Audience::Team || self.destination == Destination::Private;
        record::choose_route(
            self.lore,
            self.batch.layers(),
            content,
            if is_private { Destination::Private } else { Destination::Project },
        )
    }

    fn entry(
        &mut self,
        record: &Record,
        key: &str,
        content: Content,
        route: &Route,
        account: &mut RecordReport,
    ) -> Result<()> {
        let by = if record.audience == Audience::FromGit { LEARN } else { self.tool.name() };
        let (id, at) =
            (self.ids_in(route.space, record, key)[0], record.created.unwrap_or(self.now).min(self.now));
        let event = Event::new(id, route.op, at, by);
        let prepared = self.batch.prepare(route.space, event.clone().with_fields(content.to_fields()));
        let prepared = match prepared {
            Ok(prepared) => prepared,
            Err(error) => {
                account.reason = Some(error.message().to_owned());
                return Ok(());
            }
        };
        let is_global = matches!(route.space, Space::Global | Space::Review);
        let lesson = (is_global, prepared.entry.content.fingerprint());
        let stored = prepared.entry.content.clone();
        let known = match self.imported(record, key, is_global)? {
            Some(held) => Some((held, "it was imported before")),
            None => self.repeated(&stored, lesson)?.map(|held| (held, "it repeats a lesson")),
        };
        let (held, result, reason) = match known {
            Some((held, why)) => match held.status {
                Status::Forgotten => (held, Verdict::Skipped, Some("it was forgotten here")),
                Status::Rejected => (held, Verdict::Skipped, Some("it was rejected here")),
                _ => (held, Verdict::Known, Some(why)),
            },
            None => {
                let held = Held { space: route.space, id, status: prepared.entry.status };
                if route.space != Space::Review {
                    self.batch.add(prepared);
                }
                if let Some(aim) = route.aim {
                    let project = (!is_global).then(|| self.batch.layers().identity().id());
                    let set = Content { aim: Some(aim.into()), ..content.clone() }.to_fields();
                    self.batch.push(
                        Space::Review,
                        Event { op: Op::Propose.into(), project, ..event }.with_fields(set),
                    )?;
                }
                (held, if route.op == Op::Propose { Verdict::Proposed } else { Verdict::Added }, None)
            }
        };
        self.records.insert(key.to_owned(), held);
        if content.is_lesson() {
            self.lessons.entry(lesson).or_default().push((held, stored));
        }
        // Of several entries for one record, a new one speaks for it.
        if account.ids.is_empty() || reason.is_none() {
            (account.result, account.reason) = (result, reason.map(str::to_owned));
            account.layer =
                Some(if held.space == Space::Review { Layer::Global } else { held.space.layer() });
        }
        account.ids.push(held.id);
        Ok(())
    }

    /// The id that a record gets in `space`, and then those that it may have got there before.
    /// It is the same on every machine and for every teammate, so two imports of one log merge.
    fn ids_in(&self, space: Space, record: &Record, key: &str) -> Vec<Id> {
        let places = match space {
            // A project's id differs between machines. A record's time, or else the remote, tells
            // it from another project's record with the same key.
            Space::Private(project) => {
                let time =
                    record.created.filter(|_| !record.is_undated).map(|time| format!("private {time}"));
                time.into_iter().chain(self.origin.clone()).chain([project.to_string()]).collect()
            }
            Space::Review => vec!["review".to_owned()],
            _ => vec![space.layer().to_string()],
        };
        places.iter().map(|place| self.id_at(place, key)).collect()
    }

    fn id_at(&self, place: &str, key: &str) -> Id {
        Id::derive(&["import", self.tool.name(), place, key])
    }

    /// Where a record may have gone before, under other flags or before `init`.
    fn spaces(&self, is_global: bool) -> Vec<Space> {
        if is_global {
            return vec![Space::Global, Space::Review];
        }
        self.batch.layers().project_indexes().map(|index| index.space).collect()
    }

    fn imported(&self, record: &Record, key: &str, is_global: bool) -> Result<Option<Held>> {
        if let Some(held) = self.records.get(key) {
            return Ok(Some(*held));
        }
        for space in self.spaces(is_global) {
            for id in self.ids_in(space, record, key) {
                if let Some(meta) = self.batch.layers().index(space).meta(id)? {
                    return Ok(Some(Held { space, id, status: meta.status }));
                }
            }
        }
        Ok(None)
    }

    /// Going back to what was superseded is a new entry, and so is what supersedes another.
    fn repeated(&self, content: &Content, lesson: (bool, Id)) -> Result<Option<Held>> {
        let layers = self.batch.layers();
        let stored =
            layers.repeats(content, self.spaces(lesson.0).into_iter().map(|space| layers.index(space)))?;
        let is_same = |other: &Content| !content.has_other_body_than(other);
        let stored =
            stored.into_iter().filter(|it| it.entry.fate != Fate::Withdrawn && is_same(&it.entry.content));
        let met = self.lessons.get(&lesson).into_iter().flatten().rev().filter(|it| is_same(&it.1));
        let stored = stored.map(|it| Held { space: it.space, id: it.entry.id, status: it.entry.status });
        let is_refused = |held: &Held| matches!(held.status, Status::Forgotten | Status::Rejected);
        let counts = |held: &Held| {
            is_refused(held) || (content.supersedes.is_none() && !self.superseded.contains(&held.id))
        };
        Ok(stored.chain(met.map(|it| it.0)).filter(counts).min_by_key(is_refused))
    }
}
