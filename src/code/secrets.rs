//! Files that exist to hold secrets, which redaction cannot be trusted to find.

use std::sync::LazyLock;

use regex_lite::Regex;

const SECRET_NAMES: [&str; 16] = [
    ".env",
    ".envrc",
    ".netrc",
    "_netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".htpasswd",
    ".git-credentials",
    ".dev.vars",
    "credentials",
    "kubeconfig",
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
];
const SECRET_ENDINGS: [&str; 12] = [
    ".env",
    ".pem",
    ".key",
    ".p8",
    ".p12",
    ".pfx",
    ".ppk",
    ".jks",
    ".keystore",
    ".tfvars",
    ".tfstate",
    ".tfstate.backup",
];
/// Files with these endings hold values rather than code or prose.
const DATA_ENDINGS: [&str; 12] =
    ["json", "yaml", "yml", "toml", "ini", "properties", "txt", "conf", "cfg", "csv", "xml", "b64"];
/// These follow a file's real ending.
const OUTER_ENDINGS: [&str; 10] =
    ["bak", "old", "orig", "backup", "local", "dev", "prod", "production", "j2", "tpl"];
/// Code and prose without an ending.
const PLAIN_NAMES: [&str; 6] = ["makefile", "dockerfile", "justfile", "build", "readme", "license"];
const SECRET_WORDS: [&str; 7] =
    ["secret", "credential", "password", "passwd", "passphrase", "apikey", "privatekey"];
const SECRET_FOLDERS: [&str; 8] =
    ["secret", "secrets", ".secrets", "credentials", "passwords", ".ssh", ".aws", ".gnupg"];

/// Whether a file of this lower-case name holds secrets, whatever is in it.
pub fn is_named_so(name: &str) -> bool {
    let name = without_outer_endings(name);
    SECRET_NAMES.contains(&name)
        || name.strip_prefix(".env").is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
        || SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Whether the file at this lower-case path is data, and its name, a folder or its kind says secrets.
pub fn is_data_of_secrets(path: &str, text: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let name = without_outer_endings(name).trim_start_matches('.');
    let is_data = match name.rsplit_once('.') {
        Some((_, ending)) => {
            DATA_ENDINGS.contains(&ending) || SECRET_WORDS.contains(&ending) || ending == "token"
        }
        None => !text.starts_with("#!") && !PLAIN_NAMES.contains(&name),
    };
    is_data
        && (names_secrets(name)
            || folders.split('/').any(|it| SECRET_FOLDERS.contains(&it))
            || is_kubernetes_secret(text))
}

fn without_outer_endings(name: &str) -> &str {
    let mut name = name.trim_end_matches('~');
    while let Some((rest, _)) = name.rsplit_once('.').filter(|(_, ending)| OUTER_ENDINGS.contains(ending)) {
        name = rest;
    }
    name
}

/// `token` counts only as a whole word, for the sake of tokenizers and design tokens.
fn names_secrets(name: &str) -> bool {
    let joined = name.replace(['-', '_'], "");
    SECRET_WORDS.iter().any(|word| joined.contains(word))
        || name.split(['-', '_', '.']).any(|word| word == "token")
}

/// A manifest that only refers to a Secret has no `data`.
fn is_kubernetes_secret(text: &str) -> bool {
    static SIGNS: LazyLock<[Option<Regex>; 2]> = LazyLock::new(|| {
        [r#"\bkind["']?\s*:\s*["']?Secret\b"#, r#"\b(data|stringData)["']?\s*:"#]
            .map(|it| Regex::new(it).ok())
    });
    text.contains("Secret") && SIGNS.iter().flatten().all(|sign| sign.is_match(text))
}
