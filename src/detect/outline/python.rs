//! A Python project's scripts, and its commands under uv, Poetry or PDM.

use serde_json::Value;

use super::{Member, Purpose};
use crate::detect::source::from_toml;

const MANAGERS: [&str; 3] = ["uv", "poetry", "pdm"];

pub fn read(member: &mut Member) {
    let project: Value = member.parse("pyproject.toml", |text| from_toml(text)).unwrap_or_default();
    if project.is_null() && !member.has("requirements.txt") {
        return;
    }
    for table in [&project["project"], &project["tool"]["poetry"]] {
        member.call(table["name"].as_str());
        for (program, target) in table["scripts"].as_object().into_iter().flatten() {
            if let Some(path) = target.as_str().and_then(|target| module_file(member, target)) {
                member.enter(Some(program), &path);
            }
        }
    }
    member.enter(Some("manage.py"), "manage.py");
    let manager = manager(member, &project);
    if project["build-system"].is_object() && project["tool"]["poetry"]["package-mode"] != false {
        member.task(Purpose::Build, format!("{} build", manager.unwrap_or("python -m")));
    }
    let run = manager.map(|name| format!("{name} run ")).unwrap_or_default();
    if uses_pytest(member, &project) {
        member.task(Purpose::Test, format!("{run}pytest"));
    } else if member.has("manage.py") {
        member.task(Purpose::Test, format!("{run}python manage.py test"));
    }
    for (script, _) in project["tool"]["pdm"]["scripts"].as_object().into_iter().flatten() {
        member.script("pdm run", script);
    }
}

/// The file of `package.module:function`.
fn module_file(member: &Member, target: &str) -> Option<String> {
    let module = target.split(':').next()?.trim().replace('.', "/");
    let spellings = |top| [format!("{top}{module}.py"), format!("{top}{module}/__init__.py")];
    ["", "src/"].into_iter().flat_map(spellings).find(|path| member.has(path))
}

fn manager(member: &Member, project: &Value) -> Option<&'static str> {
    let locked_in = |way: &str| MANAGERS.into_iter().find(|name| member.has(&format!("{way}{name}.lock")));
    locked_in("")
        .or_else(|| MANAGERS.into_iter().find(|name| project["tool"][name].is_object()))
        .or_else(|| member.upward().find_map(|way| locked_in(&way)))
}

fn uses_pytest(member: &mut Member, project: &Value) -> bool {
    let declared = [&project["project"], &project["dependency-groups"], &project["tool"]];
    declared.iter().any(|table| table.to_string().contains("\"pytest"))
        || ["pytest.ini", "conftest.py", "tests/conftest.py"].iter().any(|file| member.has(file))
        || (["requirements.txt", "requirements-dev.txt"].iter().filter_map(|file| member.text(file)))
            .any(|text| text.lines().any(|line| line.starts_with("pytest")))
}
