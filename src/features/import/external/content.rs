//! Converts another tool's record to an entry's content, cut to fit the limits of an entry.

use std::path::Path;

use crate::features::import::formats::{Owner, Record};
use crate::features::input::{self, Draft, Location};
use crate::lore::Lore;
use crate::model::{Content, Result, excerpt, one_line, path_of};

/// A longer text moves to the body, and its first `HEAD_CHARS` characters become the text.
const MAX_TEXT_CHARS: usize = 1000;
const HEAD_CHARS: usize = 200;
/// These are below an entry's limits, because redaction and masking can lengthen a text.
const MAX_BODY_BYTES: usize = 60 << 10;
const MAX_LIST_ITEMS: usize = 200;

/// Notes in `remarks` whatever is left out. Text is redacted before it is cut, since half a secret would
/// not be recognised.
pub fn content_of_record(lore: &Lore, record: &Record, remarks: &mut Vec<String>) -> Result<Content> {
    let mut text = lore.gate().text(&record.text);
    let mut body = record.body.as_ref().map(|it| lore.gate().text(it));
    if text.chars().count() > MAX_TEXT_CHARS {
        body = Some(format!("{text}\n\n{}", body.unwrap_or_default()));
        text = excerpt(&one_line(&text), HEAD_CHARS);
    }
    if let Some(body) = body.as_mut().filter(|body| body.len() > MAX_BODY_BYTES) {
        body.truncate(body.floor_char_boundary(MAX_BODY_BYTES));
        remarks.push("its body was cut at 60 KiB".to_owned());
    }
    let Location { file, words } =
        record.location.as_ref().map(|it| file_or_symbol(lore, it)).unwrap_or_default();
    // A global lesson has no files.
    let listed = record.files.iter().filter(|_| record.owner != Owner::User);
    let listed = listed.map(|file| from_folder(file, &record.owner));
    let listed = listed.filter(|listed| file.as_ref().is_none_or(|file| path_of(file) != *listed));
    let all = file.as_deref().into_iter().chain(listed).map(str::to_owned);
    let (mut files, outside): (Vec<_>, Vec<_>) = all.partition(|it| lore.project().relative_path(it).is_ok());
    if !outside.is_empty() {
        remarks.push("its files outside the project were left out".to_owned());
    }
    let shortened = |text: &String| excerpt(&lore.gate().text(text), HEAD_CHARS);
    let mut tags: Vec<_> = words.iter().chain(&record.tags).map(shortened).collect();
    for (name, list) in [("files", &mut files), ("tags", &mut tags)] {
        remarks.extend(
            (list.len() > MAX_LIST_ITEMS)
                .then(|| format!("only its first {MAX_LIST_ITEMS} {name} were kept")),
        );
        list.truncate(MAX_LIST_ITEMS);
    }
    let draft =
        Draft { kind: record.kind, text, body, files, tags, outcome: record.outcome, ..Draft::default() };
    let (content, link) = (input::content_of(lore, &draft)?, record.link.as_ref().map(shortened));
    let progress = content.progress.clone().map(|todo| record.progress.map_or(todo, Into::into));
    Ok(Content { branch: record.branch.clone(), progress, link, ..content })
}

/// A symbol such as `Refund.total` looks like a file name, except that its "extension" is too long.
fn file_or_symbol(lore: &Lore, typed: &str) -> Location {
    let is_member =
        !typed.contains(['/', ':']) && typed.rsplit_once('.').is_some_and(|(_, end)| end.len() > 4);
    if is_member && !lore.project().working_folder().join(typed).exists() {
        return Location { file: None, words: Some(typed.to_owned()) };
    }
    input::locate(lore, typed)
}

/// Makes an absolute path relative to the folder that its project had when the record was written.
fn from_folder<'f>(file: &'f str, owner: &Owner) -> &'f str {
    let Owner::Folder(folder) = owner else { return file };
    Path::new(file).strip_prefix(folder).ok().and_then(Path::to_str).unwrap_or(file)
}
