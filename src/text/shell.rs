//! Splits a command line that an agent ran into the programs that it runs.

use std::path::Path;

/// Programs that only view or move files. Their failures are not bugs, and their output is data.
const VIEWERS: &str = "awk bat cat cd cp cut diff echo export false fd file find gh git grep head jq less ls mkdir \
    mv nl printf pwd rg rm sed sleep sort source stat tail tee test touch tr tree true uniq wc which";

/// Programs that run another program, which is the one that matters.
const LAUNCHERS: [&str; 6] = ["env", "sudo", "time", "timeout", "nice", "command"];

/// The simple commands of one line, each from its program on, without redirections.
pub struct CommandLine<'a> {
    pub commands: Vec<Vec<&'a str>>,
}

impl<'a> CommandLine<'a> {
    /// A rough reading is enough, so quotes are not honoured and a long script is cut short.
    pub fn parse(line: &'a str) -> Self {
        let line = line[..line.floor_char_boundary(4096)].split("<<").next().unwrap_or_default();
        let mut commands = vec![Vec::new()];
        for piece in line.split([';', '\n', '|', '(', ')']).flat_map(|piece| piece.split("&&")) {
            let words = piece.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
            let is_prelude = |word: &&str| {
                word.contains('=') || LAUNCHERS.contains(word) || word.starts_with(char::is_numeric)
            };
            let is_redirection =
                |word: &&str| word.trim_start_matches(['1', '2', '&']).starts_with(['>', '<']);
            commands.push(words.skip_while(is_prelude).take_while(|word| !is_redirection(word)).collect());
        }
        commands.retain(|words| !words.is_empty());
        Self { commands }
    }

    /// The line without viewers such as `tail`, so that reruns compare equal. `None` if nothing is left.
    pub fn task(&self) -> Option<String> {
        let tasks = self.commands.iter().filter(|words| !is_viewer(words));
        let tasks: Vec<String> = tasks.map(|words| words.join(" ")).collect();
        (!tasks.is_empty()).then(|| tasks.join(" && "))
    }

    /// Whether a later command, such as `tail`, decides the exit status.
    pub fn hides_status(&self) -> bool {
        matches!(&self.commands[..], [_, .., last] if is_viewer(last))
    }

    /// Whether it runs stacklore or reads its files, so that its output may quote stored entries.
    pub fn shows_our_entries(&self) -> bool {
        let is_ours = |words: &Vec<&str>| {
            program(words) == "stacklore" || words.iter().any(|it| it.contains(".stacklore/"))
        };
        self.commands.iter().any(is_ours)
    }
}

fn is_viewer(words: &[&str]) -> bool {
    VIEWERS.split(' ').any(|viewer| viewer == program(words))
}

/// The name of the program that `words` run, without its folder and extension.
pub fn program<'a>(words: &[&'a str]) -> &'a str {
    words.first().and_then(|&word| Path::new(word).file_stem()?.to_str()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_is_the_same_with_pipes_redirections_and_launchers() {
        for line in [
            "cargo build",
            "cd api && RUST_LOG=1 cargo  build 2>&1 | tail -n 20",
            "timeout 60 cargo build > log",
        ] {
            assert_eq!(CommandLine::parse(line).task().unwrap(), "cargo build");
        }
        assert_eq!(CommandLine::parse("grep -rn error src | head").task(), None);
    }
}
