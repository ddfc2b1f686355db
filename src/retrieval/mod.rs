//! Choosing entries: the resolver, search, recall and the packet.

pub mod matcher;
pub mod packet;
pub mod recall;
pub mod resolve;
pub mod search;
pub mod semantic;
