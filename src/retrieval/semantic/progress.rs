//! The progress of downloading one of a model's files.

#[derive(Debug, Clone, Copy)]
pub struct DownloadProgress {
    pub file: &'static str,
    pub bytes: u64,
    pub total: Option<u64>,
}
