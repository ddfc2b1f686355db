//! Chooses among the lockfiles in a folder, and reads the chosen one.

use super::lock::Lock;
use super::manifest::Manifest;
use super::{bun, package_lock, pnpm, yarn};
use crate::detect::scan::{Parsed, Scan, paths};

/// Bun's binary format, which only Bun can read.
const BUN_BINARY: &str = "bun.lockb";

struct Format {
    file: &'static str,
    manager: &'static str,
    parse: fn(&str) -> Parsed<Lock>,
}

/// If a folder has several, the first wins unless `packageManager` names another.
const FORMATS: [Format; 5] = [
    Format { file: "pnpm-lock.yaml", manager: "pnpm", parse: pnpm::parse },
    Format { file: "bun.lock", manager: "bun", parse: bun::parse },
    Format { file: "yarn.lock", manager: "yarn", parse: yarn::parse },
    Format { file: "npm-shrinkwrap.json", manager: "npm", parse: package_lock::parse },
    Format { file: "package-lock.json", manager: "npm", parse: package_lock::parse },
];

pub fn is_lockfile(name: &str) -> bool {
    name == BUN_BINARY || FORMATS.iter().any(|format| format.file == name)
}

pub fn read_lock(folder: &str, manifest: &Manifest, scan: &mut Scan) -> Option<Lock> {
    let present = FORMATS.iter().filter(|format| scan.tree.has(folder, format.file));
    let format = present.min_by_key(|format| Some(format.manager) != manifest.package_manager());
    if format.is_none() && scan.tree.has(folder, BUN_BINARY) {
        let cause = "Bun's binary lockfile cannot be read, so its versions are unknown";
        scan.reader.warn(&paths::child(folder, BUN_BINARY), cause, "run `bun install --save-text-lockfile`");
    }
    let mut lock = scan.lockfile(folder, format?.file, format?.parse)?;
    lock.packages.sort();
    Some(lock)
}

#[cfg(fuzzing)]
pub fn fuzz(text: &str) -> [Option<impl PartialEq + std::fmt::Debug + use<>>; 5] {
    FORMATS.map(|format| (format.parse)(text).ok().map(|lock| lock.packages))
}
