//! A decision holds for a lesson's copies and originals, from any repo, and can be undone.

use serde_json::json;

use crate::dashboard::keep_local;
use crate::sandbox::{Folder, Sandbox, files_holding};

/// The repo where the user decides, another with an overlay, and an agent's shell in that one.
fn repos(user: &Sandbox) -> (Folder, Folder, Folder) {
    let [shop, billing] = ["shop", "billing"].map(|name| user.cargo_repo(name, &[("axum", "0.8.4")]));
    billing.ok(&["init"]);
    (shop, billing.clone(), billing.with_env("CLAUDECODE", 1))
}

fn propose(agent: &Folder, text: &str) -> String {
    agent.id(&["add", text, "--scope", "axum"])
}

#[test]
fn another_repos_overlay_is_corrected_for_the_user_at_once_and_for_the_team_at_inject() {
    let (user, mate) = (Sandbox::new(), Sandbox::new());
    let (shop, billing, agent) = repos(&user);
    let [edited, rejected] = ["Spin twice", "Never stop"].map(|text| propose(&agent, text));
    billing.ok(&["inject"]);
    billing.commit("lessons");
    for args in [&["edit", &edited, "--text", "Spin once"][..], &["reject", &rejected]] {
        let said = shop.run(args).ok().stderr;
        assert!(said.contains(&format!("`stacklore inject` in {}", billing.path.display())), "{said}");
    }
    assert_eq!(billing.git(&["status", "--porcelain"]), "");
    assert_eq!(billing.texts(&["context"]), ["Spin once"]);
    assert_eq!(billing.texts(&["search", "once"]), ["Spin once"]);
    for repo in [&shop, &billing] {
        let report = repo.run(&["doctor"]).stdout;
        assert!(report.contains("overlay of billing") && report.contains(&rejected[..8]), "{report}");
    }

    assert_eq!(billing.json(&["inject"])["mended"].as_array().unwrap().len(), 2);
    assert_eq!(mate.folder(&billing.path).texts(&["context"]), ["Spin once"]);
    assert!(!shop.run(&["doctor"]).stdout.contains("overlay of billing"));
    assert_eq!(billing.json(&["inject"])["mended"], json!([]));
    // A teammate's later edit wins.
    mate.folder(&billing.path).ok(&["edit", &edited, "--text", "Spin slowly"]);
    assert_eq!(billing.texts(&["context"]), ["Spin slowly"]);
}

#[test]
fn a_rejection_reaches_an_overlay_that_is_on_another_branch() {
    let (shop, billing, agent) = repos(&Sandbox::new());
    billing.commit("start");
    billing.git(&["checkout", "-qb", "feature"]);
    let id = propose(&agent, "Wrong");
    billing.commit("lesson");
    billing.git(&["checkout", "-q", "main"]);
    shop.ok(&["reject", &id]);
    billing.git(&["checkout", "-q", "feature"]);
    assert_eq!(billing.ok(&["context"]), "");
    shop.ok(&["undo"]);
    assert_eq!(billing.texts(&["context"]), ["Wrong"]);
}

#[test]
fn keep_local_holds_the_corrected_text_in_the_proposing_repo() {
    let (shop, billing, agent) = repos(&Sandbox::new());
    let id = propose(&agent, "Wrong");
    shop.ok(&["edit", &id, "--text", "Right"]);
    keep_local(&shop, &id);
    let change = agent.id(&["edit", &shop.id(&["add", "General", "--scope", "axum"]), "--text", "Special"]);
    keep_local(&shop, &change);
    assert_eq!(
        (shop.texts(&["context"]), shop.texts(&["list", "--status", "proposed"]).len()),
        (vec!["General".into()], 0)
    );
    assert_eq!(billing.texts(&["list"]), ["Special", "Right"]);
    billing.ok(&["undo"]);
    assert_eq!(billing.texts(&["list"]), ["General", "Right"]);
}

#[test]
fn the_scope_given_at_approval_holds_for_the_original() {
    let (shop, billing, agent) = repos(&Sandbox::new());
    let said = shop.run(&["approve", &propose(&agent, "Colons"), "--scope", "axum@<0.8"]).ok().stderr;
    assert!(said.contains("billing uses axum 0.8.4"), "{said}");
    assert_eq!(billing.ok(&["context"]), "");
}

#[test]
fn two_proposals_of_one_lesson_have_one_fate() {
    let (shop, billing, agent) = repos(&Sandbox::new());
    let ids = [propose(&agent, "Same"), propose(&shop.with_env("CLAUDECODE", 1), "Same")];
    ids.iter().for_each(|id| _ = shop.ok(&["approve", id]));
    assert_eq!(shop.texts(&["context"]), ["Same"]);
    billing.ok(&["forget", &ids[0]]);
    assert_eq!(shop.ok(&["context"]) + &billing.ok(&["context"]), "");
}

