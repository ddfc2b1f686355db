//! A purge that is killed at any step is finished by the next run. The kills need `strace`.

use std::path::PathBuf;

use crate::sandbox::{BINARY, Folder, Run, Sandbox, can_trace, files_holding, files_in};

const TEXT: &str = "zebrafish";

/// A lesson that is in the store, its backups, the cache, the overlay and the block, and has an attachment.
fn with_lesson() -> (Sandbox, Folder, String) {
    let user = Sandbox::new();
    let repo = user.cargo_repo("app", &[("axum", "0.8.4")]);
    repo.ok(&["init"]);
    let id = repo.id(&["add", TEXT, "--scope", "axum"]);
    repo.ok(&["add", "kept", "--repo"]);
    let picture =
        user.folder("pictures").write("a.png", [b"\x89PNG\r\n\x1a\n", TEXT.as_bytes()].concat()).path.clone();
    repo.ok(&["attach", &id, picture.join("a.png").to_str().unwrap()]);
    std::fs::remove_dir_all(picture).unwrap();
    repo.ok(&["inject"]);
    repo.ok(&["context"]);
    (user, repo, id)
}

/// Kills the purge before each of these system calls in turn, and returns how many kills there were.
fn kill_at_each(calls: &str) -> usize {
    let (user, repo, id) = with_lesson();
    let outside = user.folder("");
    let sh = |script: &str| _ = Run::of(outside.program("sh").args(["-ec", script]), b"").ok();
    let saved = tempfile::tempdir().unwrap();
    sh(&format!("cp -a store app {}", saved.path().display()));
    let work_files = || {
        let mut files = files_in(&repo.path);
        files
            .retain(|it| !it.starts_with(repo.path.join(".git")) && it.extension() != Some("jsonl".as_ref()));
        files
    };
    let (before, mut kills) = (work_files(), 0);
    for call in calls.split(' ') {
        for step in 1.. {
            sh(&format!("rm -r store app; cp -a {}/. .", saved.path().display()));
            let (trace, inject) =
                (format!("trace=?{call}"), format!("inject=?{call}:signal=KILL:when={step}"));
            let mut purge = repo.program("strace");
            purge.args(["-o", "/dev/null", "-e", &trace, "-e", &inject, BINARY, "forget", "--purge", &id]);
            let purge = Run::of(&mut purge, b"");
            if purge.code.is_some() {
                purge.ok();
                break;
            }
            kills += 1;
            let at = format!("{call} {step}");
            assert_eq!(work_files(), before, "{at}");
            let is_reported = outside.run(&["doctor"]).stdout.contains("a purge is unfinished");
            // Any command finishes it, in any folder.
            let next = outside.run(&["list", "--all"]).ok();
            assert_eq!(next.stderr.contains("Finished a purge"), is_reported, "{at}: {next:?}");
            if next.stdout.contains(TEXT) {
                assert!(
                    !is_reported && repo.read("AGENTS.md").contains(TEXT),
                    "{at}: it should not have begun"
                );
                repo.ok(&["forget", "--purge", &id]);
            }
            assert_eq!(files_holding(&user.root, TEXT), Vec::<PathBuf>::new(), "{at}");
            assert_eq!(repo.texts(&["context"]), ["kept"], "{at}");
            assert_eq!(repo.store_health(&["doctor"]), "ok", "{at}");
        }
    }
    kills
}

#[test]
fn a_purge_that_is_killed_before_any_sync_or_rename_is_finished() {
    assert!(!can_trace() || kill_at_each("fsync fdatasync rename renameat renameat2") >= 15);
}

#[test]
fn a_killed_purge_whose_repo_has_moved_is_finished_there_or_says_where_to_finish_it() {
    for next_folder in ["moved", "outside"].into_iter().filter(|_| can_trace()) {
        let (user, repo, id) = with_lesson();
        let mut purge = repo.program("strace");
        // The second sync is the first one after the purge is recorded.
        purge.args([
            "-o",
            "/dev/null",
            "-e",
            "inject=fsync:signal=KILL:when=2",
            BINARY,
            "forget",
            "--purge",
            &id,
        ]);
        assert_eq!(Run::of(&mut purge, b"").code, None);
        std::fs::rename(&repo.path, user.root.join("moved")).unwrap();
        user.folder("outside").hook("claude", "one", serde_json::json!({"hook_event_name": "SessionEnd"}));
        let said = user.folder(next_folder).run(&["list"]).ok().stderr;
        assert!(said.contains(&format!("run `stacklore forget --purge {}` in it", &id[..8])), "{said}");
        if next_folder == "outside" {
            user.folder("moved").ok(&["forget", "--purge", &id[..8]]);
        }
        assert_eq!(files_holding(&user.root, TEXT), Vec::<PathBuf>::new(), "{next_folder}");
    }
}

#[test]
#[ignore = "a long run"]
fn a_purge_that_is_killed_before_any_other_change_to_a_file_is_finished() {
    let calls = "write pwrite64 writev pwritev ftruncate unlink unlinkat mkdir mkdirat flock fchmod";
    assert!(!can_trace() || kill_at_each(calls) >= 30);
}
