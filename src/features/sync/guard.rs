//! Refuses to sync to a project's own repository, which would publish the user's private entries there.

use std::path::Path;

use super::Remote;
use crate::features::projects;
use crate::git::{Repository, normalise_url};
use crate::lore::Lore;
use crate::model::{Error, Result};
use crate::storage::overlay;
use crate::storage::remote::FORMAT_FILE;

/// Refuses the `origin` or a work tree of a project that has entries or an overlay.
/// `last` is the remote of the last sync. It is always allowed, even if the user works in a clone of it.
pub fn refuse_project_repository(lore: &Lore, remote: &Remote, last: Option<&str>) -> Result<()> {
    let normal = |url: &str| normalise_url(url, &lore.project().working_folder());
    let address = normal(&remote.url);
    if last.is_some_and(|last| normal(last) == address) {
        return Ok(());
    }
    let Some(name) = project_at(lore, &address, &normal(&format!("{address}.git")))? else { return Ok(()) };
    Err(Error::usage(format!(
        "{} is the repository of the project {name}, and a sync would put your private entries of every project there",
        remote.redacted_url
    ))
    .with_hint("create an empty private git repository just for sync, and run `stacklore sync URL`"))
}

/// The name of the project whose repository is at `address`. Like git, it falls back to `bare`: `URL.git`.
fn project_at(lore: &Lore, address: &str, bare: &str) -> Result<Option<String>> {
    let (in_use, known) = {
        let layers = lore.layers()?;
        (projects::projects_in_use(&layers)?, layers.known_projects()?)
    };
    let is_project = |root: Option<&Path>, has_entries: bool| {
        let has = |name| root.is_some_and(|root| root.join(name).exists());
        (has_entries || has(overlay::FOLDER)) && !has(FORMAT_FILE)
    };
    let addresses = if Path::new(address).exists() { vec![address] } else { vec![address, bare] };
    let is_origin =
        lore.project().git.as_ref().and_then(Repository::origin).is_some_and(|it| addresses.contains(&&*it));
    let work_tree = Some(Path::new(address)).filter(|it| it.is_absolute() && Repository::at(it).is_some());
    for folder in work_tree.into_iter().chain(is_origin.then_some(&*lore.project().root)) {
        let there = lore.in_folder(folder)?;
        if is_project(Some(folder), there.layers()?.identity().ids.iter().any(|id| in_use.contains(id))) {
            return Ok(Some(there.project().name()));
        }
    }
    let mut owners = known.into_iter().filter(|it| addresses.iter().any(|address| it.has_origin(address)));
    Ok(owners.find(|it| is_project(it.folder(), in_use.contains(&it.id))).map(|it| it.name))
}
