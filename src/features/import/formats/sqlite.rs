//! Reads SQLite tables as JSON. SQLite creates files beside a database even to read it, so we open a copy.
//! The write-ahead log is copied too, because it holds the newest rows.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use rusqlite::types::ValueRef;
use serde_json::Value;

use crate::model::{Error, Fields, Result};
use crate::os::files::{self, Stamp};

const SUFFIXES: [&str; 3] = ["", "-wal", "-journal"];
const TRIES: usize = 5;

pub fn is_database(path: &Path) -> bool {
    let mut header = [0; 16];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok()
        && header == *b"SQLite format 3\0"
}

/// A JSON object with an array of rows for each table in `names` that exists.
pub fn tables(path: &Path, names: &[&str]) -> Result<Value> {
    let scratch = tempfile::tempdir().map_err(|cause| Error::io("copy", path, &cause))?;
    let copy = copy_into(path, scratch.path()).map_err(|cause| Error::io("copy", path, &cause))?;
    read(&copy, names).map_err(|cause| {
        Error::new(format!("cannot read {}: {cause}", path.display()))
            .with_hint("check that the tool that wrote it still opens it")
    })
}

fn copy_into(path: &Path, scratch: &Path) -> io::Result<PathBuf> {
    let real = dunce::canonicalize(path)?;
    let with_suffix =
        |base: &Path, suffix: &str| PathBuf::from(OsString::from_iter([base.as_os_str(), suffix.as_ref()]));
    let stamp = |path| fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|it| Stamp::of(&it));
    let stamps = || SUFFIXES.map(|suffix| stamp(with_suffix(&real, suffix)));
    for attempt in 0..TRIES {
        let (before, copy) = (stamps(), scratch.join(attempt.to_string()).join("copy"));
        for (suffix, _) in SUFFIXES.iter().zip(&before).filter(|(_, stamp)| stamp.is_some()) {
            let Some(mut from) = files::optional(File::open(with_suffix(&real, suffix)))? else { continue };
            let mut to = files::open_private(&with_suffix(&copy, suffix), File::options().write(true))?;
            io::copy(&mut from, &mut to)?;
        }
        if stamps() == before {
            return Ok(copy);
        }
    }
    Err(io::Error::other("it keeps changing; stop the tool that writes to it"))
}

fn read(path: &Path, names: &[&str]) -> rusqlite::Result<Value> {
    let (database, mut tables) = (Connection::open(path)?, Fields::new());
    let mut exists = database.prepare("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?1")?;
    for &name in names {
        if !exists.exists([name])? {
            continue;
        }
        let mut select = database.prepare(&format!("SELECT * FROM {name}"))?;
        let columns: Vec<String> = select.column_names().map(str::to_owned).collect();
        let rows = select.query_map([], |row| {
            let wanted = columns.iter().enumerate().filter(|(_, column)| !column.starts_with("embedding"));
            wanted
                .map(|(at, column)| Ok((column.clone(), json(row.get_ref(at)?))))
                .collect::<Result<Fields, _>>()
        })?;
        tables.insert(name.to_owned(), rows.collect::<Result<Value, _>>()?);
    }
    Ok(tables.into())
}

fn json(value: ValueRef) -> Value {
    match value {
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(bytes) => String::from_utf8_lossy(bytes).into(),
        ValueRef::Null | ValueRef::Blob(_) => Value::Null,
    }
}
