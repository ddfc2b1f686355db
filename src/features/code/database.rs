//! One project's code index, as a SQLite file with a full-text table. It is a cache, and can be rebuilt.

use std::collections::BTreeSet;
use std::fs::{self, OpenOptions};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, params};
use rustc_hash::FxHashMap;

use super::passages::Passage;
use super::sources::SkipReason;
use crate::model::{Error, Result};
use crate::os::files;
use crate::text::terms::indexed_terms;

/// How long to wait for another process that has the database locked.
const BUSY_TIMEOUT: Duration = Duration::from_secs(120);

// stacklore tokenizes the text itself, so SQLite only has to split it at spaces.
const SCHEMA: &str = "
    DROP TABLE IF EXISTS files; DROP TABLE IF EXISTS passages; DROP TABLE IF EXISTS terms;
    CREATE TABLE files (path TEXT PRIMARY KEY, stamp INTEGER, omission INTEGER, passages INTEGER) WITHOUT ROWID;
    CREATE TABLE passages (id INTEGER PRIMARY KEY, path TEXT, start INTEGER, text TEXT);
    CREATE INDEX passages_by_path ON passages (path);
    CREATE VIRTUAL TABLE terms USING fts5 (path, text, content = '', contentless_delete = 1, tokenize = 'ascii');";

pub struct Database {
    connection: Connection,
    path: PathBuf,
}

/// The index's record of one file.
pub struct IndexedFile {
    pub stamp: Option<i64>,
    pub omission: Option<SkipReason>,
    pub passages: u32,
}

impl Database {
    /// Opens the index. It is reset if it was built with another `version`, or is corrupt.
    pub fn open(path: &Path, version: i32) -> Result<Self> {
        let open = || {
            let connection = Connection::open(path)?;
            connection.busy_timeout(BUSY_TIMEOUT)?;
            // Deleted source must not linger in free pages.
            connection.execute_batch("PRAGMA secure_delete = ON; PRAGMA synchronous = NORMAL")?;
            if connection.pragma_query_value(None, "user_version", |row| row.get::<_, i32>(0))? != version {
                let reset = format!("BEGIN IMMEDIATE; {SCHEMA} PRAGMA user_version = {version}; COMMIT");
                connection.execute_batch(&reset)?;
            }
            Ok::<_, rusqlite::Error>(connection)
        };
        let create = || {
            files::open_private(path, OpenOptions::new().append(true))
                .map_err(|cause| Error::io("create", path, &cause))
        };
        (!path.exists()).then(create).transpose()?;
        let mut connection = open();
        let code = connection.as_ref().err().and_then(rusqlite::Error::sqlite_error_code);
        if matches!(code, Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt)) {
            Self::delete(path)?;
            create()?;
            connection = open();
        }
        Ok(Self { connection: connection.map_err(|cause| failed(path, &cause))?, path: path.to_owned() })
    }

    /// Returns whether the index existed.
    pub fn delete(path: &Path) -> Result<bool> {
        let _ = fs::remove_file(path.with_extension("db-journal"));
        files::optional(fs::remove_file(path))
            .map(|done| done.is_some())
            .map_err(|cause| Error::io("delete", path, &cause))
    }

    fn with<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        work(&self.connection).map_err(|cause| failed(&self.path, &cause))
    }

    /// Runs `work` in one transaction.
    pub fn transaction(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        self.with(|db| db.execute_batch("BEGIN IMMEDIATE"))?;
        work().and_then(|()| self.with(|db| db.execute_batch("COMMIT")))
    }

    pub fn files(&self) -> Result<FxHashMap<String, IndexedFile>> {
        self.with(|db| {
            let mut query = db.prepare("SELECT path, stamp, omission, passages FROM files")?;
            let rows = query.query_map([], |row| {
                let code: Option<u8> = row.get(2)?;
                let omission = SkipReason::ALL.into_iter().find(|it| Some(*it as u8) == code);
                Ok((row.get(0)?, IndexedFile { stamp: row.get(1)?, omission, passages: row.get(3)? }))
            })?;
            rows.collect()
        })
    }

    pub fn remove(&self, path: &str) -> Result<()> {
        self.with(|db| {
            db.prepare_cached("DELETE FROM terms WHERE rowid IN (SELECT id FROM passages WHERE path = ?)")?
                .execute([path])?;
            db.prepare_cached("DELETE FROM passages WHERE path = ?")?.execute([path])?;
            db.prepare_cached("DELETE FROM files WHERE path = ?")?.execute([path]).map(drop)
        })
    }

    pub fn put(&self, path: &str, stored: &IndexedFile, passages: &[Passage]) -> Result<()> {
        let spaced = |text: &str| indexed_terms(text).collect::<Vec<_>>().join(" ");
        self.remove(path)?;
        self.with(|db| {
            let file = params![path, stored.stamp, stored.omission.map(|it| it as u8), stored.passages];
            db.prepare_cached("INSERT INTO files VALUES (?, ?, ?, ?)")?.execute(file)?;
            for Passage { start, text } in passages {
                let id = db
                    .prepare_cached("INSERT INTO passages VALUES (NULL, ?, ?, ?)")?
                    .insert(params![path, start, text])?;
                db.prepare_cached("INSERT INTO terms (rowid, path, text) VALUES (?, ?, ?)")?
                    .execute(params![id, spaced(path), spaced(text)])?;
            }
            Ok(())
        })
    }

    /// The id and BM25 score of each passage that contains any of `terms`.
    pub fn matching(&self, terms: &BTreeSet<String>) -> Result<Vec<(i64, f32)>> {
        if terms.is_empty() {
            return Ok(Vec::new());
        }
        // Terms contain only letters and digits, so they need no escaping.
        let any = terms.iter().map(|term| format!("\"{term}\"")).collect::<Vec<_>>().join(" OR ");
        self.with(|db| {
            let mut query =
                db.prepare("SELECT rowid, -bm25(terms, 0.5, 1.0) FROM terms WHERE terms MATCH ?")?;
            query.query_map([any], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
        })
    }

    /// The id and text of every passage, with its file's path as the first line.
    pub fn texts(&self) -> Result<Vec<(i64, String)>> {
        self.with(|db| {
            let mut query = db.prepare("SELECT id, path || char(10) || text FROM passages ORDER BY id")?;
            query.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
        })
    }

    /// Returns the file's path and the passage.
    pub fn passage(&self, id: i64) -> Result<(String, Passage)> {
        self.with(|db| {
            let mut query = db.prepare_cached("SELECT path, start, text FROM passages WHERE id = ?")?;
            query.query_row([id], |row| Ok((row.get(0)?, Passage { start: row.get(1)?, text: row.get(2)? })))
        })
    }
}

fn failed(path: &Path, cause: &rusqlite::Error) -> Error {
    Error::new(format!("cannot use the code index {}: {cause}", path.display()))
        .with_hint("check whether the disk is full; `stacklore index --force` rebuilds the index")
}
