//! Behaviour, through the real binary.

mod instructions;
mod sandbox;
#[cfg(unix)]
mod wrap;