#[test]
fn an_agent_changes_nothing_outside_its_project() {
    let (shop, billing, agent) = repos(&Sandbox::new());
    let id = propose(&agent, "Approved");
    let global = shop.json(&["approve", &id])["entries"][0]["id"].as_str().unwrap().to_owned();
    for args in [&["edit", &id, "--text", "Mine"][..], &["forget", &id]] {
        assert!(agent.run(args).ok().stderr.contains("only a person can change it"));
        assert_eq!(shop.texts(&["context"]), ["Approved"]);
    }
    billing.ok(&["mute", &global, "--everywhere"]);
    for args in
        [&["undo"][..], &["unmute", &global], &["mute", &shop.id(&["add", "x", "--global"]), "--everywhere"]]
    {
        assert!(agent.fails(args).contains("only a person"), "{args:?}");
    }
}

#[test]
fn an_approved_change_does_not_bring_back_text_that_was_corrected_meanwhile() {
    let (shop, _, agent) = repos(&Sandbox::new());
    let id = shop.id(&["add", "First", "--scope", "axum"]);
    let change = agent.id(&["edit", &id, "--body", "Why"]);
    shop.ok(&["edit", &id, "--text", "Second"]);
    let approved = &shop.json(&["approve", &change])["entries"][0];
    assert_eq!((&approved["text"], &approved["body"]), (&json!("Second"), &json!("Why")));
}

#[test]
fn a_built_in_lesson_that_the_team_forgot_reaches_no_teammate() {
    let (lead, mate) = (Sandbox::fresh(), Sandbox::fresh());
    let [repo, other] = ["app", "other"].map(|name| lead.cargo_repo(name, &[("axum", "0.8.4")]));
    let copy = repo.json(&["init"])["copied"][0].clone();
    let (origin, text) = (copy["origin"].as_str().unwrap(), copy["text"].as_str().unwrap().to_owned());
    let shows = |folder: &Folder| folder.texts(&["context"]).contains(&text);
    assert!(repo.run(&["forget", origin]).ok().stderr.contains("--everywhere"));
    repo.ok(&["inject"]);
    let theirs = mate.folder(&repo.path);
    assert!(!shows(&repo) && !shows(&theirs) && shows(&other));
    assert!(theirs.json(&["show", origin])["withheld"].as_str().unwrap().contains("is forgotten"));
    theirs.ok(&["restore", origin]);
    assert!(shows(&repo) && shows(&theirs));

    other.ok(&["mute", origin, "--everywhere"]);
    assert!(!shows(&repo) && !shows(&other) && shows(&theirs));
    assert!(repo.ok(&["unmute", origin]).contains("in every project") && shows(&other));
}

#[test]
fn a_copy_that_a_teammate_forgot_does_not_hide_the_users_own_lesson() {
    let (shop, billing, _) = repos(&Sandbox::new());
    shop.ok(&["add", "Mine", "--scope", "axum"]);
    let copy = billing.json(&["inject"])["copied"][0]["id"].clone();
    Sandbox::new().folder(&billing.path).ok(&["forget", copy.as_str().unwrap()]);
    assert_eq!(billing.texts(&["context"]), ["Mine"]);
}

#[test]
fn a_superseded_original_leaves_the_block() {
    let (shop, billing, agent) = repos(&Sandbox::new());
    let approved = shop.json(&["approve", &propose(&agent, "Oldest")]);
    let mut id = approved["entries"][0]["id"].as_str().unwrap().to_owned();
    for text in ["Newer", "Newest"] {
        id = shop.id(&["add", text, "--scope", "axum", "--supersedes", &id]);
        billing.ok(&["inject"]);
        let block = billing.read("AGENTS.md");
        assert!(block.contains(text) && block.matches("\n- ").count() == 1, "{block}");
    }
}

#[test]
fn demote_returns_a_lesson_to_a_project_where_it_applies() {
    let user = Sandbox::new();
    let ((shop, billing, agent), web) = (repos(&user), user.cargo_repo("web", &[("yew", "0.21.0")]));
    let (own, proposed) =
        (shop.id(&["add", "From shop", "--scope", "axum"]), propose(&agent, "From billing"));
    web.ok(&["approve", &proposed]);
    assert!(web.ok(&["demote", &own]).contains("the private layer of shop"));
    assert!(web.ok(&["demote", &proposed]).contains("the overlay of billing"));
    assert_eq!([shop.texts(&["context"]), billing.texts(&["context"])], [["From shop"], ["From billing"]]);

    for (scope, error) in [("cargo:axum", "but in "), ("npm:zod", "applies neither here nor")] {
        assert!(web.fails(&["demote", &web.id(&["add", "From web", "--scope", scope])]).contains(error));
    }
}

