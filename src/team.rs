//! The agents that work in one project, with their claims and messages. It is local, expiring state:
//! one row of the store, changed under its write lock, so two agents cannot both win a task.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::OpenOptions;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::files;
use crate::model::{Id, Role, Time, excerpt};
use crate::system;

const MINUTE: usize = 60_000;
const LAPSES_AFTER: usize = 10 * MINUTE;
/// A heartbeat is a write, so it is made no more often than this.
const BEATS_EVERY: usize = MINUTE / 2;
const KEPT_FOR: usize = 7 * 24 * 60 * MINUTE;
const MOST_MEMBERS: usize = 200;
const MOST_MESSAGES: usize = 1000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Team {
    pub members: BTreeMap<String, Member>,
    /// The holder of each task, by its family.
    claims: BTreeMap<Id, String>,
    messages: Vec<Message>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub role: Role,
    /// The program that it is, such as `claude`.
    pub agent: String,
    pub branch: Option<String>,
    /// A hash of its work tree.
    pub folder: Id,
    /// The MCP server that speaks for it, and the process that started that server.
    pub server: Option<Id>,
    pub host: Option<u32>,
    pub seen: Time,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub id: Id,
    pub from: String,
    /// `None` for one to all.
    pub to: Option<String>,
    pub at: Time,
    pub text: String,
    pub unread_by: BTreeSet<String>,
}

/// A file whose age says whether a project has a team, which is quicker to tell than by the store.
pub struct Sign(pub PathBuf);

impl Sign {
    pub fn raise(&self) {
        let _ = files::open_private(&self.0, OpenOptions::new().write(true))
            .and_then(|it| it.set_modified(system::file_clock()));
    }

    pub fn is_up(&self) -> bool {
        self.0.metadata().is_ok_and(|metadata| system::age(&metadata).as_millis() < KEPT_FOR as u128)
    }
}

impl Member {
    pub fn is_active(&self, now: Time) -> bool {
        self.seen > now.minus_millis(LAPSES_AFTER)
    }

    pub fn is_due(&self, now: Time) -> bool {
        self.seen <= now.minus_millis(BEATS_EVERY)
    }
}

impl Team {
    /// Frees the tasks of those who have lapsed, and drops what is a week old.
    pub fn expire(&mut self, now: Time) {
        let members = &mut self.members;
        self.claims.retain(|_, holder| members.get(holder).is_some_and(|member| member.is_active(now)));
        members.retain(|_, member| member.seen > now.minus_millis(KEPT_FOR));
        self.messages.retain(|it| it.at > now.minus_millis(KEPT_FOR) && !it.unread_by.is_empty());
    }

    /// Whoever had the name is replaced, and its tasks and messages go to the newcomer.
    pub fn join(&mut self, name: &str, member: Member) -> Result<()> {
        self.members
            .values_mut()
            .for_each(|other| other.server = other.server.filter(|&it| Some(it) != member.server));
        if self.members.len() >= MOST_MEMBERS && !self.members.contains_key(name) {
            let idlest =
                self.members.iter().filter(|it| !it.1.is_active(member.seen)).min_by_key(|it| it.1.seen);
            let full = || {
                Error::new(format!("the team has {MOST_MEMBERS} agents")).with_hint("wait for one to lapse")
            };
            self.members.remove(&idlest.ok_or_else(full)?.0.clone());
        }
        self.members.insert(name.to_owned(), member);
        Ok(())
    }

    pub fn member(&self, name: &str) -> Result<&Member> {
        self.members.get(name).ok_or_else(|| {
            let names: Vec<&str> = self.members.keys().map(String::as_str).take(20).collect();
            let hint = if names.is_empty() {
                "none is yet".to_owned()
            } else {
                format!("the team has {}", names.join(", "))
            };
            Error::new(format!("no agent is registered as `{}`", excerpt(name, 60))).with_hint(hint)
        })
    }

    pub fn beat(&mut self, name: &str, now: Time) {
        self.members
            .get_mut(name)
            .filter(|member| member.is_due(now))
            .into_iter()
            .for_each(|it| it.seen = now);
    }

    pub fn holder(&self, task: Id) -> Option<&str> {
        self.claims.get(&task).map(String::as_str)
    }

    pub fn hand(&mut self, task: Id, to: Option<&str>) {
        match to {
            Some(name) => self.claims.insert(task, name.to_owned()),
            None => self.claims.remove(&task),
        };
    }

    /// Gives the names of those whom it is for.
    pub fn send(&mut self, mut message: Message) -> Result<BTreeSet<String>> {
        message.unread_by = match &message.to {
            Some(name) => self.member(name).map(|_| BTreeSet::from([name.clone()]))?,
            None => self.members.keys().filter(|name| **name != message.from).cloned().collect(),
        };
        if self.messages.len() >= MOST_MESSAGES {
            // Those that wait only for agents who have gone make room.
            let is_active = |name: &String| self.members.get(name).is_some_and(|it| it.is_active(message.at));
            let idle = self.messages.iter().position(|it| !it.unread_by.iter().any(is_active));
            self.messages.remove(idle.ok_or_else(|| {
                Error::new(format!("{MOST_MESSAGES} messages are unread"))
                    .with_hint("wait for the others to read theirs")
            })?);
        }
        let readers = message.unread_by.clone();
        self.messages.push(message);
        Ok(readers)
    }

    pub fn unread(&self, name: &str) -> impl Iterator<Item = &Message> {
        self.messages.iter().filter(move |message| message.unread_by.contains(name))
    }

    pub fn mark_read(&mut self, name: &str, read: &[Id]) {
        self.messages
            .iter_mut()
            .filter(|it| read.contains(&it.id))
            .for_each(|it| _ = it.unread_by.remove(name));
        self.messages.retain(|message| !message.unread_by.is_empty());
    }
}
