//! `search`.

use serde_json::json;

use crate::sandbox::{Folder, Sandbox};

fn repo_with(texts: &[&str]) -> Folder {
    let repo = Sandbox::new().repo("app");
    repo.import(texts.iter().map(|text| json!({"text": text})));
    repo
}

#[test]
fn stems_identifiers_and_typos_find_their_entry() {
    let (migrations, yaml) = ("Migrations run inside one transaction", "Rename safeLoad to load");
    let repo = repo_with(&[migrations, yaml, "The cache is per tenant"]);
    for words in
        ["migrating", "transacton", "trnasaction", "transsaction", "tramsaction", "mgrations", "transa"]
    {
        assert_eq!(repo.texts(&["search", words]), [migrations], "{words}");
    }
    for words in ["rtansaction", "xtransaction", "tansaction", "migratoins"] {
        assert_eq!(repo.texts(&["search", words]), [migrations], "{words}");
    }
    for words in ["safeLoad", "safe_load", "safeload", "yaml.safeLoad()"] {
        assert_eq!(repo.texts(&["search", words]), [yaml], "{words}");
    }
    for words in ["kubernetes", "loan", "translation", "the", "", "?*"] {
        assert!(repo.texts(&["search", words]).is_empty(), "{words}");
    }
}

#[test]
fn text_without_spaces_is_found_by_any_part() {
    let repo = repo_with(&["升级axum后路由失效", "キャッシュを消す"]);
    for words in ["路由", "axum", "由", "效", "路由为什么失效"] {
        assert_eq!(repo.texts(&["search", words]), ["升级axum后路由失效"], "{words}");
    }
    assert_eq!(repo.texts(&["search", "キャッシュ"]), ["キャッシュを消す"]);
}

#[test]
fn the_text_outranks_the_body_and_the_body_the_error() {
    let repo = Sandbox::new().repo("app");
    repo.import([
        json!({"text": "First", "error": "error: deadlock detected"}),
        json!({"text": "Second", "body": "Or it deadlocks"}),
        json!({"text": "Deadlock"}),
    ]);
    assert_eq!(repo.texts(&["search", "deadlock"]), ["Deadlock", "Second", "First"]);
}

#[test]
fn filters_apply_and_the_rest_is_counted_among_few_or_many() {
    for count in [12, 300] {
        let repo = Sandbox::new().cargo_repo("app", &[("axum", "0.8.4")]);
        let lessons =
            |scope| (0..count).map(move |n| json!({"text": format!("Router {n}"), "scopes": [scope]}));
        repo.import(lessons("cargo:axum@0.8").chain(lessons("cargo:axum@0.7")));
        repo.ok(&["note", "Router notes"]);
        repo.ok(&["forget", &repo.id(&["note", "Router mistake"])]);
        assert_eq!(repo.json(&["search", "router"])["omitted"], count + 1 - 10);
        assert_eq!(repo.json(&["search", "router", "--all"])["omitted"], 2 * count + 1 - 10);
        assert_eq!(repo.texts(&["search", "router", "--kind", "note"]), ["Router notes"]);
        assert_eq!(repo.texts(&["search", "router", "--status", "forgotten"]), ["Router mistake"]);
    }
}

#[test]
fn the_overlay_is_searched_with_typos_too() {
    let repo = Sandbox::new().repo("app");
    repo.ok(&["init"]);
    repo.ok(&["decision", "Sessions live in Postgres", "--repo"]);
    assert_eq!(repo.texts(&["search", "postgrs"]), ["Sessions live in Postgres"]);
}

#[cfg(not(feature = "semantic"))]
#[test]
fn a_build_without_semantic_search_says_how_to_get_it() {
    let repo = repo_with(&["The cache is per tenant"]);
    assert!(repo.fails(&["semantic", "enable"]).contains("--features semantic"));
    assert_eq!(repo.json(&["semantic", "status"])["available"], false);
}
