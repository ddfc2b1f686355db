//! Our entries in an agent's JSON list of hooks. They are updated in place or appended, because Codex
//! remembers by position which hooks the user trusts.

use jsonc_parser::cst::CstObject;
use serde_json::{Map, Value, json};

use super::command::{HookCommand, RegisteredCommand};
use super::json::{self, Document};
use crate::agents::table::layout::{Event, HookList, HookShape};
use crate::model::Result;

const HOOKS: &str = "hooks";

struct InstalledHook {
    event: String,
    group: Option<CstObject>,
    hook: CstObject,
    registered: RegisteredCommand,
}

impl HookList {
    pub(super) fn registered(&self, text: &str, command: HookCommand) -> Result<Vec<RegisteredCommand>> {
        Ok(self.find(&Document::parse(text)?, command).into_iter().map(|found| found.registered).collect())
    }

    pub(super) fn insert(&self, text: &str, command: HookCommand) -> Result<String> {
        let document = Document::parse(text)?;
        if self.shape != HookShape::Grouped && document.top.get("version").is_none() {
            json::set(&document.top, "version", json!(1));
        }
        let events = json::object_in(&document.top, HOOKS)?;
        let mut unmatched = self.find(&document, command);
        for event in self.events {
            let line = command.line((self.shape == HookShape::FlatUnnamed).then_some(event.name));
            match unmatched.iter().position(|found| found.is_for(event)) {
                Some(at) => json::set(&unmatched.remove(at).hook, "command", line.into()),
                None => {
                    drop(json::array_in(&events, event.name)?.append(json::input(self.item(event, line))))
                }
            }
        }
        unmatched.into_iter().for_each(|found| found.remove(&events));
        Ok(document.text())
    }

    /// `text` must contain one of our hooks.
    pub(super) fn remove(&self, text: &str, command: HookCommand) -> Result<String> {
        let document = Document::parse(text)?;
        let events = json::object_in(&document.top, HOOKS)?;
        self.find(&document, command).into_iter().for_each(|found| found.remove(&events));
        json::prune(&document.top, HOOKS);
        Ok(document.text_after_removal())
    }

    fn item(&self, event: &Event, line: String) -> Value {
        let (timeout, per_second) = self.timeout;
        let hook = json!({"type": "command", "command": line, timeout: event.seconds * per_second});
        if self.shape != HookShape::Grouped {
            return hook;
        }
        let matcher = event.matcher.map(|tools| ("matcher".to_owned(), json!(tools)));
        Map::from_iter(matcher.into_iter().chain([(HOOKS.to_owned(), json!([hook]))])).into()
    }

    fn find(&self, document: &Document, command: HookCommand) -> Vec<InstalledHook> {
        let mut found = Vec::new();
        for property in document.top.object_value(HOOKS).iter().flat_map(CstObject::properties) {
            let event = property.decoded_name().unwrap_or_default();
            for item in json::objects(property.array_value()) {
                let (hooks, group) = match self.shape {
                    HookShape::Grouped => (json::objects(item.array_value(HOOKS)), Some(item)),
                    HookShape::Flat | HookShape::FlatUnnamed => (vec![item], None),
                };
                found.extend(hooks.into_iter().filter_map(|hook| {
                    let registered = command.recognise(&json::text_of(&hook, "command")?)?;
                    Some(InstalledHook { event: event.clone(), group: group.clone(), hook, registered })
                }));
            }
        }
        found
    }
}

impl InstalledHook {
    fn is_for(&self, event: &Event) -> bool {
        let matcher = self.group.as_ref().and_then(|group| json::text_of(group, "matcher"));
        self.event == event.name && matcher.as_deref() == event.matcher
    }

    fn remove(self, events: &CstObject) {
        self.hook.remove();
        let is_empty =
            |group: &CstObject| group.array_value(HOOKS).is_some_and(|it| it.elements().is_empty());
        if let Some(group) = self.group.filter(is_empty) {
            group.remove();
        }
        json::prune(events, &self.event);
    }
}
