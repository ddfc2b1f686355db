//! The files that carry a packet to an agent. Each is in a folder named by a hash of its content, so
//! concurrent launches never overwrite each other's.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64;

use crate::model::{Error, Result};
use crate::os::{files, system};

const PREFIX: &str = "packet-";
/// Aider reads its file again for every message, so a file has to outlast a long session.
const KEPT_FOR: Duration = Duration::from_hours(7 * 24);

pub struct PacketFiles {
    folder: PathBuf,
    planned: Vec<(PathBuf, String)>,
}

impl PacketFiles {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), planned: Vec::new() }
    }

    /// Returns the path that the file will have. Nothing is written until [`Self::write`].
    pub fn add(&mut self, name: &str, text: &str) -> PathBuf {
        let hash = xxh3_64(format!("{name}\n{text}").as_bytes());
        let path = self.folder.join(format!("{PREFIX}{hash:016x}")).join(name);
        if self.planned.iter().all(|(planned, _)| *planned != path) {
            self.planned.push((path.clone(), text.to_owned()));
        }
        path
    }

    pub fn write(&self) -> Result<()> {
        for (path, text) in &self.planned {
            write_private(path, text).map_err(|error| Error::io("write", path, &error))?;
        }
        self.delete_unused();
        Ok(())
    }

    /// Deletes the packets that no launch has used lately. After a failure, the next launch tries again.
    fn delete_unused(&self) {
        let is_old = |item: &fs::DirEntry| {
            item.file_name().to_string_lossy().starts_with(PREFIX)
                && item.metadata().is_ok_and(|metadata| system::age(&metadata) > KEPT_FOR)
        };
        for old in fs::read_dir(&self.folder).into_iter().flatten().flatten().filter(is_old) {
            let _ = fs::remove_dir_all(old.path());
        }
    }
}

/// Rewrites an existing file too, which updates the folder's modification time and so delays its deletion.
fn write_private(path: &Path, text: &str) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    files::create_private_folder(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.persist(path)?;
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    fn written(folder: &Path, text: &str) -> PathBuf {
        let mut files = PacketFiles::new(folder);
        let path = files.add("lessons.md", text);
        files.write().unwrap();
        path
    }

    #[test]
    fn packets_are_private_and_only_unused_ones_are_swept() {
        let scratch = tempfile::tempdir().unwrap();
        let [old, reused, recent] = ["old", "reused", "recent"].map(|text| written(scratch.path(), text));
        let foreign = scratch.path().join("other");
        fs::create_dir(&foreign).unwrap();
        for folder in [old.parent().unwrap(), reused.parent().unwrap(), &foreign] {
            fs::File::open(folder).unwrap().set_modified(system::file_clock() - 2 * KEPT_FOR).unwrap();
        }
        assert_eq!(written(scratch.path(), "reused"), reused);
        assert_eq!([&old, &reused, &recent, &foreign].map(|path| path.exists()), [false, true, true, true]);
        assert_eq!(fs::metadata(recent).unwrap().permissions().mode() & 0o077, 0);
    }
}
