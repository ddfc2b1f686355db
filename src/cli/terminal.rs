//! Standard input and output. Results go to stdout and the rest to stderr.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;

use anstyle::AnsiColor;
use serde::Serialize;

use super::page::Page;
use super::render;
use crate::features::change::Written;
use crate::features::view::{Markup, Overview};
use crate::lore::Lore;
use crate::model::{Error, Result};
use crate::text::gate::printable_json;

pub struct Terminal {
    pub json: bool,
}

impl Terminal {
    pub fn new(json: bool) -> Self {
        Self { json }
    }

    /// Prints `value` as JSON, or as `render` words it.
    pub fn result<T: Serialize>(&self, value: &T, render: impl FnOnce(&mut Page, &T)) -> Result<()> {
        if self.json {
            let json = serde_json::to_string(value)
                .map_err(|cause| Error::new(format!("cannot write JSON: {cause}")))?;
            return self.raw(&(printable_json(json) + "\n"));
        }
        let mut page = Page::default();
        render(&mut page, value);
        self.raw(&page.for_stream(&io::stdout()))
    }

    /// A reader that has gone away wants no more, which is no failure.
    pub fn raw(&self, text: &str) -> Result<()> {
        let mut stdout = io::stdout().lock();
        match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::io("write to", "stdout".as_ref(), &cause))
            }
            _ => Ok(()),
        }
    }

    pub fn overview(&self, overview: &impl Overview) -> Result<()> {
        self.result(overview, |page, it| _ = page.plain(it.text(Markup::Plain, usize::MAX)))
    }

    pub fn written(&self, written: &Written) -> Result<()> {
        self.result(&written.entry, |page, _| render::written(page, written))?;
        self.say(&written.notices);
        Ok(())
    }

    pub fn written_all(&self, all: &[Written]) -> Result<()> {
        let entries: Vec<_> = all.iter().map(|written| &written.entry).collect();
        let json = serde_json::json!({"entries": entries});
        self.result(&json, |page, _| all.iter().for_each(|written| render::written(page, written)))?;
        self.say(all.iter().flat_map(|written| &written.notices));
        Ok(())
    }

    pub fn say(&self, notices: impl IntoIterator<Item = impl AsRef<str>>) {
        notices.into_iter().for_each(|notice| self.aside(Page::default().line(notice)));
    }

    /// Writes over the line before, on a terminal only.
    pub fn progress(&self, line: &str) {
        if io::stderr().is_terminal() {
            let _ = write!(io::stderr(), "\r{line:<48}\r");
        }
    }

    /// Only for when stdin is a terminal.
    pub fn ask(&self, question: &str) -> Result<String> {
        let mut typed = String::new();
        self.aside(Page::default().plain(question));
        io::stdin()
            .read_line(&mut typed)
            .map_err(|cause| Error::io("read", "the terminal".as_ref(), &cause))?;
        Ok(typed)
    }

    pub fn warn(&self, warnings: Vec<String>) {
        for warning in warnings {
            self.aside(
                Page::default().styled(AnsiColor::Yellow.on_default().bold(), "warning: ").line(warning),
            );
        }
    }

    pub fn error(&self, error: &Error) {
        let mut page = Page::default();
        page.styled(AnsiColor::Red.on_default().bold(), "error: ").line(error.message());
        if let Some(hint) = error.hint() {
            page.styled(AnsiColor::Cyan.on_default().bold(), " hint: ").line(hint);
        }
        self.aside(&page);
    }

    pub fn aside(&self, page: &Page) {
        // With stderr gone there is nobody to tell.
        let _ = io::stderr().write_all(page.for_stream(&io::stderr()).as_bytes());
    }
}

/// Reads a file named on the command line, from the working folder, or stdin for `-`.
pub fn read_input<T>(
    lore: &Lore,
    path: &Path,
    read: impl FnOnce(&mut dyn Read) -> io::Result<T>,
) -> Result<T> {
    if path == Path::new("-") {
        return read(&mut io::stdin().lock()).map_err(|cause| Error::io("read", "stdin".as_ref(), &cause));
    }
    let file = File::open(lore.project().working_folder().join(path));
    file.and_then(|mut file| read(&mut file)).map_err(|cause| Error::io("read", path, &cause))
}
