//! The tools for sessions, reports and handoffs.

use crate::features::export;
use crate::features::find::Filter;
use crate::features::view::Markup;
use crate::features::work::{self, Report};
use crate::mcp::entries;
use crate::mcp::parameter::{Parameter, Shape};
use crate::mcp::reply::{MAX_TOKENS, Reply, framed};
use crate::mcp::tool::{Effect, Tool};
use crate::retrieval::packet::escape_tags;

const MAX_HANDOFF_TOKENS: usize = 8000;

pub const SAVE_CONTEXT: Tool = Tool {
    name: "save_context",
    description: "Save your summary of this session, which the next one starts with. Call before you stop.",
    parameters: &[
        Parameter::required(
            "summary",
            Shape::Text,
            "First line: what was done and what is next. Then details",
        ),
        Parameter::optional("outcome", Shape::OneOf(&["worked", "partial", "failed"]), "How it went"),
    ],
    effect: Effect::Writes,
    run: |lore, arguments| {
        let outcome = arguments.parsed("outcome")?;
        Ok(entries::written(&work::save_session(lore, arguments.required("summary"), outcome)?))
    },
};

pub const RECORD_CONTEXT: Tool = Tool {
    name: "record_context",
    description: "Report a routine change, a design or a solution, privately. Chat is kept only if the user asks.",
    parameters: &[
        Parameter::required("content", Shape::Text, "One line, and then details"),
        Parameter::optional(
            "type",
            Shape::OneOf(&["change", "design", "solution", "chat"]),
            "Default change",
        ),
        Parameter::optional("files", Shape::List, "The files that it is about"),
        Parameter::optional("requested", Shape::Flag, "The user asked for this to be kept"),
    ],
    effect: Effect::Writes,
    run: |lore, arguments| {
        let report = match arguments.text("type") {
            Some("design") => Report::Design,
            Some("solution") => Report::Solution,
            Some("chat") => Report::Chat { requested: arguments.flag("requested") },
            _ => Report::Change,
        };
        let files = arguments.list("files").unwrap_or_default();
        let mut written = work::report(lore, report, arguments.required("content"), files)?;
        if report == Report::Change {
            return Ok(Reply::new(format!("Noted. [{}]", written.entry.id.short())));
        }
        written.notices.push("Tell the user that this was recorded; forget_entry undoes it.".to_owned());
        Ok(entries::written(&written))
    },
};

pub const EXPORT_CONTEXT: Tool = Tool {
    name: "export_context",
    description: "This project's memory, or one branch's, as Markdown for a handoff.",
    parameters: &[Parameter::optional("branch", Shape::Text, "Only that branch's entries")],
    effect: Effect::Reads,
    run: |lore, arguments| {
        lore.require_project()?;
        let filter = Filter { branch: arguments.owned("branch"), ..Filter::default() };
        let handoff = export::handoff(lore, &filter)?;
        let text: String = handoff.text.lines().map(|line| escape_tags(line) + "\n").collect();
        Ok(Reply::within(MAX_HANDOFF_TOKENS, text))
    },
};

pub const LIST_SESSIONS: Tool = Tool {
    name: "list_sessions",
    description: "Earlier sessions here, newest first: summary, agent, length, outcome and changed files.",
    parameters: &[Parameter::optional("limit", Shape::Integer(1, 100), "Default 10")],
    effect: Effect::Reads,
    run: |lore, arguments| {
        let sessions = work::sessions(lore, arguments.number("limit").or(Some(10)))?.entries;
        let rows: Vec<String> =
            sessions.iter().map(|it| format!("- {}\n", Markup::Plain.session(it))).collect();
        Ok(if rows.is_empty() {
            Reply::new("No session is recorded here.")
        } else {
            Reply::fitting(rows.len(), MAX_TOKENS, |count| framed(&rows[..count].concat()))
        })
    },
};
