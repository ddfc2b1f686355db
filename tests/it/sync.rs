//! Several machines and one bare remote.

use std::collections::BTreeMap;

use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use crate::sandbox::{BINARY, Folder, Run, Sandbox, files_holding};

pub fn bare_remote() -> Folder {
    let remote = Sandbox::new().folder("remote.git");
    remote.git(&["init", "-q", "--bare"]);
    remote
}

pub fn url(remote: &Folder) -> &str {
    remote.path.to_str().unwrap()
}

/// A clone of one project.
fn checkout(machine: &Sandbox, name: &str) -> Folder {
    let repo = machine.repo(name);
    repo.git(&["remote", "add", "origin", "https://forge.example/shop"]);
    repo
}

/// Two machines, each with a clone and paired with the remote.
pub fn pair() -> (Folder, [Sandbox; 2], [Folder; 2]) {
    let (remote, machines) = (bare_remote(), [Sandbox::new(), Sandbox::new()]);
    let clones = [checkout(&machines[0], "shop"), checkout(&machines[1], "shop-api")];
    clones.iter().for_each(|clone| _ = clone.ok(&["sync", url(&remote)]));
    (remote, machines, clones)
}

pub fn sync(order: &[&Folder]) {
    order.iter().for_each(|folder| _ = folder.ok(&["sync"]));
}

/// Every file of every commit that the remote's branches reach.
pub fn history(remote: &Folder) -> String {
    remote.git(&["log", "--all", "-p"])
}

fn everything(folder: &Folder) -> Value {
    folder.json(&["list", "--all", "--status", "any", "--limit", "0"])["entries"].take()
}

fn sync_and_kill(folder: &Folder, remote: &Folder, after: Duration) {
    let mut command = folder.program(BINARY);
    command.args(["sync", url(remote)]).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    std::thread::sleep(after);
    child.kill().and_then(|()| child.wait()).unwrap();
}

