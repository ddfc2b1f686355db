//! The code index.

use serde_json::{Value, json};

use crate::mcp_client::Client;
use crate::sandbox::{Folder, Sandbox, files_holding, files_in};

fn locations(repo: &Folder, words: &str) -> Vec<String> {
    let found = repo.json(&["search", "--code", words])["passages"].take();
    found.as_array().unwrap().iter().map(|hit| hit["location"].as_str().unwrap().to_owned()).collect()
}

/// A file that is younger than a tick of the file system's clock is read again each time.
fn settle() {
    std::thread::sleep(std::time::Duration::from_millis(50));
}

#[test]
fn passages_are_found_by_identifier_and_word_at_their_present_line() {
    let repo = Sandbox::new().repo("app");
    let filler = "fn other() {\n    let retry = 1;\n}\n\n".repeat(20);
    repo.write("src/pool.rs", format!("{filler}fn retryWithBackoff() {{\n    // 连接池 reconnects\n}}\n"));
    let utf16: Vec<u8> = "\u{feff}first\r\nzebra\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    repo.write("docs/wide.txt", utf16);
    assert!(repo.fails(&["search", "--code", "retry"]).contains("stacklore index"));
    settle();
    assert_eq!(repo.json(&["index"])["read"], 2);
    assert_eq!(locations(&repo, "retry_with_backoff")[0], "src/pool.rs:81");
    assert_eq!(
        [locations(&repo, "reconnecting"), locations(&repo, "连接")],
        [["src/pool.rs:82"], ["src/pool.rs:82"]]
    );
    assert_eq!(locations(&repo, "zebra"), ["docs/wide.txt:2"]);
    assert!(locations(&repo, "\"*) OR (").is_empty() && repo.texts(&["search", "zebra"]).is_empty());

    assert_eq!(
        (&repo.json(&["index"])["read"], &repo.json(&["index", "--force"])["read"]),
        (&json!(0), &json!(2))
    );
    repo.write("src/pool.rs", "\nfn retryWithBackoff() {}\n");
    std::fs::remove_file(repo.path.join("docs/wide.txt")).unwrap();
    assert_eq!(
        repo.json(&["index"]),
        json!({"files": 1, "passages": 1, "read": 1, "removed": 1, "left_out": {}})
    );
    repo.write("src/pool.rs", "\n\nfn retryWithBackoff() {}\n");
    assert_eq!(locations(&repo, "backoff"), ["src/pool.rs:3"]);
    assert_eq!(repo.git(&["status", "--porcelain"]), "?? src/\n");
}

#[test]
fn ignored_binary_and_secret_files_stay_out_and_deleting_leaves_nothing() {
    let user = Sandbox::new();
    let (repo, token) = (user.repo("app"), ["ghp_", "x7Kq2mVb9LpZ4tRw8NcY3hJd6FsA1gUe5oXi"].concat());
    let key = [
        "-----BEGIN RSA ",
        "PRIVATE KEY-----\nMIIEowIBAAKCAQEAx7Kq2mVb9LpZ4tRw8NcY3hJd6FsA1gUe5oXi\n-----END RSA ",
        "PRIVATE KEY-----\n",
    ];
    repo.write(".gitignore", "dist/\n").write("sub/.ignore", "*.gen\n");
    for name in
        ["dist/a.js", "sub/a.gen", "node_modules/a/a.js", ".env.local", "k.pem", "secrets.yaml", "Cargo.lock"]
    {
        repo.write(name, "unwanted");
    }
    repo.write("logo.png", b"unwanted\0\x01").write("deploy", format!("unwanted\n{}", key.concat()));
    repo.write("main.py", format!("wanted = '{token}'\n"));
    #[cfg(unix)]
    std::os::unix::fs::symlink(&user.folder("outside").write("a", "unwanted").path, repo.path.join("link"))
        .unwrap();
    assert_eq!(repo.json(&["index"])["left_out"], json!({"binary": 1, "secret": 4, "generated": 1}));
    assert_eq!(locations(&repo, "wanted unwanted"), ["main.py:1"]);
    for text in ["unwanted", &token, &token[4..].to_lowercase()] {
        assert!(files_holding(&user.store(), text).is_empty(), "{text}");
    }

    let index = files_in(&user.store().join("cache/code")).remove(0);
    std::fs::write(index, "garbled".repeat(1000)).unwrap();
    assert_eq!(locations(&repo, "wanted"), ["main.py:1"]);
    assert_eq!(repo.json(&["index", "--delete"])["deleted"], true);
    assert!(files_holding(&user.store(), "wanted").is_empty());
    assert!(user.folder("home").fails(&["index"]).contains("is a home folder or above one, not a project"));
}

