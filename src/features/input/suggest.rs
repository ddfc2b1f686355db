//! Suggests scopes from an entry's text. A wrong scope sends a lesson to the wrong repos, so doubtful ones
//! are left out.

use crate::lore::Lore;
use crate::model::{Content, Subject};
use crate::text::terms::is_unspaced;
use crate::text::tokens;

/// Package names that are a single token, but are not English words.
const NOT_WORDS: &str = "angular aws axios cors css django dotenv eslint graphql grpc jest jquery json jwt \
    lodash matplotlib mongodb mongoose mysql nginx numpy pandas postgres prisma pygame pytest redis redux \
    regex sass scipy selenium serde sklearn sqlalchemy sqlite svelte tensorflow tokio tqdm typescript urllib \
    uuid vite vue webpack xml yaml docker python kubernetes terraform";

/// The direct dependencies that `content` names or, if there are none, the stacks that it names.
pub fn suggested_scopes(lore: &Lore, content: &Content) -> Vec<String> {
    let here = lore.here();
    let has_stack = |name: &str| here.uses(Subject::stack(name).as_str()).next().is_some();
    let lower = content.text.to_ascii_lowercase();
    let is_named = |subject: &&Subject| {
        let is_mentioned = |name: &String| mentions(&content.text, &lower, name, || has_stack(name));
        spellings(subject).iter().any(is_mentioned) && here.uses(subject.as_str()).next().is_some()
    };
    let mut named = Vec::from_iter(here.stack.components.iter().map(|row| &row.subject).filter(is_named));
    named.dedup();
    if named.iter().any(|subject| subject.ecosystem().is_some()) {
        named.retain(|subject| subject.ecosystem().is_some());
    }
    named.into_iter().map(Subject::to_string).collect()
}

/// Whether `name` occurs in `text`, and only as an ordinary word.
pub fn is_mere_word_in(text: &str, name: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    lower.split(|c: char| !c.is_alphanumeric()).any(|word| word == name)
        && is_word(name)
        && !lower.starts_with(&format!("{name} "))
        && !mentions(text, &lower, name, || false)
}

/// The ways in which people write a subject's name, in lower case.
fn spellings(subject: &Subject) -> Vec<String> {
    let name = subject.name().to_ascii_lowercase();
    let other = subject.ecosystem().map(|ecosystem| ecosystem.short_name(&name));
    other.filter(|other| *other != name).into_iter().chain([name]).collect()
}

/// Whether `text` names `name`. `is_product` says whether the catalog knows it as a framework or a tool.
fn mentions(text: &str, lower: &str, name: &str, is_product: impl Fn() -> bool) -> bool {
    let joins = |c: char| (c.is_alphanumeric() && !is_unspaced(c)) || matches!(c, '-' | '_' | '@');
    lower.match_indices(name).any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + name.len()..]);
        let continues = after.starts_with(|c| joins(c) && c != '@');
        if continues || before.ends_with(joins) || before.ends_with(['/', '.']) {
            return false;
        }
        if !is_word(name) {
            return true;
        }
        let member = after.strip_prefix(['.', '/']).is_some_and(|rest| rest.starts_with(char::is_alphabetic));
        let in_backticks = before.matches('`').count() % 2 == 1;
        let imported =
            ["import ", "require('", "require(\"", "from '", "from \""].iter().any(|it| before.ends_with(it));
        let as_code = after.starts_with("::") || after.starts_with('@') || member || imported;
        // `next()` calls a function, whatever package has that name.
        let as_code = as_code || (in_backticks && (before.ends_with('`') && after.starts_with(['`', ' '])));
        let is_capitalized = text[at..].starts_with(char::is_uppercase);
        as_code || (is_capitalized && is_proper_name(before, after, name, &is_product))
    })
}

/// Whether a capitalized word is a name. At the start of a sentence, it must have a version after it, or be a
/// product whose name does not commonly start a sentence.
fn is_proper_name(before: &str, after: &str, name: &str, is_product: impl Fn() -> bool) -> bool {
    let before = before.trim_end();
    let opens_sentence = before.is_empty() || before.ends_with(['.', '!', '?', ':', '"', '\'']);
    let has_version =
        after.strip_prefix(' ').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    !opens_sentence || has_version || (is_product() && !matches!(name, "go" | "make" | "node" | "echo"))
}

/// The tokenizer's vocabulary serves as the dictionary: a common word is one token.
fn is_word(name: &str) -> bool {
    name.bytes().all(|b| b.is_ascii_lowercase())
        && !NOT_WORDS.split_whitespace().any(|other| other == name)
        && tokens::count(&format!(" {name}")) == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(text: &str, name: &str) -> bool {
        mentions(text, &text.to_ascii_lowercase(), name, || name == "react")
    }

    #[test]
    fn a_word_counts_only_as_code_or_as_a_product() {
        for (text, name) in [
            ("Parse with `time`, not by hand", "time"),
            ("time::OffsetDateTime needs a feature", "time"),
            ("requests.get has no default timeout", "requests"),
            ("Next.js caches fetch", "next"),
            ("React renders twice in strict mode", "react"),
            ("升级axum后路由失效", "axum"),
            ("tokio panics in a nested runtime", "tokio"),
        ] {
            assert!(names(text, name), "{text}");
        }
        for (text, name) in [
            ("It failed a second time.", "time"),
            ("Time zones differ in CI", "time"),
            ("std::time is enough", "time"),
            ("Next, restart; the next run works with next-themes", "next"),
            ("Call `next()` in the middleware", "next"),
            ("Slow requests log a click", "requests"),
            ("axum-extra has the cookie jar", "axum"),
        ] {
            assert!(!names(text, name), "{text}");
        }
    }
}
