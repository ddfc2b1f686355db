//! A cache file of vectors. Each fixed-size record has a key, a vector and a checksum, and no text. Failing
//! to read or write it only makes the next call slower.

use std::fs::{File, OpenOptions};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use crate::os::files;

const KEY: usize = 16;
const CHECKSUM: usize = 8;

/// A hash of a model and a text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key([u8; KEY]);

impl Key {
    pub fn of(model: u64, text: &str) -> Self {
        Self(xxh3_128_with_seed(text.as_bytes(), model).to_le_bytes())
    }
}

/// The file stays open, so if a purge deletes it, vectors that are appended later are discarded too.
pub struct VectorCache {
    file: Option<File>,
    record_len: usize,
}

impl VectorCache {
    pub fn open(path: &Path, dimensions: usize) -> Self {
        let file = files::open_private(path, OpenOptions::new().read(true).write(true));
        Self { file: file.or_else(|_| File::open(path)).ok(), record_len: KEY + 4 * dimensions + CHECKSUM }
    }

    /// Skips partial and damaged records.
    pub fn for_each(&self, mut visit: impl FnMut(Key, &[f32])) {
        let Some(file) = &self.file else { return };
        let mut reader = BufReader::with_capacity(1 << 18, file);
        let (mut record, mut vector) = (vec![0; self.record_len], Vec::new());
        while reader.read_exact(&mut record).is_ok() {
            if let Some((checked, checksum)) = record.split_last_chunk()
                && xxh3_64(checked) == u64::from_le_bytes(*checksum)
                && let Some((key, numbers)) = checked.split_first_chunk()
            {
                vector.clear();
                vector.extend(numbers.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)));
                visit(Key(*key), &vector);
            }
        }
    }

    pub fn append(&self, records: &[(Key, Vec<f32>)]) {
        let Some(mut file) = self.file.as_ref() else { return };
        let mut bytes = Vec::new();
        for (key, vector) in records {
            let start = bytes.len();
            bytes.extend(key.0.into_iter().chain(vector.iter().flat_map(|it| it.to_le_bytes())));
            bytes.extend(xxh3_64(&bytes[start..]).to_le_bytes());
        }
        let mut write = || -> io::Result<()> {
            file.lock()?;
            // Overwrite any partial record that a killed writer left.
            let length = file.metadata()?.len();
            file.seek(SeekFrom::Start(length - length % self.record_len as u64))?;
            file.write_all(&bytes)
        };
        let _ = write();
        let _ = file.unlock();
    }
}

pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_or_partial_record_is_skipped() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("vectors");
        let records = ["a", "b", "c", "d"].map(|text| (Key::of(1, text), vec![0.6, 0.8]));
        VectorCache::open(&path, 2).append(&records[..3]);
        let mut bytes = std::fs::read(&path).unwrap();
        bytes[KEY] ^= 1;
        std::fs::write(&path, &bytes[..bytes.len() - 5]).unwrap();
        VectorCache::open(&path, 2).append(&records[3..]);
        let mut read = Vec::new();
        VectorCache::open(&path, 2).for_each(|key, vector| read.push((key, vector.to_vec())));
        assert_eq!(read, [records[1].clone(), records[3].clone()]);
    }
}
