//! A team's git repo of stack files: adding it, updating it, and what can go wrong.

use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use crate::sandbox::{BINARY, Folder, Run, Sandbox, files_holding, files_in};
use crate::sync::{bare_remote, history, pair, sync, url};

pub const AXUM: &str = "stacks/cargo/axum.toml";

pub fn lesson(id: &str, text: &str, scope: &str) -> String {
    format!("[[lesson]]\nid = \"{id}\"\ntext = \"{text}\"\nscopes = [\"{scope}\"]\n")
}

/// A source called `team`, with one lesson.
pub fn team(text: &str) -> Folder {
    let team = Sandbox::new().repo("team");
    revise(&team, text);
    team
}

fn revise(team: &Folder, text: &str) {
    team.write(AXUM, lesson("paths", text, "cargo:axum@>=0.8")).commit("Revise");
}

pub fn shop(user: &Sandbox) -> Folder {
    user.cargo_repo("shop", &[("axum", "0.8.4")])
}

/// A new user's project, with `source` added.
pub fn subscriber(source: &Folder) -> (Sandbox, Folder) {
    let user = Sandbox::new();
    let repo = shop(&user);
    repo.ok(&["source", "add", url(source)]);
    (user, repo)
}

#[test]
fn a_lesson_its_correction_and_its_withdrawal_reach_two_colleagues_in_matching_repos_only() {
    let (author, remote) = (Sandbox::new(), bare_remote());
    let (origin, checkout) = (shop(&author), author.repo("lore"));
    let push = || {
        checkout.ok(&["source", "check"]);
        checkout.commit("Change the lessons");
        checkout.git(&["push", "-q", url(&remote), "main"]);
    };
    remote.git(&["symbolic-ref", "HEAD", "refs/heads/main"]);
    checkout.write(
        "stacks/house.toml",
        "name = 'house'\n[[lesson]]\nid = 'a'\nkind = 'convention'\ntext = 'Squash'",
    );
    push();
    let colleagues = [subscriber(&remote), subscriber(&remote)];
    let publish = |id: &str| {
        origin.ok(&["source", "publish", id, url(&checkout)]);
        push();
    };

    let id = origin.id(&["add", "Use braces", "--scope", "cargo:axum@>=0.8"]);
    publish(&id);
    let mut ids = Vec::new();
    for (user, repo) in &colleagues {
        assert_eq!(repo.texts(&["context"]), ["Squash"]);
        let new = repo.json(&["source", "update"])["sources"][0]["new"].take();
        assert_eq!((new.as_array().unwrap().len(), &new[0]["text"]), (1, &json!("Use braces")));
        assert!(repo.ok(&["context"]).contains("- axum >=0.8: Use braces (from source remote) ["));
        assert_eq!(user.cargo_repo("legacy", &[("axum", "0.7.9")]).texts(&["context"]), ["Squash"]);
        ids.push(new[0]["id"].clone());
    }
    assert_eq!(ids[0], ids[1]);

    origin.ok(&["edit", &id, "--text", "Write braces"]);
    publish(&id);
    for (_, repo) in &colleagues {
        let said = repo.ok(&["source", "update"]);
        assert!(said.contains("changed") && said.contains("`text` was: Use braces"), "{said}");
        let entry = repo.json(&["context"])["entries"][0].take();
        assert_eq!((&entry["id"], &entry["text"]), (&ids[0], &json!("Write braces")));
        assert_eq!((&entry["layer"], &entry["source"]), (&json!("source"), &json!("remote")));
    }
    origin.ok(&["source", "add", url(&remote)]);
    assert_eq!(origin.ok(&["context"]).matches("Write braces").count(), 1);

    checkout.write(AXUM, "");
    push();
    for (_, repo) in &colleagues {
        assert_eq!(repo.json(&["source", "update"])["sources"][0]["withdrawn"][0]["id"], ids[0]);
        assert_eq!(repo.texts(&["context"]), ["Squash"]);
        assert_eq!(repo.texts(&["search", "braces"]), [""; 0]);
    }
}

#[test]
fn a_pin_holds_offline_without_the_cache_and_through_a_dry_run_until_it_is_removed() {
    let source = team("First");
    let (user, repo) = subscriber(&source);
    revise(&source, "Second");
    assert!(repo.ok(&["source", "update", "--dry-run"]).contains("Second"));
    assert!(repo.run(&["source", "add", url(&source)]).ok().stderr.contains("added before"));
    std::fs::remove_dir_all(&source.path).unwrap();
    std::fs::remove_dir_all(user.store().join("cache")).unwrap();
    let said = repo.fails(&["source", "update"]);
    assert!(said.contains("team stays at ") && said.contains("cannot fetch"), "{said}");
    assert_eq!(repo.texts(&["context"]), ["First"]);

    repo.ok(&["source", "remove", "team"]);
    assert_eq!(repo.ok(&["context"]), "");
    assert_eq!(repo.json(&["source", "list"])["sources"], json!([]));
}

