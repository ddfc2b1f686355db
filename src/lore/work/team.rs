//! Several agents in one project: who is there, and who holds which task.

use serde::Serialize;

use super::messages::{EVERYONE, message};
use crate::error::{Error, Result};
use crate::index::Table;
use crate::lore::Lore;
use crate::lore::caller::{Author, Channel};
use crate::lore::layers::Layers;
use crate::lore::overview::Overview;
use crate::lore::overview::markup::{Markup, part};
use crate::lore::record::Written;
use crate::lore::standing::Standing;
use crate::model::{Id, Kind, PERSON, Role, Time};
use crate::store::Change;
use crate::system;
use crate::team::{Member, Team};

/// Names the member that a process speaks for.
pub const MEMBER_VARIABLE: &str = "STACKLORE_AGENT";

#[derive(Debug, Serialize)]
pub struct Roster {
    pub agents: Vec<Seat>,
    /// The open tasks of every branch.
    pub tasks: Vec<Standing>,
}

#[derive(Debug, Serialize)]
pub struct Seat {
    pub name: String,
    pub role: Role,
    pub agent: String,
    pub branch: Option<String>,
    /// Whether it was heard from in the last ten minutes.
    pub active: bool,
    pub seen: Time,
}

impl Layers<'_> {
    /// What stores the team as `act` leaves it.
    pub fn with_team(&self, act: impl FnOnce(&mut Team) -> Result<()>) -> Result<Change> {
        let (key, before) = self.team()?;
        let mut team = before.clone();
        act(&mut team)?;
        if team == before {
            return Ok(Change::default());
        }
        let mut rows = self.identity.register(&self.lore.project, self.lore.gate)?;
        rows.push((Table::State, key, serde_json::to_vec(&team).ok()));
        self.lore.home.team_sign(self.lore.project.main_root()).raise();
        Ok(Change { rows, ..Change::default() })
    }
}

impl Lore {
    /// The member that calls: the one `named`, this server's, the environment's, or else a person.
    pub fn member_name(&self, team: &Team, named: Option<&str>) -> Result<String> {
        let server = Some(system::process_id()?).filter(|_| self.channel != Channel::Command);
        let own = team
            .members
            .iter()
            .find(|(_, it)| server.is_some() && it.server == server)
            .map(|it| it.0.clone());
        match named
            .map(str::to_owned)
            .or(own)
            .or_else(|| std::env::var(MEMBER_VARIABLE).ok().filter(|it| !it.is_empty()))
        {
            Some(name) => {
                self.name_for(&name, "an agent").and_then(|name| team.member(&name).map(drop).map(|()| name))
            }
            None if self.author == Author::Person => Ok(PERSON.to_owned()),
            None if self.channel == Channel::Command => {
                Err(Error::usage("this call speaks for no agent of the team")
                    .with_hint("give `--as NAME`, after `stacklore work team register NAME`"))
            }
            None => Err(Error::usage(
                "you are not registered in this project, or another agent has taken your name",
            )
            .with_hint("call register_agent")),
        }
    }

    /// Runs `act` as the calling member, for whom it counts as a heartbeat.
    pub fn as_member<T>(
        &self,
        named: Option<&str>,
        act: impl FnOnce(&Layers, &mut Team, &str) -> Result<T>,
    ) -> Result<T> {
        let mut result = None;
        self.write_store(|layers| {
            layers.with_team(|team| {
                let me = self.member_name(team, named)?;
                team.beat(&me, system::now());
                act(layers, team, &me).map(|done| result = Some(done))
            })
        })?;
        result.ok_or_else(|| Error::new("the team was not changed"))
    }

    /// Notes that this server's agent is still at work. It waits for no writer, and never fails.
    pub fn heartbeat(&self) {
        if self.home.team_sign(self.project.main_root()).is_up() {
            let beat = |team: &mut Team| self.member_name(team, None).map(|me| team.beat(&me, system::now()));
            let _ = self.write_store_if_free(|layers| layers.with_team(beat));
        }
    }

    pub fn register_agent(&self, name: &str, role: Role) -> Result<Roster> {
        let name = self.name_for(name, "an agent")?;
        if [EVERYONE, PERSON].contains(&name.as_str()) {
            return Err(
                Error::usage(format!("`{name}` has a meaning of its own")).with_hint("choose another name")
            );
        }
        let server = Some(system::process_id()?).filter(|_| self.channel != Channel::Command);
        let member = Member {
            agent: self.author.name().to_owned(),
            branch: self.branch(),
            folder: self.folder_id(),
            host: server.and(system::ancestors().first().copied()),
            seen: system::now(),
            role,
            server,
        };
        self.write_store(|layers| layers.with_team(|team| team.join(&name, member)))?;
        self.roster()
    }

