//! A name that an entry is about, and whether a tool's message is about the same name.

use serde::{Deserialize, Serialize};

use super::{Missing, NameKind, Owner, has_word};
use crate::model::{Ecosystem, symbol};

/// A shorter name, such as `to_str`, is in too many projects to identify a package.
const MIN_DISTINCTIVE: usize = 8;

/// What packages are usually imported as, where their own name does not tell.
const ALIASES: [(&str, &str); 10] = [
    ("np", "numpy"),
    ("pd", "pandas"),
    ("pl", "polars"),
    ("tf", "tensorflow"),
    ("nx", "networkx"),
    ("sa", "sqlalchemy"),
    ("sns", "seaborn"),
    ("mpl", "matplotlib"),
    ("z", "zod"),
    ("_", "lodash"),
];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct KnownName {
    pub ecosystem: Option<Ecosystem>,
    /// The canonical path of what has the name. It is empty for a whole package.
    owner: String,
    pub name: String,
    /// False if the owner may be a class of the project in which the error was first seen.
    pub is_owner_certain: bool,
}

impl KnownName {
    pub fn new(path: &str, ecosystem: Option<Ecosystem>) -> Option<Self> {
        let name = symbol::segments(path).last()?.to_owned();
        let owner = symbol::canonical(path).rsplit_once('.').map_or("", |it| it.0).to_owned();
        Some(Self { ecosystem, owner, name, is_owner_certain: true })
    }

    pub fn has_owner(&self) -> bool {
        !self.owner.is_empty()
    }

    /// Whether `missing`, from `output`, is this name.
    pub fn is(&self, missing: &Missing, output: &str) -> bool {
        if self.name != missing.name || self.ecosystem.is_some_and(|it| it != missing.ecosystem) {
            return false;
        }
        let is_in_package = |path: &str| symbol::is_within(&symbol::canonical(path), self.package());
        let names_package = || self.has_owner() && has_word(output, self.package());
        match missing.owner {
            Owner::Module(path) => {
                symbol::canonical(path) == self.owner || is_in_package(path) && self.is_distinctive()
            }
            Owner::Package(package) => is_in_package(package),
            Owner::Type(name) if missing.kind != NameKind::Argument => self.is_owned_by(name),
            // A lesson may give a trait's method or an argument without saying what has it.
            Owner::Type(name) | Owner::Value(name) => {
                self.is_owned_by(name)
                    || self.owner == self.package() && self.is_distinctive() && names_package()
            }
            Owner::Project => false,
            Owner::Root => self.owner.is_empty(),
            Owner::Unknown => self.has_owner() && self.is_distinctive() || names_package(),
        }
    }

    /// Given that `missing` is not this name: whether it has another cause, however alike the wording is.
    pub fn rules_out(&self, missing: &Missing) -> bool {
        match missing.owner {
            Owner::Root => symbol::canonical(missing.name) == self.package(),
            Owner::Value(_) | Owner::Unknown => false,
            _ => self.is_owner_certain && self.name == missing.name,
        }
    }

    /// The first name of the path, or in Go the host, the account and the repository.
    fn package(&self) -> &str {
        let is_hosted = self.ecosystem == Some(Ecosystem::Go) && self.owner.split('.').nth(3).is_some();
        let end = self.owner.match_indices('.').nth(if is_hosted { 3 } else { 0 });
        end.map_or(&self.owner, |(at, _)| &self.owner[..at])
    }

    fn is_owned_by(&self, name: &str) -> bool {
        let is_major = |it: &&str| it.strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok());
        let Some(owner) = self.owner.rsplit('.').find(|it| !is_major(it)) else { return false };
        // `AsyncClient` takes what `Client` takes, and `useQuery` takes `UseQueryOptions`.
        let related = ["Options", "Props", "Config"].iter().find_map(|it| name.strip_suffix(it));
        is_alias(name, owner) || related.or(name.strip_prefix("Async")).is_some_and(|it| is_alias(it, owner))
    }

    /// A long name of several words, or a long constant.
    fn is_distinctive(&self) -> bool {
        let mut inner = self.name.trim_matches('_').chars().skip(1);
        self.name.len() >= MIN_DISTINCTIVE && inner.any(|c| c == '_' || c.is_uppercase())
    }
}

/// Whether code would call `module` by `name`: `np` for `numpy`, `ReactDOM` for `react-dom`, `yaml` for
/// `js-yaml`.
pub fn is_alias(name: &str, module: &str) -> bool {
    let letters = |text: &str| text.replace(['-', '_'], "").to_ascii_lowercase();
    let module = module.rsplit('/').next().unwrap_or(module);
    let bare = ["js", "go", "node"].iter().find_map(|it| module.strip_prefix(it)?.strip_prefix(['-', '_']));
    letters(name) == letters(module) || bare == Some(name) || ALIASES.contains(&(name, module))
}
