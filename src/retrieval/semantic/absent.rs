//! Stand-ins for the model and its download, in a build without the `semantic` feature.

use std::path::Path;

use super::DownloadProgress;
use super::feature::not_built_in;
use crate::model::Result;

pub enum Model {}

impl Model {
    pub fn load(_: &Path) -> Result<Self> {
        Err(not_built_in())
    }

    pub fn fingerprint(&self) -> u64 {
        match *self {}
    }

    pub fn dimensions(&self) -> usize {
        match *self {}
    }

    pub fn tokens_in(&self, _: &str) -> usize {
        match *self {}
    }

    pub fn embed(&self, _: &[&str]) -> Result<Vec<Vec<f32>>> {
        match *self {}
    }
}

pub fn download(_: &str, _: &Path, _: &dyn Fn(DownloadProgress)) -> Result<()> {
    Err(not_built_in())
}
