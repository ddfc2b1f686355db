//! The literal declarations in a Gradle script, in Groovy or Kotlin. The script is not run.

use std::collections::BTreeMap;

use crate::detect::scan::Parsed;
use crate::detect::scan::script::Token::{Sign, Text, Word};
use crate::detect::scan::script::{self, Language, Token};
use crate::model::distinct;

/// Deeper than any real script.
const MAX_DEPTH: usize = 32;
/// A `dependencies` block in or around one of these does not give the project a package.
const NOT_OF_THE_PROJECT: [&str; 4] = ["buildscript", "constraints", "dependencyManagement", "components"];
/// The blocks in which an assignment sets a variable, and not the option of a plugin.
const WITH_VARIABLES: [&str; 7] =
    ["ext", "buildscript", "allprojects", "subprojects", "dependencies", "plugins", "pluginManagement"];

/// The blocks in which a Java version is the project's, and not that of one task.
#[rustfmt::skip]
const WITH_JAVA: [&str; 13] = [
    "java", "kotlin", "toolchain", "jvmToolchain", "android", "compileOptions", "compileJava", "allprojects",
    "subprojects", "configure", "withType", "withPlugin", "withId",
];
/// These configure the projects that their arguments name.
const FOR_OTHERS: [&str; 2] = ["project", "configure"];

/// Every text in it may have variables, written as `${name}`.
#[derive(Debug, Default, Clone)]
pub struct Script {
    /// `None` for one that is computed, or is given two values.
    pub variables: BTreeMap<String, Option<String>>,
    pub dependencies: Vec<Notation>,
    /// Those under `subprojects` or `allprojects`.
    pub for_subprojects: Vec<Notation>,
    /// Whether it declares dependencies for projects that it names or computes.
    pub configures_others: bool,
    /// Plugins, and BOMs that a plugin imports.
    pub tools: Vec<Notation>,
    pub java: Option<String>,
    /// The paths after `apply from`, and the ids of the plugins that it applies.
    pub applied: Vec<String>,
}

/// How a script refers to a dependency.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Notation {
    /// `group:artifact:version`
    Coordinates(String),
    /// A variable, or a catalog's entry: `libs.junit`.
    Name(String),
    Plugin {
        id: String,
        version: String,
    },
    /// Another notation, and the version that overrides its own.
    Strict(Box<Notation>, String),
}

impl Notation {
    fn set_version(&mut self, version: &str) {
        match self {
            Self::Strict(_, earlier) => version.clone_into(earlier),
            _ => *self = Self::Strict(Box::new(self.clone()), version.to_owned()),
        }
    }
}

impl Script {
    pub fn parse(text: &str) -> Parsed<Self> {
        let (mut script, mut blocks) = (Self::default(), Vec::new());
        for statement in script::statements(text, Language::Gradle) {
            if statement == [Sign('}')] {
                blocks.pop();
                continue;
            }
            if blocks.len() < MAX_DEPTH {
                script.add(&statement, &blocks);
            }
            match statement.as_slice() {
                [Word(name), .., Sign('{')] => blocks.push(last_name(name)),
                [.., Sign('{')] => blocks.push(""),
                _ => {}
            }
        }
        // One name may stand for a bundle of many.
        Ok(Self {
            dependencies: distinct(script.dependencies),
            for_subprojects: distinct(script.for_subprojects),
            ..script
        })
    }

    /// Adds what a script that this one applies declares.
    pub fn merge(&mut self, other: Self) {
        other.variables.into_iter().for_each(|(name, value)| self.set(&name, value, false));
        self.dependencies.extend(other.dependencies);
        self.for_subprojects.extend(other.for_subprojects);
        self.configures_others |= other.configures_others;
        self.tools.extend(other.tools);
        self.java = self.java.take().or(other.java);
        self.applied.extend(other.applied);
    }

    fn set(&mut self, name: &str, value: Option<String>, is_conditional: bool) {
        match self.variables.get_mut(name) {
            Some(known) if *known != value => *known = None,
            None if !is_conditional => _ = self.variables.insert(name.to_owned(), value),
            _ => {}
        }
    }

