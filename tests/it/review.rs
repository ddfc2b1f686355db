//! Trust: what waits in review, and what approving and rejecting do.

use serde_json::json;

use crate::sandbox::{Folder, Sandbox};

/// A person's repo, an agent's shell in it, and another repo on the same stack.
fn two_repos(user: &Sandbox) -> (Folder, Folder, Folder) {
    let [here, other] = ["shop", "billing"].map(|name| user.cargo_repo(name, &[("axum", "0.8.4")]));
    (here.clone(), here.with_env("CODEX_THREAD_ID", 1), other)
}

#[test]
fn approving_promotes_from_any_folder_and_an_agent_cannot() {
    let (here, agent, other) = two_repos(&Sandbox::new());
    here.ok(&["init"]);
    let id = agent.id(&["add", "Use braces", "--scope", "axum@0.8"]);
    agent.ok(&["edit", &id, "--text", "Use curly braces"]);
    agent.ok(&["approve", &id]);
    assert!(agent.fails(&["reject", &id]).contains("only a person"));
    assert_eq!(other.ok(&["context"]), "");
    assert_eq!(other.json(&["review"])["entries"][0]["reason"], "proposed by codex in shop");

    let approved = &other.json(&["approve", &id])["entries"][0];
    assert_eq!((&approved["layer"], &approved["author"]), (&json!("global"), &json!("codex")));
    for repo in [here, other] {
        assert_eq!(
            (repo.texts(&["context"]), repo.texts(&["review"])),
            (vec!["Use curly braces".into()], vec![])
        );
    }
}

#[test]
fn a_rejected_lesson_stops_showing_and_is_not_added_again() {
    for has_overlay in [false, true] {
        let (here, agent, other) = two_repos(&Sandbox::new());
        has_overlay.then(|| here.ok(&["init"]));
        let id = agent.id(&["add", "Wrong", "--scope", "axum"]);
        assert_eq!(other.json(&["reject", &id])["entries"][0]["status"], "rejected");
        agent.ok(&["add", "Wrong", "--scope", "axum"]);
        assert!(here.texts(&["context"]).is_empty() && here.texts(&["review"]).is_empty());
    }
}

#[test]
fn a_proposal_with_no_scope_needs_one() {
    let (_, agent, other) = two_repos(&Sandbox::new());
    let id = agent.id(&["add", "Run the migrations first"]);
    assert!(other.fails(&["approve", &id]).contains("--scope"));
    other.ok(&["approve", &id, "--global"]);
    assert_eq!(other.texts(&["context"]), ["Run the migrations first"]);
}

#[test]
fn approval_all_holds_a_lesson_back_everywhere_and_none_skips_the_wait() {
    let user = Sandbox::new();
    let (here, agent, other) = two_repos(&user);
    user.configure("approval = 'all'");
    let ids = [agent.id(&["add", "scoped", "--scope", "axum"]), agent.id(&["decision", "local"])];
    assert_eq!(here.ok(&["context"]), "");
    other.ok(&["approve", &ids[0], &ids[1]]);
    assert_eq!(
        (here.texts(&["context"]), other.texts(&["context"])),
        (vec!["scoped".into(), "local".into()], vec!["scoped".into()])
    );

    user.configure("approval = 'none'");
    assert_eq!(agent.json(&["add", "trusted", "--scope", "axum"])["layer"], "global");
}

#[test]
fn an_agents_change_to_a_global_lesson_waits() {
    let (here, agent, _) = two_repos(&Sandbox::new());
    let id = here.id(&["add", "first", "--scope", "axum"]);
    let proposal = agent.id(&["edit", &id, "--text", "better"]);
    assert_eq!(here.texts(&["context"]), ["first"]);
    here.ok(&["approve", &proposal]);
    assert_eq!(here.json(&["show", &id])["text"], "better");
}

#[test]
fn lessons_worth_promoting_come_with_their_evidence() {
    let (here, _, other) = two_repos(&Sandbox::new());
    let named = here.id(&["add", "axum wants braces"]);
    here.ok(&["add", "Only ours"]);
    here.ok(&["add", "Met twice"]);
    other.ok(&["add", "Met twice"]);
    let review = here.json(&["review"]);
    let reasons: Vec<_> =
        review["entries"].as_array().unwrap().iter().map(|it| it["reason"].as_str().unwrap()).collect();
    assert_eq!(
        reasons,
        ["worth promoting: it names cargo:axum", "worth promoting: it was also recorded in billing"]
    );

    here.ok(&["reject", &named]);
    assert_eq!(here.texts(&["review"]), ["Met twice"]);
    assert!(here.texts(&["context"]).contains(&"axum wants braces".to_owned()));
}

#[test]
fn a_proposal_shows_the_layer_where_it_takes_effect() {
    let user = Sandbox::new();
    let (here, agent, other) = two_repos(&user);
    here.ok(&["init"]);
    user.configure("approval = 'all'");
    for layer in ["private", "repo", "global"] {
        let id = here.id(&["add", layer, &format!("--{layer}")]);
        let proposal = agent.json(&["edit", &id, "--text", "better"]);
        assert_eq!([&proposal["layer"], &other.json(&["review"])["entries"][0]["layer"]], [layer, layer]);
        here.ok(&["reject", proposal["id"].as_str().unwrap()]);
    }
}