#[test]
fn three_machines_with_skewed_clocks_and_killed_syncs_end_alike_and_lose_nothing() {
    let (remote, mut rng) = (bare_remote(), fastrand::Rng::with_seed(21));
    let machines = [Sandbox::new(), Sandbox::new(), Sandbox::new()];
    let clones: Vec<Folder> = machines
        .iter()
        .zip([0, 400, -30])
        .map(|(machine, days)| checkout(machine, "shop").with_clock_ahead(days * 24 * 60))
        .collect();
    let (mut texts, mut forgotten) = (BTreeMap::<String, Vec<String>>::new(), Vec::new());
    for step in 0..120 {
        let (clone, text) = (&clones[rng.usize(..3)], format!("text {step}"));
        let active = clone.json(&["list", "--all", "--limit", "0"])["entries"].take();
        let target =
            rng.choice(active.as_array().unwrap()).map(|entry| entry["id"].as_str().unwrap().to_owned());
        match (rng.u8(..10), target) {
            (0..=1, Some(id)) => {
                assert_eq!(clone.json(&["edit", &id, "--text", &text])["text"], text);
                texts.entry(id).or_default().push(text);
            }
            (2, Some(id)) => forgotten.push(clone.id(&["forget", &id])),
            (3..=5, _) => _ = clone.ok(&["sync", url(&remote)]),
            (6, _) => sync_and_kill(clone, &remote, Duration::from_millis(rng.u64(5..120))),
            _ => _ = texts.insert(clone.id(&["add", &text, ["--global", "--private"][step % 2]]), vec![text]),
        }
    }
    std::thread::scope(|scope| {
        clones.iter().for_each(|clone| _ = scope.spawn(|| clone.ok(&["sync", url(&remote)])))
    });
    sync(&[&clones[0], &clones[1], &clones[2]]);

    let entries = everything(&clones[0]);
    assert_eq!((&everything(&clones[1]), &everything(&clones[2])), (&entries, &entries));
    assert_eq!(entries.as_array().unwrap().len(), texts.len());
    let mut times = Vec::new();
    for (id, written) in &texts {
        let entry = clones[2].json(&["show", id]);
        assert_eq!(entry["status"] == "forgotten", forgotten.contains(id));
        let history = entry["history"].as_array().unwrap();
        times.extend(history.iter().map(|it| it["at"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap()));
        assert!(
            written.iter().all(|text| history.iter().any(|event| event["set"]["text"] == *text)),
            "{entry}"
        );
    }
    let spread = times.iter().max().unwrap().duration_since(*times.iter().min().unwrap());
    assert!(spread.as_hours() > 429 * 24, "the clocks were not skewed: {spread:?}");
    assert_eq!(clones[1].json(&["sync"]), json!({"remote": url(&remote), "sent": 0, "received": 0}));
}

#[test]
fn an_edit_wins_over_one_that_it_has_seen_whatever_the_clocks_say() {
    let (_remote, _machines, [ahead, behind]) = pair();
    let id = "k3f9x2ab7hq2mac0";
    let add = json!({"v": 1, "entry": id, "op": "add", "at": "2099-01-01T00:00:00Z", "by": "person", "set": {"text": "Old"}});
    ahead.import([json!({"id": id, "layer": "global", "text": "Old", "events": [add]})]);
    sync(&[&ahead, &behind]);
    behind.ok(&["edit", id, "--text", "New"]);
    sync(&[&behind, &ahead]);
    assert_eq!(ahead.texts(&["list"]), ["New"]);
}

#[test]
fn text_added_again_on_purpose_survives_and_what_is_only_forgotten_stays_so() {
    let (_remote, _machines, [a, b]) = pair();
    let ids = ["Again", "Gone"].map(|text| a.id(&["add", text, "--global"]));
    sync(&[&a, &b]);
    ids.iter().for_each(|id| _ = a.ok(&["forget", id]));
    a.ok(&["add", "Again", "--global"]);
    sync(&[&b, &a, &b, &a]);
    assert_eq!([a.texts(&["list"]), b.texts(&["list"])], [["Again"], ["Again"]]);
}

#[test]
fn the_first_run_says_what_goes_and_prompts_stay_unless_asked_for() {
    let (remote, machine, other) = (bare_remote(), Sandbox::new(), Sandbox::new());
    let (shop, key) = (checkout(&machine, "shop"), ["ghp_", "x7Kq2mVb9LpZ4tRw8NcY3hJd6FsA1gUe5oXi"].concat());
    shop.with_env("STACKLORE_NO_REDACT", 1).ok(&["add", &format!("Deploy with {key}"), "--global"]);
    shop.ok(&["note", "A private note"]);
    shop.hook("claude", "one", json!({"hook_event_name": "UserPromptSubmit", "prompt": "My prompt"}));
    shop.hook("claude", "one", json!({"hook_event_name": "SessionEnd"}));
    assert!(shop.fails(&["sync"]).contains("stacklore sync URL"));
    assert!(shop.with_env("CLAUDECODE", 1).fails(&["sync", url(&remote)]).contains("only a person"));
    assert_eq!(shop.json(&["sync", url(&remote), "--dry-run"])["sessions_kept"], 1);
    assert_eq!(history(&remote), "");

    let said = shop.run(&["sync", url(&remote)]).ok().stderr;
    assert!(said.contains("1 global entry") && said.contains("1 private entry of shop"), "{said}");
    let uploaded = history(&remote);
    assert!(uploaded.contains("A private note") && uploaded.contains("[REDACTED:"));
    assert!(["My prompt", &key, machine.root.to_str().unwrap()].iter().all(|it| !uploaded.contains(it)));
    let again = shop.run(&["sync"]).ok();
    assert!(again.stdout.starts_with("Up to date") && again.stderr.is_empty(), "{again:?}");

    machine.configure("sync_sessions = true");
    sync(&[&shop]);
    let clone = checkout(&other, "shop");
    other.folder("elsewhere").ok(&["sync", url(&remote)]);
    assert_eq!(clone.texts(&["list", "--layer", "private"]), ["My prompt", "A private note"]);
    assert!(other.repo("shop2").texts(&["list", "--layer", "private"]).is_empty());
}

#[test]
fn a_purge_erases_the_text_from_every_machine_and_the_remote_with_copies_made_meanwhile() {
    let (remote, machines, [a, b]) = pair();
    let id = a.id(&["add", "Zanzibar is the password", "--private"]);
    a.ok(&["note", "Kept"]);
    sync(&[&a, &b]);
    b.ok(&["promote", &id, "--global"]);
    b.ok(&["edit", &id, "--body", "Zanzibar again"]);
    assert!(a.run(&["forget", "--purge", &id]).ok().stderr.contains("stacklore sync"));
    assert!(a.run(&["sync"]).ok().stderr.contains("history was replaced"));
    sync(&[&b, &a]);
    assert!(!history(&remote).contains("Zanzibar"));
    for (machine, clone) in machines.iter().zip([&a, &b]) {
        assert_eq!(clone.texts(&["list"]), ["Kept"]);
        assert!(files_holding(&machine.store(), "Zanzibar").is_empty());
        for mirror in std::fs::read_dir(machine.store().join("cache/mirrors")).unwrap() {
            let mirror = machine.folder(mirror.unwrap().path());
            assert!(!mirror.git(&["cat-file", "--batch-all-objects", "--batch"]).contains("Zanzibar"));
        }
    }
}

#[test]
fn a_remote_that_refuses_a_forced_push_still_gets_the_purge_and_the_user_is_told() {
    let (remote, _machines, [a, b]) = pair();
    remote.git(&["config", "receive.denyNonFastForwards", "true"]);
    let id = a.id(&["add", "Zanzibar", "--global"]);
    sync(&[&a, &b]);
    a.ok(&["forget", "--purge", &id]);
    assert!(a.run(&["sync"]).ok().stderr.contains("history still holds it"));
    sync(&[&b]);
    assert_eq!(b.json(&["show", &id])["purged"], true);
    assert_eq!(Run::of(remote.program("git").args(["grep", "Zanzibar", "stacklore"]), b"").code, Some(1));
}

#[test]
fn a_refused_push_is_tried_again_and_offline_loses_nothing() {
    let (remote, _machines, [a, b]) = pair();
    a.ok(&["add", "First", "--global"]);
    remote.write_program("hooks/pre-receive", "#!/bin/sh\n[ -e seen ] || { touch seen; exit 1; }\n");
    assert_eq!(a.json(&["sync"])["sent"], 1);

    a.ok(&["add", "Second", "--global"]);
    remote.write_program("hooks/pre-receive", "#!/bin/sh\necho 'read only today' >&2; exit 1\n");
    assert!(a.fails(&["sync"]).contains("read only today"));
    std::fs::remove_file(remote.path.join("hooks/pre-receive")).unwrap();
    let away = remote.path.with_extension("away");
    std::fs::rename(&remote.path, &away).unwrap();
    let said = a.fails(&["sync"]);
    assert!(said.contains("cannot reach") && said.contains("nothing is lost"), "{said}");
    std::fs::rename(away, &remote.path).unwrap();
    sync(&[&a, &b]);
    assert_eq!(b.texts(&["list"]), ["Second", "First"]);
}

#[test]
fn an_emptied_remote_and_a_lost_store_are_each_filled_from_the_other() {
    let (remote, machines, [a, b]) = pair();
    let lessons = (0..900)
        .map(|number| json!({"text": format!("{number} {}", "word ".repeat(60)), "scopes": ["npm:x"]}));
    a.import(lessons);
    assert_eq!(a.json(&["sync"])["sent"], 900);
    std::fs::remove_dir_all(machines[0].store().join("store")).unwrap();
    assert_eq!(a.json(&["sync"])["received"], 900);
    remote.git(&["branch", "-D", "stacklore"]);
    assert_eq!((&a.json(&["sync"])["sent"], &b.json(&["sync"])["received"]), (&json!(900), &json!(900)));
}

#[test]
fn a_bad_line_costs_only_itself_and_a_newer_format_is_refused() {
    let (remote, machines, [a, b]) = pair();
    a.ok(&["add", "Whole", "--global"]);
    sync(&[&a]);
    machines[0].folder("").git(&["clone", "-q", "-b", "stacklore", url(&remote), "by-hand"]);
    let by_hand = machines[0].folder("by-hand");
    let change = |path: &str, text: &str| {
        by_hand.write(path, text).commit("By hand");
        by_hand.git(&["push", "-q"]);
    };
    change("machines/other/000001.jsonl", "\u{feff}{\"space\":\"global\"\r\n[1]\r\n");
    assert!(b.run(&["sync"]).ok().stderr.contains("machines/other/000001.jsonl:2 is skipped"));
    assert_eq!(b.texts(&["list"]), ["Whole"]);
    change("stacklore-format", "2\n");
    assert!(b.fails(&["sync"]).contains("newer release"));
}

#[test]
fn what_two_machines_learn_from_one_history_shows_once_and_a_link_travels() {
    let (_remote, machines, [a, b]) = pair();
    a.write("db.rs", "").commit("fix: close the pool");
    b.git(&["pull", "-q", url(&a), "main"]);
    a.ok(&["learn"]);
    b.ok(&["learn"]);
    sync(&[&a, &b, &a]);
    let fixes = b.json(&["list", "--kind", "fix"])["entries"].take();
    assert_eq!(fixes.as_array().unwrap().len(), 1);
    b.ok(&["forget", fixes[0]["id"].as_str().unwrap()]);
    sync(&[&b, &a]);
    assert!(a.texts(&["list", "--kind", "fix"]).is_empty());

    let (here, there) = (machines[0].folder("notes"), machines[1].folder("my-notes"));
    here.ok(&["note", "Without git"]);
    sync(&[&here, &there]);
    there.ok(&["projects", "link", "notes"]);
    there.ok(&["note", "From the other machine"]);
    sync(&[&there, &here]);
    assert_eq!(here.texts(&["list"]), ["From the other machine", "Without git"]);
}

#[test]
fn a_lesson_added_on_two_machines_shows_once_and_one_purge_erases_both() {
    for layer in ["--global", "--private"] {
        let (remote, machines, [a, b]) = pair();
        a.ok(&["add", "Zanzibar", layer, "--body", "Why", "--tag", "db"]);
        let newer = b.id(&["add", "Zanzibar", layer]);
        sync(&[&a, &b, &a]);
        for clone in [&a, &b] {
            assert_eq!(clone.ok(&["context"]).matches("Zanzibar").count(), 1);
            let kept = clone.json(&["list"])["entries"][0].take();
            assert_eq!(json!([kept["id"], kept["body"], kept["tags"]]), json!([newer, "Why", ["db"]]));
        }
        a.ok(&["forget", "--purge", &newer]);
        sync(&[&a, &b]);
        assert!(!history(&remote).contains("Zanzibar"));
        assert!(machines.iter().all(|it| files_holding(&it.store(), "Zanzibar").is_empty()));
    }
}

#[test]
fn one_text_with_two_bodies_stays_two_lessons_and_a_purge_names_the_other() {
    let (_remote, _machines, [a, b]) = pair();
    let ids =
        [(&a, "push"), (&b, "drop")].map(|(it, body)| it.id(&["add", "Never", "--global", "--body", body]));
    sync(&[&a, &b, &a]);
    assert_eq!(a.texts(&["list"]).len(), 2);
    assert!(
        a.run(&["forget", "--purge", &ids[0]]).ok().stderr.contains(&format!("--purge {}", &ids[1][..8]))
    );
    assert_eq!(a.texts(&["list"]), ["Never"]);
}

#[test]
fn text_added_again_survives_a_merge_that_another_machine_made_meanwhile() {
    let (_remote, _machines, [a, b]) = pair();
    b.ok(&["add", "Again", "--global"]);
    let first = a.id(&["add", "Again", "--global"]);
    sync(&[&a, &b]);
    a.ok(&["forget", &first]);
    a.ok(&["add", "Again", "--global"]);
    sync(&[&a, &b, &a]);
    assert_eq!([a.texts(&["list"]), b.texts(&["list"])], [["Again"], ["Again"]]);
}

#[test]
fn a_session_that_has_travelled_is_deleted_everywhere_once_sessions_stay_here() {
    let (remote, machines, [a, b]) = pair();
    let session = |text: &str| {
        a.import([json!({"kind": "session", "text": text})]);
        a.json(&["list", "--kind", "session"])["entries"][0]["id"].as_str().unwrap().to_owned()
    };
    machines[0].configure("sync_sessions = true");
    let sent = session("Sent");
    sync(&[&a, &b]);
    assert_eq!(b.texts(&["list", "--kind", "session"]), ["Sent"]);
    machines[0].configure("");
    let kept = session("Unsaid");
    a.ok(&["edit", &sent, "--text", "Unsaid too"]);
    [&sent, &kept].iter().for_each(|id| _ = a.ok(&["forget", id]));
    sync(&[&a, &b]);
    assert!(b.texts(&["list", "--kind", "session"]).is_empty());
    assert!(!history(&remote).contains("Unsaid") && !history(&remote).contains(&kept));
}
