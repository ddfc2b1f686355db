//! `check`, and the findings in `precheck` and `impact`.

use serde_json::{Value, json};

use crate::mcp_client::Client;
use crate::sandbox::{Folder, Sandbox};

const WRONG: &str = "import gridkit as gk\n\ntotal = gk.sum_rows(table)\n";

fn project(version: &str) -> Folder {
    let repo = Sandbox::new().repo("app");
    repo.write("requirements.txt", format!("gridkit=={version}\n"));
    repo.ok(&[
        "add",
        "Use `reduce_rows`: 100%",
        "--scope",
        "pypi:gridkit@>=3",
        "--symbol",
        "gridkit.sum_rows",
    ]);
    repo
}

fn places(repo: &Folder, args: &[&str]) -> Vec<String> {
    let place = |it: &Value| format!("{}:{}", it["file"].as_str().unwrap(), it["line"]);
    repo.json(args)["findings"].as_array().unwrap().iter().map(place).collect()
}

#[test]
fn only_the_version_of_the_files_own_member_is_flagged_among_few_files_or_many() {
    let repo = project("3.0.5");
    repo.write("old/requirements.txt", "gridkit==2.3.3\n").write(".gitignore", "build/\n");
    for folder in ["src", "old", "build", "vendor", "node_modules/x"] {
        repo.write(&format!("{folder}/a.py"), WRONG);
    }
    assert_eq!(places(&repo, &["check"]), ["src/a.py:3"]);
    (0..40).for_each(|number| _ = repo.write(&format!("src/fine{number}.py"), "import gridkit\n"));
    assert_eq!(places(&repo, &["check"]), ["src/a.py:3"]);
    assert_eq!(places(&repo.sub("old"), &["check"]), [""; 0]);
    assert_eq!(places(&repo, &["check", "build/a.py", "old"]), ["build/a.py:3"]);
    assert_eq!([&["check"][..], &["check", "--strict"]].map(|args| repo.run(args).code), [Some(0), Some(1)]);
    assert!(repo.fails(&["check", "missing.py"]).contains("missing.py"));

    repo.ok(&["mute", repo.json(&["check"])["findings"][0]["entry"]["id"].as_str().unwrap()]);
    repo.ok(&["check", "--strict"]);
}

