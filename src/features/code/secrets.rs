//! Recognises files that hold secrets. They are never indexed, because redaction might miss a secret.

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
const SECRET_SUFFIXES: [&str; 12] = [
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
/// Files with these extensions hold data rather than code or prose.
const DATA_EXTENSIONS: [&str; 12] =
    ["json", "yaml", "yml", "toml", "ini", "properties", "txt", "conf", "cfg", "csv", "xml", "b64"];
/// Suffixes that follow a file's real extension, as in `secrets.json.bak`.
const EXTRA_SUFFIXES: [&str; 10] =
    ["bak", "old", "orig", "backup", "local", "dev", "prod", "production", "j2", "tpl"];
/// Files that hold code or prose although they have no extension.
const PLAIN_NAMES: [&str; 6] = ["makefile", "dockerfile", "justfile", "build", "readme", "license"];
const SECRET_WORDS: [&str; 7] =
    ["secret", "credential", "password", "passwd", "passphrase", "apikey", "privatekey"];
const SECRET_FOLDERS: [&str; 8] =
    ["secret", "secrets", ".secrets", "credentials", "passwords", ".ssh", ".aws", ".gnupg"];

/// Whether the lower-case `name` alone shows that a file holds secrets.
pub fn is_secret_name(name: &str) -> bool {
    let name = strip_extra_suffixes(name);
    SECRET_NAMES.contains(&name)
        || name.strip_prefix(".env").is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
        || SECRET_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

/// Whether the lower-case `path` is a data file whose name, folder or contents suggest secrets.
pub fn is_secret_data(path: &str, text: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let name = strip_extra_suffixes(name).trim_start_matches('.');
    let is_data = match name.rsplit_once('.') {
        Some((_, suffix)) => {
            DATA_EXTENSIONS.contains(&suffix) || SECRET_WORDS.contains(&suffix) || suffix == "token"
        }
        None => !text.starts_with("#!") && !PLAIN_NAMES.contains(&name),
    };
    is_data
        && (has_secret_word(name)
            || folders.split('/').any(|it| SECRET_FOLDERS.contains(&it))
            || is_kubernetes_secret(text))
}

fn strip_extra_suffixes(name: &str) -> &str {
    let mut name = name.trim_end_matches('~');
    while let Some((rest, _)) = name.rsplit_once('.').filter(|(_, suffix)| EXTRA_SUFFIXES.contains(suffix)) {
        name = rest;
    }
    name
}

/// `token` must be a whole word, so that files on tokenizers and design tokens are still indexed.
fn has_secret_word(name: &str) -> bool {
    let joined = name.replace(['-', '_'], "");
    SECRET_WORDS.iter().any(|word| joined.contains(word))
        || name.split(['-', '_', '.']).any(|word| word == "token")
}

/// A manifest that only refers to a Secret has no `data`.
fn is_kubernetes_secret(text: &str) -> bool {
    static PATTERNS: LazyLock<[Option<Regex>; 2]> = LazyLock::new(|| {
        [r#"\bkind["']?\s*:\s*["']?Secret\b"#, r#"\b(data|stringData)["']?\s*:"#]
            .map(|it| Regex::new(it).ok())
    });
    text.contains("Secret") && PATTERNS.iter().flatten().all(|pattern| pattern.is_match(text))
}
