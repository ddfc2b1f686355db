//! Which lessons `init` and `inject` copy into the overlay and the managed block.

use serde_json::json;

use crate::sandbox::{Folder, Sandbox, files_holding};

/// A user with one lesson for axum 0.8, and an initialised repo on that version.
fn initialised(user: &Sandbox) -> (Folder, String) {
    let id =
        user.cargo_repo("shop-api", &[("axum", "0.8.1")]).id(&["add", "Use braces", "--scope", "axum@>=0.8"]);
    let repo = user.cargo_repo("billing", &[("axum", "0.8.4")]);
    repo.ok(&["init"]);
    (repo, id)
}

#[test]
fn the_block_takes_only_what_may_be_committed() {
    let user = Sandbox::new();
    let shop = user.cargo_repo("shop-api", &[("axum", "0.8.1")]);
    shop.write(
        "error.txt",
        format!("   Compiling shop-api\nerror: in `shop-api` at {}/src/a.rs", shop.path.display()),
    );
    shop.ok(&[
        "add",
        "Use braces",
        "--scope",
        "axum@>=0.8",
        "--error-file",
        "error.txt",
        "--file",
        "src/orders.rs",
    ]);
    shop.ok(&["add", "It broke shop-api twice", "--scope", "axum"]);
    shop.ok(&["add", "My own taste", "--global"]);
    let repo = user.cargo_repo("billing", &[("axum", "0.8.4")]);
    repo.ok(&["add", "For my eyes", "--scope", "axum", "--private"]);

    let init = repo.run(&["init"]).ok();
    assert!(init.stdout.contains("Use braces") && init.stdout.contains("Created AGENTS.md"), "{init:?}");
    assert!(init.stderr.contains("names your project shop-api"));
    assert!(repo.read("AGENTS.md").contains("- axum >=0.8: Use braces ["));
    for text in ["My own taste", "For my eyes", "shop-api", "orders.rs", user.root.to_str().unwrap()] {
        assert!(files_holding(&repo.path, text).is_empty(), "{text}");
    }
    assert_eq!(repo.ok(&["context"]).matches("Use braces").count(), 1);
}

#[test]
fn running_again_changes_nothing_and_dry_runs_write_nothing() {
    let user = Sandbox::new();
    let repo = user.cargo_repo("app", &[("axum", "0.8.4")]);
    repo.import((0..200).map(|n| json!({"text": format!("Trap {n} of many"), "scopes": ["cargo:axum"]})));
    repo.commit("start");
    assert!(repo.ok(&["init", "--dry-run"]).contains("Would create AGENTS.md"));
    repo.ok(&["init", "--private"]);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");

    let done = repo.json(&["init"]);
    assert!(done["lessons"].as_u64() > Some(50) && done["copied"].as_array().unwrap().len() < 200, "{done}");
    assert!(tiktoken_rs::o200k_base_singleton().encode_ordinary(&repo.read("AGENTS.md")).len() <= 2000);
    repo.commit("init");
    repo.ok(&["init"]);
    repo.ok(&["inject"]);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");

    repo.ok(&["inject", "--tokens", "300"]);
    assert!(repo.read(".stacklore/config.toml").contains("tokens = 300\n"));
    assert!(tiktoken_rs::o200k_base_singleton().encode_ordinary(&repo.read("AGENTS.md")).len() <= 300);
    repo.ok(&["inject", "--check"]);
}

#[test]
fn after_a_bump_check_fails_until_inject_drops_the_line() {
    let user = Sandbox::new();
    let (repo, _) = initialised(&user);
    let ci = Sandbox::fresh();
    let in_ci = ci.folder(&repo.path);
    repo.lock_cargo(&[("axum", "0.8.5")]);
    repo.ok(&["note", "notes are not in the block"]);
    in_ci.ok(&["inject", "--check"]);

    repo.lock_cargo(&[("axum", "0.7.9")]);
    assert!(in_ci.fails(&["inject", "--check"]).contains("out of date in AGENTS.md"));
    repo.ok(&["inject"]);
    assert!(!repo.read("AGENTS.md").contains("Use braces"));
    in_ci.ok(&["inject", "--check"]);
}

#[test]
fn a_copy_follows_its_origin() {
    let (user, teammate) = (Sandbox::new(), Sandbox::new());
    let (repo, id) = initialised(&user);
    let theirs = teammate.folder(&repo.path);
    for (args, before, after) in [
        (vec!["edit", &id, "--text", "Use {id}"], vec!["Use braces"], vec!["Use {id}"]),
        (vec!["forget", &id], vec!["Use {id}"], vec![]),
        (vec!["restore", &id], vec![], vec!["Use {id}"]),
    ] {
        repo.ok(&args);
        assert_eq!(repo.texts(&["context"]), after);
        theirs.ok(&["inject"]);
        assert_eq!(theirs.texts(&["context"]), before);
        repo.ok(&["inject"]);
        assert_eq!(theirs.texts(&["context"]), after);
        theirs.ok(&["inject", "--check"]);
    }
}

#[test]
fn a_copy_that_was_forgotten_in_the_overlay_is_not_made_again() {
    let user = Sandbox::new();
    let (repo, _) = initialised(&user);
    let copy = repo.json(&["list", "--layer", "repo"])["entries"][0]["id"].clone();
    repo.ok(&["forget", copy.as_str().unwrap()]);
    repo.ok(&["inject"]);
    assert!(!repo.read("AGENTS.md").contains("Use braces"));
}

#[test]
fn the_block_is_the_same_for_every_teammate() {
    let (user, teammate) = (Sandbox::new(), Sandbox::new());
    let (repo, _) = initialised(&user);
    let (block, theirs) = (repo.read("AGENTS.md"), teammate.folder(&repo.path));
    let copy = theirs.json(&["list"])["entries"][0]["id"].clone();
    theirs.ok(&["dispute", copy.as_str().unwrap()]);
    theirs.ok(&["mute", copy.as_str().unwrap()]);
    theirs.ok(&["inject"]);
    assert_eq!(repo.read("AGENTS.md"), block);
}
