//! Export as JSONL: an entry a line, each with its events, so that an import loses no history.

use serde_json::{Value, json};

use super::Lore;
use crate::error::Result;
use crate::index::Space;
use crate::model::{MAX_LINE, Reach};
use crate::resolve::Place;

impl Lore {
    /// The global layer and this project's entries, of every status, oldest first.
    pub fn export(&self) -> Result<String> {
        let layers = self.layers()?;
        let mut all = layers.judge_all(&Place { reach: None, ..self.here(Reach::Direct) })?;
        all.retain(|judged| judged.space != Space::Starter);
        let mut entries: Vec<_> = layers.standings(&all)?.into_iter().zip(&all).collect();
        entries.sort_by_key(|(entry, _)| (entry.created, entry.id));
        let mut lines = String::new();
        for (entry, judged) in entries {
            let mut line = json!(entry);
            let (mut len, mut events) = (line.to_string().len(), Vec::new());
            let mut end_line = |mut line: Value, events: Vec<Value>| {
                line["events"] = events.into();
                lines.extend([&*line.to_string(), "\n"]);
            };
            for event in layers.shelf(judged.space).events(entry.id)? {
                // A history that is too long for one line goes on in lines that have no text.
                let size = event.to_line().len() + 1;
                if len + size > MAX_LINE - 1024 {
                    let rest = json!({"id": entry.id, "layer": entry.layer});
                    end_line(std::mem::replace(&mut line, rest), std::mem::take(&mut events));
                    len = 0;
                }
                len += size;
                events.push(json!(event));
            }
            end_line(line, events);
        }
        Ok(lines)
    }
}
