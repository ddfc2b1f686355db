//! The `code` set: the index of the project's source, and its memory as a graph.

use serde_json::{Value, json};

use super::parameter::{Parameter, Shape};
use super::reply::{Reply, framed, line, quoted};
use super::tool::{Effect, Tool};
use crate::features::code::{self, CodeHit, IndexMode};
use crate::features::export;
use crate::features::find::Filter;
use crate::features::view::EntryView;
use crate::model::{excerpt, path_of};

pub const TOOLS: &[Tool] = &[INDEX_CODEBASE, DELETE_CODEBASE_INDEX, SEARCH_CODE, EXPORT_MEMORY_GRAPH];

const MAX_TOKENS: usize = 4000;
const MAX_PASSAGE_LINES: usize = 16;
const MAX_GRAPH_ENTRIES: usize = 200;

const INDEX_CODEBASE: Tool = Tool {
    name: "index_codebase",
    description: "Index this project's source for search_code. Only changed files are read again.",
    parameters: &[Parameter::optional("force", Shape::Flag, "Read every file again")],
    effect: Effect::Writes,
    run: |lore, arguments| {
        let reading = if arguments.flag("force") { IndexMode::All } else { IndexMode::Changed };
        Ok(Reply::new(code::index(lore, reading, &|_, _, _| {})?.text()))
    },
};

const DELETE_CODEBASE_INDEX: Tool = Tool {
    name: "delete_codebase_index",
    description: "Delete the index of this project's source. Its entries stay.",
    parameters: &[],
    effect: Effect::Writes,
    run: |lore, _| {
        Ok(Reply::new(if code::delete_index(lore)? { "Deleted the index." } else { "There is no index." }))
    },
};

const SEARCH_CODE: Tool = Tool {
    name: "search_code",
    description: "Find passages of this project's source, each with its file:line. Needs index_codebase once.",
    parameters: &[
        Parameter::required("query", Shape::Text, "Plain words or identifiers"),
        Parameter::optional("limit", Shape::Integer(1, 50), "Default 8"),
    ],
    effect: Effect::Reads,
    run: |lore, arguments| {
        lore.require_project()?;
        let limit = arguments.number("limit").or(Some(8));
        let hits = code::search(lore, arguments.required("query"), limit, &|_, _| {})?;
        if hits.passages.is_empty() {
            return Ok(Reply::new("No passage matches. Try fewer or other words."));
        }
        let rows: Vec<String> = hits.passages.iter().map(passage).collect();
        Ok(Reply::fitting(rows.len(), MAX_TOKENS, |count| {
            let more = hits.omitted + rows.len() - count;
            let more = if more > 0 { format!("{more} more.") } else { String::new() };
            framed(&(rows[..count].concat() + &more))
        }))
    },
};

const EXPORT_MEMORY_GRAPH: Tool = Tool {
    name: "export_memory_graph",
    description: "The newest entries here as JSON nodes, with edges to their issues, files, scopes and what they supersede.",
    parameters: &[Parameter::optional(
        "limit",
        Shape::Integer(1, MAX_GRAPH_ENTRIES as u64),
        "Maximum entries",
    )],
    effect: Effect::Reads,
    run: |lore, arguments| {
        lore.require_project()?;
        let limit = arguments.number("limit").or(Some(MAX_GRAPH_ENTRIES));
        let found = export::entries(lore, &Filter { limit, ..Filter::default() })?;
        Ok(Reply::fitting(found.entries.len(), MAX_TOKENS, |count| {
            let left_out = found.entries.len() - count;
            graph(&found.entries[left_out..], found.omitted + left_out).to_string()
        }))
    },
};

fn passage(hit: &CodeHit) -> String {
    let lines: String = hit
        .lines(MAX_PASSAGE_LINES)
        .map(|(number, text)| format!("{number} {}\n", excerpt(text, 200)))
        .collect();
    format!("{}\n{}", line(&hit.location), quoted(&lines))
}

fn graph(entries: &[EntryView], omitted: usize) -> Value {
    let (mut nodes, mut edges) = (Vec::new(), Vec::new());
    for entry in entries {
        let id = entry.id.short();
        nodes.push(json!({"id": id, "kind": entry.kind, "label": line(&excerpt(&entry.text, 100))}));
        for (relation, target) in [("issue", entry.issue), ("supersedes", entry.supersedes)] {
            let target = target.filter(|&target| entries.iter().any(|it| it.id == target));
            edges.extend(target.map(|target| json!({"from": id, "to": target.short(), "kind": relation})));
        }
        // A global lesson's files belong to the project that it came from, so leave them out.
        let files =
            entry.files.iter().filter(|_| entry.layer.is_project()).take(8).map(|it| ("file", path_of(it)));
        for (kind, name) in files.chain(entry.scopes.iter().map(|scope| ("scope", scope.as_str()))) {
            let node = json!({"id": line(name), "kind": kind});
            edges.push(json!({"from": id, "to": node["id"], "kind": kind}));
            nodes.extend((!nodes.contains(&node)).then_some(node));
        }
    }
    json!({"nodes": nodes, "edges": edges, "omitted": omitted})
}