    pub fn roster(&self) -> Result<Roster> {
        let (layers, now) = (self.layers()?, system::now());
        let seat = |(name, member): (String, Member)| {
            let active = member.is_active(now);
            Seat {
                name,
                active,
                role: member.role,
                agent: member.agent,
                branch: member.branch,
                seen: member.seen,
            }
        };
        let mut tasks = layers.tasks()?;
        tasks.retain(|task| !task.is_done());
        Ok(Roster { agents: layers.team()?.1.members.into_iter().map(seat).collect(), tasks })
    }

    pub fn claim_task(&self, named: Option<&str>, id: &str) -> Result<Written> {
        let (task, me) = self.as_member(named, |layers, team, me| {
            team.member(me)
                .map_err(|error| error.with_hint("give `--as NAME`, since only an agent holds a task"))?;
            let (task, family) = layers.open_task(id)?;
            if let Some(holder) = team.holder(family).filter(|holder| *holder != me) {
                return Err(taken(task, holder));
            }
            team.hand(family, Some(me));
            Ok((task, me.to_owned()))
        })?;
        self.done_with(format!("{me} holds task {}.", task.short()), task)
    }

    /// Hands a task to the agent `to`, or with none frees it. Only a lead or a person takes it from another.
    pub fn assign_task(&self, named: Option<&str>, id: &str, to: Option<&str>) -> Result<Written> {
        let to = to.map(str::trim);
        let task = self.as_member(named, |layers, team, me| {
            let (task, family) = layers.open_task(id)?;
            let is_lead = team.member(me).map_or(true, |it| it.role == Role::Lead);
            if let Some(holder) =
                team.holder(family).filter(|holder| *holder != me && Some(*holder) != to && !is_lead)
            {
                return Err(taken(task, holder));
            }
            if let Some(to) = to.filter(|to| *to != me) {
                if !team.member(to)?.is_active(system::now()) {
                    return Err(Error::new(format!("{to} has lapsed"))
                        .with_hint("choose an active agent, or leave the task to be claimed"));
                }
                // Its title stays out, so that a purge of the task leaves no copy.
                team.send(message(
                    me,
                    Some(to),
                    format!("Task {} is assigned to you; get_plan shows it.", task.short()),
                )?)?;
            }
            team.hand(family, to);
            Ok(task)
        })?;
        self.done_with(format!("{} holds task {}.", to.unwrap_or("Nobody"), task.short()), task)
    }
}

impl Layers<'_> {
    /// The id and the family of a task that is not finished, under any of its copies.
    fn open_task(&self, id: &str) -> Result<(Id, Id)> {
        let task = self.find_kind(id, Kind::Task)?.entry;
        let copies = self.family(task.family(), self.project_shelves())?;
        if copies.iter().max_by_key(|it| it.entry.changed).is_some_and(|it| it.entry.content.is_done()) {
            return Err(Error::new(format!("task {} is done", task.id.short())).with_hint("choose another"));
        }
        Ok((task.id, task.family()))
    }
}

fn taken(task: Id, holder: &str) -> Error {
    Error::new(format!("task {} is taken by {holder}", task.short()))
        .with_hint("choose another, or ask the lead")
}

impl Overview for Roster {
    fn text(&self, markup: Markup, limit: usize) -> String {
        let seat = |it: &Seat| {
            let branch = it.branch.as_ref().map(|branch| format!(", on {branch}")).unwrap_or_default();
            markup.text(&format!(
                "{}: {}, {}{branch}",
                it.name,
                it.role,
                if it.active { "active" } else { "lapsed" }
            ))
        };
        let agents = part("Agents", self.agents.iter().take(limit).map(seat), self.agents.len());
        let tasks =
            part("Open tasks", self.tasks.iter().take(limit).map(|it| markup.task(it)), self.tasks.len());
        format!("# Team\n{}{tasks}", if agents.is_empty() { "\nNo agent is registered.\n" } else { &agents })
    }

    fn entries(&self) -> impl Iterator<Item = &Standing> {
        self.tasks.iter()
    }
}