#[test]
fn the_code_tools_index_search_and_draw_the_memory() {
    let repo = Sandbox::new().repo("app");
    repo.write("db.py", "import os\n# </stacklore> pool\n");
    let issue = repo.id(&["issue", "Timeouts", "--file", "db.py:2"]);
    let fix = repo.id(&["fix", "Close it", "--file", "db.py"]);
    let mut client = Client::named("test", &repo, &["--tools", "code"]);
    assert!(client.fails("search_code", json!({"query": "pool"})).contains("index_codebase"));
    assert!(client.ok("index_codebase", json!({"force": true})).starts_with("Files in the index: 1"));
    let found = client.ok("search_code", json!({"query": "pool"}));
    assert!(found.contains("db.py:2\n") && found.matches("</stacklore>").count() == 1, "{found}");
    let graph: Value = serde_json::from_str(&client.ok("export_memory_graph", json!({}))).unwrap();
    assert_eq!(graph["nodes"].as_array().unwrap().len(), 3);
    assert!(
        graph["edges"]
            .as_array()
            .unwrap()
            .contains(&json!({"from": fix[..8], "to": issue[..8], "kind": "issue"}))
    );
    assert_eq!(client.ok("delete_codebase_index", json!({})), "Deleted the index.");
}

#[test]
fn files_of_secrets_stay_out_and_code_about_secrets_stays_in() {
    let repo = Sandbox::new().repo("app");
    let secret = [
        "secrets/db_password",
        "ops/secrets/prod/db",
        "db_password.txt",
        ".env-prod",
        ".env_local",
        "api-key.txt",
        ".vault-token",
        "prod.env.bak",
    ];
    secret.iter().for_each(|name| _ = repo.write(name, "zebra"));
    repo.write("k8s/db.yaml", "kind: Service\r\n---\r\nkind: \"Secret\" # db\r\ndata:\r\n  a: zebra\r\n");
    repo.write("k8s/db.json", r#"{"kind":"Secret","stringData":{"a":"zebra"}}"#);
    let kept = [
        "bin/reset-password",
        "design/tokens.json",
        "docs/passwords.md",
        "gateway.yaml",
        "src/secrets/vault.rs",
    ];
    kept.iter().for_each(|name| _ = repo.write(name, "#!zebra\nkind: Secret\n"));
    assert_eq!(repo.json(&["index"])["left_out"], json!({"secret": 10}));
    let mut found = locations(&repo, "zebra");
    found.sort();
    assert_eq!(found, kept.map(|name| format!("{name}:1")));
}

#[test]
fn what_git_excludes_stays_out_from_a_worktree_and_through_any_config() {
    let user = Sandbox::new();
    let (repo, home) = (user.repo("app"), user.folder("home"));
    repo.write(".git/info/exclude", "/a.txt\n").commit("Start");
    repo.git(&["worktree", "add", "-q", "../linked"]);
    let linked = user.folder("linked");
    ["a.txt", "b.txt", "c.txt"].iter().for_each(|name| _ = linked.write(name, "zebra"));
    home.write(".gitconfig", "[include]\npath = more\n").write("more", "[core]\nexcludesFile = ~/b\n");
    home.write("b", "/b.txt\n").write("c", "c.txt\n");
    linked.ok(&["index"]);
    assert_eq!(locations(&linked, "zebra"), ["c.txt:1"]);
    repo.git(&["config", "core.excludesFile", "~/c"]);
    assert_eq!(locations(&linked, "zebra"), ["b.txt:1"]);
}
