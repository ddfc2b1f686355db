//! The tools for branches and the state of the checkout.

use crate::features::context::{self, ContextRequest};
use crate::features::view::Markup;
use crate::features::work;
use crate::mcp::entries;
use crate::mcp::lessons::{BUDGET, LINE};
use crate::mcp::parameter::{Parameter, Shape};
use crate::mcp::reply::{MAX_BYTES, Reply, framed};
use crate::mcp::tool::{Effect, Tool};
use crate::os::files;

const BRANCH: Parameter = Parameter::optional("branch", Shape::Text, "Default: the current one");

pub const GET_GIT_STATE: Tool = Tool {
    name: "get_git_state",
    description: "The branch, commits since the last session, uncommitted files and drift from upstream.",
    parameters: &[],
    effect: Effect::Reads,
    run: |lore, _| {
        let rows = work::checkout(lore)?.map(|checkout| framed(&checkout.rows(Markup::Plain).join("\n")));
        Ok(Reply::new(rows.unwrap_or("This project has no git repository.".to_owned())))
    },
};

pub const SET_BRANCH_PURPOSE: Tool = Tool {
    name: "set_branch_purpose",
    description: "Say what a branch is for.",
    parameters: &[Parameter::required("purpose", LINE, "One line"), BRANCH],
    effect: Effect::Writes,
    run: |lore, arguments| {
        let (branch, purpose) = (arguments.text("branch"), arguments.text("purpose"));
        Ok(entries::written(&work::describe_branch(lore, branch, purpose, None)?))
    },
};

pub const LINK_PR: Tool = Tool {
    name: "link_pr",
    description: "Link a branch to its pull request.",
    parameters: &[Parameter::required("url", Shape::Text, "Its URL or number"), BRANCH],
    effect: Effect::Writes,
    run: |lore, arguments| {
        let (branch, url) = (arguments.text("branch"), arguments.text("url"));
        Ok(entries::written(&work::describe_branch(lore, branch, None, url)?))
    },
};

pub const SWITCH_BRANCH_CONTEXT: Tool = Tool {
    name: "switch_branch_context",
    description: "Read another branch's plan, tasks, decisions and notes. Nothing is checked out, and writes stay on this branch.",
    parameters: &[Parameter::required("branch", Shape::Text, "Its name"), BUDGET],
    effect: Effect::Reads,
    run: |lore, arguments| {
        let tokens = arguments.number("tokens");
        let request = ContextRequest { tokens, bytes: Some(MAX_BYTES), ..ContextRequest::default() };
        let packet = context::packet(&work::on_branch(lore, arguments.required("branch"))?, &request)?;
        Ok(if packet.text.is_empty() {
            Reply::new("Nothing is recorded for that branch.")
        } else {
            Reply::within(packet.budget, packet.text)
        })
    },
};

pub const PRUNE_BRANCHES: Tool = Tool {
    name: "prune_branches",
    description: "Forget the private entries of deleted branches, except what a merge carried over. The user can restore them.",
    parameters: &[Parameter::optional("dry_run", Shape::Flag, "Preview without forgetting")],
    effect: Effect::Writes,
    run: |lore, arguments| {
        let effect = if arguments.flag("dry_run") { files::Effect::DryRun } else { files::Effect::Write };
        Ok(Reply::new(work::prune_branches(lore, &[], effect)?.text(effect)))
    },
};
