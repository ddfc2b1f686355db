//! Starter lessons, built in and the user's own.

use std::collections::{BTreeMap, BTreeSet};

use crate::sandbox::{Folder, Sandbox, files_in};

fn builtin_lessons() -> Vec<toml::Value> {
    let files = files_in(concat!(env!("CARGO_MANIFEST_DIR"), "/stacks").as_ref());
    assert!(files.len() >= 40);
    let lessons =
        |path| std::fs::read_to_string(path).unwrap().parse::<toml::Table>().unwrap().remove("lesson");
    files.iter().filter_map(lessons).flat_map(|lessons| lessons.as_array().unwrap().clone()).collect()
}

#[test]
fn every_lesson_has_a_range_a_proof_and_an_id_of_its_own() {
    let (mut ids, mut counts) = (BTreeSet::new(), BTreeMap::new());
    for lesson in builtin_lessons() {
        let (id, scope) = (lesson["id"].as_str().unwrap(), lesson["scopes"][0].as_str().unwrap());
        let (ecosystem, package) = scope.split_once(':').unwrap();
        assert!(ids.insert(id.to_owned()) && package[1..].contains('@'), "{id}");
        assert!(lesson["text"].as_str().unwrap().chars().count() <= 300, "{id}");
        assert!(
            ["inside", "outside", "wrong", "right"].iter().all(|key| lesson["proof"].get(key).is_some()),
            "{id}"
        );
        *counts.entry(ecosystem.to_owned()).or_insert(0) += 1;
    }
    assert!(ids.len() >= 80 && ["cargo", "npm", "pypi"].iter().all(|it| counts[*it] >= 12), "{counts:?}");
    assert_eq!(Sandbox::fresh().repo("app").texts(&["list", "--all", "--limit", "0"]).len(), ids.len());
}

#[test]
fn each_lesson_with_an_error_is_recalled_by_it_among_all_the_others() {
    let repo = Sandbox::fresh().repo("app");
    for lesson in builtin_lessons().iter().filter(|lesson| lesson.get("error").is_some()) {
        let found = repo.pipe(&["recall", "--all", "--json"], lesson["error"].as_str().unwrap()).ok().stdout;
        let found: serde_json::Value = serde_json::from_str(&found).unwrap();
        let is_it = |entry: &serde_json::Value| entry["error"] == lesson["error"].as_str().unwrap().trim();
        assert!(found["entries"].as_array().unwrap().iter().any(is_it), "{}", lesson["id"]);
    }
}