    fn add(&mut self, statement: &[Token], blocks: &[&str]) {
        let is_in = |names: &[&str]| is_in_any(blocks, names);
        if blocks.iter().all(|block| WITH_JAVA.contains(block)) {
            self.java = java_version(statement).or(self.java.take());
        }
        match statement {
            [Word(name), Sign('+'), Sign('='), ..] => self.set(variable_name(name), None, true),
            [Word("strictly"), version @ ..]
                if blocks.ends_with(&["version"]) && is_in(&["dependencies"]) =>
            {
                if let Some((version, _)) = concatenation(version) {
                    self.lists_for(blocks)
                        .filter_map(|it| it.last_mut())
                        .for_each(|it| it.set_version(&version));
                }
            }
            _ if let Some((name, value)) = assignment(statement) => {
                let is_conditional = !blocks.iter().all(|block| WITH_VARIABLES.contains(block));
                let value = concatenation(value).filter(|(_, rest)| rest.is_empty()).map(|(text, _)| text);
                // An extra property outlives its block, and may replace one from `gradle.properties`.
                let is_extra = matches!(statement, [Word(first), ..] if first.split('.').any(|it| matches!(it, "ext" | "extra")));
                let may_be_skipped = is_extra && is_in(&["if", "else"]);
                self.set(name, value.filter(|_| !may_be_skipped), is_conditional && !may_be_skipped);
            }
            [Word("apply"), .., Text(applied)] if !is_in(&["subprojects"]) => {
                self.applied.push((*applied).to_owned())
            }
            [Word("id"), Text(id), rest @ ..] => {
                self.applied.extend(rest.is_empty().then(|| (*id).to_owned()));
                let version = rest
                    .iter()
                    .position(|it| *it == Word("version"))
                    .and_then(|at| concatenation(&rest[at + 1..]));
                self.tools
                    .extend(version.map(|(version, _)| Notation::Plugin { id: (*id).to_owned(), version }));
            }
            [Word("alias" | "classpath" | "mavenBom"), rest @ ..] => self.tools.extend(notations(rest)),
            [Word("exclude" | "because" | "if" | "for" | "when" | "println" | "capabilities"), ..] => {}
            // A configuration's name is a word or a string, unless it is an argument of `add`.
            [Word("add"), _, Sign(','), rest @ ..] | [Word(_) | Text(_), rest @ ..]
                if blocks.iter().rfind(|it| !matches!(**it, "if" | "else")) == Some(&"dependencies") =>
            {
                let found = notations(rest);
                self.configures_others |=
                    is_in(&FOR_OTHERS) && !is_in(&NOT_OF_THE_PROJECT) && !found.is_empty();
                self.lists_for(blocks).for_each(|list| list.extend_from_slice(&found));
            }
            _ => {}
        }
    }

    /// The lists that a dependency goes into when it is declared inside `blocks`.
    fn lists_for(&mut self, blocks: &[&str]) -> impl Iterator<Item = &mut Vec<Notation>> {
        let is_declared = !is_in_any(blocks, &NOT_OF_THE_PROJECT) && !is_in_any(blocks, &FOR_OTHERS);
        let own = (!is_in_any(blocks, &["subprojects"])).then_some(&mut self.dependencies);
        let shared = is_in_any(blocks, &["subprojects", "allprojects"]).then_some(&mut self.for_subprojects);
        own.into_iter().chain(shared).filter(move |_| is_declared)
    }
}

fn is_in_any(blocks: &[&str], names: &[&str]) -> bool {
    blocks.iter().any(|block| names.contains(block))
}

fn last_name(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}

/// A variable's name, without what it is reached through.
pub fn variable_name(written: &str) -> &str {
    let owners = ["rootProject.", "project.", "ext.", "extra."];
    owners.iter().fold(written, |name, owner| name.strip_prefix(owner).unwrap_or(name))
}

