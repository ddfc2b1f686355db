//! Files as people really save them read as clean ones do.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::sandbox::{Folder, Sandbox, files_in};

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

type Save = fn(&str) -> Vec<u8>;

const WAYS: [(&str, Save); 6] = [
    ("a byte-order mark", |text| format!("\u{feff}{text}").into()),
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("UTF-16 from PowerShell", |text| {
        utf16(&format!("\u{feff}{}", text.replace('\n', "\r\n")), u16::to_le_bytes)
    }),
    ("big-endian UTF-16", |text| utf16(&format!("\u{feff}{text}"), u16::to_be_bytes)),
    ("blank lines", |text| format!("\n\n{text}\n\n").into()),
    ("no final newline", |text| text.trim_end().into()),
];

/// Checks that `observe` gives the same however `files` are saved, and returns that.
fn same_every_way(files: &[(String, String)], observe: impl Fn(&Folder) -> Value) -> Value {
    let saved = |save: Save| {
        let repo = Sandbox::new().folder("café");
        files.iter().for_each(|(name, text)| _ = repo.write(name, save(text)));
        observe(&repo)
    };
    let clean = saved(|text| text.into());
    WAYS.into_iter().for_each(|(way, save)| assert_eq!(saved(save), clean, "{way}: {}", files[0].0));
    clean
}

fn owned(files: &[(&str, &str)]) -> Vec<(String, String)> {
    files.iter().map(|&(name, text)| (name.to_owned(), text.to_owned())).collect()
}

fn detection(repo: &Folder) -> Value {
    let run = repo.run(&["detect", "--json"]).ok();
    json!([run.stdout, run.stderr.lines().count()])
}

#[test]
fn every_manifest_and_lockfile_gives_the_same_stack() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/manifests");
    let cases: Vec<_> = fs::read_dir(fixtures).unwrap().flatten().filter(|it| it.path().is_dir()).collect();
    assert!(!cases.is_empty());
    for case in cases {
        let text = |path: std::path::PathBuf| {
            let name = path.strip_prefix(case.path().join("repo")).ok()?.to_str()?.replace("stored__", "");
            Some((name, fs::read_to_string(&path).ok().filter(|text| !text.starts_with('\u{feff}'))?))
        };
        let stack = same_every_way(
            &files_in(&case.path()).into_iter().filter_map(text).collect::<Vec<_>>(),
            detection,
        );
        assert!(stack.to_string().contains("ecosystem"));
    }
}

#[test]
fn pins_ignore_files_and_the_repos_config_give_the_same_stack() {
    let files = owned(&[
        ("package.json", "{\"description\": \"café\", \"dependencies\": {\"react\": \"19\"}}\n"),
        ("requirements.txt", "# déjà vu\nhttpx==0.28.1\n"),
        (".nvmrc", "22.1.0\n"),
        (".python-version", "3.12.1\n"),
        (".gitignore", "généré\n"),
        (".stacklore/config.toml", "exclude = [\"légué\"]\n"),
        ("généré/requirements.txt", "unwanted==1\n"),
        ("légué/requirements.txt", "unwanted==1\n"),
    ]);
    let stack = same_every_way(&files, detection).to_string();
    assert!(
        ["22.1.0", "3.12.1", "0.28.1"].iter().all(|it| stack.contains(it)) && !stack.contains("unwanted")
    );
}

#[test]
fn an_overlay_an_import_and_the_users_config_give_the_same_entries() {
    let event = json!({"v": 1, "entry": "0000000000000001", "op": "add", "at": "2026-01-02T03:04:05.000Z",
        "by": "person", "set": {"text": "Un café"}});
    let files = owned(&[
        (".stacklore/events/2026-01/a.jsonl", &format!("{event}\n")),
        ("import.jsonl", "{\"text\": \"路由\"}\n{\"text\": \"naïve\"}\n"),
        ("../store/config.toml", "# à moi\nstarter = false\ntokens = 777\n"),
    ]);
    let seen = same_every_way(&files, |repo| {
        repo.ok(&["import", "import.jsonl"]);
        json!([repo.texts(&["list"]), repo.json(&["context"])["budget"]])
    });
    assert_eq!(seen, json!([["naïve", "路由", "Un café"], 777]));
}

#[test]
fn an_instruction_file_keeps_its_bytes_through_init_and_uninstall() {
    for (way, save) in WAYS {
        let (repo, before) = (Sandbox::new().folder("app"), save("# Règles\n\n- Un café\n"));
        let bytes = || fs::read(repo.path.join("AGENTS.md")).unwrap();
        repo.write("AGENTS.md", &before).ok(&["init"]);
        assert!(bytes().starts_with(&before) && bytes().len() > before.len(), "{way}");
        repo.ok(&["inject", "--check"]);
        repo.ok(&["uninstall", "--project"]);
        assert_eq!(bytes(), before, "{way}");
    }
}

#[test]
fn utf16_without_a_byte_order_mark_is_refused_by_name_and_left_alone() {
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        for (name, text, command) in [
            ("requirements.txt", "httpx==0.28.1\n", &["detect"][..]),
            ("AGENTS.md", "# Rules\n", &["init"]),
            ("../store/config.toml", "tokens = 777\n", &["context"]),
            ("../home/.cursor/mcp.json", "{}\n", &["setup", "cursor"]),
        ] {
            let repo = Sandbox::new().folder("app");
            let run = repo.write(name, utf16(text, unit)).run(command);
            let (said, file) = (run.stdout + &run.stderr, name.rsplit('/').next().unwrap());
            let names_both = |line: &str| line.contains(file) && line.contains("without a byte-order mark");
            assert!(said.lines().any(names_both), "{name}: {said}");
            assert_eq!(fs::read(repo.path.join(name)).unwrap(), utf16(text, unit), "{name}");
        }
    }
}

#[test]
fn an_error_at_the_end_of_long_output_is_recalled_in_any_encoding() {
    let repo = Sandbox::new().folder("app");
    let error = "error: the widget frobnicator exploded in quux_handler\n";
    repo.write("error.txt", error).ok(&["add", "Oil it", "--error-file", "error.txt"]);
    for (way, save) in WAYS {
        let output = save(&("Start\n".to_owned() + &"正在编译一个很长的软件包名称\n".repeat(12_000) + error));
        assert!(repo.pipe(&["recall"], output).ok().stdout.contains("Oil it"), "{way}");
    }
}
