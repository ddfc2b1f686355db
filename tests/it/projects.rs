//! Which folders are one project.

use std::fs;

use crate::sandbox::{Sandbox, files_in};

#[test]
fn folders_with_like_names_never_mix() {
    let user = Sandbox::new();
    let names = ["one/api", "two/api", "a-b/c", "a/b-c"];
    let folders = [user.repo(names[0]), user.repo(names[1]), user.folder(names[2]), user.folder(names[3])];
    folders.iter().zip(names).for_each(|(folder, name)| _ = folder.ok(&["note", name]));
    folders.iter().zip(names).for_each(|(folder, name)| assert_eq!(folder.texts(&["list"]), [name]));
}

#[test]
fn private_entries_outlive_a_worktree_and_a_move() {
    let user = Sandbox::new();
    let repo = user.repo("app");
    repo.commit("start");
    repo.git(&["worktree", "add", "-q", "../tree"]);
    user.folder("tree").sub("src").ok(&["note", "from the worktree"]);
    repo.git(&["worktree", "remove", "../tree"]);
    fs::rename(&repo.path, user.root.join("moved")).unwrap();
    assert_eq!(user.folder("moved").texts(&["list"]), ["from the worktree"]);
    assert!(user.repo("app").texts(&["list"]).is_empty());
}

#[test]
fn a_project_is_the_same_after_git_init_a_remote_and_a_second_clone() {
    let user = Sandbox::new();
    let first = user.folder("app");
    first.ok(&["note", "before git"]);
    first.git(&["init", "-q"]);
    first.git(&["remote", "add", "origin", "git@forge.example:shop/app.git"]);
    let second = user.repo("clone");
    second.git(&["remote", "add", "origin", "https://forge.example/shop/app"]);
    second.ok(&["note", "from the clone"]);
    for repo in [first, second] {
        assert_eq!(repo.texts(&["list"]), ["from the clone", "before git"]);
    }
}

#[test]
fn a_submodule_is_its_own_project() {
    let user = Sandbox::new();
    let (outer, library) = (user.repo("outer"), user.repo("library"));
    library.commit("start");
    outer.git(&["-c", "protocol.file.allow=always", "submodule", "add", "-q", "../library", "lib"]);
    outer.ok(&["note", "outer"]);
    outer.sub("lib").ok(&["note", "inner"]);
    assert_eq!(
        (outer.texts(&["list"]), outer.sub("lib").texts(&["list"])),
        (vec!["outer".into()], vec!["inner".into()])
    );
}

#[test]
fn a_command_in_a_subfolder_creates_nothing_there() {
    let user = Sandbox::new();
    let without_git = user.folder("plain");
    without_git.lock_cargo(&[]);
    for project in [user.repo("app"), without_git] {
        let deep = project.sub("src/deep");
        for command in [&["context"][..], &["init"], &["note", "x"], &["inject"]] {
            deep.ok(command);
        }
        assert!(files_in(&project.path.join("src")).is_empty() && project.has(".stacklore/events"));
    }
}

#[test]
fn a_home_folder_is_not_crawled_and_its_dotfiles_repo_is_no_project() {
    let user = Sandbox::new();
    let home = user.repo("home");
    home.sub("one").lock_cargo(&[("axum", "0.8.4")]);
    home.sub("one").ok(&["note", "in one"]);
    assert!(home.sub("two").texts(&["list"]).is_empty());
    assert_eq!(home.json(&["detect"])["packages"], serde_json::json!([]));
    assert!(home.fails(&["init"]).contains("inside a project"));
}

#[test]
fn repos_that_start_from_one_template_part_when_they_get_their_own_remotes() {
    let user = Sandbox::new();
    let repos = ["shop", "blog"].map(|name| {
        let repo = user.repo(name);
        repo.git(&["remote", "add", "origin", "https://forge.example/me/template"]);
        repo.ok(&["note", &format!("{name} before")]);
        repo.git(&["remote", "set-url", "origin", &format!("https://forge.example/me/{name}")]);
        repo.ok(&["note", &format!("{name} after")]);
        repo
    });
    let copy = user.repo("copy");
    copy.write(".git/stacklore-id", repos[0].read(".git/stacklore-id"));
    copy.git(&["remote", "add", "origin", "https://forge.example/me/copy"]);
    copy.ok(&["note", "in the copy"]);
    assert_eq!(repos[0].texts(&["list"]), ["shop after", "shop before"]);
    assert_eq!(repos[1].texts(&["list"]), ["blog after", "blog before"]);
    assert_eq!(copy.texts(&["list"]), ["in the copy"]);
}

#[test]
fn projects_are_listed_linked_and_pruned() {
    let user = Sandbox::new();
    let (api, old, empty) =
        (user.cargo_repo("api", &[("axum", "0.8.4")]), user.repo("old"), user.repo("empty"));
    api.ok(&["init"]);
    api.ok(&["note", "shared"]);
    old.ok(&["note", "from the old folder"]);
    empty.ok(&["add", "For every project", "--global"]);
    let names = |args: &[&str]| {
        let projects = api.json(args)["projects"].take();
        projects
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["name"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(names(&["projects"]), ["api", "empty", "old"]);
    let listed = &api.json(&["projects"])["projects"][0];
    assert_eq!(
        (&listed["repo"], &listed["private"], &listed["current"]),
        (&1.into(), &0.into(), &true.into())
    );
    assert!(listed["stacks"].as_array().unwrap().contains(&"axum 0.8.4".into()), "{listed}");

    assert_eq!(names(&["projects", "prune", "--dry-run"]), ["empty"]);
    assert_eq!(names(&["projects", "prune"]), ["empty"]);
    assert_eq!(names(&["projects"]), ["api", "old"]);
    assert_eq!(empty.texts(&["list"]), ["For every project"]);

    assert!(api.with_env("CLAUDECODE", 1).fails(&["projects", "link", "old"]).contains("only a person"));
    assert!(api.fails(&["projects", "link", "nowhere"]).contains("neither"));
    assert_eq!(names(&["projects", "link", "old"]), ["api"]);
    api.ok(&["note", "from the new folder", "--private"]);
    for folder in [&api, &old] {
        assert_eq!(
            folder.texts(&["list", "--layer", "private"]),
            ["from the new folder", "from the old folder"]
        );
    }
    assert_eq!(names(&["projects", "unlink", "old", "api"]), ["api", "old"]);
    assert_eq!(old.texts(&["list", "--layer", "private"]), ["from the old folder"]);
}

#[test]
fn a_project_with_only_a_mute_or_a_forgotten_entry_is_not_empty() {
    let user = Sandbox::new();
    let (muting, forgetting) = (user.repo("muting"), user.repo("forgetting"));
    muting.ok(&["mute", &muting.id(&["add", "Noise", "--global"])]);
    let forgotten = forgetting.id(&["note", "Gone for now"]);
    forgetting.ok(&["forget", &forgotten]);
    assert!(muting.ok(&["projects", "prune"]).contains("Pruned 0"));
    assert!(muting.texts(&["list"]).is_empty());
    assert_eq!(forgetting.json(&["restore", &forgotten])["text"], "Gone for now");
}
