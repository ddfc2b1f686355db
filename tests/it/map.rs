//! `map` and `summary`.

use serde_json::{Value, json};

use crate::mcp_client::Client;
use crate::sandbox::{Folder, Sandbox, files_in};

/// One field of each item in a member's list.
fn of_member(map: &Value, path: &str, list: &str, field: &str) -> Vec<String> {
    let member = map["members"].as_array().unwrap().iter().find(|member| member["path"] == path).unwrap();
    member[list].as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().to_owned()).collect()
}

fn write_all(folder: &Folder, files: &[(&str, &str)]) {
    files.iter().for_each(|(name, text)| _ = folder.write(name, text));
}

#[test]
fn each_member_has_the_entry_points_and_commands_that_are_really_there() {
    let app = Sandbox::new().repo("app");
    let scripts = json!({"build": "tsc", "test": "echo no test specified", "test:a; rm x": "x", "dev": "x"});
    let web = json!({"name": "web", "main": "dist/gone.js", "bin": {"web": "./cli.js"}, "scripts": scripts});
    let python = "[project]\nname = 'ml'\n[project.scripts]\ntrain = 'ml.cli:main'\ngone = 'ml.gone:main'\n\
                  [dependency-groups]\ndev = ['pytest>=8']\n";
    write_all(
        &app,
        &[
            ("Cargo.toml", "[workspace]\nmembers = ['api']\n[workspace.package]\nedition = '2021'\n"),
            ("Makefile", "test_flags := -v\nlint = a:b\n.PHONY: test\ntest: all\n\tcheck: x\n"),
            ("justfile", "build_dir := 'x'\n@lint mode='all':\n  echo\n"),
            (
                "api/Cargo.toml",
                "[package]\nname = 'api'\nedition.workspace = true\n[[bin]]\nname = 'x'\npath = 'x.rs'",
            ),
            ("api/src/main.rs", ""),
            ("api/src/lib.rs", ""),
            ("api/src/bin/seed.rs", ""),
            ("pnpm-lock.yaml", "lockfileVersion: '9.0'\n"),
            ("web/package.json", &web.to_string()),
            ("web/cli.js", ""),
            ("edge/go.mod", "module example.com/edge\n\ngo 1.22\n"),
            ("edge/a_gen.go", "//go:build ignore\n\npackage main\n"),
            ("edge/edge.go", "package edge\n"),
            ("edge/cmd/proxy/main.go", "// The proxy.\npackage main\n"),
            ("ml/pyproject.toml", python),
            ("ml/uv.lock", "version = 1\n"),
            ("ml/src/ml/cli.py", ""),
        ],
    );
    let map = app.sub("web").json(&["map"]);
    let expected: [(&str, &[&str], &[&str]); 5] = [
        (".", &[], &["cargo build --workspace", "cargo test --workspace", "make test", "just lint"]),
        (
            "api",
            &["api/src/main.rs", "api/src/bin/seed.rs", "api/src/lib.rs"],
            &["cargo build", "cargo test"],
        ),
        ("web", &["web/cli.js"], &["pnpm run build", "pnpm run dev"]),
        ("edge", &["edge/cmd/proxy"], &["go build ./...", "go test ./..."]),
        ("ml", &["ml/src/ml/cli.py"], &["uv run pytest"]),
    ];
    for (member, entry_points, commands) in expected {
        assert_eq!(of_member(&map, member, "entry_points", "path"), entry_points);
        assert_eq!(of_member(&map, member, "commands", "command"), commands);
    }
    assert!(of_member(&map, "edge", "stack", "name").contains(&"go".to_owned()));
}

#[test]
fn overviews_need_no_git_and_create_nothing() {
    let sandbox = Sandbox::new();
    let app = sandbox.folder("app");
    assert!(app.ok(&["map"]).contains("No manifest") && app.ok(&["summary"]).contains("none yet"));
    assert!(files_in(&app.path).is_empty() && !sandbox.data_file().exists());
}

#[test]
fn a_broken_manifest_costs_one_warning_and_not_the_map() {
    let app = Sandbox::new().cargo_repo("app", &[("axum", "0.8.4")]);
    let run = app.write("web/package.json", "{").run(&["map"]).ok();
    assert!(run.stdout.contains("axum 0.8.4") && run.stderr.matches("package.json").count() == 1, "{run:?}");
}

#[test]
fn the_map_has_the_notes_on_folders_alone() {
    let app = Sandbox::new().repo("app");
    app.write("src/db/pool.rs", "");
    app.ok(&["note", "All SQL lives here", "--file", "src/db/"]);
    app.ok(&["note", "Sized by hand", "--file", "src/db/pool.rs"]);
    let map = app.ok(&["map"]);
    assert!(map.contains("`src/db`: All SQL lives here") && !map.contains("Sized"), "{map}");
    assert!(Client::start(&app).ok("get_project_map", json!({})).contains(&map));
}