/// The name and the value, if `statement` sets a variable.
fn assignment<'s, 't>(statement: &'s [Token<'t>]) -> Option<(&'t str, &'s [Token<'t>])> {
    let keywords =
        statement.iter().take_while(|it| matches!(it, Word("def" | "val" | "var" | "final" | "String")));
    match &statement[keywords.count()..] {
        [Word(name), Sign('='), value @ ..]
        | [Word(name), Sign(':'), Word(_), Sign('='), value @ ..]
        | [Word(name), Word("by"), Word("extra"), value @ ..]
        | [Word("ext" | "extra"), Sign('['), Text(name), Sign(']'), Sign('='), value @ ..]
        | [Word("set" | "ext.set" | "extra.set"), Text(name), Sign(','), value @ ..] => {
            // `val a by extra` reads one.
            Some((variable_name(name), value)).filter(|_| !value.is_empty())
        }
        _ => None,
    }
}

/// The text of the strings and variables that `tokens` start with, joined by `+`, and the tokens after it.
fn concatenation<'s, 't>(mut tokens: &'s [Token<'t>]) -> Option<(String, &'s [Token<'t>])> {
    let mut text = String::new();
    loop {
        match tokens.first()? {
            Text(piece) => text += &with_braces(piece),
            Word(number) if number.starts_with(|c: char| c.is_ascii_digit()) => text += number,
            Word(name) => text.extend(["${", name, "}"]),
            Sign(_) => return None,
        }
        match &tokens[1..] {
            [Sign('+'), rest @ ..] => tokens = rest,
            rest => return Some((text, rest)),
        }
    }
}

/// Writes each `$name` as `${name}`.
fn with_braces(text: &str) -> String {
    let mut pieces = text.split('$');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        let end = piece.find(|c: char| !c.is_alphanumeric() && !"_.".contains(c)).unwrap_or(piece.len());
        match piece.split_at(end) {
            ("", rest) => text + "$" + rest,
            (name, rest) => text + "${" + name + "}" + rest,
        }
    })
}

/// The dependencies among the arguments of a configuration.
fn notations(arguments: &[Token]) -> Vec<Notation> {
    let named = |key| {
        let at = arguments
            .windows(2)
            .position(|pair| matches!(pair, [Word(it), Sign(':' | '=')] if *it == key))?;
        Some(concatenation(&arguments[at + 2..])?.0)
    };
    if let (Some(group), Some(name)) = (named("group"), named("name")) {
        let parts = Vec::from_iter([group, name].into_iter().chain(named("version")));
        return vec![Notation::Coordinates(parts.join(":"))];
    }
    let mut found = Vec::new();
    for mut argument in arguments.split(|it| *it == Sign(',')) {
        while let [
            Word("platform" | "enforcedPlatform" | "testFixtures" | "variantOf") | Sign('['),
            rest @ ..,
        ] = argument
        {
            argument = rest;
        }
        match argument {
            [Word(name), ..] if is_local(name) => break,
            [Word("kotlin"), Text(module), ..] => {
                found.push(Notation::Coordinates(format!("org.jetbrains.kotlin:kotlin-{module}")));
                break;
            }
            [Word(_), Sign(':' | '='), ..] => {}
            [Word(name), ..] => found.push(Notation::Name((*name).to_owned())),
            _ => found.extend(concatenation(argument).map(|(text, _)| Notation::Coordinates(text))),
        }
    }
    found
}

/// Whether a dependency that starts with this word is part of the repo or of Gradle.
fn is_local(word: &str) -> bool {
    let first = word.split('.').next().unwrap_or(word);
    matches!(
        first,
        "projects" | "files" | "fileTree" | "sourceSets" | "gradleApi" | "gradleTestKit" | "localGroovy"
    ) || matches!(word, "project" | "rootProject" | "gradleKotlinDsl")
}

fn java_version(statement: &[Token]) -> Option<String> {
    let sets_it = |token: &Token| matches!(token, Word(word) if *word == "JavaLanguageVersion.of" || matches!(last_name(word), "jvmToolchain" | "sourceCompatibility"));
    let rest = &statement[statement.iter().rposition(sets_it)? + 1..];
    match rest.strip_prefix(&[Sign('=')]).unwrap_or(rest) {
        [Word(name), ..] if let Some(version) = name.strip_prefix("JavaVersion.VERSION_") => {
            Some(version.replace('_', "."))
        }
        value => Some(concatenation(value)?.0),
    }
}

/// The folders of the projects that a settings script includes.
pub fn included_folders(text: &str) -> Parsed<Vec<String>> {
    let statements = script::statements(text, Language::Gradle);
    let arguments = statements.iter().filter_map(|it| it.strip_prefix(&[Word("include")])).flatten();
    let folder = |token: &Token| match token {
        Text(path) => Some(path.trim_start_matches(':').replace(':', "/")),
        _ => None,
    };
    Ok(arguments.filter_map(folder).collect())
}
