//! The store's format version and table names, which the data file and the backups share.

use crate::storage::index::Table;

/// The version of the tables' layout. A store with a higher version is refused and left untouched.
pub const FORMAT: u32 = 1;

/// In the order of [`Table`]'s variants.
pub const TABLES: [(Table, &str); 5] = [
    (Table::Events, "events"),
    (Table::Index, "index"),
    (Table::Meta, "meta"),
    (Table::Projects, "projects"),
    (Table::State, "state"),
];

/// A table, a key, and the new value or `None` to delete the row.
pub type RowChange = (Table, Vec<u8>, Option<Vec<u8>>);
