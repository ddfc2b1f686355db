//! Stale entries, near repeats, and the impact of an upgrade.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn lines(range: std::ops::Range<u32>) -> String {
    range.map(|n| format!("let line = {n};\n")).collect()
}

#[test]
fn an_entry_whose_file_is_gone_or_rewritten_is_flagged_until_it_is_confirmed() {
    for layer in ["--private", "--repo"] {
        let repo = Sandbox::new().repo("app");
        repo.ok(&["init"]);
        let ids = ["edited", "rewritten", "gone"]
            .map(|name| repo.write(name, lines(0..60)).id(&["decision", name, "--file", name, layer]));
        repo.ok(&["inject"]);
        repo.write("edited", lines(3..65)).write("rewritten", lines(55..120));
        std::fs::remove_file(repo.path.join("gone")).unwrap();

        assert_eq!(
            ids.each_ref().map(|id| repo.json(&["show", id])["stale"].clone()),
            [Value::Null, json!("rewritten"), json!("gone")]
        );
        assert_eq!(repo.texts(&["context"]), ["edited", "gone", "rewritten"]);
        assert!(
            [repo.ok(&["context"]), repo.ok(&["list"])]
                .iter()
                .all(|text| text.contains("gone (stale: its file is gone)"))
        );
        assert_eq!(repo.texts(&["review"]), ["gone", "rewritten"]);
        repo.ok(&["inject", "--check"]);

        ids.iter().for_each(|id| _ = repo.ok(&["confirm", id]));
        assert!(repo.texts(&["review"]).is_empty() && !repo.ok(&["context"]).contains("stale"));
    }
}

#[test]
fn a_disputed_lesson_comes_up_until_it_is_superseded() {
    let repo = Sandbox::new().repo("app");
    let id = repo.id(&["add", "doubtful", "--global"]);
    assert_eq!(repo.json(&["dispute", &id])["stale"], "disputed");
    assert_eq!(repo.json(&["review"])["entries"][0]["concern"], "stale");
    repo.ok(&["add", "certain", "--global", "--supersedes", &id]);
    assert!(repo.texts(&["review"]).is_empty());
}

#[test]
fn lessons_that_nearly_repeat_each_other_come_up_to_merge() {
    let repo = Sandbox::new().cargo_repo("app", &[("sqlx", "0.8.6")]);
    let first = repo.id(&["add", "Query macros need DATABASE_URL set at build time", "--scope", "sqlx"]);
    let second = repo.id(&[
        "add",
        "The query macro needs DATABASE_URL when building",
        "--scope",
        "sqlx",
        "--body",
        "why",
    ]);
    repo.ok(&["add", "Query macros are slow to build", "--scope", "sqlx"]);
    let review = repo.json(&["review"]);
    assert_eq!(
        (review["entries"].as_array().unwrap().len(), &review["entries"][0]["repeats"]),
        (1, &json!(first))
    );
    assert_eq!(repo.json(&["merge", &first, &second])["body"], "why");
    assert_eq!((repo.texts(&["context"]).len(), repo.texts(&["review"]).len()), (2, 0));
}

#[test]
fn impact_lists_what_starts_and_stops_before_and_after_a_bump() {
    let repo = Sandbox::new().cargo_repo("app", &[("axum", "0.7.9")]);
    for (text, scope) in [
        ("new", "axum@>=0.8"),
        ("old", "axum@<0.8"),
        ("always", "axum"),
        ("later", "axum@>=0.9"),
        ("framework", "stack:axum@0.8"),
    ] {
        repo.ok(&["add", text, "--scope", scope]);
    }
    assert!(repo.fails(&["impact"]).contains("no commit"));
    repo.commit("start");
    assert_eq!(repo.ok(&["impact"]), "No direct dependency changes.\n");
    let before = repo.json(&["impact", "cargo:axum@0.8"]);
    repo.lock_cargo(&[("axum", "0.8.4")]);
    for (impact, to) in [(before, "0.8"), (repo.json(&["impact"]), "0.8.4")] {
        let texts = |key: &str| {
            impact[key].as_array().unwrap().iter().map(|it| it["text"].clone()).collect::<Vec<_>>()
        };
        assert_eq!(
            (texts("starts"), texts("stops")),
            (vec![json!("new"), json!("framework")], vec![json!("old")])
        );
        assert_eq!(impact["changes"][0], json!({"subject": "cargo:axum", "from": "0.7.9", "to": to}));
    }
}

#[test]
fn impact_goes_by_the_manifest_when_git_ignores_the_lockfile() {
    let repo = Sandbox::new().cargo_repo("app", &[("axum", "0.7.9")]);
    let manifest = |version| format!("[package]\nname = 'app'\n[dependencies]\naxum = '{version}'");
    repo.ok(&["add", "new", "--scope", "axum@>=0.8"]);
    repo.write("Cargo.toml", manifest("0.7")).write(".gitignore", "Cargo.lock").commit("start");
    assert_eq!(repo.ok(&["impact"]), "No direct dependency changes.\n");
    repo.lock_cargo(&[("axum", "0.8.4")]);
    let impact = repo.write("Cargo.toml", manifest("0.8")).json(&["impact"]);
    assert_eq!(impact["changes"][0], json!({"subject": "cargo:axum", "from": "0.7", "to": "0.8"}));
    assert_eq!(impact["starts"][0]["text"], "new");
}

