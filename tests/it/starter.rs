//! Starter lessons, built in and the user's own.

use std::collections::{BTreeMap, BTreeSet};

use crate::sandbox::{Sandbox, files_in};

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
