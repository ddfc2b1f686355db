//! Finds the workspaces that a folder declares, and from them the root of a project outside git.

use std::fs;
use std::path::{Path, PathBuf};

use super::ecosystems;
use super::scan::{FileKind, Reader, Workspace};

/// The workspaces declared in `folder`. `has_file` says which files are there.
pub fn workspaces_in(folder: &str, has_file: impl Fn(&str) -> bool, reader: &mut Reader) -> Vec<Workspace> {
    let files = ecosystems::all().flat_map(|it| it.workspace_files).filter(|(name, _)| has_file(name));
    let patterns = files.filter_map(|(name, parse)| reader.parse(folder, name, FileKind::Manifest, parse));
    patterns.map(|patterns| Workspace::new(folder, patterns)).collect()
}

/// The root of a project outside git: the nearest folder at or above `start` with a manifest,
/// or a workspace above that has it as a member.
/// The search ends below `stop_before`, unless that is `start` itself.
pub fn root_without_git(start: &Path, stop_before: Option<&Path>) -> Option<PathBuf> {
    let allowed =
        |folder: &&Path| *folder == start || !stop_before.is_some_and(|stop| stop.starts_with(folder));
    let mut folders = start.ancestors().take_while(allowed);
    let mut root = folders.find(|folder| has_manifest(folder))?;
    for above in folders {
        let member = root.strip_prefix(above).ok()?.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let workspaces = workspaces_in(".", |name| above.join(name).is_file(), &mut Reader::new(above, None));
        if workspaces.iter().any(|workspace| workspace.has_member(&member)) {
            root = above;
        }
    }
    Some(root.to_owned())
}

fn has_manifest(folder: &Path) -> bool {
    /// Enough for any project's top folder, and a bound on the time spent in a huge one.
    const MAX_NAMES: usize = 5_000;
    let items = fs::read_dir(folder).into_iter().flatten().flatten();
    items.take(MAX_NAMES).any(|item| item.file_name().to_str().is_some_and(ecosystems::is_manifest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_root_outside_git_widens_only_to_a_workspace_that_names_it() {
        let scratch = tempfile::tempdir().unwrap();
        let home = dunce::canonicalize(scratch.path()).unwrap();
        for folder in [".", "mono", "mono/apps/web", "mono/other"] {
            fs::create_dir_all(home.join(folder).join("src")).unwrap();
            fs::write(home.join(folder).join("package.json"), r#"{"workspaces": ["apps/*", "mono"]}"#)
                .unwrap();
        }
        let root = |start: &str| root_without_git(&home.join(start), Some(&home));
        assert_eq!(root("mono/apps/web/src"), Some(home.join("mono")));
        assert_eq!(root("mono/other/src"), Some(home.join("mono/other")));
        assert_eq!(root("src"), None);
        assert_eq!(root(""), Some(home.clone()));
    }
}
