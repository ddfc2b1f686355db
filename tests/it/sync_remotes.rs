//! Which repositories `sync` works with, and which it refuses.

use crate::sandbox::Sandbox;
use crate::sync::{bare_remote, history, sync, url};

#[test]
fn it_works_whatever_the_users_git_settings_and_the_remotes_hash() {
    let (machines, remotes) =
        ([Sandbox::new(), Sandbox::new()], [bare_remote(), Sandbox::new().folder("r.git")]);
    remotes[1].git(&["init", "-q", "--bare", "--object-format=sha256"]);
    let config = "[push]\ngpgSign = true\npushOption = ci.skip\n[init]\ndefaultObjectFormat = sha256\n";
    machines[0].folder("home").write(".gitconfig", config);
    let [a, b] = [0, 1].map(|at| machines[at].folder("here"));
    for (step, remote) in [&remotes[0], &remotes[1], &remotes[0]].into_iter().enumerate() {
        a.ok(&["add", &format!("From a {step}"), "--global"]);
        b.ok(&["add", &format!("From b {step}"), "--global"]);
        [&a, &b, &a].iter().for_each(|it| _ = it.ok(&["sync", url(remote)]));
        assert_eq!([a.texts(&["list"]).len(), b.texts(&["list"]).len()], [2 * step + 2; 2]);
    }
}

#[test]
fn a_projects_origin_or_folder_is_refused_and_a_clone_of_the_remote_is_no_project() {
    let (user, team, own) = (Sandbox::new(), bare_remote(), bare_remote());
    let (shop, elsewhere) = (user.repo("shop"), user.folder("elsewhere"));
    shop.git(&["remote", "add", "origin", url(&team)]);
    shop.ok(&["note", "Mine alone"]);
    user.repo("fresh").write(".stacklore/config.toml", "");
    let as_url = format!("file://{}/", url(&team));
    let places =
        [url(&team), url(&team).trim_end_matches(".git"), &as_url, "../shop", "../shop/.git", "../fresh"];
    for (folder, place) in places.map(|it| (&elsewhere, it)).into_iter().chain([(&shop, ".")]) {
        let said = folder.fails(&["sync", place]);
        assert!(said.contains("repository of the project") && said.contains("empty private"), "{said}");
    }
    assert_eq!([history(&team), history(&shop)], ["", ""]);

    shop.ok(&["sync", url(&own)]);
    for user in [user, Sandbox::new()] {
        user.folder("").git(&["clone", "-q", "-b", "stacklore", url(&own), "lore"]);
        let clone = user.folder("lore");
        clone.ok(&["note", "In the clone"]);
        clone.ok(&["sync", url(&own)]);
        sync(&[&clone]);
    }
}
