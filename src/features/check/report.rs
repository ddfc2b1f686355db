//! Findings, and their wording for people, models and CI services.

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::{Value, json};

use crate::features::view::EntryView;
use crate::lore::Layers;
use crate::model::{DependencyDepth, Id, Result, excerpt, one_line};
use crate::retrieval::matcher::Hit;
use crate::retrieval::packet::{escape_line, scope_label, version_remarks};
use crate::retrieval::resolve::StackView;
use crate::text::gate::printable;

const MAX_TEXT_CHARS: usize = 600;
const MAX_NAMED_LINES: usize = 5;

/// In the order of their files and lines.
#[derive(Debug, Default, Serialize)]
pub struct Findings {
    pub findings: Vec<Finding>,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    /// From the project's root.
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub entry: EntryView,
    /// Why the lesson's range may not hold for this file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<String>,
}

impl Finding {
    /// `numpy >=2: Use trapezoid. [k3f9x2ab]`
    pub fn lesson(&self) -> String {
        let label = Vec::from_iter(self.entry.scopes.iter().map(|scope| scope_label(scope))).join(" + ");
        let (colon, text) =
            (if label.is_empty() { "" } else { ": " }, excerpt(&self.entry.text, MAX_TEXT_CHARS));
        let remarks = Vec::from_iter(self.remarks.iter().cloned().chain(self.entry.provenance()));
        let remarks = if remarks.is_empty() { String::new() } else { format!(" ({})", remarks.join("; ")) };
        one_line(&printable(&format!("{label}{colon}{text}{remarks} [{}]", self.entry.id.short())))
    }
}

impl Findings {
    pub fn of(layers: &Layers, mut hits: Vec<Hit>) -> Result<Self> {
        let mut views = FxHashMap::default();
        for hit in &hits {
            if let (false, Ok(found)) = (views.contains_key(&hit.lesson), layers.find(hit.lesson.as_str())) {
                views.insert(hit.lesson, EntryView::unresolved(found));
            }
        }
        hits.sort();
        let finding = |Hit { file, line, column, lesson }| {
            let (entry, stack) = (views.get(&lesson)?.clone(), layers.lore().stack(DependencyDepth::Direct));
            let here =
                StackView { stack, members: stack.members_at(&file), depth: Some(DependencyDepth::Direct) };
            Some(Finding { file, line, column, remarks: version_remarks(&entry.scopes, &here), entry })
        };
        Ok(Self { findings: hits.into_iter().filter_map(finding).collect() })
    }

    /// For each file and lesson, its first finding and a line for a model: `- a.py:3, 7: numpy >=2: … [id]`.
    pub fn by_file_and_lesson(&self) -> Vec<(&Finding, String)> {
        let mut sorted = Vec::from_iter(&self.findings);
        sorted.sort_by_key(|it| (&it.file, it.entry.id));
        let mut groups =
            Vec::from_iter(sorted.chunk_by(|a, b| (&a.file, a.entry.id) == (&b.file, b.entry.id)));
        groups.sort_by_key(|group| (&group[0].file, group[0].line));
        let row = |group: &[&Finding]| {
            let lines =
                Vec::from_iter(group.iter().take(MAX_NAMED_LINES).map(|it| it.line.to_string())).join(", ");
            let more = if group.len() > MAX_NAMED_LINES { " and more" } else { "" };
            let row = format!("{}:{lines}{more}: {}", group[0].file, group[0].lesson());
            format!("- {}\n", escape_line(&one_line(&printable(&row))))
        };
        groups.into_iter().map(|group| (group[0], row(group))).collect()
    }

    /// Workflow commands, which GitHub Actions shows beside the lines.
    pub fn github_annotations(&self) -> String {
        let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        let annotation = |it: &Finding| {
            let file = data(&printable(&it.file)).replace(':', "%3A").replace(',', "%2C");
            format!(
                "::warning file={file},line={},col={},title=stacklore::{}\n",
                it.line,
                it.column,
                data(&it.lesson())
            )
        };
        self.findings.iter().map(annotation).collect()
    }

    /// A SARIF 2.1.0 log, in which each lesson is a rule.
    pub fn sarif(&self) -> Value {
        let mut rules: Vec<(Id, Value)> = Vec::new();
        let mut result = |it: &Finding| {
            let EntryView { id, text, body, .. } = &it.entry;
            if rules.iter().all(|rule| rule.0 != *id) {
                let help = body.as_ref().map_or(text.clone(), |body| format!("{text}\n\n{body}"));
                rules.push((*id, json!({"id": id, "shortDescription": {"text": excerpt(text, 1000)}, "help": {"text": help}})));
            }
            let names = it
                .file
                .split('/')
                .map(|name| String::from_iter(form_urlencoded::byte_serialize(name.as_bytes())));
            let uri = Vec::from_iter(names).join("/").replace('+', "%20");
            let region = json!({"startLine": it.line, "startColumn": it.column});
            let location =
                json!({"artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"}, "region": region});
            // In a message, brackets would open a link.
            let message = it.lesson().replace('[', r"\[").replace(']', r"\]");
            json!({"ruleId": id, "level": "warning", "message": {"text": message}, "locations": [{"physicalLocation": location}]})
        };
        let results = Vec::from_iter(self.findings.iter().map(&mut result));
        let rules = Vec::from_iter(rules.into_iter().map(|rule| rule.1));
        let driver = json!({"name": "stacklore", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
        json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}],
        })
    }
}