#[test]
fn another_version_deeper_in_the_lockfile_flags_nothing() {
    let repo = Sandbox::new().repo("app");
    let packages = json!({"": {}, "node_modules/gizmo": {"version": "1.0.0"},
        "node_modules/kit": {"version": "1.0.0"}, "node_modules/kit/node_modules/gizmo": {"version": "2.0.0"},
        "node_modules/deep": {"version": "2.0.0"}});
    repo.write("package.json", r#"{"dependencies": {"gizmo": "1", "kit": "1"}}"#);
    repo.write("package-lock.json", json!({"lockfileVersion": 3, "packages": packages}).to_string());
    for name in ["gizmo", "deep"] {
        repo.ok(&["add", "Gone", "--scope", &format!("npm:{name}@>=2"), "--symbol", &format!("{name}.make")]);
        repo.write(&format!("{name}.js"), format!("import {{ make }} from '{name}'\n"));
    }
    assert_eq!(places(&repo, &["check"]), ["deep.js:1"]);
}

#[test]
fn a_file_saved_on_windows_gives_the_same_line_and_column() {
    let repo = project("3.0.5");
    let text = format!("\u{feff}{}", WRONG.replace('\n', "\r\n").replace("total", "größe"));
    repo.write("a.py", &text).write("b.py", Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    let said = repo.ok(&["check"]);
    assert!(said.starts_with("a.py:3:12: gridkit >=3: Use `reduce_rows`"), "{said}");
    assert!(said.contains("\nb.py:3:12: "), "{said}");
}

#[test]
fn staged_and_base_check_only_the_lines_that_a_change_adds() {
    let repo = project("3.0.5");
    repo.write("a b.py", WRONG).commit("old mistake");
    repo.git(&["switch", "-qc", "work"]);
    repo.write("a b.py", format!("{WRONG}gk.sum_rows(1)\n"));
    assert_eq!(places(&repo, &["check", "--staged"]), [""; 0]);
    repo.git(&["add", "."]);
    repo.write("a b.py", format!("\n\n{WRONG}gk.reduce_rows(1)\n"));
    assert_eq!(places(&repo, &["check", "--staged"]), ["a b.py:4"]);
    assert!(repo.ok(&["precheck"]).contains("- a b.py:4: gridkit >=3: Use `reduce_rows`"));
    assert_eq!(repo.run(&["precheck", "--strict"]).code, Some(1));

    repo.git(&["commit", "-qm", "new mistake"]);
    repo.git(&["checkout", "."]);
    repo.write("new.py", WRONG);
    assert_eq!(places(&repo, &["check", "--base", "main"]), ["a b.py:4", "new.py:3"]);
    assert!(repo.run(&["check", "--base", "nowhere"]).stderr.contains("no commit `nowhere`"));
    let said = Client::start(&repo).ok("precheck_file", json!({"file_path": "a b.py"}));
    assert!(said.contains("- a b.py:3, 4: gridkit >=3: "), "{said}");
}

#[test]
fn ci_formats_escape_what_they_must() {
    let repo = project("3.0.5");
    repo.write("a,b c.py", WRONG);
    let id = repo.json(&["check"])["findings"][0]["entry"]["id"].as_str().unwrap().to_owned();
    let place = "file=a%2Cb c.py,line=3,col=12,title=stacklore";
    let annotation = format!("::warning {place}::gridkit >=3: Use `reduce_rows`: 100%25 [{}]\n", &id[..8]);
    assert_eq!(repo.ok(&["check", "--format", "github"]), annotation);
    let sarif: Value = serde_json::from_str(&repo.ok(&["check", "--format", "sarif"])).unwrap();
    let (run, result) = (&sarif["runs"][0], &sarif["runs"][0]["results"][0]);
    assert_eq!([&result["ruleId"], &run["tool"]["driver"]["rules"][0]["id"]], [&json!(id); 2]);
    let location = &result["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "a%2Cb%20c.py");
    assert_eq!(location["region"], json!({"startLine": 3, "startColumn": 12}));
    repo.write("tag\u{e0073}.py", WRONG);
    assert!(repo.ok(&["check", "--format", "github"]).contains("file=tag.py,"));
}

#[test]
fn impact_names_the_lines_that_an_upgrade_breaks() {
    let repo = project("2.3.3");
    repo.write("a.py", WRONG).commit("start");
    assert!(repo.ok(&["impact", "pypi:gridkit@3"]).contains("Lines to change\n  a.py:3:12: "));
    assert_eq!(places(&repo, &["impact", "pypi:gridkit@2.4"]), [""; 0]);
    repo.git(&["switch", "-qc", "upgrade"]);
    repo.write("requirements.txt", "gridkit==3.0.5\n").commit("upgrade");
    assert_eq!(places(&repo, &["impact"]), [""; 0]);
    assert_eq!(places(&repo, &["impact", "--base", "main"]), ["a.py:3"]);
}

#[test]
fn a_pattern_that_is_bad_or_slow_is_refused_and_nothing_is_added() {
    let repo = Sandbox::new().repo("app");
    for (option, value, why) in [
        ("--match", "route(", "unclosed group"),
        ("--match", "(?<=a)b", "look-around"),
        ("--match", "(.{1000}){1000}", "too slow"),
        ("--match", ".*", "no text"),
        ("--symbol", "two words", "not a path"),
        ("--in", "*.css", "nothing to search"),
    ] {
        let run = repo.run(&["add", "A trap", option, value]);
        assert!(run.code == Some(2) && run.stderr.contains(why), "{value}: {run:?}");
    }
    assert!(repo.run(&["add", "A trap", "--match", "x", "--in", "[a"]).stderr.contains("glob `[a`"));
    assert_eq!(repo.texts(&["list", "--all"]), [""; 0]);
}

#[test]
fn the_fields_pass_through_every_way_in_and_out() {
    let user = Sandbox::new();
    let repo = user.repo("app");
    let fields =
        |entry: &Value| json!(["symbols", "matches", "paths", "error", "errors"].map(|name| &entry[name]));
    let expected = json!([["a.b"], ["x+y"], ["*.css"], "error: one way", ["error: another way"]]);
    repo.write("1", "error: one way").write("2", "error: another way");
    let options =
        Vec::from_iter("--symbol a.b() --match x+y --in *.css --error-file 1 --error-file 2".split(' '));
    assert_eq!(fields(&repo.json(&[&["add", "Added"], &options[..]].concat())), expected);
    let id = repo.id(&["add", "Edited"]);
    assert_eq!(fields(&repo.json(&[&["edit", &id], &options[..]].concat())), expected);

    let errors = ["error: one way", "error: another way"];
    let given = |key: &str, text: &str| json!({key: text, "symbols": ["a.b"], "matches": ["x+y"], "paths": ["*.css"], "errors": errors});
    let lesson = toml::to_string(&given("text", "In a file")).unwrap();
    user.folder("store").write("stacks/own.toml", format!("name = 'own'\n[[lesson]]\nid = 'a'\n{lesson}"));
    Client::start(&repo).ok("add_gotcha", given("summary", "By a tool"));
    repo.import([given("text", "Imported")]);
    let all = repo.json(&["list", "--all"]);
    assert_eq!(
        Vec::from_iter(all["entries"].as_array().unwrap().iter().map(fields)),
        vec![expected.clone(); 5]
    );

    let there = Sandbox::new().repo("app");
    there.pipe(&["import"], repo.ok(&["export"])).ok();
    assert_eq!(fields(&there.json(&["show", &id])), expected);
    assert_eq!(repo.json(&["edit", &id, "--symbol", ""])["symbols"], json!([]));
}
