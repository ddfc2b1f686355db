//! Removes local paths, the host name and the names of the user's other projects from committed text.

use std::path::{Path, PathBuf};

use regex_lite::{Captures, Regex};
use serde_json::Value;

use crate::model::Event;
use crate::text::output;

/// The paths and names that must not appear in one project's overlay.
pub struct Mask {
    root: String,
    other_roots: Vec<String>,
    home: Option<String>,
    /// The host name and other projects' names, each with its placeholder.
    names: Vec<(String, &'static str)>,
}

impl Mask {
    pub fn new(root: &Path, other_projects: impl Iterator<Item = String>, other_roots: &[PathBuf]) -> Self {
        let host = gethostname::gethostname().to_string_lossy().into_owned();
        let names = other_projects.map(|name| (name, "<project>")).chain([(host, "<host>")]);
        let home = std::env::home_dir().filter(|home| home.parent().is_some());
        let text = |path: &Path| path.to_string_lossy().into_owned();
        Self {
            root: text(root),
            other_roots: other_roots.iter().filter(|it| !root.starts_with(it)).map(|it| text(it)).collect(),
            home: home.as_deref().map(text),
            names: names.filter(|(name, _)| name.len() > 2 && name != "localhost").collect(),
        }
    }

    /// The first other project that `text` names. A name that is a plain word, such as `api`, does not count.
    pub fn project_named_in(&self, text: &str) -> Option<&str> {
        let projects = self.names.iter().filter(|(_, placeholder)| *placeholder == "<project>");
        let mut names = projects.map(|(name, _)| name.as_str()).filter(|name| !is_plain_word(name));
        let text = text.to_lowercase();
        names.find(|name| replace_name(&text, &name.to_lowercase(), "") != text)
    }

    pub fn apply(&self, mut event: Event) -> Event {
        event.project = None;
        for (field, value) in &mut event.set {
            let mask = match field.as_str() {
                "error" | "errors" => Self::mask_error,
                "text" | "body" | "tags" | "symbols" | "matches" | "paths" => Self::mask_prose,
                _ => continue,
            };
            let items = match value {
                Value::Array(items) => items,
                one => std::slice::from_mut(one),
            };
            for item in items {
                if let Value::String(text) = item {
                    *text = mask(self, text);
                }
            }
        }
        event
    }

    /// Masks project and home folders. Other paths stay, because one like `/api/users` may be a URL route.
    pub fn mask_prose(&self, text: &str) -> String {
        let text = text.replace(&format!("{}{}", self.root, std::path::MAIN_SEPARATOR), "");
        let mut text = replace_name(&text, &self.root, ".");
        for other in &self.other_roots {
            text = replace_name(&text, other, "<project>");
        }
        if let Some(home) = &self.home {
            text = replace_name(&text, home, "~");
        }
        if ["/home/", "/Users/", "\\Users\\"].iter().any(|folder| text.contains(folder)) {
            let homes = r"(^|[^\w/.~}])(?:/home/|/Users/|[A-Za-z]:\\Users\\)[\w.-]+([/\\])";
            text = replace_all(&text, homes, |found| format!("{}~{}", &found[1], &found[2]));
        }
        text
    }

    /// Keeps the lines that identify the error, shortens absolute paths to their file name, and masks names.
    pub fn mask_error(&self, error: &str) -> String {
        let lines = output::error_line_texts(&self.mask_prose(error)).join("\n");
        let paths = r#"(^|[\s'"`(\[=<:,;]|file://|-[IL])(?:~|[A-Za-z]:)?(?:[/\\][^\s'"`/\\:()\[\]{}]+)+[/\\]([^\s'"`/\\:()\[\]{}]+)"#;
        let mut masked = replace_all(&lines, paths, |found| format!("{}…/{}", &found[1], &found[2]));
        for (name, placeholder) in &self.names {
            masked = if is_plain_word(name) && *placeholder == "<project>" {
                masked.replace(&format!("`{name}`"), &format!("`{placeholder}`"))
            } else {
                replace_name(&masked, name, placeholder)
            };
        }
        masked
    }
}

fn is_plain_word(name: &str) -> bool {
    name.chars().all(char::is_alphabetic)
}

fn replace_all(text: &str, pattern: &str, with: impl Fn(&Captures) -> String) -> String {
    Regex::new(pattern).map_or_else(|_| String::new(), |regex| regex.replace_all(text, with).into_owned())
}

/// Replaces `name` where it is not part of a longer name.
fn replace_name(text: &str, name: &str, placeholder: &str) -> String {
    let is_name_char = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    let (mut masked, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(name) {
        if !text[..at].ends_with(is_name_char) && !text[at + name.len()..].starts_with(is_name_char) {
            masked.extend([&text[done..at], placeholder]);
            done = at + name.len();
        }
    }
    masked + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mask() -> Mask {
        Mask::new(
            Path::new("/srv/billing"),
            ["shop-api".to_owned(), "web".to_owned()].into_iter(),
            &["/srv/web".into()],
        )
    }

    #[test]
    fn an_error_keeps_its_key_lines_and_loses_paths_and_names() {
        let error = "   Compiling shop-api v0.1.0 (/opt/shop-api)\n\
                     thread 'main' panicked at /opt/cargo/axum-0.8.4/src/mod.rs:4:1:\n\
                     Path `/users/:id` is wrong in /srv/billing/src/main.rs\n\
                     error: could not compile `shop-api` or `web` for the web, see C:\\build\\out.log";
        let masked = "thread 'main' panicked at …/mod.rs:4:1:\n\
                      Path `/users/:id` is wrong in src/main.rs\n\
                      error: could not compile `<project>` or `<project>` for the web, see …/out.log";
        assert_eq!(mask().mask_error(error), masked);
        assert_eq!(mask().mask_error(masked), masked);
    }

    #[test]
    fn prose_keeps_routes_and_loses_home_folders() {
        assert_eq!(mask().mask_prose("GET /api/users reads /home/dev/.env"), "GET /api/users reads ~/.env");
        assert_eq!(mask().mask_prose("as in /srv/web/src/a.rs"), "as in <project>/src/a.rs");
        assert_eq!(
            mask().mask_error("error: PATH=/opt/me/bin:/srv/x/bin -I/srv/x/inc"),
            "error: PATH=…/bin:…/bin -I…/inc"
        );
        assert_eq!(mask().project_named_in("Like Shop-API did"), Some("shop-api"));
    }
}