#[test]
fn a_killed_update_leaves_the_old_pin_or_the_new_one() {
    let (source, mut random) = (team("Round 0"), fastrand::Rng::with_seed(17));
    let (user, repo) = subscriber(&source);
    let mut shown = repo.texts(&["context"]);
    for round in 1..=12 {
        let text = format!("Round {round}");
        revise(&source, &text);
        let mut update = repo.program(BINARY);
        let mut child =
            update.args(["source", "update"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(random.u64(..15 * round)));
        child.kill().and_then(|()| child.wait()).unwrap();
        assert_eq!(repo.run(&["context"]).ok().stderr, "");
        let now = repo.texts(&["context"]);
        assert!(now == shown || now == [text], "{now:?}");
        shown = now;
    }
    repo.ok(&["source", "update"]);
    assert_eq!(repo.texts(&["context"]), ["Round 12"]);
    let copies = files_holding(&user.store().join("sources"), "Round ");
    assert_eq!(copies.len(), 1, "{copies:?}");
}

#[cfg(unix)]
#[test]
fn the_list_can_change_while_git_fetches() {
    let source = team("Before");
    let (user, repo) = subscriber(&source);
    revise(&source, "After");
    // This git removes the source in the middle of its fetch.
    let (bin, path) = (user.folder("bin"), std::env::var("PATH").unwrap());
    let remove = format!("case \" $* \" in *' fetch '*) '{BINARY}' source remove team >&2 || exit;; esac");
    bin.write_program("git", &format!("#!/bin/sh\nPATH='{path}'\n{remove}\nexec git \"$@\"\n"));
    let slow = repo.with_env("PATH", bin.path.display()).with_env("STACKLORE_LOCK_TIMEOUT", 0);
    slow.ok(&["source", "update"]);
    assert_eq!(repo.texts(&["context"]), [""; 0]);
    repo.ok(&["source", "add", url(&source)]);
    let other = team("Other");
    slow.ok(&["source", "add", url(&other), "--name", "other"]);
    assert_eq!(repo.texts(&["context"]), ["Other"]);
}

#[test]
fn a_broken_or_oversized_commit_is_not_pinned_and_does_not_stop_other_sources() {
    let (source, other) = (team("Good"), team("Other"));
    let (_user, repo) = subscriber(&source);
    assert!(repo.fails(&["source", "add", url(&other)]).contains("--name"));
    repo.ok(&["source", "add", url(&other), "--name", "web"]);
    revise(&other, "Newer");
    let many = String::from_iter((0..=10_000).map(|at| format!("[[lesson]]\nid='{at}'\ntext='a'\n")));
    for (text, cause) in [
        ("[[lesson]]\nid = 'a'\ntext = ".to_owned(), "stacks/cargo/axum.toml:3"),
        (lesson("a", "Text", "cargo:axum@>>1"), "lesson `a`"),
        (lesson("a", "Text", "stack:unheard"), "no file defines `stack:unheard`"),
        (lesson("a", "Text", "cargo:axum").repeat(2), "the same id"),
        (lesson("a", "Text", "cargo:axum") + "matches = ['(']", "lesson `a`"),
        (many, "limit of 10000 lessons"),
        ("#".repeat(17 << 20), "16 MiB"),
    ] {
        source.write(AXUM, text).commit("Break");
        let said = repo.fails(&["source", "update"]);
        assert!(said.contains("team stays at") && said.contains(cause), "{said}");
        let mut shown = repo.texts(&["context"]);
        shown.sort();
        assert_eq!(shown, ["Good", "Newer"]);
    }
    let empty = Sandbox::new().repo("empty");
    empty.commit("Start");
    assert!(repo.fails(&["source", "add", url(&empty)]).contains("has no stack files"));
    assert_eq!(repo.json(&["source", "list"])["sources"].as_array().unwrap().len(), 2);
}

#[test]
#[cfg(unix)]
fn a_source_runs_nothing_and_reads_nothing_outside_itself() {
    let (source, outside) = (team("Good"), Sandbox::new().folder("outside"));
    outside.write("private.toml", lesson("a", "Private", "cargo:axum"));
    source.write(".gitattributes", "* filter=mark\n").commit("Name a filter");
    let user = Sandbox::new();
    let repo = shop(&user);
    let config = format!("[filter \"mark\"]\nsmudge = touch {}/ran\n", outside.path.display());
    user.folder("home").write(".gitconfig", config);
    repo.ok(&["source", "add", url(&source)]);

    std::os::unix::fs::symlink(
        outside.path.join("private.toml"),
        source.path.join("stacks/cargo/tokio.toml"),
    )
    .unwrap();
    source.commit("Link");
    assert!(repo.fails(&["source", "update"]).contains("not a regular file"));
    let on_disk = repo.with_env("STACKLORE_SOURCES", url(&source));
    assert_eq!(on_disk.texts(&["list", "--all"]), ["Good"]);
    assert!(!outside.has("ran"));
}

#[test]
fn only_a_person_changes_the_sources_and_nobody_changes_their_lessons() {
    let source = team("Use braces");
    let (_user, repo) = subscriber(&source);
    let id = repo.json(&["context"])["entries"][0]["id"].as_str().unwrap().to_owned();
    let agent = repo.with_env("CLAUDECODE", 1);
    for args in [&["add", url(&source)][..], &["update"], &["remove", "team"], &["publish", &id, "."]] {
        assert!(agent.fails(&[&["source"], args].concat()).contains("only a person"), "{args:?}");
    }
    for args in [&["edit", &id, "--text", "Mine"][..], &["forget", &id]] {
        assert!(repo.fails(args).contains("is a source lesson"), "{args:?}");
    }
    repo.ok(&["mute", &id]);
    revise(&source, "Write braces");
    repo.ok(&["source", "update"]);
    assert_eq!(repo.ok(&["context"]), "");
    repo.ok(&["undo"]);
    assert_eq!(repo.texts(&["list", "--layer", "source"]), ["Write braces"]);
    repo.ok(&["add", "Mine", "--scope", "cargo:axum", "--supersedes", &id]);
    assert_eq!(repo.texts(&["context"]), ["Mine"]);
}

#[test]
fn a_sources_lesson_comes_at_the_start_at_its_mistake_and_at_its_error() {
    let source = team("Other");
    let fields = "symbols = ['axum::old_route']\nerror = 'panic: the route table is sealed after start'";
    source.write(AXUM, lesson("a", "Use `route`", "cargo:axum") + fields).commit("Describe");
    let (_user, repo) = subscriber(&source);
    let edit = json!({"file_path": "src/a.rs", "content": "fn a() { axum::old_route() }"});
    for (session, event) in [
        json!({"hook_event_name": "SessionStart"}),
        json!({"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": edit}),
        json!({"hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "tool_input": {"command": "cargo run"},
            "error": "Exit code 1\npanic: the route table is sealed after start"}),
    ]
    .into_iter()
    .enumerate()
    {
        let said = repo.hook("claude", &session.to_string(), event);
        assert_eq!(said.matches("Use `route` (from source team)").count(), 1, "{session}: {said}");
    }
}

#[test]
fn the_block_follows_a_correction_and_a_withdrawal() {
    let source = team("First");
    let (_user, repo) = subscriber(&source);
    repo.ok(&["init"]);
    assert!(repo.read("AGENTS.md").contains("First"));
    revise(&source, "Second");
    repo.ok(&["source", "update"]);
    assert_eq!(repo.texts(&["context"]), ["Second"]);
    repo.ok(&["inject"]);
    assert!(repo.read("AGENTS.md").contains("Second") && !repo.read("AGENTS.md").contains("First"));
    source.write(AXUM, "").commit("Withdraw");
    repo.ok(&["source", "update"]);
    assert_eq!(repo.ok(&["context"]), "");
    repo.ok(&["inject"]);
    assert!(!repo.read("AGENTS.md").contains("Second"));
}

#[test]
fn a_secret_in_a_source_or_its_url_is_not_kept() {
    let secret = ["ghp_", &"aB3dE5fG7h".repeat(4)[..36]].concat();
    let source = team(&format!("Log in with {secret}"));
    let (user, repo) = subscriber(&source);
    assert!(repo.ok(&["context"]).contains("[REDACTED"));
    assert!(source.run(&["source", "check"]).stdout.contains("looks like a secret"));
    assert!(
        repo.fails(&["source", "add", &format!("file://me:{secret}@/lore")]).contains("credential helper")
    );
    assert_eq!(files_holding(&user.store(), &secret), [""; 0].map(std::path::PathBuf::from));
}

#[test]
fn this_repo_is_a_source_that_renews_the_built_in_lessons_and_shows_none_twice() {
    let user = Sandbox::fresh();
    let (repo, source) = (shop(&user), user.repo("stacklore"));
    let stacks = concat!(env!("CARGO_MANIFEST_DIR"), "/stacks");
    Run::of(source.program("cp").args(["-R", stacks, "stacks"]), b"").ok();
    for extension in ["names", "proved"] {
        assert!(files_in(&source.path).iter().any(|it| it.extension().is_some_and(|it| it == extension)));
    }
    source.commit("Copy");
    source.ok(&["source", "check"]);
    let ids = |args: &[&str]| {
        let entries = repo.json(args)["entries"].take();
        let mut ids = Vec::from_iter(entries.as_array().unwrap().iter().map(|it| it["id"].to_string()));
        ids.sort();
        ids
    };
    let views = || {
        [ids(&["list", "--all", "--limit", "0"]), ids(&["context"]), ids(&["search", "axum", "--limit", "0"])]
    };
    let before = views();
    assert!(before.iter().all(|ids| !ids.is_empty()));
    repo.ok(&["source", "add", url(&source)]);
    assert_eq!(views(), before);
    assert_eq!(repo.hook("claude", "s", json!({"hook_event_name": "SessionStart"})), "");

    let kept =
        source.read(AXUM).lines().find_map(|it| Some(it.strip_prefix("id = ")?.replace('"', ""))).unwrap();
    source.write(AXUM, lesson(&kept, "Renewed", "cargo:axum") + &lesson("axum-new", "Added", "cargo:axum"));
    source.commit("Renew");
    repo.ok(&["source", "update"]);
    let mut listed = repo.texts(&["list", "--scope", "cargo:axum"]);
    listed.sort();
    assert_eq!(listed, ["Added", "Renewed"]);
    repo.ok(&["source", "remove", "stacklore"]);
    assert_eq!(views(), before);
}

#[test]
fn of_two_sources_that_renew_one_built_in_lesson_the_first_is_shown() {
    let user = Sandbox::fresh();
    let repo = shop(&user);
    let built_in = include_str!("../../stacks/cargo/axum.toml");
    let id = built_in.lines().find_map(|it| it.strip_prefix("id = ")).unwrap().replace('"', "");
    let count = repo.texts(&["list", "--all", "--scope", "cargo:axum"]).len();
    for name in ["a", "b"] {
        let source = user.repo(name);
        source.write(AXUM, lesson(&id, &format!("Renewed by {name}"), "cargo:axum")).commit("Renew");
        repo.ok(&["source", "add", url(&source)]);
    }
    assert_eq!(repo.texts(&["list", "--all", "--scope", "cargo:axum"]).len(), count);
    let found = repo.json(&["search", "renewed"])["entries"].take();
    assert_eq!(found.as_array().unwrap().len(), 1);
    assert_eq!(repo.json(&["show", &found[0]["id"].as_str().unwrap()[..8]])["text"], "Renewed by a");
}

#[test]
fn the_list_travels_with_sync_and_each_machine_fetches_when_asked() {
    let (source, (_remote, _machines, [a, b])) = (team("Use braces"), pair());
    b.lock_cargo(&[("axum", "0.8.4")]);
    a.ok(&["source", "add", url(&source)]);
    sync(&[&a]);
    assert!(b.run(&["sync"]).ok().stderr.contains("`stacklore source update` fetches it"));
    assert_eq!(b.ok(&["context"]), "");
    b.ok(&["source", "update"]);
    assert_eq!(b.texts(&["context"]), ["Use braces"]);
    a.with_clock_ahead(-60).ok(&["source", "remove", "team"]);
    sync(&[&b, &a, &b]);
    assert_eq!(b.ok(&["context"]), "");
}

#[test]
fn a_sync_that_is_limited_to_the_global_layer_stays_so_until_a_person_widens_it() {
    let (remote, repo) = (bare_remote(), Sandbox::new().repo("secret-project"));
    repo.ok(&["add", "For everywhere", "--global"]);
    repo.ok(&["sync", url(&remote), "--global"]);
    repo.ok(&["note", "For this project"]);
    repo.with_env("CLAUDECODE", 1).ok(&["add", "Only proposed", "--global"]);
    repo.ok(&["sync"]);
    let uploaded = history(&remote);
    assert!(uploaded.contains("For everywhere"));
    for private in ["For this project", "Only proposed", "secret-project"] {
        assert!(!uploaded.contains(private), "{private}");
    }
    assert!(repo.with_env("CLAUDECODE", 1).fails(&["sync", "--all"]).contains("only a person"));
    repo.ok(&["sync", "--all"]);
    assert!(history(&remote).contains("For this project"));
}
