//! Behaviour, through the real binary.

mod command_line;
mod context;
mod curate;
#[cfg(unix)]
mod damage;
mod detect;
#[cfg(unix)]
mod doctor;
#[cfg(unix)]
mod durability;
mod exchange;
#[cfg(unix)]
mod git_hooks;
mod hooks;
mod inject;
mod instructions;
mod mcp;
mod mcp_client;
mod overlay;
mod precheck;
mod projects;
mod recall;
mod record;
mod review;
mod sandbox;
mod search;
mod secrets;
#[cfg(unix)]
mod setup;
mod store;
#[cfg(unix)]
mod wrap;
