//! An instruction file: each bullet is a convention to review.

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::{Audience, Item, Record};
use crate::agents::instructions::{BEGIN, END};
use crate::model::{Kind, one_line};

/// The markers of the block in which projectmem tells an agent how to call it.
const BRIDGE: &str = " projectmem bridge ";

pub fn bullets(text: &str) -> Vec<Item> {
    read(text, |tag| matches!(tag, Tag::Item))
}

/// Paragraphs as well as bullets.
pub fn prose(text: &str) -> Vec<Item> {
    read(text, |tag| matches!(tag, Tag::Item | Tag::Paragraph))
}

fn read(text: &str, is_wanted: impl Fn(&Tag) -> bool) -> Vec<Item> {
    let (mut items, mut heading, mut is_ours) = (Vec::new(), None, false);
    let mut is_bridge = false;
    // How far the text has been taken, and how far its lines have been counted.
    let (mut taken, mut counted, mut line) = (0, 0, 1);
    for (event, range) in Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter()
    {
        let source = &text[range.clone()];
        match event {
            Event::Html(html) | Event::InlineHtml(html) if html.contains(BEGIN) || html.contains(END) => {
                is_ours = !html.contains(END);
            }
            Event::Html(html) if html.contains(BRIDGE) => is_bridge = html.contains(">>>"),
            Event::Start(Tag::Heading { .. }) if !is_ours && !is_bridge => {
                heading = source.lines().next().map(|title| title.trim_matches(['#', ' ']));
            }
            Event::Start(tag) if is_wanted(&tag) && range.start >= taken && !is_ours => {
                line += text[counted..range.start].matches('\n').count();
                (counted, taken) = (range.start, range.end);
                let own = source.split(BEGIN).next().unwrap_or_default().trim();
                let own = if matches!(tag, Tag::Item) { without_marker(own) } else { own };
                items.push(if is_bridge {
                    Item::skipped(line, "it tells an agent how to use projectmem")
                } else {
                    Item { place: line.to_string(), record: convention(own, heading) }
                });
            }
            _ => {}
        }
    }
    items
}

fn without_marker(item: &str) -> &str {
    item.split_once(char::is_whitespace).map_or("", |(_, rest)| rest.trim_start())
}

/// The first paragraph is the text. What follows, such as a list or code, is the body.
fn convention(source: &str, heading: Option<&str>) -> Result<Record, String> {
    if ["[ ]", "[x]", "[X]"].iter().any(|mark| source.starts_with(mark)) {
        return Err("it is an item of a checklist".to_owned());
    }
    let lines: Vec<&str> = source.lines().collect();
    let opens_block =
        |line: &&str| !matches!(Parser::new(line.trim()).next(), Some(Event::Start(Tag::Paragraph)));
    let end = lines.iter().skip(1).position(opens_block).map_or(lines.len(), |at| at + 1);
    let (text, rest) = (one_line(&lines[..end].join(" ")), &lines[end..]);
    let indent = |line: &&str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let margin = rest.iter().filter(|line| !line.trim().is_empty()).map(indent).min().unwrap_or_default();
    let body: Vec<&str> = rest.iter().map(|line| line.get(margin..).unwrap_or_default()).collect();
    Ok(Record {
        key: text.clone(),
        audience: Audience::Review,
        kind: Kind::Convention,
        text,
        body: Some(body.join("\n")),
        tags: heading.map(str::to_lowercase).into_iter().collect(),
        ..Record::default()
    })
}
