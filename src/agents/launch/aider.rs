//! The read-only files in Aider's configuration. Our `--read` overrides them, so we must pass them too.

use std::ffi::OsString;
use std::path::Path;

use saphyr_parser::{Event, Parser};

use super::arguments;
use super::environment::{Variables, git_root, home};
use crate::os::files;

const CONFIG: &str = ".aider.conf.yml";

/// The files that Aider would read if we passed none.
pub fn configured_files(args: &[OsString], cwd: &Path, variables: Variables) -> Vec<String> {
    if arguments::has(args, &["--read"]) {
        return Vec::new();
    }
    if let Some(own) = variables("AIDER_READ").filter(|own| !own.is_empty()) {
        let own = own.to_string_lossy();
        return match own.strip_prefix('[').and_then(|list| list.strip_suffix(']')) {
            Some(_) => read_key(&format!("read: {own}")).unwrap_or_default(),
            None => vec![own.into_owned()],
        };
    }
    let root = git_root(cwd);
    let configs = [
        arguments::last(args, &["-c", "--config"]).map(|path| cwd.join(path)),
        files::inside(root, &cwd.join(CONFIG)).ok(),
        files::inside(root, Path::new(CONFIG)).ok(),
        home(variables).map(|home| home.join(CONFIG)),
    ];
    // Aider itself reports a config that it cannot read.
    let read_in = |path: &Path| read_key(&files::read_text(path, files::MIB).ok()?);
    configs.iter().flatten().find_map(|path| read_in(path)).unwrap_or_default()
}

/// The values of the top-level `read` key, which holds a string or a list.
fn read_key(yaml: &str) -> Option<Vec<String>> {
    let mut events = Parser::new_from_str(yaml).map_while(Result::ok).map(|(event, _)| event);
    events.find(|event| matches!(event, Event::MappingStart(..)))?;
    loop {
        let (key, mut paths) = (scalars(&mut events)?, scalars(&mut events)?);
        if key == ["read"] {
            paths.retain(|path| !["", "~", "null"].contains(&path.as_str()));
            return Some(paths);
        }
    }
}

/// The scalars in the next node, or `None` where the enclosing one ends.
fn scalars<'a>(events: &mut impl Iterator<Item = Event<'a>>) -> Option<Vec<String>> {
    let mut found = Vec::new();
    let mut depth = 0_usize;
    loop {
        match events.next()? {
            Event::Scalar(text, ..) => found.push(text.into_owned()),
            Event::SequenceStart(..) | Event::MappingStart(..) => depth += 1,
            Event::SequenceEnd | Event::MappingEnd => depth = depth.checked_sub(1)?,
            _ => {}
        }
        if depth == 0 {
            return Some(found);
        }
    }
}
