//! `attach`: the file, who gets it back, and how it goes away.

use std::fs;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::mcp_client::Client;
use crate::sandbox::{Folder, Sandbox, files_holding};
use crate::sync::{bare_remote, history, pair, sync, url};

const PIXELS: &str = "the-pixels";
const NAME: &str = "login-page.png";
/// As `sha256sum` gives it for [`png`] of [`PIXELS`].
const HASH: &str = "9d48d3b2f909d4e45d8add9ebe97ffb23ce1b61db03d4a248d233940bfc9cf47";

fn png(content: &str) -> Vec<u8> {
    [b"\x89PNG\r\n\x1a\n", content.as_bytes()].concat()
}

/// Attaches the screenshot, and deletes the original.
fn attach(folder: &Folder, id: &str) {
    folder.write(NAME, png(PIXELS)).ok(&["attach", id, NAME]);
    fs::remove_file(folder.path.join(NAME)).unwrap();
}

fn attachments(folder: &Folder, id: &str) -> Vec<Value> {
    folder.json(&["show", id])["attachments"].as_array().unwrap().clone()
}

/// The files below the folder that hold the screenshot or its name.
fn traces(folder: &std::path::Path) -> Vec<PathBuf> {
    [PIXELS, NAME].iter().flat_map(|text| files_holding(folder, text)).collect()
}

fn remote_has_it(remote: &Folder) -> bool {
    let history = remote.git(&["log", "--all", "--name-only"]) + &history(remote);
    history.contains(HASH) || history.contains(NAME)
}

#[test]
fn a_file_is_kept_once_and_privately_until_the_last_entry_lets_go() {
    let machine = Sandbox::new();
    let repo = machine.repo("app");
    let (first, second) = (repo.id(&["issue", "Blank page"]), repo.id(&["note", "As designed"]));
    let run = repo.write(NAME, png(PIXELS)).run(&["attach", &first, NAME]).ok();
    assert!(run.stderr.contains("not redacted"), "{}", run.stderr);
    assert!(repo.ok(&["attach", &first, NAME]).contains("already"));
    attach(&repo, &second);

    let path = machine.store().join(format!("attachments/{HASH}.png"));
    let expected = json!({"name": NAME, "sha256": HASH, "format": "png", "bytes": 18, "path": path});
    assert_eq!(attachments(&repo, &first), [expected]);
    assert!(repo.ok(&["show", &second]).contains(path.to_str().unwrap()));
    assert_eq!(files_holding(&machine.root, PIXELS), std::slice::from_ref(&path));
    #[cfg(unix)]
    for private in [&path, path.parent().unwrap()] {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&private.metadata().unwrap()) & 0o077, 0);
    }

    assert!(repo.fails(&["attach", "--remove", &first, "other.png"]).contains(&HASH[..8]));
    repo.ok(&["attach", "--remove", &first, NAME]);
    assert!(attachments(&repo, &first).is_empty() && path.exists());
    repo.ok(&["attach", "--remove", &second, &HASH[..8]]);
    assert_eq!(traces(&machine.root), [] as [PathBuf; 0]);
    attach(&repo, &first);
    assert_eq!(attachments(&repo, &first).len(), 1);
    assert_eq!(repo.store_health(&["doctor"]), "ok");
}

#[test]
fn only_images_and_pdfs_are_taken_and_by_their_bytes() {
    let repo = Sandbox::new().repo("app");
    let id = repo.id(&["note", "Files"]);
    let taken: [&[u8]; 4] = [b"\xff\xd8\xff\xe0", b"GIF89a", b"RIFF\0\0\0\0WEBPVP8 ", b"%PDF-1.7\n"];
    taken.iter().for_each(|bytes| _ = repo.write("file.txt", bytes).ok(&["attach", &id, "file.txt"]));
    for text in ["", "GIFT_KEY=1", "# %PDF-1.7", "<svg/>"] {
        assert!(repo.write("a.png", text).fails(&["attach", &id, "a.png"]).contains("is not a PNG"));
    }
    repo.write("large.png", png(&"x".repeat(25 << 20)));
    assert!(repo.fails(&["attach", &id, "large.png"]).contains("25 MiB"));
    assert!(repo.fails(&["attach", &id, "missing.png"]).contains("check the path"));
    assert!(repo.fails(&["attach", &id, "."]).contains("not a regular file"));
    #[cfg(unix)]
    {
        assert!(repo.program("mkfifo").arg("pipe.png").status().unwrap().success());
        assert!(repo.fails(&["attach", &id, "pipe.png"]).contains("not a regular file"));
    }
    let formats = Vec::from_iter(attachments(&repo, &id).iter().map(|it| it["format"].clone()));
    assert_eq!(formats, ["jpeg", "gif", "webp", "pdf"]);
    assert!(repo.fails(&["attach", "--remove", &id, "file.txt"]).contains("several"));
}

#[test]
fn it_follows_copies_reaches_nothing_that_is_handed_on_and_goes_with_a_purge() {
    let machine = Sandbox::new();
    let (repo, other) = (machine.repo("app"), machine.repo("other"));
    repo.ok(&["init"]);
    let issue = repo.id(&["issue", "Blank page", "--private"]);
    attach(&repo, &issue);
    repo.ok(&["fix", "Await the session", "--issue", &issue, "--private"]);
    let lesson = repo.id(&["promote", &issue, "--global"]);
    let shared = repo.json(&["share", &issue])["entries"][0]["id"].as_str().unwrap().to_owned();
    assert_eq!((attachments(&other, &lesson).len(), attachments(&repo, &shared).len()), (1, 1));

    repo.ok(&["inject"]);
    repo.ok(&["visualize", "--out", "page.html"]);
    repo.write("handed-on", repo.ok(&["export", "--all"]) + &repo.ok(&["context"]));
    assert!(traces(&repo.path).is_empty() && files_holding(&repo.path, HASH).is_empty());

    assert!(repo.ok(&["forget", "--purge", &shared]).contains("with its attachment"));
    assert_eq!(traces(&machine.root), [] as [PathBuf; 0]);
}

