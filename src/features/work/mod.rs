//! Work in progress: plans, tasks, bookmarks, branches, sessions and teams.

mod board;
mod branch;
mod entries;
mod git_status;
mod messages;
mod report;
mod session;
mod team;
mod workspace;

pub use board::{
    PlanChange, TaskChange, add_bookmark, add_task, board, clear_work, forget_project_entry, remove_of_kind,
    undo_clear, update_plan, update_task,
};
pub use branch::{
    PruneReport, branch_notes, carry_branch, describe_branch, on_branch, prune_branches, record_merges,
};
pub use git_status::{Checkout, checkout, git_activity};
pub use messages::{Inbox, check_messages, send_message, sent_to};
pub use report::{Report, report};
pub use session::{find_session, save_session, sessions, write_session};
pub use team::{MEMBER_VARIABLE, assign_task, claim_task, heartbeat, register_agent, roster, with_team};
pub use workspace::{select_workspace, workspaces};
