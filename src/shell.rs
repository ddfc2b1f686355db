//! What a command line that an agent ran is about.

use std::path::Path;

/// Programs that show or move things. Their failures are no one's bug, and their output is data.
const VIEWERS: &str = "awk bat cat cd cp cut diff echo export false fd file find gh git grep head jq less ls mkdir \
    mv nl printf pwd rg rm sed sleep sort source stat tail tee test touch tr tree true uniq wc which";

/// Words that come before the program that a command is about.
const LAUNCHERS: [&str; 6] = ["env", "sudo", "time", "timeout", "nice", "command"];

const INSTALLERS: [&str; 12] =
    ["cargo", "npm", "pnpm", "yarn", "bun", "go", "pip", "pip3", "uv", "poetry", "pdm", "pipenv"];
const INSTALL_VERBS: [&str; 7] = ["add", "install", "i", "get", "update", "upgrade", "up"];

/// The simple commands of one line, each from its program on, without redirections.
pub struct CommandLine<'a> {
    commands: Vec<Vec<&'a str>>,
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

    /// The same for one build or test however its output is trimmed. `None` if it only views things.
    pub fn task(&self) -> Option<String> {
        let tasks =
            self.commands.iter().filter(|words| !VIEWERS.split(' ').any(|viewer| viewer == program(words)));
        let tasks: Vec<String> = tasks.map(|words| words.join(" ")).collect();
        (!tasks.is_empty()).then(|| tasks.join(" && "))
    }

    /// Whether a later command, such as `tail`, decides the exit status.
    pub fn hides_status(&self) -> bool {
        self.commands.len() > 1
            && self.commands.last().is_some_and(|last| VIEWERS.split(' ').any(|it| it == program(last)))
    }

    /// Whether its output is our own entries.
    pub fn shows_our_entries(&self) -> bool {
        let is_ours = |words: &Vec<&str>| {
            program(words) == "stacklore" || words.iter().any(|it| it.contains(".stacklore/"))
        };
        self.commands.iter().any(is_ours)
    }

    /// The packages that it adds or upgrades by name.
    pub fn installed(&self) -> impl Iterator<Item = &'a str> {
        let after_installer = |words: &Vec<&'a str>| {
            let rest = words.iter().copied().skip_while(|word| !INSTALLERS.contains(&program(&[word])));
            rest.skip_while(|word| !INSTALL_VERBS.contains(word)).skip(1).collect::<Vec<_>>()
        };
        let name = |word: &'a str| {
            let end = word.char_indices().skip(1).find(|(_, c)| "@=<>~![".contains(*c));
            end.map_or(word, |(at, _)| &word[..at])
        };
        self.commands.iter().flat_map(after_installer).filter(|word| !word.starts_with('-')).map(name)
    }
}

fn program<'a>(words: &[&'a str]) -> &'a str {
    words.first().and_then(|&word| Path::new(word).file_stem()?.to_str()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_task_is_known_through_its_trimmings() {
        for line in [
            "cargo build",
            "cd api && RUST_LOG=1 cargo  build 2>&1 | tail -n 20",
            "timeout 60 cargo build > log",
        ] {
            assert_eq!(CommandLine::parse(line).task().unwrap(), "cargo build");
        }
        assert_eq!(CommandLine::parse("grep -rn error src | head").task(), None);
    }

    #[test]
    fn installed_packages_are_named_without_their_versions() {
        let line =
            "npm i -D @types/node@22 zod && python -m pip install 'pydantic[email]>=2' && cargo test axum";
        assert_eq!(Vec::from_iter(CommandLine::parse(line).installed()), ["@types/node", "zod", "pydantic"]);
    }
}
