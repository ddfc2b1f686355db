//! `completions` and `man`.

use crate::sandbox::{Folder, Sandbox};

/// The long options that `help` declares.
fn options(help: &str) -> Vec<&str> {
    let declared = help.lines().filter(|line| line.starts_with("  -") || line.starts_with("      --"));
    declared.filter_map(|line| line.split_whitespace().take(2).find(|word| word.starts_with("--"))).collect()
}

/// The commands that `--help` lists.
pub fn command_names(folder: &Folder) -> Vec<String> {
    let help = folder.ok(&["--help"]);
    let rows = help.lines().take_while(|line| *line != "Options:").filter_map(|line| line.strip_prefix("  "));
    rows.flat_map(|row| row.split("  ").next().unwrap().split(", ")).map(str::to_owned).collect()
}

/// Each command with its `--help`.
fn commands(folder: &Folder) -> Vec<(String, String)> {
    let all: Vec<_> =
        command_names(folder).into_iter().map(|name| (name.clone(), folder.ok(&[&name, "--help"]))).collect();
    assert!(all.iter().any(|(name, help)| name == "add" && options(help).contains(&"--scope")));
    all
}

#[test]
fn the_help_is_grouped_and_fits_two_screens() {
    let folder = Sandbox::new().folder("anywhere");
    let help = folder.ok(&["--help"]);
    assert!(help.contains("\n\nEvery day:\n  setup") && help.lines().count() <= 60, "{help}");
    assert!(help.lines().all(|line| line.len() <= 100), "{help}");
    assert_eq!((folder.ok(&["help"]), folder.fails(&[])), (help.clone(), help));
    assert!(!folder.ok(&["work", "--help"]).contains("Curate:"));
}

#[test]
fn the_man_page_has_every_command_with_its_options() {
    let folder = Sandbox::new().folder("anywhere");
    let page = folder.ok(&["man"]).replace(r"\-", "-");
    for (name, help) in commands(&folder) {
        let is_its = |part: &&str| part.split([',', '\n']).next() == Some(&name);
        let part = page.split("\n.SS ").find(is_its).unwrap_or_else(|| panic!("{name} is missing"));
        for option in options(&help) {
            let is_common = ["--json", "--help"].contains(&option);
            assert_eq!(part.contains(&format!(r"\fB{option}\fR")), !is_common, "{name} {option}");
        }
    }
    assert!(page.contains("\n.SS source add\n") && page.contains(r"\fB--name\fR"));
    assert!(!page.contains("--probe") && !page.contains(".SS source help"));
}

#[cfg(unix)]
#[test]
fn bash_completes_commands_options_and_values() {
    let folder = Sandbox::new().folder("anywhere");
    folder.write("script", folder.ok(&["completions", "bash"]));
    let offered = |words: &[&str]| -> Vec<String> {
        let press_tab = r#"source ./script; COMP_WORDS=(stacklore "$@"); COMP_CWORD=$#
            _stacklore stacklore "${COMP_WORDS[$#]}" "${COMP_WORDS[$#-1]}"; echo "${COMPREPLY[@]}""#;
        let mut bash = folder.program("bash");
        let run = crate::sandbox::Run::of(bash.args(["-c", press_tab, "bash"]).args(words), b"").ok();
        run.stdout.split_whitespace().map(str::to_owned).collect()
    };
    assert_eq!(offered(&["prec"]), ["precheck"]);
    assert_eq!(offered(&["completions", "z"]), ["zsh"]);
    for (name, help) in commands(&folder) {
        let offered = offered(&[&name, "--"]);
        for option in options(&help) {
            assert!(offered.iter().any(|it| it == option), "{name} {option}: {offered:?}");
        }
    }
}

#[test]
fn every_shell_gets_a_script_even_when_the_settings_are_broken() {
    let sandbox = Sandbox::new();
    sandbox.configure("not toml [");
    let folder = sandbox.folder("anywhere");
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(folder.ok(&["completions", shell]).contains("explain"), "{shell}");
    }
    assert!(folder.ok(&["man"]).contains(".TH STACKLORE 1"));
    assert!(folder.fails(&["completions", "csh"]).contains("bash, elvish, fish, powershell, zsh"));
}
