//! Search with the default model. These download it once, so they run only with `--ignored`.

use std::path::Path;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::mcp_client::Client;
use crate::sandbox::{Folder, Sandbox};

static MODEL: LazyLock<String> = LazyLock::new(|| {
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("real-model");
    let is_for_network = |name: &str| {
        name.starts_with("HF_") || name.starts_with("SSL_") || name.to_uppercase().ends_with("_PROXY")
    };
    let folder = Sandbox::new().folder("anywhere").with_env("STACKLORE_HOME", home.display());
    let passed = std::env::vars().filter(|it| is_for_network(&it.0));
    let folder = passed.fold(folder, |folder, (name, value)| folder.with_env(&name, value));
    folder.json(&["semantic", "enable"])["folder"].as_str().unwrap().to_owned()
});

fn rows(name: &str) -> Vec<Value> {
    let path = format!("{}/tests/fixtures/recall/{name}.jsonl", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(path).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}

fn repo_with(entries: impl IntoIterator<Item = Value>) -> Folder {
    let repo = Sandbox::new().repo("app");
    repo.import(entries);
    repo.ok(&["semantic", "enable", &MODEL]);
    repo
}

#[test]
#[ignore = "downloads a model"]
fn paraphrases_are_found_and_keywords_stay_first() {
    let (repo, searches) = (repo_with(rows("lessons")), rows("searches"));
    let found = |kind: &str, limit: &str| {
        let finds = |row: &&Value| {
            let texts = repo.texts(&["search", "--limit", limit, row[kind].as_str().unwrap()]);
            texts.iter().any(|text| row["lesson"] == *text)
        };
        searches.iter().filter(finds).count()
    };
    assert_eq!(found("keywords", "1"), searches.len());
    let by_meaning = found("paraphrase", "5");
    assert!(4 * by_meaning >= 3 * searches.len(), "{by_meaning}");
    for nothing in ["", "?*", "the", "zxqv wkjh plmn", "xyzzy", "medieval poetry"] {
        assert_eq!(repo.json(&["search", nothing]), json!({"entries": [], "omitted": 0}), "{nothing}");
    }
}

#[test]
#[ignore = "downloads a model"]
fn filters_and_evidence_apply_to_what_is_found_by_meaning() {
    let text = "Postgres connections run out under load";
    let repo = repo_with(["gotcha", "pattern"].map(|kind| json!({"text": text, "kind": kind})));
    let search = |filters: &[&str]| repo.json(&[&["search", "database pool exhausted"], filters].concat());
    assert_eq!(search(&["--kind", "pattern"])["entries"].as_array().unwrap().len(), 1);
    assert_eq!(search(&["--limit", "1"])["omitted"], 1);
    let second = search(&[])["entries"][1]["id"].clone();
    repo.ok(&["confirm", second.as_str().unwrap()]);
    assert_eq!(search(&[])["entries"][0]["id"], second);
    repo.ok(&["dispute", second.as_str().unwrap()]);
    assert_eq!(search(&[])["entries"][1]["id"], second);
    repo.ok(&["forget", second.as_str().unwrap()]);
    assert_eq!(search(&[])["entries"].as_array().unwrap().len(), 1);
}

#[test]
#[ignore = "downloads a model"]
fn a_tool_answers_before_a_large_store_is_embedded_and_says_so() {
    let body = "The queue of this tenant is drained every night. ".repeat(20);
    let many = (0..4000).map(|n| json!({"text": format!("Tenant t{n} has its own queue"), "body": body}));
    let reply = Client::start(&repo_with(many)).ok("search_events", json!({"query": "queue of t1234"}));
    assert!(reply.lines().nth(2).unwrap().contains("Tenant t1234 "), "{reply}");
    assert!(reply.contains("of 4000 entries are not embedded yet"), "{reply}");
}

#[test]
#[ignore = "downloads a model"]
fn code_is_found_by_meaning_and_an_identifier_stays_first() {
    let repo = repo_with([]);
    repo.write(
        "auth.py",
        "def check_password(user, password):\n    return bcrypt.checkpw(password, user.hash)\n",
    );
    repo.write("chart.py", "def draw_axis(canvas):\n    canvas.line(0, 0, 100, 0)\n");
    repo.write("mail.py", "def send_invoice(customer):\n    smtp.deliver(customer.address)\n");
    repo.ok(&["index"]);
    let first = |words: &str| repo.json(&["search", "--code", words])["passages"][0]["location"].clone();
    assert_eq!([first("verify login credentials"), first("canvas.line")], ["auth.py:1", "chart.py:2"]);
    assert_eq!(first("medieval poetry"), Value::Null);
}
