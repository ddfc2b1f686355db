//! Ruby, PHP, the JVM and .NET from detection to delivery, and which version holds where files disagree.

use serde_json::{Value, json};

use crate::detect::{direct, fixture, rows, warnings};
use crate::sandbox::{Folder, Sandbox};

fn stacks(repo: &Folder) -> Vec<String> {
    rows(repo, "stacks", |it| !it["version"].is_null() || !it["requirement"].is_null())
}

#[test]
fn languages_and_frameworks_have_their_versions() {
    let ruby = [". rails 7.1.3.4", ". ruby 3.3.5", "site jekyll >=4.3,<5"];
    assert_eq!(stacks(&fixture("bundler")), ruby);
    assert_eq!(stacks(&fixture("composer")), [". laravel v11.31.0", ". php >=8.2,<9", ". phpunit 11.4.3"]);
    let java = [". java 21", "web hibernate 6.5.3.Final", "web java 21", "web spring-boot 3.3.5"];
    assert_eq!(stacks(&fixture("maven-modules")), java);
    let dotnet = stacks(&fixture("nuget"));
    for row in [". dotnet 9.0.100", "Tests dotnet 8.0", "Web dotnet 8.0||9.0", "Web aspnetcore 8.0||9.0"] {
        assert!(dotnet.iter().any(|it| it == row), "{row} in {dotnet:?}");
    }
}

#[test]
fn a_pin_wins_over_the_manifest() {
    for (case, file, pin, row) in [
        ("bundler", ".ruby-version", "ruby-3.4.1", ". ruby 3.4.1"),
        ("composer", ".php-version", "8.3", ". php 8.3"),
        ("maven-modules", ".sdkmanrc", "maven=3.9.9\njava=23.0.1-tem", ". java 23.0.1"),
        ("gradle", ".tool-versions", "java temurin-21.0.5+11.0.LTS", ". java 21.0.5"),
        (
            "nuget",
            "global.json",
            r#"{"sdk": {"version": "8.0.100", "rollForward": "latestFeature"}}"#,
            ". dotnet 8.0",
        ),
    ] {
        let found = stacks(fixture(case).write(file, pin));
        assert!(found.iter().any(|it| it == row), "{row} in {found:?}");
    }
}

#[test]
fn a_lesson_shows_and_flags_code_only_on_its_versions() {
    for (case, holds, not, file, comment) in [
        ("bundler", "gem:rails@~> 7.1.3", "gem:rails@<=7.1.3", "app/user.rb", "#"),
        (
            "composer",
            "composer:Laravel/framework@^11",
            "composer:laravel/framework@~10.2",
            "app/User.php",
            "//",
        ),
        (
            "maven-modules",
            "maven:org.hibernate.orm:hibernate-core@[6,7)",
            "stack:spring-boot@2",
            "web/A.java",
            "//",
        ),
        ("nuget", "nuget:SERILOG@>=4", "nuget:Serilog@(,4.1.0)", "Web/Program.cs", "//"),
    ] {
        let repo = fixture(case);
        repo.ok(&["add", "Holds here", "--scope", holds, "--match", r"legacy\("]);
        repo.ok(&["add", "Another release's trap", "--scope", not, "--match", r"legacy\("]);
        let packet = repo.ok(&["context"]);
        assert!(packet.contains("Holds here [") && !packet.contains("Another"), "{packet}");
        repo.write(file, format!("{comment} legacy(1)\nlegacy(2);\n")).write("a.py", "legacy(3)\n");
        let findings = repo.json(&["check"])["findings"].take();
        let places =
            Vec::from_iter(findings.as_array().unwrap().iter().map(|it| json!([it["file"], it["line"]])));
        assert_eq!(places, [json!([file, 2])]);
    }
}

#[test]
fn an_installer_brings_the_lessons_of_its_package() {
    for (case, scope, command) in [
        ("bundler", "gem:nokogiri", "bundle add nokogiri"),
        ("composer", "composer:phpunit/phpunit", "composer require --dev phpunit/phpunit:^11"),
        ("nuget", "nuget:serilog", "dotnet add Web package Serilog --version 4.1.0"),
    ] {
        let repo = fixture(case);
        repo.ok(&["add", "Mind the defaults", "--scope", scope]);
        let event = json!({"hook_event_name": "PostToolUse", "tool_name": "Bash",
            "tool_input": {"command": command}, "tool_response": {"stdout": "", "stderr": ""}});
        assert!(repo.hook("claude", "one", event).contains("Mind the defaults"), "{command}");
    }
}

