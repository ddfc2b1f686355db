//! The MCP server: parse a tool call, call one use case, word the reply.

mod code;
mod entries;
mod instructions;
mod lessons;
mod parameter;
mod project;
mod reply;
mod server;
mod sets;
mod team;
mod tool;
mod work;

pub use server::serve;
pub use sets::DEFAULT_SETS;