#[test]
fn several_ids_are_decided_together_or_not_at_all() {
    let (shop, ..) = repos(&Sandbox::new());
    let [one, two] = ["One", "Two"].map(|text| shop.id(&["add", text, "--scope", "axum"]));
    for (command, shown) in [("forget", 0), ("restore", 2), ("mute", 0), ("unmute", 2)] {
        shop.fails(&[command, &one, "zzzzzzzz"]);
        assert_eq!(shop.texts(&["context"]).len(), 2 - shown, "{command}");
        assert_eq!(shop.texts(&[command, &one, &two]), ["One", "Two"]);
        assert_eq!(shop.texts(&["context"]).len(), shown, "{command}");
    }
    shop.ok(&["forget", &one, &two]);
    shop.ok(&["undo", &two]);
    assert_eq!(shop.texts(&["context"]), ["Two"]);
    assert_eq!(shop.texts(&["undo"]), ["One"]);
    assert_eq!(shop.json(&["forget", "--purge", &one, &two])["entries"][1]["purged"], true);
}

#[test]
fn undo_takes_back_each_kind_of_decision() {
    let (shop, billing, agent) = repos(&Sandbox::new());
    assert!(shop.fails(&["undo"]).contains("no decision is left"));
    let waiting = propose(&agent, "Waiting");
    let [global, twin] = ["Global", "Twin"].map(|text| billing.id(&["add", text, "--scope", "axum"]));
    let [private, shared] =
        ["private", "repo"].map(|it| billing.id(&["add", "axum wants it", &format!("--{it}")]));
    let state = || {
        let fields = |it: &serde_json::Value| {
            json!([it["id"], it["text"], it["body"], it["scopes"], it["confirmations"], it["disputes"]])
                .to_string()
        };
        let listings = [shop.json(&["list"]), billing.json(&["list"]), billing.json(&["review"])];
        listings.map(|it| {
            std::collections::BTreeSet::from_iter(it["entries"].as_array().unwrap().iter().map(fields))
        })
    };
    let before = state();
    for args in [
        &["approve", &waiting][..],
        &["reject", &waiting],
        &["reject", &shared],
        &["edit", &shared, "--text", "Other", "--body", "Why"],
        &["promote", &private],
        &["demote", &global],
        &["merge", &global, &twin],
        &["forget", &shared, &waiting],
        &["mute", &global],
        &["mute", &private, &shared],
        &["confirm", &global],
        &["dispute", &shared],
        &["add", "Newer", "--repo", "--supersedes", &global],
    ] {
        billing.ok(args);
        assert_ne!(state(), before, "{args:?}");
        shop.ok(&["undo"]);
        assert_eq!(state(), before, "{args:?}");
    }
}

#[test]
fn an_agents_edit_is_undone_only_by_its_id() {
    let (_, billing, agent) = repos(&Sandbox::new());
    let id = billing.id(&["add", "Mine"]);
    agent.ok(&["edit", &id, "--text", "The agent's"]);
    assert!(billing.fails(&["undo"]).contains("no decision is left"));
    assert!(billing.ok(&["undo", &id]).contains("`edit` by claude"));
    assert_eq!(billing.texts(&["context"]), ["Mine"]);
}

#[test]
fn undo_keeps_what_a_teammate_changed_since() {
    let (_, billing, _) = repos(&Sandbox::new());
    let id = billing.id(&["add", "First"]);
    billing.ok(&["edit", &id, "--text", "Second", "--body", "Why"]);
    Sandbox::new().folder(&billing.path).ok(&["edit", &id, "--text", "Third"]);
    let undone = &billing.json(&["undo"])["entries"][0];
    assert_eq!((&undone["text"], &undone["body"]), (&json!("Third"), &json!(null)));
}

#[test]
fn a_purge_erases_a_correction_that_waits_for_another_repo() {
    let user = Sandbox::new();
    let (shop, billing, agent) = repos(&user);
    let id = propose(&agent, "quokka");
    shop.ok(&["edit", &id, "--text", "zebrafish"]);
    assert_eq!(billing.texts(&["context"]), ["zebrafish"]);
    shop.ok(&["forget", "--purge", &id]);
    assert_eq!(billing.ok(&["context"]), "");
    assert!(files_holding(&user.root, "zebrafish").is_empty());
    billing.ok(&["inject"]);
    assert!(files_holding(&billing.path, "quokka").is_empty());
}

