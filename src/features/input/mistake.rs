//! The fields that say what a lesson's mistake looks like, as a caller typed them.

use serde::Deserialize;

use crate::lore::Lore;
use crate::model::{Content, Error, Result, distinct, excerpt};
use crate::text::{output, pattern};

/// Each list that is given replaces the entry's.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct Mistake {
    /// The wordings of the error after the first, each as a command's whole output.
    pub errors: Option<Vec<String>>,
    pub symbols: Option<Vec<String>>,
    pub matches: Option<Vec<String>>,
    pub paths: Option<Vec<String>>,
}

impl Mistake {
    pub fn apply(&self, lore: &Lore, mut content: Content) -> Result<Content> {
        let replace = |list: &mut Vec<String>,
                       typed: &Option<Vec<String>>,
                       clean: &dyn Fn(&str) -> String| {
            if let Some(typed) = typed {
                *list =
                    distinct(typed.iter().map(|it| clean(it)).filter(|it| !it.trim().is_empty()).collect());
            }
        };
        replace(&mut content.errors, &self.errors, &|error| output::to_keep(error, lore.gate()));
        replace(&mut content.symbols, &self.symbols, &|it| it.trim().trim_end_matches("()").to_owned());
        replace(&mut content.matches, &self.matches, &str::to_owned);
        replace(&mut content.paths, &self.paths, &|glob| glob.trim().to_owned());
        if content.error.is_none() && !content.errors.is_empty() {
            content.error = Some(content.errors.remove(0));
        }
        content.check_sizes()?;
        if *self != Self::default() {
            pattern::check(&content)?;
        }
        match content.matches.iter().find(|it| self.matches.is_some() && lore.gate().text(it) != **it) {
            Some(regex) => Err(Error::usage(format!(
                "the regular expression `{}` looks like a secret, and would be stored redacted",
                excerpt(&lore.gate().text(regex), 80)
            ))
            .with_hint("write one character of its key as a class, such as `passwor[d]`")),
            None => Ok(content),
        }
    }
}
