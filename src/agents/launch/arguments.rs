//! Reads the arguments that the user passes through to an agent. They need not be UTF-8.

use std::ffi::OsString;
use std::ops::Range;

/// One use of an option that takes a value.
pub struct OptionUse {
    /// The indices of its one or two arguments.
    pub range: Range<usize>,
    pub value: OsString,
}

/// The arguments before `--`.
fn options(args: &[OsString]) -> &[OsString] {
    args.split(|arg| arg == "--").next().unwrap_or_default()
}

/// Whether one of `names` is given, with or without a value.
pub fn has(args: &[OsString], names: &[&str]) -> bool {
    let name_of = |arg: &OsString| arg.to_string_lossy().split('=').next().map(str::to_owned);
    options(args).iter().filter_map(name_of).any(|name| names.contains(&name.as_str()))
}

/// Each use of an option, spelled `--name value`, `--name=value` or `-nvalue`.
pub fn uses_of(args: &[OsString], names: &[&str]) -> Vec<OptionUse> {
    let attached = |arg: &str, name: &str| {
        let rest = arg.strip_prefix(name)?;
        rest.strip_prefix('=').or((!name.starts_with("--")).then_some(rest)).map(OsString::from)
    };
    let mut found = Vec::new();
    let mut args = options(args).iter().enumerate();
    while let Some((at, arg)) = args.next() {
        let Some(arg) = arg.to_str() else { continue };
        if names.contains(&arg) {
            found.extend(args.next().map(|(_, value)| OptionUse { range: at..at + 2, value: value.clone() }));
        } else if let Some(value) = names.iter().find_map(|name| attached(arg, name)) {
            found.push(OptionUse { range: at..at + 1, value });
        }
    }
    found
}

/// The value of an option's last occurrence, which overrides earlier ones.
pub fn last(args: &[OsString], names: &[&str]) -> Option<OsString> {
    uses_of(args, names).pop().map(|option| option.value)
}

/// `uses` must come from [`uses_of`] on the same arguments.
pub fn remove(args: &mut Vec<OsString>, uses: &[OptionUse]) {
    for option in uses.iter().rev() {
        args.drain(option.range.clone());
    }
}

/// The index of the first argument that is neither an option nor an option's value.
pub fn first_positional(args: &[OsString], options_with_value: &[&str]) -> Option<usize> {
    let is_value = |at: usize| at > 0 && options_with_value.iter().any(|name| args[at - 1] == *name);
    let end = options(args).len();
    let word = (0..end).find(|&at| !args[at].as_encoded_bytes().starts_with(b"-") && !is_value(at));
    word.or(Some(end + 1).filter(|&at| at < args.len()))
}
