//! Exports for programs, spreadsheets and people.

use pulldown_cmark::{Event, Parser, Tag};
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

#[test]
fn json_has_the_active_entries_of_every_stack_and_takes_the_filters_of_list() {
    let app = Sandbox::fresh().cargo_repo("app", &[("axum", "0.8.4")]);
    app.ok(&["add", "For Express", "--scope", "npm:express", "--tag", "web"]);
    app.ok(&["note", "Kept"]);
    app.ok(&["forget", &app.id(&["note", "Forgotten"])]);
    let texts = |filters: &[&str]| app.texts(&[&["export", "--format", "json"], filters].concat());
    assert_eq!(texts(&[]), ["For Express", "Kept"]);
    assert_eq!(texts(&["--tag", "web"]), ["For Express"]);
    assert_eq!(texts(&["--status", "forgotten"]), ["Forgotten"]);
    assert_eq!(texts(&["--limit", "1"]), ["Kept"]);
    assert!(!texts(&["--layer", "starter"]).is_empty());
    assert_eq!(app.ok(&["export", "--kind", "note"]).lines().count(), 2);
    assert!(app.pipe(&["import"], app.ok(&["export", "--format", "json"])).stderr.contains("--format jsonl"));
}

#[test]
fn no_csv_cell_is_a_formula_and_every_text_reads_back() {
    let app = Sandbox::new().repo("app");
    let formulas = ["=HYPERLINK(\"x\")", "+1", "-2+3", "@SUM(A1)", "＝1"];
    let plain = ["a, \"quoted\";=1 路由", "it's 1-2"];
    app.import(
        formulas.iter().chain(&plain).map(|text| json!({"text": text, "body": " =1\nnext", "tags": ["=t"]})),
    );
    let csv = app.ok(&["export", "--format", "csv"]);
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    assert_eq!(reader.headers().unwrap().iter().take(4).collect::<Vec<_>>(), ["id", "kind", "text", "body"]);
    let rows: Vec<_> = reader.records().map(Result::unwrap).collect();
    let mut texts: Vec<&str> = rows.iter().map(|row| &row[2]).collect();
    let mut expected: Vec<String> =
        formulas.map(|it| format!("'{it}")).into_iter().chain(plain.map(Into::into)).collect();
    texts.sort_unstable();
    expected.sort();
    assert_eq!(texts, expected);
    assert!(rows.iter().all(|row| &row[3] == "' =1\nnext" && &row[6] == "'=t"));
}

#[test]
fn a_handoff_tells_each_issue_with_its_steps_and_keeps_text_as_text() {
    let app = Sandbox::new().cargo_repo("app", &[("axum", "0.8.4")]);
    app.commit("Start");
    app.ok(&["decision", "Postgres, not Redis"]);
    app.ok(&["note", "Take `Option<Query<T>>`"]);
    app.ok(&["add", "For Express", "--scope", "npm:express"]);
    app.git(&["switch", "-qc", "pool"]);
    app.ok(&["issue", "Timeouts <script>x</script>", "--body", "```\n# Not a heading\n<img src=x>"]);
    app.ok(&["attempt", &format!("A larger pool {}end", "word ".repeat(100))]);
    app.import([json!({"kind": "session", "text": "A prompt"})]);

    let page = app.ok(&["export", "--format", "markdown"]);
    let headings = Parser::new(&page).filter(|event| matches!(event, Event::Start(Tag::Heading { .. })));
    assert_eq!(headings.count(), 4, "{page}");
    assert!(page.contains("Take `Option<Query<T>>`"), "{page}");
    assert!(
        Parser::new(&page).all(|event| !matches!(event, Event::Html(_) | Event::InlineHtml(_))),
        "{page}"
    );
    assert!(page.contains("\n  - attempt: A larger pool") && page.contains("word end (failed"), "{page}");
    assert!(page.contains("Postgres") && !page.contains("Express") && !page.contains("A prompt"), "{page}");

    let branch = app.ok(&["export", "--format", "markdown", "--branch", "pool"]);
    assert!(
        branch.starts_with("# app, branch `pool`")
            && branch.contains("Timeouts")
            && !branch.contains("Postgres")
    );
    assert_eq!(
        app.json(&["list", "--branch", "main", "--kind", "decision"])["entries"][0]["text"],
        Value::from("Postgres, not Redis")
    );
}
