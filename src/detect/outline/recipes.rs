//! The targets of a Makefile and the recipes of a justfile. Neither is run, so includes are not seen.

use super::Member;

pub fn read(member: &mut Member) {
    let mut first_of = |names: [&str; 3]| names.into_iter().find_map(|name| member.text(name));
    let makefile = first_of(["GNUmakefile", "makefile", "Makefile"]).unwrap_or_default();
    let justfile = first_of(["justfile", "Justfile", ".justfile"]).unwrap_or_default();
    // A target with a dot is a file, such as `test.o`.
    for target in heads(&makefile).flat_map(str::split_whitespace).filter(|name| !name.contains('.')) {
        member.script("make", target);
    }
    for recipe in heads(&justfile).filter_map(|head| head.split_whitespace().next()) {
        member.script("just", recipe.trim_start_matches('@'));
    }
}

/// What stands before the colon of each rule.
fn heads(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.starts_with([' ', '\t', '#'])).filter_map(|line| {
        let (head, rest) = line.split_once(':')?;
        let assigns = rest.trim_start_matches(':').starts_with('=')
            || head
                .split_whitespace()
                .take(2)
                .any(|word| word.trim_start_matches(['?', '+']).starts_with('='))
            || head.split_whitespace().next()?.contains('=');
        (!assigns).then_some(head)
    })
}
