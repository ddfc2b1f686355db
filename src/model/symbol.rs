//! Symbols: the full path of a name in a package, spelled the same way for every language.

/// The names in a symbol or a module path: `rand::thread_rng`, `next/router.useRouter`, `@scope/ui#Button`.
/// The scope of an npm package stays part of the first name.
pub fn segments(path: &str) -> impl Iterator<Item = &str> {
    let path = path.strip_prefix("node:").unwrap_or(path);
    let mut is_in_scope = path.starts_with('@');
    let is_separator = move |c: char| ".:#".contains(c) || (c == '/' && !std::mem::take(&mut is_in_scope));
    path.split(is_separator).filter(|name| !name.is_empty())
}

/// The form in which symbols are compared. Its first name is lower case with `_` for `-`, as packages are named both ways.
pub fn canonical(path: &str) -> String {
    segments(path).skip(1).fold(root(path), |path, name| path + "." + name)
}

/// The first name of the canonical form.
pub fn root(path: &str) -> String {
    segments(path).next().unwrap_or_default().to_lowercase().replace('-', "_")
}

/// Whether the canonical `path` is `symbol`, or something inside it.
pub fn is_within(path: &str, symbol: &str) -> bool {
    path.strip_prefix(symbol).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_language_spells_a_symbol_alike() {
        for (typed, expected) in [
            ("tower-http::cors::Any", "tower_http.cors.Any"),
            ("PIL.Image.ANTIALIAS", "pil.Image.ANTIALIAS"),
            ("@mui/material/Grid#default", "@mui/material.Grid.default"),
            ("node:fs/promises.rmdir", "fs.promises.rmdir"),
            ("io/ioutil.ReadAll", "io.ioutil.ReadAll"),
        ] {
            assert_eq!((canonical(typed).as_str(), canonical(expected).as_str()), (expected, expected));
        }
    }
}
