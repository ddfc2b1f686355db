//! Behaviour, through the real binary.

mod detect;
mod instructions;
mod sandbox;
#[cfg(unix)]
mod wrap;