#[test]
fn impact_names_the_members_in_which_a_lesson_starts_or_stops() {
    let repo = Sandbox::new().repo("shop");
    let express = |version| json!({"dependencies": {"express": version}}).to_string();
    repo.write("apps/web/package.json", express("5.1.0")).write("apps/api/package.json", express("4.18.0"));
    repo.ok(&["add", "new", "--scope", "npm:express@>=5"]);
    repo.commit("start");
    let said = repo.ok(&["impact", "npm:express@5"]);
    assert!(
        said.contains("4.18.0 -> 5 in apps/api\n") && said.contains("Start to apply in apps/api\n"),
        "{said}"
    );
    assert!(!said.contains("apps/web"), "{said}");
    repo.write("apps/web/package.json", express("4.18.0")).write("apps/api/package.json", express("5.1.0"));
    let impact = repo.json(&["impact"]);
    assert_eq!(
        json!([impact["starts"][0]["members"], impact["stops"][0]["members"]]),
        json!([["apps/api"], ["apps/web"]])
    );
}

#[test]
fn merge_refuses_what_is_no_lesson_and_what_would_reach_less_far() {
    let repo = Sandbox::new().cargo_repo("app", &[("sqlx", "0.8.6")]);
    repo.ok(&["init"]);
    let [private, shared, global] =
        ["--private", "--repo", "--global"].map(|layer| repo.id(&["add", &layer[2..], layer]));
    let (issue, scoped) = (repo.id(&["issue", "open"]), repo.id(&["add", "scoped", "--scope", "sqlx"]));
    for (kept, other) in [(&shared, &issue), (&issue, &shared)] {
        assert!(repo.fails(&["merge", kept, other]).contains("only lessons"));
    }
    for (kept, other) in
        [(&private, &global), (&private, &shared), (&shared, &global), (&global, &shared), (&scoped, &global)]
    {
        assert!(repo.fails(&["merge", kept, other]).contains("may not reach"));
    }
    repo.ok(&["merge", &scoped, &private]);
    repo.ok(&["merge", &global, &scoped]);
    assert_eq!(repo.texts(&["context"]).len(), 3);
}

#[test]
fn a_file_that_is_yet_to_be_written_or_has_only_grown_is_not_stale() {
    let repo = Sandbox::new().repo("app");
    repo.ok(&["note", "planned", "--file", "src/new.js"]);
    repo.ok(&["decision", "repeated"]);
    repo.ok(&["decision", "repeated", "--file", "src/new.js"]);
    repo.write("old.js", lines(0..30)).ok(&["decision", "grown", "--file", "old.js"]);
    let listed = repo.write("old.js", lines(0..90)).json(&["list"])["entries"].take();
    let entries = listed.as_array().unwrap();
    assert!(entries.len() >= 3 && entries.iter().all(|it| it["stale"].is_null()), "{listed}");
}

#[test]
fn review_names_a_renamed_file_and_confirm_moves_the_entry() {
    for layer in ["--private", "--repo"] {
        let repo = Sandbox::new().repo("app");
        repo.ok(&["init"]);
        let id = repo.write("a.js", lines(0..30)).id(&["decision", "moved", "--file", "a.js:3", layer]);
        repo.commit("start");
        for (old, new) in [("a.js", "b.js"), ("b.js", "c.js")] {
            repo.git(&["mv", old, new]);
            repo.commit("move");
        }
        assert!(repo.ok(&["review"]).contains("a.js:3 is now c.js:3"));
        let entry = repo.json(&["confirm", &id]);
        assert_eq!(json!([entry["files"], entry["stale"]]), json!([["c.js:3"], null]));
    }
}

/// util-linux's `script` gives `review` a terminal.
#[cfg(target_os = "linux")]
#[test]
fn superseding_in_review_keeps_what_the_entry_is_about() {
    let repo = Sandbox::new().repo("app");
    repo.write("db.js", "pool").write("src/main.js", "").write("log", "Error: the pool is closed");
    let old = repo.json(&["decision", "old", "--file", "db.js:3", "--error-file", "log"]);
    std::fs::remove_file(repo.path.join("db.js")).unwrap();
    let review = format!("'{}' -C src review", env!("CARGO_BIN_EXE_stacklore"));
    crate::sandbox::Run::of(repo.program("script").args(["-qec", &review, "/dev/null"]), b"unew\n").ok();
    let new = &repo.json(&["list"])["entries"][0];
    assert_eq!(json!([new["text"], new["files"], new["error"]]), json!(["new", ["db.js:3"], old["error"]]));
}
