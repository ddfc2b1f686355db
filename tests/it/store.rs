//! The store under many writers, and from other releases.

use std::fs;
use std::process::Stdio;

use heed::types::Str;
use heed::{CommitOrAbort, EnvFlags, EnvOpenOptions};

use crate::sandbox::{BINARY, Sandbox};

/// Sets a key of the store's `meta` table, as another release would have.
#[allow(unsafe_code)]
fn set_meta(user: &Sandbox, key: &str, value: &str) {
    let mut options = EnvOpenOptions::new();
    // SAFETY: no other process is running in this sandbox.
    let env =
        unsafe { options.max_dbs(8).flags(EnvFlags::NO_SUB_DIR | EnvFlags::NO_LOCK).open(user.data_file()) }
            .unwrap();
    let set = env.create_databases_and_commit(env.write_txn().unwrap(), |opener, txn| {
        opener
            .create_database::<Str, Str>(txn, Some("meta"))?
            .put(txn, key, value)
            .map(CommitOrAbort::<(), ()>::Commit)
    });
    set.unwrap();
}

#[test]
fn every_acknowledged_write_is_there_though_writers_are_killed() {
    let user = Sandbox::new();
    let repo = user.repo("app");
    repo.ok(&["init"]);
    let write = |writer: u64| {
        let mut rng = fastrand::Rng::with_seed(writer);
        let acknowledged = (0..12).map(|n| format!("writer {writer} entry {n}")).filter(|text| {
            let layer = rng.choice(["--global", "--private", "--repo"]).unwrap();
            let mut child =
                repo.program(BINARY).args(["add", text, layer]).stdout(Stdio::null()).spawn().unwrap();
            if writer == 0 {
                std::thread::sleep(std::time::Duration::from_micros(rng.u64(..30_000)));
                child.kill().unwrap();
            }
            let succeeded = child.wait().unwrap().success();
            assert!(succeeded || writer == 0);
            succeeded
        });
        acknowledged.collect::<Vec<_>>()
    };
    let acknowledged: Vec<String> = std::thread::scope(|scope| {
        let writers: Vec<_> = (0..8).map(|writer| scope.spawn(move || write(writer))).collect();
        (0..10).for_each(|_| _ = repo.ok(&["context"]));
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    let stored = repo.texts(&["list", "--limit", "0"]);
    assert!(acknowledged.len() >= 7 * 12 && acknowledged.iter().all(|text| stored.contains(text)));
}

#[test]
fn a_store_from_a_newer_release_is_refused_by_name_and_untouched() {
    let user = Sandbox::new();
    let repo = user.repo("app");
    repo.ok(&["add", "kept", "--global"]);
    set_meta(&user, "format", "2");
    let before = fs::read(user.data_file()).unwrap();
    for command in [&["context"][..], &["add", "new", "--global"]] {
        assert!(repo.fails(command).contains("has format 2, from a newer release"));
    }
    assert!(fs::read(user.data_file()).unwrap() == before);
}

#[test]
fn an_index_from_another_release_is_rebuilt_from_the_events() {
    let user = Sandbox::new();
    let repo = user.repo("app");
    let id = repo.id(&["add", "kept", "--global"]);
    repo.ok(&["note", "private"]);
    repo.ok(&["confirm", &id]);
    let before = repo.json(&["list"]);
    set_meta(&user, "index", "0");
    assert_eq!(repo.id(&["add", "kept", "--global"]), id);
    set_meta(&user, "index", "0");
    assert_eq!(repo.texts(&["list"]), ["private", "kept"]);
    assert_eq!(repo.json(&["list"])["entries"][0], before["entries"][0]);
}

#[cfg(unix)]
#[test]
fn the_store_is_private_to_the_user() {
    use std::os::unix::fs::PermissionsExt;
    let user = Sandbox::fresh();
    user.repo("app").ok(&["add", "mine", "--global"]);
    for path in crate::sandbox::files_in(&user.store()).into_iter().chain([user.store()]) {
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}
