//! Limits refuse under a cap on memory, and below them cost grows no faster than the input.

use std::fs::File;

use serde_json::{Value, json};

use crate::clones::{add_event, write_overlay};
use crate::sandbox::{BINARY, Folder, Run, Sandbox};

const MIB: usize = 1 << 20;
const ERROR: &str = "error: the widget frobnicator exploded in quux_handler";

/// Runs a command with `mib` of address space. It must end by itself, and not by a panic.
fn capped(repo: &Folder, mib: usize, args: &[&str], stdin: impl AsRef<[u8]>) -> Run {
    let script = format!("ulimit -v {}; ulimit -t 60; exec \"$0\" \"$@\"", mib * 1024);
    let run = Run::of(repo.program("sh").args(["-c", &script, BINARY]).args(args), stdin.as_ref());
    assert!(matches!(run.code, Some(0..=2)), "{args:?}: {:?} {}", run.code, run.stderr);
    run
}

#[track_caller]
fn assert_says(repo: &Folder, args: &[&str], words: &str) {
    let stderr = capped(repo, 256, args, "").stderr;
    assert!(stderr.contains(words) && stderr.len() < 4096, "{args:?} should say {words}: {stderr:.600}");
}

#[test]
fn a_file_over_its_limit_is_refused_unread() {
    for (name, command, limit) in [
        ("Cargo.toml", &["detect"][..], "8 MiB"),
        ("package.json", &["detect"], "8 MiB"),
        ("requirements.txt", &["detect"], "8 MiB"),
        ("Cargo.lock", &["detect"], "128 MiB"),
        ("AGENTS.md", &["init"], "8 MiB"),
        (".stacklore/config.toml", &["inject"], "1 MiB"),
        (".stacklore/events/2026-01/a.jsonl", &["list"], "128 MiB"),
        ("a.jsonl", &["import", "a.jsonl"], "1 MiB"),
    ] {
        let repo = Sandbox::new().folder("app");
        repo.lock_cargo(&[]);
        File::create(repo.write(name, "").path.join(name)).unwrap().set_len(4 << 30).unwrap();
        assert_says(&repo, command, &format!("limit of {limit}"));
    }
}

#[test]
fn an_entry_over_a_limit_is_refused_from_an_import_and_an_overlay() {
    for (set, limit) in [
        (json!({"text": "é".repeat(4001)}), "4000"),
        (json!({"text": "a", "body": "b".repeat(65_537)}), "64 KiB"),
        (json!({"text": "a", "error": "c".repeat(MIB)}), "1 MiB"),
        (json!({"text": "a", "tags": (0..50_000).map(|n| n.to_string()).collect::<Vec<_>>()}), "256"),
        (json!({"text": "a", "files": (0..5_000).map(|n| n.to_string()).collect::<Vec<_>>()}), "256"),
    ] {
        let repo = Sandbox::new().folder("app");
        assert_says(repo.write("a.jsonl", set.to_string()), &["import", "a.jsonl"], limit);
        write_overlay(&repo, [add_event("0000000000000001", set)]);
        assert_says(&repo, &["list"], limit);
    }
}

#[test]
fn deep_nesting_is_refused_by_name() {
    let deep = format!("{}{}", "[".repeat(50_000), "]".repeat(50_000));
    for (name, text, command) in [
        ("package.json", format!("{{\"workspaces\": {deep}}}"), &["detect"][..]),
        ("package-lock.json", "{\"dependencies\": {\"a\": ".repeat(20_000), &["detect"]),
        ("bun.lock", format!("{{\"packages\": {{\"a\": {deep}}}}}"), &["detect"]),
        ("pnpm-workspace.yaml", format!("packages: {deep}"), &["detect"]),
        ("pnpm-workspace.yaml", format!("packages:\n{}a", "- ".repeat(50_000)), &["detect"]),
        ("Cargo.toml", format!("a = {deep}"), &["detect"]),
        ("pyproject.toml", format!("[{}a]", "a.".repeat(50_000)), &["detect"]),
        (".stacklore/config.toml", format!("a = {deep}"), &["inject"]),
        (".stacklore/events/a.jsonl", format!("{{\"set\": {deep}}}"), &["list"]),
        ("a.jsonl", format!("{{\"text\": {deep}}}"), &["import", "a.jsonl"]),
    ] {
        let repo = Sandbox::new().folder("app");
        assert_says(repo.write("package.json", "{}").write(name, text), command, &format!("{name}:"));
    }
    let repo = Sandbox::new().folder("app");
    assert_eq!(capped(&repo, 256, &["hook", "claude"], format!("{{\"a\": {deep}}}")).ok().stdout, "");
    repo.write("AGENTS.md", format!("{}a\n{deep}\n", "> ".repeat(50_000)));
    capped(&repo, 256, &["init"], "").ok();
}

#[test]
fn yaml_aliases_cannot_multiply() {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(10));
    let many = format!("a0: &a0 [x]\n{}packages: *a12\n", (1..=12).map(level).collect::<String>());
    let long = format!(
        "a: &a {}\nb: &b [{}]\npackages: [{}]\n",
        "x".repeat(MIB / 4),
        "*a,".repeat(40),
        "*b,".repeat(40)
    );
    for bomb in [many, long] {
        let repo = Sandbox::new().folder("app");
        assert_says(repo.write("pnpm-workspace.yaml", bomb), &["detect"], "pnpm-workspace.yaml:");
    }
}

