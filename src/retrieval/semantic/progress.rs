//! The progress of downloading one of a model's files.

#[derive(Debug, Clone, Copy)]
pub struct Download {
    pub file: &'static str,
    pub bytes: u64,
    pub total: Option<u64>,
}
