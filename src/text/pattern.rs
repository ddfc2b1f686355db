//! The regular expressions and globs with which a lesson describes its mistake.

use globset::{Glob, GlobBuilder};
use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::hir::{Hir, HirKind};

use crate::model::{Content, Error, Result, excerpt, symbol};

/// Matching takes time in proportion to the text's length times this size, so it also limits the time.
const MAX_COMPILED_BYTES: usize = 64 << 10;

/// The name of the group that marks the place to report, in a match that spans more.
pub const PLACE: &str = "at";

/// Whether the regular expression describes a file that is *without* the mistake.
pub fn is_exception(pattern: &str) -> bool {
    pattern.starts_with("(?<unless>")
}

/// Refuses symbols, matches and paths that could never find their mistake.
pub fn check(content: &Content) -> Result<()> {
    let is_name = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "_-$@/".contains(c));
    let is_path = |path: &str| symbol::segments(path).next().is_some() && symbol::segments(path).all(is_name);
    if let Some(bad) = content.symbols.iter().find(|it| !is_path(it)) {
        return Err(Error::usage(format!("the symbol `{}` is not a path of names", excerpt(bad, 80)))
            .with_hint(
                "write it like `numpy.trapz` or `rand::thread_rng`; other code needs a regular expression",
            ));
    }
    if content.matches.is_empty() && !content.paths.is_empty() {
        return Err(Error::usage("the lesson names files to search, but nothing to search them for")
            .with_hint("add a regular expression: `--match`, or `matches` in a file"));
    }
    if content.symbols.is_empty()
        && !content.matches.is_empty()
        && content.matches.iter().all(|it| is_exception(it))
    {
        return Err(Error::usage(
            "the lesson has an exception, but does not say what its mistake looks like",
        )
        .with_hint("add a symbol, or a regular expression that does not start with `(?<unless>`"));
    }
    content.matches.iter().try_for_each(|it| regex(it).map(drop))?;
    content.paths.iter().try_for_each(|it| glob(it).map(drop))
}

/// `^` and `$` match at each line. `\w` and `\b` know only ASCII, which compiles many times faster.
pub fn regex(pattern: &str) -> Result<Regex> {
    let refuse = |why: &str, hint| {
        Error::usage(format!("the regular expression `{}` {why}", excerpt(pattern, 80))).with_hint(hint)
    };
    let mut builder = RegexBuilder::new(pattern);
    match builder.unicode(false).multi_line(true).size_limit(MAX_COMPILED_BYTES).build() {
        Ok(_) if parse(pattern).is_some_and(|it| it.properties().minimum_len() == Some(0)) => {
            Err(refuse("matches where there is no text", "make it match at least the name that is at fault"))
        }
        Ok(regex) => Ok(regex),
        Err(regex::Error::CompiledTooBig(_)) => {
            Err(refuse("would be too slow", "write `+` or `*` in place of a large count such as `{1000}`"))
        }
        Err(error) => {
            let cause = error.to_string();
            let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
            Err(refuse(
                &format!("is not valid: {cause}"),
                "use the syntax of ripgrep, with `\\(` for a parenthesis",
            ))
        }
    }
}

fn parse(pattern: &str) -> Option<Hir> {
    regex_syntax::ParserBuilder::new().unicode(false).utf8(false).multi_line(true).build().parse(pattern).ok()
}

/// Texts of which every match contains at least one. They tell that a file has no match without compiling
/// the expression. `None` if there are no such texts.
pub fn required_texts(pattern: &str) -> Option<Vec<String>> {
    required(&parse(pattern)?)
}

fn required(hir: &Hir) -> Option<Vec<String>> {
    match hir.kind() {
        HirKind::Literal(literal) => Some(vec![str::from_utf8(&literal.0).ok()?.to_owned()]),
        HirKind::Capture(capture) => required(&capture.sub),
        HirKind::Repetition(repetition) if repetition.min > 0 => required(&repetition.sub),
        HirKind::Concat(parts) => {
            parts.iter().filter_map(required).max_by_key(|texts| texts.iter().map(String::len).min())
        }
        HirKind::Alternation(parts) => Some(parts.iter().map(required).collect::<Option<Vec<_>>>()?.concat()),
        _ => None,
    }
}

/// As in `.gitignore`, it matches in any folder unless it starts with `/`.
pub fn glob(pattern: &str) -> Result<Glob> {
    let relative = pattern.trim_start_matches("./");
    let anchored = relative.strip_prefix('/').map_or_else(|| format!("**/{relative}"), str::to_owned);
    let anchored = if anchored.ends_with('/') { anchored + "**" } else { anchored };
    GlobBuilder::new(&anchored).literal_separator(true).build().map_err(|cause| {
        Error::usage(format!("the glob `{}` is not valid: {}", excerpt(pattern, 80), cause.kind()))
            .with_hint("write it like `*.css` or `app/**/page.{js,tsx}`")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_match_holds_one_of_the_required_texts() {
        assert_eq!(required_texts(r#"\.route\(\s*"[^"]*/:"#).unwrap(), [".route("]);
        assert_eq!(required_texts(r"\b(shadow|blur)-x?\d").unwrap(), ["shadow", "blur"]);
        assert_eq!(required_texts(r"abc|\d+"), None);
    }
}
