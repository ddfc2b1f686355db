//! The `work` set: plans, tasks, branches, sessions and workspaces.

mod board;
mod branch;
mod memory;
mod session;

pub use board::TASK;

use super::tool::Tool;

pub const TOOLS: &[Tool] = &[
    board::GET_PLAN,
    board::UPDATE_PLAN,
    board::ADD_TASK,
    board::UPDATE_TASK,
    board::ADD_BOOKMARK,
    board::REMOVE_BOOKMARK,
    branch::GET_GIT_STATE,
    branch::SET_BRANCH_PURPOSE,
    branch::LINK_PR,
    branch::SWITCH_BRANCH_CONTEXT,
    branch::PRUNE_BRANCHES,
    session::SAVE_CONTEXT,
    session::RECORD_CONTEXT,
    board::CLEAR_CONTEXT,
    session::EXPORT_CONTEXT,
    session::LIST_SESSIONS,
    memory::LIST_WORKSPACES,
    memory::SELECT_WORKSPACE,
    memory::LIST_PROJECTS,
    memory::CURRENT_PROJECT,
    memory::LIST_ENTRIES,
    memory::FORGET_ENTRY,
    memory::ATTACH_FILE,
];
