//! Behaviour, through the real binary.

mod command_line;
mod context;
mod curate;
mod detect;
mod exchange;
mod hooks;
mod inject;
mod instructions;
mod mcp;
mod mcp_client;
mod overlay;
mod precheck;
mod projects;
mod record;
mod review;
mod sandbox;
mod secrets;
mod store;
#[cfg(unix)]
mod wrap;
