//! The operating system: files, caches, settings files and the clock.

pub mod cache;
pub mod files;
pub mod settings;
pub mod system;
