//! A package's `main`, `bin` and scripts, with the package manager that runs them.

use serde_json::Value;

use crate::detect::scan::{Outliner, from_json, paths};

const MANAGERS: [(&str, &[&str]); 4] = [
    ("pnpm", &["pnpm-lock.yaml", "pnpm-workspace.yaml"]),
    ("yarn", &["yarn.lock"]),
    ("bun", &["bun.lock", "bun.lockb"]),
    ("npm", &["package-lock.json", "npm-shrinkwrap.json"]),
];

pub fn read(member: &mut Outliner) {
    let Some(package) = manifest(member, "./") else { return };
    let name = package["name"].as_str();
    member.set_name(name);
    if let Some(path) = package["bin"].as_str() {
        member.add_entry_point(name.map(paths::name), path);
    }
    for (program, path) in strings(&package["bin"]) {
        member.add_entry_point(Some(program), path);
    }
    let exported = [&package["exports"], &package["exports"]["."], &package["main"]];
    let main = exported.into_iter().find_map(Value::as_str).unwrap_or("index.js");
    let spellings = [format!("{main}.js"), format!("{main}/index.js"), main.to_owned()];
    if let Some(path) = spellings.iter().find(|path| member.has(path)) {
        member.add_entry_point(None, path);
    }
    let runner = format!("{} run", manager(member));
    // `npm init` writes a test script that only fails.
    for (script, _) in strings(&package["scripts"]).filter(|(_, body)| !body.contains("no test specified")) {
        member.add_script(&runner, script);
    }
}

fn manifest(member: &mut Outliner, folder: &str) -> Option<Value> {
    member.parse(&format!("{folder}package.json"), |text| from_json(text))
}

fn strings(object: &Value) -> impl Iterator<Item = (&str, &str)> {
    object.as_object().into_iter().flatten().filter_map(|(key, value)| Some((key.as_str(), value.as_str()?)))
}

/// The nearest folder that names a manager, or holds its lockfile, decides.
fn manager(member: &mut Outliner) -> &'static str {
    let found = member.upward().find_map(|folder| {
        let package = manifest(member, &folder).unwrap_or_default();
        let named = package["packageManager"].as_str().and_then(|pin| pin.split('@').next());
        let is_used = |files: &[&str]| files.iter().any(|file| member.has(&format!("{folder}{file}")));
        (MANAGERS.into_iter().find(|(name, _)| Some(*name) == named))
            .or_else(|| MANAGERS.into_iter().find(|(_, files)| is_used(files)))
    });
    found.map_or("npm", |(name, _)| name)
}
