//! `import --from` for DevMind, claude-project-memory, forgemind and Markdown.

use std::fs;

use rusqlite::Connection;
use serde_json::json;

use crate::import_projectmem::{counts, entry};
use crate::sandbox::{Sandbox, files_holding, files_in};

#[test]
fn devmind_is_read_with_its_write_ahead_log_and_each_record_goes_to_its_project() {
    let sandbox = Sandbox::new();
    let (repo, other, home) = (sandbox.repo("api"), sandbox.repo("web"), sandbox.folder("home/.devmind"));
    repo.ok(&["init"]);
    other.ok(&["init"]);
    let (here, there) = (repo.path.display(), other.path.display());
    let database = Connection::open(home.path.join("memory.db")).unwrap();
    let rows = format!(
        r#"PRAGMA journal_mode = WAL;
        CREATE TABLE projects (id, path);
        CREATE TABLE sessions (id, project_id);
        CREATE TABLE contexts (id, session_id, type, content, metadata);
        CREATE TABLE context_files (context_id, file_path, line_ranges);
        CREATE TABLE relationships (from_context_id, to_context_id, type);
        INSERT INTO projects VALUES ('a', '{here}'), ('b', '{there}'), ('c', '{here}-gone');
        INSERT INTO sessions VALUES ('sa', 'a'), ('sb', 'b'), ('sc', 'c');
        INSERT INTO contexts VALUES
            ('1', 'sa', 'bug_fix', 'Release the connection', '{{"memory_source": "auto_remember"}}'),
            ('2', 'sa', 'error', 'Pool runs dry', '{{"memory_source": "user_explicit"}}'),
            ('3', 'sb', 'learning', 'Only VITE_ variables show', '{{"memory_source": "user_explicit"}}'),
            ('4', 'sc', 'design', 'One queue', NULL), ('5', 'sa', 'conversation', 'please hurry', NULL);
        INSERT INTO context_files VALUES ('1', '{here}/src/db.rs', '[[5, 9]]');
        INSERT INTO relationships VALUES ('1', '2', 'fixes');"#
    );
    database.execute_batch(&rows).unwrap();
    let bytes =
        || files_in(&home.path).into_iter().map(|file| (fs::read(&file).unwrap(), file)).collect::<Vec<_>>();
    let before = bytes();
    assert!(!files_holding(&home.path, "Pool runs dry").contains(&home.path.join("memory.db")));

    let report = repo.json(&["import", "--from", "devmind"]);
    assert_eq!(counts(&report), [3, 0, 0, 2]);
    assert!(bytes() == before);
    let (issue, fix) = (entry(&repo, &report, "Pool"), entry(&repo, &report, "Release"));
    assert_eq!(
        [&issue["layer"], &fix["layer"], &fix["issue"]],
        [&json!("repo"), &json!("private"), &issue["id"]]
    );
    assert_eq!(fix["files"], json!(["src/db.rs:5"]));
    assert_eq!(repo.texts(&["list"]).len(), 2);
    assert_eq!(other.texts(&["list", "--layer", "private"]), ["Only VITE_ variables show"]);
    assert!(!report.to_string().contains("hurry") && report.to_string().contains("--was"));

    let moved = sandbox.repo("moved");
    let report = moved.json(&["import", "--from", "devmind", "--was", &format!("{here}-gone")]);
    assert_eq!((counts(&report), moved.texts(&["list"])), ([1, 0, 3, 1], vec!["One queue".to_owned()]));
}

#[test]
fn claude_project_memory_gives_each_record_once_whatever_branches_repeat_it() {
    let sandbox = Sandbox::new();
    let (repo, data) = (sandbox.repo("api"), sandbox.folder("home/.claude-project-memory/data"));
    data.write("a.json", include_str!("../fixtures/import/claude-project-memory.json"))
        .write("a-agents.json", "{}");
    repo.ok(&["init"]);
    let import = ["import", "--from", "claude-project-memory", "--was", "/home/dev/code/orders-api"];
    let report = repo.json(&import);
    assert_eq!(counts(&report), [11, 0, 0, 0]);
    assert_eq!(entry(&repo, &report, "Pool runs")["state"], "fixed");
    assert_eq!(entry(&repo, &report, "CORS")["state"], "open");
    for (kind, text) in
        [("task", "Write a load test"), ("plan", "Ship order cancellation"), ("bookmark", "Route table")]
    {
        assert_eq!(repo.texts(&["list", "--layer", "private", "--kind", kind]), [text]);
    }
    data.write("b.json", "{\"projectPath\": ");
    assert_eq!(counts(&repo.json(&import)), [0, 0, 11, 1]);
}

