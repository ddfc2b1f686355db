//! Behaviour, through the real binary.

mod command_line;
mod context;
mod curate;
mod detect;
mod exchange;
mod hooks;
mod inject;
mod instructions;
mod overlay;
mod precheck;
mod projects;
mod recall;
mod record;
mod review;
mod sandbox;
mod search;
mod secrets;
mod store;
#[cfg(unix)]
mod wrap;
