//! A Go module's main packages: at its top, and up to two folders down, as in `cmd/server`.

use crate::detect::scan::{Outliner, Purpose, paths};
use crate::model::Ecosystem::Go;

const DEPTH: usize = 2;
/// A folder's files share one package, except for generators marked `//go:build ignore`.
const FILES_TRIED: usize = 5;

pub fn read(member: &mut Outliner) {
    let Some(text) = member.text("go.mod") else { return };
    let module = word_after("module", &text).map(|name| name.trim_matches('"'));
    member.set_name(module);
    member.add_task(Purpose::Build, "go build ./...");
    member.add_task(Purpose::Test, "go test ./...");
    find_programs(member, ".", &Go.short_name(module.unwrap_or_default()), DEPTH);
}

fn find_programs(member: &mut Outliner, folder: &str, program: &str, depth: usize) {
    let names = member.names_in(folder);
    let seen = || names.iter().filter(|name| !name.starts_with(['.', '_']));
    let sources = seen().filter(|name| name.ends_with(".go") && !name.ends_with("_test.go"));
    let is_main = sources.take(FILES_TRIED).find_map(|name| {
        let text = member.text(&paths::child(folder, name))?;
        (word_after("//go:build", &text) != Some("ignore"))
            .then(|| word_after("package", &text) == Some("main"))
    });
    if is_main == Some(true) {
        member.add_entry_point(Some(program), folder);
    }
    let may_hold_code = |name: &&String| {
        !name.ends_with(".go") && !["vendor", "testdata", "node_modules"].contains(&name.as_str())
    };
    for name in seen().filter(|_| depth > 0).filter(may_hold_code) {
        let below = paths::child(folder, name);
        if !member.has(&paths::child(&below, "go.mod")) {
            find_programs(member, &below, name, depth - 1);
        }
    }
}

/// The second word of the first line that starts with `keyword`.
fn word_after<'t>(keyword: &str, text: &'t str) -> Option<&'t str> {
    text.lines()
        .find_map(|line| line.strip_prefix(keyword)?.strip_prefix([' ', '\t'])?.split_whitespace().next())
}
