//! Recognises a commit that fixes something too slight to teach anything, such as a typo or a lint.

use super::terms::is_stop_word;

/// A subject with one of these words is about housekeeping, whatever else it says.
#[rustfmt::skip]
const HOUSEKEEPING: &[&str] = &[
    "changelog", "clippy", "docs", "docstring", "documentation", "flake8", "gofmt", "grammar", "lint", "linter",
    "linting", "misspelling", "nit", "readme", "rustfmt", "spelling", "typo",
];
const HOUSEKEEPING_PAIRS: [[&str; 2]; 7] = [
    ["doc", "comment"],
    ["merge", "conflict"],
    ["pr", "comment"],
    ["pr", "feedback"],
    ["pr", "review"],
    ["review", "comment"],
    ["review", "feedback"],
];
/// These words count only if the subject has no others: "Fix formatting" is trivial, but "Fix the formatting
/// of negative amounts" is not.
#[rustfmt::skip]
const VAGUE: &[&str] = &[
    "alignment", "broken", "bug", "bugfix", "build", "ci", "code", "comment", "compilation", "doc", "error",
    "eslint", "failing", "failure", "few", "fix", "fixe", "fixed", "fmt", "format", "formatting", "hotfix",
    "import", "indentation", "integration", "issue", "link", "merge", "minor", "mypy", "prettier", "rebase",
    "ruff", "small", "style", "test", "type", "unit", "unused", "warning", "whitespace", "wording",
];
const PROSE_EXTENSIONS: [&str; 4] = [".md", ".mdx", ".rst", ".adoc"];

/// `files` are those that the commit changed.
pub fn is_trivial_fix(subject: &str, files: &[String]) -> bool {
    let subject = subject.to_lowercase();
    let words = subject.split(|c: char| !c.is_alphanumeric());
    let words = Vec::from_iter(words.filter(|word| word.contains(char::is_alphabetic)));
    let is = |word: &str, listed: &str| word == listed || word.strip_suffix('s') == Some(listed);
    let is_in = |list: &[&str], word: &str| list.iter().any(|listed| is(word, listed));
    let is_pair =
        |pair: &[&str]| HOUSEKEEPING_PAIRS.iter().any(|it| is(pair[0], it[0]) && is(pair[1], it[1]));
    let is_prose = |path: &String| PROSE_EXTENSIONS.iter().any(|extension| path.ends_with(extension));
    words.iter().any(|word| is_in(HOUSEKEEPING, word))
        || words.windows(2).any(is_pair)
        || words.iter().all(|word| is_stop_word(word) || is_in(VAGUE, word))
        || (!files.is_empty() && files.iter().all(is_prose))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn housekeeping_is_trivial_and_a_named_fault_is_not() {
        let code = ["src/a.rs".to_owned()];
        for subject in [
            "Fix typos in the parser",
            "fix(lint): shadowed name",
            "Fixed formatting (#12)",
            "fix the failing tests",
            "fix(api): address PR review feedback",
        ] {
            assert!(is_trivial_fix(subject, &code), "{subject}");
        }
        for subject in [
            "Fix the formatting of negative amounts",
            "fix: crash on an empty comment",
            "Fix the pool",
            "fix: 连接泄漏",
        ] {
            assert!(!is_trivial_fix(subject, &code), "{subject}");
        }
        assert!(is_trivial_fix("Fix the install steps", &["guide/install.md".to_owned()]));
    }
}