#[test]
fn their_errors_are_recalled_from_another_place_and_not_for_another_name() {
    let lines = include_str!("../fixtures/recall/ecosystems/outputs.jsonl").lines();
    let cases: Vec<Value> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
    for case in cases {
        let repo = Sandbox::new().repo("app");
        let recalls =
            |key: &str| repo.pipe(&["recall"], case[key].as_str().unwrap()).ok().stdout.contains("Upgrade");
        // A missing package is taken for any package, unless the lesson names it.
        let is_installer = case["name"] == "bundler" || case["name"] == "composer";
        let text = if is_installer { "Upgrade grid_sum_rows, or sum_rows" } else { "Upgrade first" };
        repo.import([json!({"text": text, "error": case["first"]})]);
        assert_eq!([recalls("again"), recalls("other")], [true, false], "{}", case["name"]);
    }
}

#[test]
fn a_build_error_is_recalled_by_its_cause_and_not_by_the_lines_around_it() {
    let lines = include_str!("../fixtures/recall/ecosystems/builds.jsonl").lines();
    let cases: Vec<Value> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
    let cause = |case: &Value| match case["name"].as_str().unwrap() {
        "maven-test" | "gradle-run" => "class".to_owned(),
        name if name.ends_with("dependency") => name.to_owned(),
        name => name.split_once('-').unwrap().1.to_owned(),
    };
    for case in &cases {
        let repo = Sandbox::new().repo("app");
        let recalls =
            |output: &Value| repo.pipe(&["recall"], output.as_str().unwrap()).ok().stdout.contains("Upgrade");
        // A missing package is taken for any package, unless the lesson names it.
        let text = if case["name"] == "maven-dependency" { "Upgrade sum_rows" } else { "Upgrade first" };
        repo.import([json!({"text": text, "error": case["first"]})]);
        // For a failed test Gradle prints no message, so its output does not tell two causes apart.
        for seen in cases.iter().filter(|&it| it != case || it["name"] != "gradle-test") {
            let found = [recalls(&seen["again"]), recalls(&seen["other"])];
            let expected = [cause(seen) == cause(case), false];
            assert_eq!(found, expected, "{} for {}", case["name"], seen["name"]);
        }
    }
}

#[test]
fn a_broken_file_is_located_and_deep_nesting_is_survived() {
    let repo = fixture("composer");
    repo.write("a/pom.xml", "<project>\n<dependencies>\n</project>\n")
        .write("b/B.csproj", "<Project>\n<ItemGroup>\n")
        .write("c/Gemfile.lock", "GEM\n<<<<<<< HEAD\n")
        .write("d/composer.json", "{\n\"require\": }")
        .write("e/build.gradle", "a {".repeat(100_000))
        .write("e/gradle.lockfile", "\nnonsense\n")
        .write(
            "f/F.csproj",
            format!("<Project>{}{}</Project>", "<Choose>".repeat(50_000), "</Choose>".repeat(50_000)),
        );
    let warnings = warnings(&repo);
    for place in [
        "a/pom.xml:3: ",
        "b/B.csproj:2: ",
        "c/Gemfile.lock:2: ",
        "d/composer.json:2: ",
        "e/gradle.lockfile:2: ",
    ] {
        assert!(warnings.contains(place), "{place} in {warnings}");
    }
    assert_eq!(direct(&repo), direct(&fixture("composer")));
}

#[test]
fn a_lockfile_with_a_version_for_each_python_follows_the_pin_or_says_for_which() {
    let package = |version, marker| {
        format!(
            "[[package]]\nname = 'gridkit'\nversion = '{version}'\nresolution-markers = [\"python_full_version {marker} '3.11'\"]\n"
        )
    };
    let repo = Sandbox::new().repo("app");
    repo.write("uv.lock", package("2.3.3", "<") + &package("3.0.5", ">=")).write(
        "pyproject.toml",
        "[project]\nname = 'app'\nrequires-python = '>=3.10'\ndependencies = ['gridkit']\n",
    );
    repo.ok(&["add", "A slice is a view", "--scope", "pypi:gridkit@<3"]);
    repo.ok(&["add", "Indexing copies", "--scope", "pypi:gridkit@>=3"]);
    let packet = repo.ok(&["context"]);
    assert!(
        packet.contains("view (only on python <3.11)") && packet.contains("copies (only on python >=3.11)"),
        "{packet}"
    );
    let packet = repo.write(".python-version", "3.13\n").ok(&["context"]);
    assert!(packet.contains("Indexing copies [") && !packet.contains("view"), "{packet}");
}

