//! `watch`, and the churn that `precheck` mentions. A watcher ends with its sandbox's folders.

use std::process::Stdio;
use std::time::Duration;

use crate::mcp_client::Client;
use crate::sandbox::{BINARY, Folder, Sandbox, files_holding};

/// The wait between tries is long enough for an edit in each to count on its own.
#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    for _ in 0..240 {
        if holds() {
            return;
        }
        std::thread::sleep(Duration::from_millis(500));
    }
    panic!("it never came to hold");
}

fn is_watched(folder: &Folder) -> bool {
    folder.json(&["watch", "--status"])["pid"].is_u64()
}

#[test]
fn bursts_are_private_churn_that_precheck_mentions_without_failing() {
    let (sandbox, secret) = (Sandbox::new(), ["ghp_", "x7Kq2mVb9LpZ4tRw8NcY3hJd6FsA1gUe5oXi"].concat());
    let app = sandbox.repo("app");
    app.write(".gitignore", "build/\n*.log\n").write("build/deep/out.js", "").commit("Start");
    assert_eq!(app.json(&["watch", "--detach"])["folders"], 1);
    let named = format!("new/{secret}.rs");
    eventually(|| {
        for file in ["build/deep/out.js", "new/run.log", ".stacklore/x", &named, "new/main.rs"] {
            app.write(file, "edited");
        }
        let churn = &app.json(&["watch", "--status"])["churn"];
        churn["new/main.rs"].is_u64() && churn.as_object().unwrap().len() > 1
    });
    assert_eq!(app.json(&["watch", "--stop"])["stopped"], true);
    assert_eq!(app.json(&["watch", "--status"])["churn"].as_object().unwrap().len(), 2);
    assert!(app.ok(&["precheck", "--strict", "new/main.rs"]).contains("new/main.rs: churn"));
    let told = Client::start(&app).ok("precheck_file", serde_json::json!({"file_path": "new/main.rs"}));
    assert!(told.contains("new/main.rs: churn"), "{told}");
    assert_eq!(app.ok(&["precheck", "other.rs"]), "");
    assert!(app.texts(&["list"]).is_empty() && files_holding(&sandbox.store(), &secret).is_empty());
}

#[test]
fn a_project_has_one_watcher_and_a_killed_one_leaves_its_place_free() {
    let app = Sandbox::new().repo("app");
    let mut first = app.program(BINARY).arg("watch").stdout(Stdio::null()).spawn().unwrap();
    eventually(|| is_watched(&app));
    assert!(app.sub("src").fails(&["watch"]).contains("already"));
    assert_eq!(app.json(&["watch", "--detach"])["pid"], first.id());
    first.kill().and_then(|()| first.wait()).unwrap();
    assert!(!is_watched(&app));
    assert_eq!(app.json(&["watch", "--stop"])["stopped"], false);
    app.ok(&["watch", "--detach"]);
    app.ok(&["watch", "--stop"]);
    assert!(!is_watched(&app));
    assert_eq!(app.git(&["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn a_watcher_ends_when_its_folder_is_gone() {
    let sandbox = Sandbox::new();
    let (app, mut command) = (sandbox.folder("app"), sandbox.folder("home").program(BINARY));
    let mut watcher = command.arg("-C").arg(&app.path).arg("watch").stdout(Stdio::null()).spawn().unwrap();
    eventually(|| is_watched(&app));
    std::fs::remove_dir(&app.path).unwrap();
    eventually(|| watcher.try_wait().unwrap().is_some());
    assert!(watcher.wait().unwrap().success());
}

#[test]
fn a_home_folder_is_refused_and_asking_creates_nothing() {
    let sandbox = Sandbox::fresh();
    let home = sandbox.folder("home");
    assert!(home.fails(&["watch"]).contains("home folder"));
    assert!(home.fails(&["watch", "--detach"]).contains("home folder"));
    assert!(home.fails(&["watch", "--status", "--stop"]).contains("cannot be used"));
    assert!(home.ok(&["watch", "--status"]).contains("not being watched"));
    home.ok(&["watch", "--stop"]);
    assert!(!sandbox.store().exists());
}