#[test]
fn a_project_on_a_new_version_gets_its_lessons_and_an_older_one_does_not() {
    let user = Sandbox::fresh();
    for (file, manifest, new, old) in [
        ("package.json", r#"{"dependencies": {"express": "@"}}"#, "5.1.0", "4.21.2"),
        ("requirements.txt", "pydantic==@", "2.11.0", "1.10.18"),
        ("Cargo.toml", "[package]\nname = 'a'\n[dependencies]\naxum = '=@'", "0.8.4", "0.6.20"),
    ] {
        let [new, old] = [new, old]
            .map(|version| user.repo(version).write(file, manifest.replace('@', version)).texts(&["list"]));
        assert!(!new.is_empty() && old.iter().all(|text| !new.contains(text)), "{file}: {new:?} {old:?}");
    }
}

#[test]
fn the_manuals_stack_file_loads_and_a_broken_one_warns() {
    let user = Sandbox::new();
    let (repo, stacks) = (user.repo("app"), user.folder("store/stacks"));
    repo.write("package.json", r#"{"dependencies": {"@acme/core": "3.1.0"}}"#).ok(&["context"]);
    let example =
        include_str!("../../docs/stacks.md").split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    stacks
        .write("acme.toml", format!("\u{feff}{}", example.replace('\n', "\r\n")))
        .write("bad.toml", "name = 'bad'\nmarker = 1");
    repo.ok(&["add", "mine", "--scope", "stack:acme@3"]);
    let context = repo.run(&["context"]).ok();
    assert!(context.stdout.contains("mine") && context.stdout.contains("no longer implicit"), "{context:?}");
    assert!(context.stderr.contains("bad.toml:2: "), "{context:?}");
}

#[test]
fn what_is_wrong_in_a_stack_file_is_named_and_costs_no_other_lesson() {
    let user = Sandbox::new();
    let (repo, stacks) = (user.repo("app"), user.folder("store/stacks"));
    let lesson = |id: &str, text: &str| format!("[[lesson]]\nid = '{id}'\ntext = '{text}'\n");
    let sound = format!("name = 'a'\nmarkers = ['a.yaml']\n{}", lesson("one", "first"));
    stacks.write("a.toml", &sound);
    assert!(repo.write("a.yaml", "").ok(&["doctor"]).contains("your stack files are valid"));
    let flawed = [lesson("one", "second"), lesson("long", &"word ".repeat(2000)), lesson("typo", "third")];
    stacks
        .write("a.toml", sound + &flawed.concat() + "scopes = ['stack:acmee']")
        .write("b.toml", format!("name = 'b'\n{}", lesson("one", "fourth")))
        .write("c.toml", "name = ");
    assert_eq!(repo.texts(&["list", "--all"]), ["first"]);
    let doctor = repo.run(&["doctor"]).stdout;
    for said in [doctor, repo.run(&["detect"]).ok().stderr, repo.run(&["context"]).ok().stderr] {
        for flaw in [
            "a.toml: lesson `one` is left out: an earlier one in a.toml",
            "b.toml: lesson `one` is left out: an earlier one in a.toml",
            "the limit is 4000",
            "`stack:acmee`: the catalog has no such stack",
            "c.toml:1: ",
        ] {
            assert!(said.contains(flaw), "{flaw}: {said}");
        }
    }
}

/// A project that uses the version which the lesson's proof runs, and the usual name of a program in it.
fn project_for(user: &Sandbox, lesson: &toml::Value) -> (Folder, &'static str) {
    let inside = &lesson["proof"]["inside"];
    let version = inside.get(0).unwrap_or(inside).as_str().unwrap();
    let (ecosystem, rest) = lesson["scopes"][0].as_str().unwrap().split_once(':').unwrap();
    let name = rest.rsplit_once('@').unwrap().0;
    let (manifest, text, program) = match ecosystem {
        "npm" => ("package.json", format!(r#"{{"dependencies": {{"{name}": "{version}"}}}}"#), "main.mjs"),
        "pypi" => ("requirements.txt", format!("{name}=={version}"), "main.py"),
        "cargo" => {
            ("Cargo.toml", format!("[package]\nname = 'a'\n[dependencies]\n{name} = '={version}'"), "main.rs")
        }
        _ => ("go.mod", format!("module a\n\ngo {version}\n"), "main.go"),
    };
    let project = user.folder(lesson["id"].as_str().unwrap());
    project.write(manifest, text);
    (project, program)
}

#[test]
fn each_proofs_wrong_program_is_flagged_and_its_right_one_is_not() {
    let (user, mut problems) = (Sandbox::fresh(), Vec::new());
    for lesson in builtin_lessons() {
        let ((project, program), proof) = (project_for(&user, &lesson), &lesson["proof"]);
        let program = proof.get("file").map_or(program, |it| it.as_str().unwrap());
        for way in ["wrong", "right"] {
            let alone = toml::Table::from_iter([(program.to_owned(), proof[way].clone())]);
            for (name, text) in proof[way].as_table().unwrap_or(&alone) {
                project.write(&format!("{way}/{name}"), text.as_str().unwrap());
            }
        }
        let found = project.json(&["check"]);
        let (wrong, right): (Vec<_>, Vec<_>) = found["findings"]
            .as_array()
            .unwrap()
            .iter()
            .partition(|it| it["file"].as_str().unwrap().starts_with("wrong"));
        let is_flagged = wrong.iter().any(|it| it["entry"]["text"] == lesson["text"].as_str().unwrap());
        if is_flagged == proof.get("unseen").is_some() || !right.is_empty() {
            problems.push(format!(
                "{}: flagged is {is_flagged}, and the right program has {right:?}",
                lesson["id"]
            ));
        }
    }
    assert_eq!(problems, [""; 0]);
}

#[test]
fn a_package_has_at_most_three_key_lessons_at_any_version() {
    let (user, mut seen) = (Sandbox::fresh(), BTreeSet::new());
    for lesson in builtin_lessons().iter().filter(|it| it.get("key").is_some()) {
        if seen.insert(lesson["scopes"][0].to_string()) {
            let listed = project_for(&user, lesson).0.json(&["list", "--limit", "0"]);
            let key = listed["entries"].as_array().unwrap().iter().filter(|it| it["key"] == true).count();
            assert!((1..=3).contains(&key), "{}: {key}", lesson["id"]);
        }
    }
}