#[test]
fn an_agent_gets_small_images_back_and_cannot_attach_beyond_its_project() {
    let repo = Sandbox::new().repo("app");
    let (id, lesson) = (repo.id(&["issue", "Blank page"]), repo.id(&["add", "Mind the gap", "--private"]));
    let global = repo.id(&["promote", &lesson, "--global"]);
    repo.write("large.png", png(&"x".repeat(1 << 20))).write("spec.pdf", "%PDF-1.7").write(NAME, png(PIXELS));
    let mut agent = Client::named("claude-code", &repo, &["--tools", "all"]);
    for file in ["large.png", "spec.pdf", NAME] {
        assert!(agent.ok("attach_file", json!({"id": id, "file_path": file})).contains("not redacted"));
    }
    for id in [lesson, global] {
        assert!(agent.fails("attach_file", json!({"id": id, "file_path": NAME})).contains("only a person"));
    }
    let reply = agent.request("tools/call", json!({"name": "get_entry", "arguments": {"id": id}}));
    let [text, image] = &reply["result"]["content"].as_array().unwrap()[..] else { panic!("{reply}") };
    assert!(["large.png", "spec.pdf", NAME].iter().all(|name| text["text"].as_str().unwrap().contains(name)));
    assert_eq!(
        *image,
        json!({"type": "image", "mimeType": "image/png", "data": BASE64_STANDARD.encode(png(PIXELS))})
    );
}

#[test]
fn a_sync_leaves_it_here_and_still_brings_its_purge() {
    let (remote, machines, [here, there]) = pair();
    let id = here.id(&["add", "Mind the gap", "--private"]);
    attach(&here, &id);
    assert!(here.ok(&["sync", "--dry-run"]).contains("1 attachment stays on this machine"));
    sync(&[&here, &there]);
    assert!(!remote_has_it(&remote) && traces(&machines[1].root).is_empty());
    assert_eq!(here.json(&["sync"])["sent"], 0);

    there.ok(&["forget", "--purge", &id]);
    sync(&[&there, &here]);
    assert_eq!(traces(&machines[0].root), [] as [PathBuf; 0]);
}

#[test]
fn opted_in_it_travels_and_a_removal_or_a_purge_takes_it_from_everywhere() {
    let (remote, machines, [here, there]) = pair();
    machines[0].configure("sync_attachments = true");
    let id = here.id(&["add", "Mind the gap", "--global"]);
    let kept = here.id(&["note", "Stays"]);
    here.write("spec.pdf", "%PDF-1.7").ok(&["attach", &kept, "spec.pdf"]);
    for erase in [&["attach", "--remove", &id, NAME][..], &["forget", "--purge", &id]] {
        attach(&here, &id);
        assert!(here.ok(&["sync", "--dry-run"]).contains("2 attachments, not redacted"));
        sync(&[&here, &there]);
        assert_eq!(fs::read(attachments(&there, &id)[0]["path"].as_str().unwrap()).unwrap(), png(PIXELS));
        assert!(remote_has_it(&remote));

        there.ok(erase);
        sync(&[&there, &here]);
        assert!(!remote_has_it(&remote));
        assert!(machines.iter().all(|machine| traces(&machine.root).is_empty()));
        assert!(remote.git(&["ls-tree", "-r", "stacklore"]).contains(".pdf"));
    }
}

#[test]
fn a_purge_reaches_an_attachment_that_it_had_not_seen_even_without_a_forced_push() {
    let (remote, machines, [here, there]) = pair();
    remote.git(&["config", "receive.denyNonFastForwards", "true"]);
    machines[0].configure("sync_attachments = true");
    let id = here.id(&["add", "Mind the gap", "--global"]);
    sync(&[&here, &there]);
    there.ok(&["forget", "--purge", &id]);
    attach(&here, &id);
    sync(&[&here, &there, &here]);
    assert!(!remote.git(&["ls-tree", "-r", "stacklore"]).contains(HASH));
    assert!(machines.iter().all(|machine| traces(&machine.store()).is_empty()));
}

#[test]
fn a_file_that_does_not_match_its_hash_is_not_kept() {
    let (remote, machines) = (bare_remote(), [Sandbox::new(), Sandbox::new()]);
    let (here, there, editor) =
        (machines[0].repo("app"), machines[1].repo("app"), machines[0].folder("editor"));
    machines[0].configure("sync_attachments = true");
    let id = here.id(&["add", "Mind the gap", "--global"]);
    attach(&here, &id);
    here.ok(&["sync", url(&remote)]);
    editor.git(&["clone", "-q", "-b", "stacklore", url(&remote), "."]);
    editor.write(&format!("attachments/{HASH}.png"), png("not-pixels")).commit("Damage");
    editor.git(&["push", "-q"]);

    assert!(there.run(&["sync", url(&remote)]).ok().stderr.contains("does not match its hash"));
    assert_eq!(attachments(&there, &id)[0]["path"], Value::Null);
}
