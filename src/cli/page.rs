//! Text for the terminal, with colours.

use std::io::IsTerminal;

use anstyle::Style;

use crate::text::gate::printable;

/// Output text. Control characters are removed from all that is added, so the only escapes are its own styles.
#[derive(Default)]
pub struct Page(String);

impl Page {
    pub fn styled(&mut self, style: Style, text: impl AsRef<str>) -> &mut Self {
        self.0 += &format!("{style}{}{style:#}", printable(text.as_ref()));
        self
    }

    pub fn styled_line(&mut self, style: Style, text: impl AsRef<str>) -> &mut Self {
        self.styled(style, text).plain("\n")
    }

    pub fn plain(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.0 += &printable(text.as_ref());
        self
    }

    pub fn line(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.plain(text).plain("\n")
    }

    /// The text, with colours only if `stream` is a terminal that wants them.
    pub fn for_stream(&self, stream: &impl IsTerminal) -> String {
        let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        if stream.is_terminal() && !is_env_set("NO_COLOR") && !is_dumb {
            return self.0.clone();
        }
        anstream::adapter::strip_str(&self.0).collect()
    }
}

pub fn is_env_set(name: &str) -> bool {
    std::env::var_os(name).is_some_and(|value| !value.is_empty())
}
