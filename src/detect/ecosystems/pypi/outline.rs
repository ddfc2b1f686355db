//! A Python project's scripts, and its commands under uv, Poetry or PDM.

use serde_json::Value;

use super::manifest::MANAGERS;
use crate::detect::scan::{Outliner, Purpose, from_toml};

pub fn read(member: &mut Outliner) {
    let project: Value = member.parse("pyproject.toml", |text| from_toml(text)).unwrap_or_default();
    if project.is_null() && !member.has("requirements.txt") {
        return;
    }
    for table in [&project["project"], &project["tool"]["poetry"]] {
        member.set_name(table["name"].as_str());
        for (program, target) in table["scripts"].as_object().into_iter().flatten() {
            if let Some(path) = target.as_str().and_then(|target| module_file(member, target)) {
                member.add_entry_point(Some(program), &path);
            }
        }
    }
    member.add_entry_point(Some("manage.py"), "manage.py");
    let manager = manager(member, &project);
    if project["build-system"].is_object() && project["tool"]["poetry"]["package-mode"] != false {
        member.add_task(Purpose::Build, format!("{} build", manager.unwrap_or("python -m")));
    }
    let run = manager.map(|name| format!("{name} run ")).unwrap_or_default();
    if uses_pytest(member, &project) {
        member.add_task(Purpose::Test, format!("{run}pytest"));
    } else if member.has("manage.py") {
        member.add_task(Purpose::Test, format!("{run}python manage.py test"));
    }
    for (script, _) in project["tool"]["pdm"]["scripts"].as_object().into_iter().flatten() {
        member.add_script("pdm run", script);
    }
}

/// The file of `package.module:function`.
fn module_file(member: &Outliner, target: &str) -> Option<String> {
    let module = target.split(':').next()?.trim().replace('.', "/");
    let spellings = |top| [format!("{top}{module}.py"), format!("{top}{module}/__init__.py")];
    ["", "src/"].into_iter().flat_map(spellings).find(|path| member.has(path))
}

fn manager(member: &Outliner, project: &Value) -> Option<&'static str> {
    let locked_in =
        |folder: &str| MANAGERS.into_iter().find(|name| member.has(&format!("{folder}{name}.lock")));
    locked_in("")
        .or_else(|| MANAGERS.into_iter().find(|name| project["tool"][name].is_object()))
        .or_else(|| member.upward().find_map(|folder| locked_in(&folder)))
}

fn uses_pytest(member: &mut Outliner, project: &Value) -> bool {
    let declared = [&project["project"], &project["dependency-groups"], &project["tool"]];
    declared.iter().any(|table| table.to_string().contains("\"pytest"))
        || ["pytest.ini", "conftest.py", "tests/conftest.py"].iter().any(|file| member.has(file))
        || (["requirements.txt", "requirements-dev.txt"].iter().filter_map(|file| member.text(file)))
            .any(|text| text.lines().any(|line| line.starts_with("pytest")))
}
