//! Which packages a source file uses.

use crate::model::{Ecosystem, Subject};

/// Python distributions whose module is not named after them.
const PYTHON_MODULES: [(&str, &str); 12] = [
    ("attrs", "attr"),
    ("beautifulsoup4", "bs4"),
    ("djangorestframework", "rest_framework"),
    ("grpcio", "grpc"),
    ("mysqlclient", "mysqldb"),
    ("opencv-python", "cv2"),
    ("opencv-python-headless", "cv2"),
    ("pillow", "pil"),
    ("protobuf", "google.protobuf"),
    ("psycopg2-binary", "psycopg2"),
    ("scikit-image", "skimage"),
    ("scikit-learn", "sklearn"),
];

/// What one file imports, as its language spells it.
pub struct Imports {
    ecosystem: Ecosystem,
    modules: Vec<String>,
}

/// The ecosystem of the language that `path` is written in.
pub fn ecosystem_of(path: &str) -> Option<Ecosystem> {
    Some(match path.rsplit_once('.')?.1 {
        "rs" => Ecosystem::Cargo,
        "go" => Ecosystem::Go,
        "py" | "pyi" => Ecosystem::Pypi,
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" | "vue" | "svelte" | "astro" => {
            Ecosystem::Npm
        }
        _ => return None,
    })
}

impl Imports {
    /// Reads source, or a patch to it, line by line. Comments do not count.
    pub fn of(ecosystem: Ecosystem, source: &str) -> Self {
        let lines = source.lines().map(|line| line.trim_start_matches(['+', ' ', '\t']));
        let code =
            lines.filter(|line| !["//", "/*", "* ", "# ", "-"].iter().any(|start| line.starts_with(start)));
        let read = match ecosystem {
            Ecosystem::Cargo => rust_crates,
            Ecosystem::Go => go_paths,
            Ecosystem::Npm => javascript_modules,
            Ecosystem::Pypi => python_modules,
        };
        let mut modules: Vec<String> = code.flat_map(read).map(str::to_lowercase).collect();
        modules.sort();
        modules.dedup();
        Self { ecosystem, modules }
    }

    pub fn is_empty(&self) -> bool {
        self.modules.is_empty()
    }

    pub fn has(&self, package: &Subject) -> bool {
        let name = package.name().to_lowercase();
        let has = |root: &str, joiner: char| {
            self.modules.iter().any(|module| {
                module.strip_prefix(root).is_some_and(|rest| rest.is_empty() || rest.starts_with(joiner))
            })
        };
        match self.ecosystem {
            _ if package.ecosystem() != Some(self.ecosystem) => false,
            Ecosystem::Cargo => has(&name.replace('-', "_"), ':'),
            Ecosystem::Go | Ecosystem::Npm => has(&name, '/'),
            Ecosystem::Pypi => {
                let known =
                    PYTHON_MODULES.iter().find(|(distribution, _)| *distribution == name).map(|(_, it)| *it);
                let bare = name.strip_prefix("python-").or(name.strip_prefix("py"));
                let spellings = [Some(name.as_str()), known, bare].into_iter().flatten();
                spellings
                    .flat_map(|it| [it.replace('-', "_"), it.replace('-', ".")])
                    .any(|module| has(&module, '.'))
            }
        }
    }
}

/// The first name of each path, as in `use axum::Router` and `#[tokio::main]`.
fn rust_crates(line: &str) -> Vec<&str> {
    let paths = line.split(|c: char| !(c.is_alphanumeric() || c == '_' || c == ':'));
    let in_group = line.starts_with("use std::") || line.starts_with("use crate::");
    let firsts = paths.filter_map(|path| Some(path.split_once("::")?.0)).filter(|_| !in_group);
    let whole = line
        .strip_prefix("use ")
        .or(line.strip_prefix("extern crate "))
        .and_then(|it| it.split([' ', ';', ':']).next());
    firsts.chain(whole).filter(|name| !name.is_empty() && !name.starts_with(char::is_uppercase)).collect()
}

/// A line of an import block is a quoted path, perhaps after a name.
fn go_paths(line: &str) -> Vec<&str> {
    let mut pieces = line.split('"');
    let is_bare = pieces
        .next()
        .is_some_and(|before| before.split_whitespace().count() <= 2 && !before.contains(['=', ':', '.']));
    pieces.next().filter(|_| is_bare).into_iter().collect()
}

fn javascript_modules(line: &str) -> Vec<&str> {
    let pieces: Vec<&str> = line.split(['"', '\'']).collect();
    let opens = |before: &str| {
        ["from", "import", "import(", "require("].iter().any(|it| before.trim_end().ends_with(it))
    };
    pieces.windows(2).filter(|pair| opens(pair[0])).map(|pair| pair[1]).collect()
}

fn python_modules(line: &str) -> Vec<&str> {
    let list =
        line.strip_prefix("import ").or_else(|| Some(line.strip_prefix("from ")?.split_once(" import")?.0));
    list.into_iter()
        .flat_map(|list| list.split(','))
        .filter_map(|item| item.split_whitespace().next())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_is_imported_where_the_language_says_so() {
        for (path, source, imported, not) in [
            ("a.rs", "use tower_http::cors;\nuse std::{time::Instant};\n// time::now", "tower-http", "time"),
            ("a.rs", "#[tokio::main]\nfn main() { std::log::x() }", "tokio", "log"),
            ("a.tsx", "import Link from 'next/link'\nconst a = 'react'", "next", "react"),
            ("a.js", "const { z } = require(\"next-themes\")", "next-themes", "next"),
            ("a.py", "import os, yaml as y\nprint('import requests')", "pyyaml", "requests"),
            ("a.py", "from sklearn.svm import SVC\nfrom .click import x", "scikit-learn", "click"),
            (
                "a.go",
                "import (\n\tp \"a.example/pgx/v5/pool\"\n)\nx := \"b.example/x\"",
                "a.example/pgx/v5",
                "b.example/x",
            ),
        ] {
            let ecosystem = ecosystem_of(path).unwrap();
            let imports = Imports::of(ecosystem, source);
            assert!(imports.has(&Subject::package(ecosystem, imported)), "{source}");
            assert!(!imports.has(&Subject::package(ecosystem, not)), "{source}");
        }
    }
}