#[test]
fn forgemind_keeps_its_statuses_and_leaves_its_prompts() {
    let sandbox = Sandbox::new();
    let (repo, home) = (sandbox.repo("api"), sandbox.folder("home/.forgemind"));
    let here = repo.path.display();
    let rows = format!(
        r#"CREATE TABLE entries (id, kind, project, text, status, created_at);
        CREATE TABLE history (id, project, title, summary, prompts);
        CREATE TABLE documents (id, project, kind, title, status, body, fields, supersedes, superseded_by);
        INSERT INTO entries VALUES ('1', 'convention', NULL, 'Reversible migrations', 'approved', 86400000),
            ('2', 'lesson', '{here}', 'Restart it', 'rejected', 0), ('3', 'pattern', '{here}', 'One error', 'proposed', 0);
        INSERT INTO history VALUES ('4', '{here}', 'please hurry…', 'Braces worked', '["please hurry up"]');
        INSERT INTO documents VALUES ('5', '{here}', 'adr', 'Use diesel', 'superseded', '', '{{}}', NULL, '6'),
            ('6', '{here}', 'adr', 'Use sqlx', 'accepted', '', '{{}}', '5', NULL),
            ('7', '{here}', 'recipe', 'Find a leak', 'recorded', 'please hurry', '{{"prompts": ["please hurry"]}}', NULL, NULL);"#
    );
    Connection::open(home.path.join("brain.sqlite")).unwrap().execute_batch(&rows).unwrap();
    let report = repo.json(&["import", "--from", "forgemind"]);
    assert_eq!(counts(&report), [5, 1, 0, 1]);
    assert!(report["notices"][0].as_str().unwrap().contains("unverified"));
    let lesson = entry(&repo, &report, "Reversible");
    assert_eq!([&lesson["layer"], &lesson["created"]], ["global", "1970-01-02T00:00:00.000Z"]);
    assert_eq!(entry(&repo, &report, "Use diesel")["status"], "superseded");
    assert!(files_holding(&sandbox.store(), "hurry").is_empty());
    let wrong =
        repo.fails(&["import", "--from", "devmind", home.path.join("brain.sqlite").to_str().unwrap()]);
    assert!(wrong.contains("is not devmind data"), "{wrong}");
}

#[test]
fn bullets_become_proposals_but_for_code_and_our_own_block() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("api");
    let rules = "# Style\n\n- Use `just`,\n  never make\n  - also in CI\n- [ ] Ship\n\n```\n- code\n```\n\n1. No unwrap\n";
    repo.write("AGENTS.md", rules).ok(&["init"]);
    repo.ok(&["decision", "Sessions live in Postgres"]);
    repo.ok(&["inject"]);
    let bridge = "<!-- >>> projectmem bridge >>> -->\n- Call pjm\n<!-- <<< projectmem bridge <<< -->";
    repo.write("AGENTS.md", format!("{}\n{bridge}\n* Small commits\n", repo.read("AGENTS.md")));
    assert!(repo.read("AGENTS.md").contains("Postgres"));

    let report = repo.json(&["import", "--from", "markdown"]);
    assert_eq!(counts(&report), [0, 3, 0, 2]);
    let first = entry(&repo, &report, "Use");
    assert_eq!([&first["text"], &first["body"]], ["Use `just`, never make", "- also in CI"]);
    assert!(!repo.ok(&["context"]).contains("never make"));
    repo.ok(&["approve", first["id"].as_str().unwrap()]);
    repo.ok(&["reject", entry(&repo, &report, "No unwrap")["id"].as_str().unwrap()]);
    assert!(repo.ok(&["context"]).contains("never make"));
    assert_eq!(counts(&repo.json(&["import", "--from", "markdown"])), [0, 0, 2, 3]);
}

#[test]
fn a_bullet_arrives_whole_and_one_lead_with_two_bodies_is_two_lessons() {
    let repo = Sandbox::new().repo("api");
    let rules = [
        "## A\n- Never:\n  - push main\n## B\n- Never:\n  - drop tables\n- Never:\n  - drop tables\n",
        "- Never write `<!-- stacklore:begin -->` by hand\n- Coverage must stay above\n  80. Run the check first.\n\n",
        "> - Quoted and\n>   **wrapped**\n>   - nested\n> - Next\n\n> > - Deep\n> >   down\n",
    ];
    let report = repo.write("AGENTS.md", rules.concat()).json(&["import", "--from", "markdown"]);
    assert_eq!(counts(&report), [0, 7, 1, 0]);
    let proposed = report["records"].as_array().unwrap().iter().filter(|it| it["result"] == "proposed");
    let approved = proposed.map(|it| it["ids"][0].as_str().unwrap()).map(|id| {
        repo.ok(&["approve", id]);
        repo.json(&["show", id])
    });
    assert_eq!(
        serde_json::Value::from_iter(approved.map(|it| json!([it["text"], it["body"]]))),
        json!([
            ["Never:", "- push main"],
            ["Never:", "- drop tables"],
            ["Never write `<!-- stacklore:begin -->` by hand", null],
            ["Coverage must stay above 80. Run the check first.", null],
            ["Quoted and **wrapped**", "- nested"],
            ["Next", null],
            ["Deep down", null],
        ])
    );
    assert_eq!(repo.texts(&["list"]).len(), 7);
    assert_eq!(counts(&repo.json(&["import", "--from", "markdown"])), [0, 0, 8, 0]);
}

#[test]
fn an_import_warns_of_a_bad_line_in_the_overlay() {
    let repo = Sandbox::new().repo("api");
    repo.write("AGENTS.md", "- Use `just`, never make\n").ok(&["init"]);
    repo.write(".stacklore/events/2026-01/merged.jsonl", "<<<<<<< HEAD\n");
    let run = repo.run(&["import", "--from", "markdown"]);
    assert!(run.code == Some(0) && run.stderr.contains("merged.jsonl:1"), "{run:?}");
}
