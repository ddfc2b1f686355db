//! Behaviour, through the real binary.

mod detect;
mod sandbox;