#[test]
fn a_flood_of_patterns_or_keys_costs_little_memory_and_few_lines() {
    let repo = Sandbox::new().folder("app");
    let members: Vec<String> = (0..60_000).map(|n| format!("a{n}*b?")).collect();
    repo.write(".gitignore", lines(60_000, |n| format!("*a{n}*b?/**/c")))
        .write("package.json", json!({"workspaces": members}).to_string())
        .write(".stacklore/config.toml", lines(1_000, |n| format!("key{n} = 1")))
        .write("web/requirements.txt", "httpx==0.28.1");
    let run = capped(&repo, 256, &["detect"], "").ok();
    assert!(run.stdout.contains("httpx") && run.stderr.lines().count() < 20, "{run:?}");
}

fn assert_finds_the_error_after(mib: usize) {
    let repo = Sandbox::new().folder("app");
    let line = format!("   Compiling {}\n", "{\"a\"} crate ".repeat(2) + &"with a long name ".repeat(12));
    let output = line.repeat(mib * MIB / line.len()) + ERROR;
    capped(&repo, 192, &["add", "Oil it", "--error-file", "-"], &output).ok();
    assert!(capped(&repo, 192, &["recall"], &output).ok().stdout.contains("Oil it"));
    let failure = json!({"hook_event_name": "PostToolUseFailure", "session_id": "a", "tool_name": "Bash",
        "tool_input": {"command": "make"}, "error": output});
    assert!(capped(&repo, 192, &["hook", "claude"], failure.to_string()).ok().stdout.contains("Oil it"));
    let prompt = json!({"hook_event_name": "UserPromptSubmit", "session_id": "b", "prompt": output});
    capped(&repo, 192, &["hook", "claude"], prompt.to_string()).ok();
}

#[test]
fn an_error_is_found_after_5_mb_of_output() {
    assert_finds_the_error_after(5);
}

#[test]
#[ignore = "long; run with --release"]
fn an_error_is_found_after_100_mb_of_output() {
    assert_finds_the_error_after(100);
}

/// CPU seconds and peak KiB of one command, from GNU time.
fn cost(repo: &Folder, args: &[&str]) -> [f64; 2] {
    let run = Run::of(repo.program("time").args(["-f", "%U %S %M", BINARY]).args(args), b"").ok();
    let figures = run.stderr.lines().last().unwrap().split(' ').map(|figure| figure.parse().unwrap());
    let figures: Vec<f64> = figures.collect();
    [figures[0] + figures[1], figures[2]]
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

fn lesson(n: usize) -> Value {
    json!({"text": format!("Lesson {n} on widgets"), "files": [format!("src/{n}.rs")]})
}

#[test]
#[ignore = "long; run with --release, and needs GNU time"]
fn ten_times_the_input_costs_at_most_ten_times_as_much() {
    type Fill = fn(&Folder, usize);
    let cases: [(&str, &[&str], Fill); 7] = [
        ("Cargo.lock", &["context"], |repo, count| {
            let names: Vec<String> = (0..count).map(|n| format!("crate{n}")).collect();
            repo.lock_cargo(&names.iter().map(|name| (name.as_str(), "1.0.0")).collect::<Vec<_>>());
        }),
        ("requirements", &["context"], |repo, count| {
            repo.write("requirements.txt", lines(count, |n| format!("package{n}==1.0")));
        }),
        ("go.mod", &["context"], |repo, count| {
            let both =
                |n| format!("require a.example/m{n} v1.0.0\nreplace a.example/m{n} => b.example/m v1.0.1");
            repo.write("go.mod", lines(count, both));
        }),
        ("overlay", &["context"], |repo, count| {
            write_overlay(repo, (0..count).map(|n| add_event(&format!("{n:016}"), lesson(n))));
        }),
        ("superseding", &["context"], |repo, count| {
            let set = |n: usize| json!({"text": format!("Way {n}"), "supersedes": format!("{:016}", (n + 1) % count)});
            write_overlay(repo, (0..count).map(|n| add_event(&format!("{n:016}"), set(n))));
        }),
        ("import", &["import", "a.jsonl"], |repo, count| {
            repo.write("a.jsonl", lines(count, |n| lesson(n).to_string()));
        }),
        ("instructions", &["init"], |repo, count| {
            repo.write("AGENTS.md", lines(count, |n| format!("Rule {n} of `many`\n```\ncode\n```")));
        }),
    ];
    let mut misses = Vec::new();
    for (name, args, fill) in cases {
        let [[time, memory], [more_time, more_memory]] = [2_000, 20_000].map(|count| {
            let repo = Sandbox::new().folder("app");
            fill(&repo, count);
            cost(&repo, args)
        });
        println!("{name}: {time:.2} s, {memory} KiB; then {more_time:.2} s, {more_memory} KiB");
        // GNU time rounds down to a hundredth, twice, and a busy machine adds up to a half.
        if more_time > 15.0 * (time + 0.02) || more_memory > 10.0 * memory {
            misses.push(name);
        }
    }
    assert!(misses.is_empty(), "{misses:?}");
}
