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