#[test]
fn a_leftover_lockfile_loses_to_one_that_agrees_with_the_manifest() {
    let repo = Sandbox::new().repo("app");
    repo.write("package.json", r#"{"dependencies": {"gizmo": "^2"}}"#)
        .write("pnpm-lock.yaml", "lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n      gizmo:\n        version: 1.4.0\n")
        .write("package-lock.json", r#"{"packages": {"": {}, "node_modules/gizmo": {"version": "2.3.0"}}}"#)
        .write("pyproject.toml", "[project]\ndependencies = ['gridkit>=3']\n")
        .write("uv.lock", "[[package]]\nname = 'gridkit'\nversion = '2.3.3'\n")
        .write("poetry.lock", "[[package]]\nname = 'gridkit'\nversion = '3.0.5'\n");
    assert_eq!(direct(&repo), [". gizmo 2.3.0", ". gridkit 3.0.5"]);
    let warnings = warnings(&repo);
    assert!(
        ["pnpm-lock.yaml", "uv.lock"].iter().all(|it| warnings.contains(&format!("{it}: it does not agree")))
    );
}

#[test]
fn rare_keys_in_yarn_and_pnpm_lockfiles_give_their_versions() {
    let pnpm = "lockfileVersion: '6.0'\ndependencies:\n  gizmo:\n    version: registry.example/gizmo@2.3.0\npackages:\n  registry.example/gizmo@2.3.0:\n    dev: false\n";
    for (name, lock) in [("yarn.lock", "gizmo:\n  version \"2.3.0\"\n"), ("pnpm-lock.yaml", pnpm)] {
        let repo = Sandbox::new().repo("app");
        repo.write("package.json", r#"{"dependencies": {"gizmo": ""}}"#).write(name, lock);
        assert_eq!(direct(&repo), [". gizmo 2.3.0"], "{name}");
    }
}

#[test]
fn a_manifest_that_is_not_read_is_named_with_what_still_works() {
    let repo = Sandbox::new().repo("app");
    repo.write("mix.exs", "").write("lib/setup.py", "setup(install_requires=read())\n");
    for command in ["detect", "init", "doctor"] {
        let run = repo.run(&[command]);
        let said = run.stdout + &run.stderr;
        assert!(
            ["mix.exs: Elixir", "lib/setup.py: ", "still work"].iter().all(|it| said.contains(it)),
            "{said}"
        );
    }
    assert_eq!(repo.json(&["detect"])["unread"][1], json!({"path": "mix.exs", "missing": "Elixir packages"}));
}

#[test]
fn a_version_is_unknown_if_the_jdk_decides_it_or_the_lockfile_is_empty() {
    let repo = Sandbox::new().repo("app");
    let pom = "<project><properties><v>4.2</v></properties><dependencies><dependency><groupId>a</groupId>\
        <artifactId>b</artifactId><version>${v}</version></dependency></dependencies><profiles><profile>\
        <activation><jdk>17</jdk></activation><properties><v>5.1</v></properties></profile></profiles></project>";
    repo.write("pom.xml", pom).write("Gemfile", "gem 'rails', '~> 7.1'\n").write("Gemfile.lock", "");
    assert_eq!(direct(&repo), [". a:b -", ". rails ~> 7.1"]);
}

#[test]
fn a_lesson_with_a_range_says_when_the_version_is_unknown() {
    let repo = fixture("maven-modules");
    repo.ok(&["add", "Timeouts are in seconds", "--scope", "maven:org.postgresql:postgresql@>=42.7"]);
    repo.ok(&["add", "Close each cursor", "--scope", "maven:org.acme:ranged@>=1"]);
    let packet = repo.ok(&["context"]);
    assert!(packet.contains("seconds (version unknown here)") && packet.contains("cursor ["), "{packet}");
}

#[test]
fn what_a_gradle_script_overrides_or_gives_to_another_project_is_not_taken_for_its_own() {
    let repo = Sandbox::new().repo("app");
    let script = "plugins { id 'org.springframework.boot' version '2.7.18' apply false }
        java { toolchain { languageVersion = JavaLanguageVersion.of(21) } }
        tasks.register('on8', Test) { javaLauncher = javaToolchains.launcherFor { languageVersion = JavaLanguageVersion.of(8) } }
        if (next) { ext.chosen = '2.0' }
        def grown = '1.0'
        grown += '.5'
        dependencies {
            implementation \"a:chosen:$chosen\", \"a:grown:$grown\"
            implementation('a:strict:1.0') { version { strictly('2.0') } }
            implementation(libs.listed) { version { strictly '3.0' } }
        }
        project(':web') { dependencies { implementation 'a:theirs:1.0' } }";
    let web = "dependencies { api platform('org.springframework.boot:spring-boot-dependencies:3.2.0')
        api 'org.springframework.boot:spring-boot-starter-web' }";
    repo.write("build.gradle", script)
        .write("gradle.properties", "chosen=1.0")
        .write("gradle/libs.versions.toml", "[libraries]\nlisted = 'a:listed:1.0'")
        .write("web/build.gradle", web);
    let boot = ["dependencies", "starter-web"]
        .map(|it| format!("web org.springframework.boot:spring-boot-{it} 3.2.0"));
    assert_eq!(
        direct(&repo),
        [". a:chosen -", ". a:grown -", ". a:listed 3.0", ". a:strict 2.0", &boot[0], &boot[1]]
    );
    assert!(stacks(&repo).contains(&". java 21".to_owned()));
    assert_eq!(repo.json(&["detect"])["unread"][0]["path"], "build.gradle");
}

#[test]
fn a_file_with_a_merge_conflict_gives_neither_sides_version() {
    let repo = Sandbox::new().repo("app");
    let files = [
        ("build.gradle", "dependencies { api 'a:b:N.0' }"),
        ("Gemfile", "gem 'rails', 'N.0.0'"),
        ("setup.py", "setup(install_requires=['flask==N.0'])"),
        ("package.json", r#"{"dependencies": {"react": "N.0.0"}}"#),
    ];
    for (name, line) in files {
        let [ours, theirs] = ["1", "2"].map(|it| line.replace('N', it));
        repo.write(name, format!("\n<<<<<<< HEAD\n{ours}\n=======\n{theirs}\n>>>>>>> side\n"));
    }
    let warnings = warnings(&repo);
    for (name, _) in files {
        assert!(warnings.contains(&format!("{name}:2: a merge conflict starts here")), "{warnings}");
    }
    assert_eq!(direct(&repo), [""; 0]);
}

#[test]
fn a_condition_is_read_whole_and_a_gem_need_not_be_locked_yet() {
    let repo = Sandbox::new().repo("app");
    let pom = "<project><properties><v>1.0</v></properties><dependencies><dependency><groupId>a</groupId>\
        <artifactId>b</artifactId><version>${v}</version></dependency></dependencies><profiles><profile>\
        <activation><property><name>!old</name></property></activation><properties><v>2.0</v></properties>\
        </profile></profiles></project>";
    let project = r#"<Project><PropertyGroup><V>1.0.0</V></PropertyGroup>
        <Import Project="v.props" Condition="Exists('v.props') And '$(UseNext)' == 'true'"/>
        <ItemGroup><PackageReference Include="kit" Version="$(V)"/></ItemGroup></Project>"#;
    repo.write("pom.xml", pom)
        .write("A.csproj", project)
        .write("v.props", "<Project><PropertyGroup><V>2.0.0</V></PropertyGroup></Project>")
        .write("Gemfile", "gem 'rails'\ngem 'sidekiq', '~> 7.3'\n")
        .write("Gemfile.lock", "GEM\n  specs:\n    rails (7.1.0)\n\nDEPENDENCIES\n  rails\n");
    assert_eq!(direct(&repo), [". a:b 2.0", ". kit 1.0.0", ". rails 7.1.0", ". sidekiq ~> 7.3"]);
}
