//! Paths relative to the project's root: `/` between the parts, and `.` for the root itself.

pub fn child(folder: &str, name: &str) -> String {
    if folder == "." { name.to_owned() } else { [folder, "/", name].concat() }
}

pub fn parent(path: &str) -> Option<&str> {
    (path != ".").then(|| path.rsplit_once('/').map_or(".", |(parent, _)| parent))
}

pub fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// `path` and each folder above it, nearest first.
pub fn upward(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| parent(path))
}

/// `path` as seen from `folder`, if it is that folder or lies in it.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    match folder {
        "." => Some(path),
        _ if path == folder => Some("."),
        _ => path.strip_prefix(folder)?.strip_prefix('/'),
    }
}

/// Where a path written in a file in `folder` leads. `None` if that is outside the root.
pub fn resolve(folder: &str, written: &str) -> Option<String> {
    if written.starts_with(['/', '\\']) || written.contains(':') {
        return None;
    }
    let mut parts = Vec::new();
    for part in folder.split('/').chain(written.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(if parts.is_empty() { ".".to_owned() } else { parts.join("/") })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_written_path_cannot_leave_the_root() {
        assert_eq!(resolve("a/b", "../c/./d/").as_deref(), Some("a/c/d"));
        assert_eq!(resolve("a", "..").as_deref(), Some("."));
        for outside in ["../../x", "/x", "C:\\x", "https://registry.example/x"] {
            assert_eq!(resolve("a", outside), None, "{outside}");
        }
    }
}
