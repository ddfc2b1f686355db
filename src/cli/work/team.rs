//! The `work team` command.

use clap::{Args, Subcommand};
use serde_json::json;

use crate::cli::terminal::Terminal;
use crate::features::work::{self, sent_to};
use crate::lore::Lore;
use crate::model::{Result, Role};

#[derive(Args)]
pub struct Team {
    /// The registered agent to act as [default: $STACKLORE_AGENT]
    #[arg(long = "as", value_name = "NAME", global = true)]
    me: Option<String>,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// List the agents and the open tasks of every branch
    List,
    /// Join the team
    Register {
        name: String,
        /// lead or worker
        #[arg(long, default_value = "worker")]
        role: Role,
    },
    /// Send a message
    Send {
        message: String,
        /// The agent to send it to [default: all agents]
        #[arg(long, value_name = "NAME")]
        to: Option<String>,
    },
    /// Read the unread messages
    Inbox,
    /// Assign a task to an agent; with no agent, unassign it
    Assign { id: String, agent: Option<String> },
    /// Claim an unassigned task
    Claim { id: String },
}

impl Team {
    pub fn run(self, lore: &Lore, terminal: &Terminal) -> Result<()> {
        let me = self.me.as_deref();
        match self.action.unwrap_or(Action::List) {
            Action::List => terminal.overview(&work::roster(lore)?),
            Action::Register { name, role } => terminal.overview(&work::register_agent(lore, &name, role)?),
            Action::Send { message, to } => {
                let readers = work::send_message(lore, me, to.as_deref(), &message)?;
                terminal.result_line(&json!({"to": readers}), sent_to(&readers))
            }
            Action::Inbox => terminal.result(&work::check_messages(lore, me)?, |page, inbox| {
                let text = inbox.text();
                page.plain(if inbox.messages.is_empty() { "No unread messages.\n" } else { &text });
            }),
            Action::Assign { id, agent } => {
                terminal.written(&work::assign_task(lore, me, &id, agent.as_deref())?)
            }
            Action::Claim { id } => terminal.written(&work::claim_task(lore, me, &id)?),
        }
    }
}