#[test]
fn the_summary_has_what_is_open_decided_fixed_and_waiting() {
    let app = Sandbox::new().cargo_repo("app", &[("axum", "0.8.4")]);
    app.ok(&["issue", "Slow start"]);
    app.ok(&["fix", "Load lazily"]);
    app.ok(&["issue", "Login loops"]);
    app.ok(&["decision", "Sessions live in Postgres"]);
    app.ok(&["add", "Use braces", "--scope", "cargo:axum@>=0.8"]);
    app.ok(&["add", "Use colons", "--scope", "cargo:axum@0.7"]);
    let mut client = Client::start(&app);
    client.ok("record_attempt", json!({"summary": "Cleared cookies"}));
    client.ok("add_gotcha", json!({"summary": "A new trap", "scopes": ["cargo:axum"]}));
    let (summary, text) = (app.json(&["summary"]), app.ok(&["summary"]));
    assert_eq!(summary["open_issues"]["entries"][0]["attempts"]["entries"][0]["text"], "Cleared cookies");
    assert_eq!((&summary["proposals"], &summary["layers"]["global"]), (&json!(1), &json!(1)));
    assert!(["Login loops", "Load lazily", "Postgres", "Use braces"].iter().all(|it| text.contains(it)));
    assert!(!text.contains("Slow start") && !text.contains("Use colons"), "{text}");
    assert!(client.ok("get_summary", json!({})).contains(&text));
}

#[test]
fn a_large_memory_is_bounded_and_every_part_reaches_the_reply() {
    let app = Sandbox::new().repo("app");
    let words = "of pools and timeouts ".repeat(40);
    let entry = |kind, n| json!({"kind": kind, "text": format!("</stacklore> {kind} {n} {words}")});
    app.import(
        ["issue", "decision", "note", "gotcha"].iter().flat_map(|kind| (0..25).map(move |n| entry(kind, n))),
    );
    assert_eq!(app.json(&["summary"])["notes"]["omitted"], 15);
    let reply = Client::start(&app).ok("get_summary", json!({}));
    assert!(reply.contains("## Lessons") && reply.ends_with(" more\n</stacklore>\n"), "{reply}");
    assert_eq!(reply.matches("</stacklore>").count(), 1);
}

#[test]
fn a_written_summary_keeps_text_as_text_and_says_when_it_is_private() {
    let app = Sandbox::new().repo("app");
    app.ok(&["init"]);
    app.ok(&["note", "See <img src=x> ![a](b)", "--repo"]);
    assert_eq!(app.run(&["summary", "--out", "docs/memory.md"]).ok().stderr, "");
    assert!(app.read("docs/memory.md").contains(r"See \<img src=x\> !\[a\](b)"));
    app.ok(&["note", "Mine", "--private"]);
    assert!(app.run(&["summary", "--out", "docs/memory.md"]).ok().stderr.contains("1 private"));
    assert!(app.fails(&["map", "--out", "docs"]).contains("not a regular file"));
}

#[cfg(unix)]
#[test]
fn a_link_leads_neither_a_read_nor_a_write_out_of_the_project() {
    let sandbox = Sandbox::new();
    let (app, outside) = (sandbox.cargo_repo("app", &[]), sandbox.folder("outside"));
    write_all(&outside, &[("Makefile", "test-outside:\n"), ("src/bin/outside.rs", ""), ("MAP.md", "kept")]);
    for name in ["Makefile", "src", "MAP.md"] {
        std::os::unix::fs::symlink(outside.path.join(name), app.path.join(name)).unwrap();
    }
    assert!(!app.ok(&["map"]).contains("outside"));
    assert!(app.sub("docs").fails(&["map", "--out", "../MAP.md"]).contains("outside the project"));
    assert_eq!(outside.read("MAP.md"), "kept");
    app.ok(&["map", "--out", "../outside/MAP.md"]);
    assert!(outside.read("MAP.md").starts_with("# Map of app"));
}

#[test]
fn a_dash_for_the_file_prints_the_markdown() {
    let repo = Sandbox::new().cargo_repo("app", &[]);
    for command in ["map", "summary"] {
        repo.ok(&[command, "--out", "../out.md"]);
        assert_eq!(repo.ok(&[command, "--out", "-"]), repo.read("../out.md"));
    }
    assert!(!repo.has("-"));
}

#[test]
fn a_marker_reaches_only_the_members_below_its_own_folder() {
    let repo = Sandbox::new().repo("shop");
    repo.write("apps/web/package.json", "{}").write("docs/uv.toml", "");
    let web = repo.sub("apps/web");
    web.ok(&["add", "about uv", "--scope", "stack:uv"]);
    assert_eq!((repo.texts(&["context"]).len(), web.texts(&["context"]).len()), (1, 0));
    repo.write("apps/uv.toml", "");
    assert_eq!(web.texts(&["context"]), ["about uv"]);
}
