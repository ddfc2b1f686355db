//! Behaviour, through the real binary.

mod sandbox;
