//! The agents that work in one project, with their task claims and messages. This state is local and expires.
//! It is one row of the store, changed under the write lock, so two agents cannot both claim a task.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::OpenOptions;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::model::{Error, Id, Result, Role, Time, excerpt};
use crate::os::{files, system};

const MINUTE: usize = 60_000;
const INACTIVE_AFTER: usize = 10 * MINUTE;
/// Each heartbeat writes to the store, so they are at least this far apart.
const HEARTBEAT_INTERVAL: usize = MINUTE / 2;
const RETENTION: usize = 7 * 24 * 60 * MINUTE;
const MAX_MEMBERS: usize = 200;
const MAX_MESSAGES: usize = 1000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Team {
    pub members: BTreeMap<String, Member>,
    /// The name of the agent that claimed each task, by the task's family id.
    claims: BTreeMap<Id, String>,
    messages: Vec<Message>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub role: Role,
    /// The agent's program, such as `claude`.
    pub agent: String,
    pub branch: Option<String>,
    /// A hash of its work tree.
    pub folder: Id,
    /// The MCP server that the agent uses, and the id of the process that started that server.
    pub server: Option<Id>,
    pub host: Option<u32>,
    pub seen: Time,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub id: Id,
    pub from: String,
    /// `None` for a broadcast.
    pub to: Option<String>,
    pub at: Time,
    pub text: String,
    pub unread_by: BTreeSet<String>,
}

/// A file whose modification time shows whether a project has a team. It is faster to check than the store.
pub struct TeamMarker(pub PathBuf);

impl TeamMarker {
    pub fn touch(&self) {
        let _ = files::open_private(&self.0, OpenOptions::new().write(true))
            .and_then(|it| it.set_modified(system::file_clock()));
    }

    pub fn is_recent(&self) -> bool {
        self.0.metadata().is_ok_and(|metadata| system::age(&metadata).as_millis() < RETENTION as u128)
    }
}

impl Member {
    pub fn is_active(&self, now: Time) -> bool {
        self.seen > now.minus_millis(INACTIVE_AFTER)
    }

    pub fn needs_heartbeat(&self, now: Time) -> bool {
        self.seen <= now.minus_millis(HEARTBEAT_INTERVAL)
    }
}

impl Team {
    /// Releases the tasks of inactive agents, and drops agents and messages that are a week old.
    pub fn expire(&mut self, now: Time) {
        let members = &mut self.members;
        self.claims.retain(|_, holder| members.get(holder).is_some_and(|member| member.is_active(now)));
        members.retain(|_, member| member.seen > now.minus_millis(RETENTION));
        self.messages.retain(|it| it.at > now.minus_millis(RETENTION) && !it.unread_by.is_empty());
    }

    /// Replaces any agent with this name. The new agent inherits its tasks and messages.
    pub fn join(&mut self, name: &str, member: Member) -> Result<()> {
        for other in self.members.values_mut().filter(|other| other.server == member.server) {
            other.server = None;
        }
        if self.members.len() >= MAX_MEMBERS && !self.members.contains_key(name) {
            let inactive = self.members.iter().filter(|(_, other)| !other.is_active(member.seen));
            let (oldest, _) = inactive.min_by_key(|(_, other)| other.seen).ok_or_else(|| {
                Error::new(format!("the team is full, with {MAX_MEMBERS} active agents"))
                    .with_hint("try again when one of them has been idle for 10 minutes")
            })?;
            self.members.remove(&oldest.clone());
        }
        self.members.insert(name.to_owned(), member);
        Ok(())
    }

    pub fn member(&self, name: &str) -> Result<&Member> {
        self.members.get(name).ok_or_else(|| {
            let names: Vec<&str> = self.members.keys().map(String::as_str).take(20).collect();
            let hint = match names[..] {
                [] => "no agent has registered yet".to_owned(),
                _ => format!("the registered agents are {}", names.join(", ")),
            };
            Error::new(format!("no agent is registered as `{}`", excerpt(name, 60))).with_hint(hint)
        })
    }

    pub fn heartbeat(&mut self, name: &str, now: Time) {
        if let Some(member) = self.members.get_mut(name).filter(|member| member.needs_heartbeat(now)) {
            member.seen = now;
        }
    }

    pub fn holder(&self, task: Id) -> Option<&str> {
        self.claims.get(&task).map(String::as_str)
    }

    pub fn assign(&mut self, task: Id, to: Option<&str>) {
        match to {
            Some(name) => self.claims.insert(task, name.to_owned()),
            None => self.claims.remove(&task),
        };
    }

    /// Returns the names of the recipients.
    pub fn send(&mut self, mut message: Message) -> Result<BTreeSet<String>> {
        message.unread_by = match &message.to {
            Some(name) => self.member(name).map(|_| BTreeSet::from([name.clone()]))?,
            None => self.members.keys().filter(|name| **name != message.from).cloned().collect(),
        };
        if self.messages.len() >= MAX_MESSAGES {
            // Make room by dropping a message that no active agent still has to read.
            let is_active = |name: &String| self.members.get(name).is_some_and(|it| it.is_active(message.at));
            let idle = self.messages.iter().position(|it| !it.unread_by.iter().any(is_active));
            self.messages.remove(idle.ok_or_else(|| {
                Error::new(format!("{MAX_MESSAGES} messages are unread"))
                    .with_hint("wait until the other agents have read their messages")
            })?);
        }
        let recipients = message.unread_by.clone();
        self.messages.push(message);
        Ok(recipients)
    }

    pub fn unread(&self, name: &str) -> impl Iterator<Item = &Message> {
        self.messages.iter().filter(move |message| message.unread_by.contains(name))
    }

    pub fn mark_read(&mut self, name: &str, read: &[Id]) {
        for message in self.messages.iter_mut().filter(|it| read.contains(&it.id)) {
            message.unread_by.remove(name);
        }
        self.messages.retain(|message| !message.unread_by.is_empty());
    }
}
