//! Text for the terminal, with colours.

use std::io::IsTerminal;

use anstyle::Style;

use crate::text::gate::printable;

/// Text with colours of our own, and no escapes from anywhere else.
#[derive(Default)]
pub struct Page(String);

impl Page {
    pub fn styled(&mut self, style: Style, text: impl AsRef<str>) -> &mut Self {
        self.0 += &format!("{style}{}{style:#}", printable(text.as_ref()));
        self
    }

    pub fn plain(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.0 += &printable(text.as_ref());
        self
    }

    pub fn line(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.plain(text).plain("\n")
    }

    pub fn for_stream(&self, stream: &impl IsTerminal) -> String {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        if stream.is_terminal() && !is_set("NO_COLOR") && !is_dumb {
            return self.0.clone();
        }
        anstream::adapter::strip_str(&self.0).collect()
    }
}
