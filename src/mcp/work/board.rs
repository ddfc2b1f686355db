//! The tools for the plan, tasks and bookmarks.

use crate::features::work::{self, PlanChange, TaskChange};
use crate::mcp::entries;
use crate::mcp::lessons::LINE;
use crate::mcp::parameter::{Parameter, Shape};
use crate::mcp::project::overview;
use crate::mcp::reply::Reply;
use crate::mcp::tool::{Effect, Tool};
use crate::model::{Kind, path_of};

pub const TASK: Parameter = Parameter::required("task_id", Shape::Text, "The task's id");
const STATUS: Parameter =
    Parameter::optional("status", Shape::OneOf(&["todo", "in_progress", "blocked", "done"]), "Its progress");
const DETAILS: Parameter = Parameter::optional("details", Shape::Text, "A longer description");

pub const GET_PLAN: Tool = Tool {
    name: "get_plan",
    description: "This branch's purpose, plan, tasks and bookmarks.",
    parameters: &[],
    effect: Effect::Reads,
    run: |lore, _| Ok(overview(&work::board(lore)?)),
};

pub const UPDATE_PLAN: Tool = Tool {
    name: "update_plan",
    description: "Create or change this branch's plan. The next session, in any agent, starts with it.",
    parameters: &[
        Parameter::optional("summary", LINE, "One line: the goal. A new plan needs it"),
        Parameter::optional("steps", Shape::List, "All steps, in order; start a finished one with [x]"),
        STATUS,
    ],
    effect: Effect::Writes,
    run: |lore, arguments| {
        let change = PlanChange {
            summary: arguments.owned("summary"),
            steps: arguments.list("steps"),
            progress: arguments.parsed("status")?,
        };
        Ok(entries::written(&work::update_plan(lore, &change)?))
    },
};

pub const ADD_TASK: Tool = Tool {
    name: "add_task",
    description: "Add a task to this branch.",
    parameters: &[Parameter::required("title", LINE, "One line"), DETAILS],
    effect: Effect::Writes,
    run: |lore, arguments| {
        Ok(entries::written(&work::add_task(lore, arguments.required("title"), arguments.text("details"))?))
    },
};

pub const UPDATE_TASK: Tool = Tool {
    name: "update_task",
    description: "Change a task's status, title or details.",
    parameters: &[TASK, STATUS, Parameter::optional("title", LINE, "New title"), DETAILS],
    effect: Effect::Writes,
    run: |lore, arguments| {
        let change = TaskChange {
            title: arguments.owned("title"),
            details: arguments.owned("details"),
            progress: arguments.parsed("status")?,
        };
        Ok(entries::written(&work::update_task(lore, arguments.required("task_id"), &change)?))
    },
};

pub const ADD_BOOKMARK: Tool = Tool {
    name: "add_bookmark",
    description: "Mark a place in a file to come back to.",
    parameters: &[
        Parameter::required("file", Shape::Text, "Path, or path:line"),
        Parameter::required("label", LINE, "What is there"),
        Parameter::optional("line", Shape::Integer(1, u32::MAX as u64), "Line number"),
    ],
    effect: Effect::Writes,
    run: |lore, arguments| {
        let file = arguments.required("file");
        let with_line = |line| format!("{}:{line}", path_of(file));
        let place = arguments.number("line").map_or(file.to_owned(), with_line);
        Ok(entries::written(&work::add_bookmark(lore, &place, arguments.required("label"))?))
    },
};

pub const REMOVE_BOOKMARK: Tool = Tool {
    name: "remove_bookmark",
    description: "Forget a bookmark.",
    parameters: &[Parameter::required("bookmark_id", Shape::Text, "The bookmark's id")],
    effect: Effect::Writes,
    run: |lore, arguments| {
        Ok(entries::written(&work::remove_of_kind(lore, arguments.required("bookmark_id"), Kind::Bookmark)?))
    },
};

pub const CLEAR_CONTEXT: Tool = Tool {
    name: "clear_context",
    description: "Forget this branch's private plan, tasks, bookmarks and notes. Lessons and decisions stay.",
    parameters: &[Parameter::optional("restore", Shape::Flag, "Bring back what was cleared last")],
    effect: Effect::Writes,
    run: |lore, arguments| {
        Ok(Reply::new(if arguments.flag("restore") {
            format!("Entries restored: {}.", work::undo_clear(lore)?.len())
        } else {
            let count = work::clear_work(lore)?.len();
            format!("Entries cleared: {count}. Call this with `restore` to bring them back.")
        }))
    },
};
