//! Copies text with the system's clipboard tools. On Linux they keep serving it after stacklore exits.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use super::process;
use crate::model::{Error, Result};
use crate::os::files::Encoding;

const TOOLS: [(&str, &[&str], Encoding); 5] = [
    ("pbcopy", &[], Encoding::Utf8),
    ("wl-copy", &[], Encoding::Utf8),
    ("xclip", &["-selection", "clipboard"], Encoding::Utf8),
    ("xsel", &["--clipboard", "--input"], Encoding::Utf8),
    ("clip.exe", &[], Encoding::Utf16Le),
];

/// Tries each installed tool until one takes `text`.
pub fn copy(text: &str, cwd: &Path) -> Result<()> {
    let mut failures = Vec::new();
    for (name, args, encoding) in TOOLS {
        let Some(program) = process::find(name, cwd) else { continue };
        match pipe_to(Command::new(program).args(args), &encoding.encode(text)) {
            Ok(()) => return Ok(()),
            Err(error) => failures.push(format!("{name} failed ({error})")),
        }
    }
    let (cause, remedy) = if failures.is_empty() {
        ("no clipboard tool is on PATH".to_owned(), "install wl-clipboard, xclip or xsel")
    } else {
        (failures.join(", "), "run this in a desktop session")
    };
    Err(Error::new(format!("cannot copy to the clipboard: {cause}"))
        .with_hint(format!("{remedy}, or print the packet with `stacklore context`")))
}

fn pipe_to(tool: &mut Command, bytes: &[u8]) -> io::Result<()> {
    if cfg!(target_os = "macos") {
        // pbcopy reads its input in the locale's encoding.
        tool.env("LC_ALL", "en_US.UTF-8");
    }
    // A tool that stays in the background would keep an inherited pipe open.
    let mut child = tool.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let written = child.stdin.take().map_or(Ok(()), |mut input| input.write_all(bytes));
    let status = child.wait()?;
    if status.success() { written } else { Err(io::Error::other(status.to_string())) }
}