#[test]
fn waiting_proposals_are_announced_with_their_authors_when_new_and_weekly() {
    let (shop, _, agent) = repos(&Sandbox::new());
    let start = |folder: &Folder| {
        let event = json!({"hook_event_name": "SessionStart", "session_id": "one", "cwd": folder.path});
        let answer = folder.pipe(&["hook", "claude"], event.to_string()).ok().stdout;
        let answer: serde_json::Value = serde_json::from_str(&answer).unwrap_or_default();
        answer["systemMessage"].as_str().unwrap_or_default().to_owned()
    };
    propose(&agent, "One");
    assert_eq!(
        start(&shop),
        "stacklore: 1 proposal is waiting (from claude in billing). Run `stacklore review`."
    );
    assert_eq!(start(&shop), "");
    propose(&agent, "Two");
    propose(&shop.with_env("CODEX_THREAD_ID", 1), "Three");
    assert!(start(&shop).contains("(2 from claude in billing, 1 from codex in this project)"));
    assert_eq!(start(&shop.with_clock_ahead(6 * 24 * 60)), "");
    assert!(start(&shop.with_clock_ahead(8 * 24 * 60)).contains("3 proposals"));
}

fn widget_repo(user: &Sandbox, name: &str) -> Folder {
    user.cargo_repo(name, &[("widget", "1.2.0")])
}

#[test]
fn a_proposed_change_takes_the_scopes_of_its_approval_and_is_purged_with_its_lesson() {
    let user = Sandbox::new();
    let repo = widget_repo(&user, "shop");
    let lesson = repo.id(&["add", "Door zebra42 opens", "--scope", "cargo:widget"]);
    let [approved, _] =
        ["more", "other"].map(|it| repo.with_env("CLAUDECODE", 1).id(&["edit", &lesson, "--body", it]));
    repo.ok(&["approve", &approved, "--scope", "widget@>=1"]);
    assert_eq!(repo.json(&["show", &lesson])["scopes"], json!(["cargo:widget@>=1"]));
    assert_eq!(
        repo.ok(&["forget", "--purge", &lesson]).lines().next(),
        Some(&*format!("Purged {}.", &lesson[..8]))
    );
    assert!(files_holding(&user.store(), "zebra42").is_empty());
}

#[test]
fn a_decision_that_stays_in_its_project_is_offered_for_promotion_under_its_own_scope() {
    let repo = widget_repo(&Sandbox::new(), "shop");
    let added = repo.run(&["decision", "Doors open inward", "--scope", "cargo:widget@>=1"]).ok();
    let said = added.stdout + &added.stderr;
    let id = said.split_once("`stacklore promote ").unwrap().1.split('`').next().unwrap();
    assert_eq!(repo.json(&["promote", id])["scopes"], json!(["cargo:widget@>=1"]));
}

#[test]
fn a_merge_brings_back_neither_an_original_nor_a_superseded_lesson() {
    let repo = widget_repo(&Sandbox::new(), "shop");
    let kept = repo.id(&["add", "Widget one", "--scope", "cargo:widget"]);
    let original = repo.id(&["add", "Widget two", "--private", "--scope", "cargo:widget"]);
    repo.ok(&["merge", &kept, &repo.id(&["promote", &original])]);
    assert_eq!(repo.texts(&["list"]), ["Widget one"]);
    let [first, second] = ["first", "second"].map(|it| {
        repo.id(&["add", &format!("New {it}"), "--supersedes", &repo.id(&["add", &format!("Old {it}")])])
    });
    assert!(repo.fails(&["merge", &first, &second]).contains("would come back"));
}

#[test]
fn a_decision_in_a_deleted_repo_does_not_block_undo() {
    let user = Sandbox::new();
    let [alpha, beta] = ["alpha", "beta"].map(|name| widget_repo(&user, name));
    let forgotten = beta.id(&["add", "Earlier"]);
    beta.ok(&["forget", &forgotten]);
    assert!(beta.ok(&["forget", &forgotten]).starts_with("Already forgot"));
    assert!(beta.ok(&["unmute", &forgotten]).starts_with("No mute hides"));
    alpha.ok(&["init"]);
    alpha.ok(&["edit", &alpha.id(&["add", "Shared", "--repo"]), "--text", "Changed"]);
    std::fs::remove_dir_all(&alpha.path).unwrap();
    beta.ok(&["undo"]);
    assert_eq!(beta.texts(&["list"]), ["Earlier"]);
}
