//! The `team` set: several agents in one project.

use super::entries;
use super::lessons::LINE;
use super::parameter::{Parameter, Shape};
use super::project::overview;
use super::reply::{Reply, framed, line};
use super::tool::{Effect, Tool};
use super::work::TASK;
use crate::features::work::{self, sent_to};
use crate::model::Role;

pub const TOOLS: &[Tool] =
    &[REGISTER_AGENT, LIST_AGENTS, SEND_MESSAGE, CHECK_MESSAGES, ASSIGN_TASK, CLAIM_TASK];

/// Room for the longest message in any script, because a truncated message would still be marked as read.
const MAX_INBOX_TOKENS: usize = 20_000;

const REGISTER_AGENT: Tool = Tool {
    name: "register_agent",
    description: "Join this project's team. After ten minutes without a tool call you are removed and your tasks freed.",
    parameters: &[
        Parameter::required("name", Shape::Line(60), "A name that no other agent here has"),
        Parameter::required("role", Shape::OneOf(&["lead", "worker"]), "A lead may reassign tasks"),
    ],
    effect: Effect::Writes,
    run: |lore, arguments| {
        let role = arguments.parsed("role")?.unwrap_or(Role::Worker);
        Ok(overview(&work::register_agent(lore, arguments.required("name"), role)?))
    },
};

const LIST_AGENTS: Tool = Tool {
    name: "list_agents",
    description: "The agents of this project, and the open tasks of every branch with their assignees.",
    parameters: &[],
    effect: Effect::Reads,
    run: |lore, _| Ok(overview(&work::roster(lore)?)),
};

const SEND_MESSAGE: Tool = Tool {
    name: "send_message",
    description: "Send a message to one agent or to all.",
    parameters: &[
        Parameter::required("message", LINE, "What to say"),
        Parameter::optional("to", Shape::Text, "An agent's name; default all"),
    ],
    effect: Effect::Writes,
    run: |lore, arguments| {
        let readers = work::send_message(lore, None, arguments.text("to"), arguments.required("message"))?;
        Ok(Reply::new(line(&sent_to(&readers))))
    },
};

const CHECK_MESSAGES: Tool = Tool {
    name: "check_messages",
    description: "Read your unread messages from other agents.",
    parameters: &[],
    effect: Effect::Writes,
    run: |lore, _| {
        let inbox = work::check_messages(lore, None)?;
        Ok(if inbox.messages.is_empty() {
            Reply::new("No unread messages.")
        } else {
            Reply::within(MAX_INBOX_TOKENS, framed(&inbox.text()))
        })
    },
};

const ASSIGN_TASK: Tool = Tool {
    name: "assign_task",
    description: "Assign a task to an agent and notify it.",
    parameters: &[TASK, Parameter::optional("agent", Shape::Text, "Its name; leave out to free the task")],
    effect: Effect::Writes,
    run: |lore, arguments| {
        let (task, agent) = (arguments.required("task_id"), arguments.text("agent"));
        Ok(entries::written(&work::assign_task(lore, None, task, agent)?))
    },
};

const CLAIM_TASK: Tool = Tool {
    name: "claim_task",
    description: "Take a task before you start on it. It is an error if another agent holds it.",
    parameters: &[TASK],
    effect: Effect::Writes,
    run: |lore, arguments| {
        Ok(entries::written(&work::claim_task(lore, None, arguments.required("task_id"))?))
    },
};
