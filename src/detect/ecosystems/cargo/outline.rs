//! A crate's library and programs, declared or at Cargo's default paths.

use std::collections::HashSet;
use std::io;

use cargo_toml::{AbstractFilesystem, Manifest};
use toml::{Table, Value};

use crate::detect::scan::{Outliner, Purpose, from_toml};

pub fn read(member: &mut Outliner) {
    let Some(table) = member.parse("Cargo.toml", |text| from_toml::<Table>(text)) else { return };
    let flag = if table.contains_key("workspace") { " --workspace" } else { "" };
    member.add_task(Purpose::Build, format!("cargo build{flag}"));
    member.add_task(Purpose::Test, format!("cargo test{flag}"));
    let Some(manifest) = targets(table, member) else { return };
    member.set_name(manifest.package.as_ref().map(|package| package.name.as_str()));
    let programs = manifest.bin.iter().map(|bin| (bin.name.as_deref(), &bin.path));
    for (program, path) in programs.chain(manifest.lib.iter().map(|lib| (None, &lib.path))) {
        path.iter().for_each(|path| member.add_entry_point(program, path));
    }
}

/// The manifest's targets alone, so that nothing has to be inherited from a workspace.
fn targets(mut table: Table, member: &Outliner) -> Option<Manifest> {
    table.retain(|key, _| ["package", "lib", "bin"].contains(&key));
    let package = table.get_mut("package").and_then(Value::as_table_mut)?;
    package.retain(|key, _| ["name", "autobins", "autolib"].contains(&key));
    let mut manifest: Manifest = table.try_into().ok()?;
    manifest.complete_from_abstract_filesystem::<Value, _>(member, None).ok()?;
    Some(manifest)
}

impl AbstractFilesystem for Outliner<'_, '_> {
    fn file_names_in(&self, folder: &str) -> io::Result<HashSet<Box<str>>> {
        Ok(self.names_in(folder).into_iter().map(Into::into).collect())
    }
}
