//! A project's own repository is no place for the user's private entries.

use std::path::Path;

use super::Remote;
use crate::features::projects;
use crate::git::{Repository, normalise_url};
use crate::lore::Lore;
use crate::model::{Error, Result};
use crate::storage::overlay;
use crate::storage::remote::FORMAT_FILE;

/// Refuses the `origin` or a work tree of a project that has entries or an overlay.
/// `last` is the remote in use, which no clone of it turns into a project's.
pub fn refuse_a_projects_own(lore: &Lore, remote: &Remote, last: Option<&str>) -> Result<()> {
    let normal = |url: &str| normalise_url(url, &lore.project().working_folder());
    let place = normal(&remote.url);
    if last.is_some_and(|last| normal(last) == place) {
        return Ok(());
    }
    let Some(name) = project_at(lore, &place, &normal(&format!("{place}.git")))? else { return Ok(()) };
    Err(Error::usage(format!(
        "{} is the repository of the project {name}, and a sync would put your private entries of every project there",
        remote.shown
    ))
    .with_hint("create an empty private git repository for this alone, and run `stacklore sync URL`"))
}

/// Git looks for a folder at `place`, and then at `bare`, which has `.git` added.
fn project_at(lore: &Lore, place: &str, bare: &str) -> Result<Option<String>> {
    let (in_use, known) = {
        let layers = lore.layers()?;
        (projects::projects_in_use(&layers)?, layers.known_projects()?)
    };
    let counts = |root: Option<&Path>, has_entries: bool| {
        let has = |name| root.is_some_and(|root| root.join(name).exists());
        (has_entries || has(overlay::FOLDER)) && !has(FORMAT_FILE)
    };
    let places = if Path::new(place).exists() { vec![place] } else { vec![place, bare] };
    let is_origin =
        lore.project().git.as_ref().and_then(Repository::origin).is_some_and(|it| places.contains(&&*it));
    let work_tree = Some(Path::new(place)).filter(|it| it.is_absolute() && Repository::at(it).is_some());
    for folder in work_tree.into_iter().chain(is_origin.then_some(&*lore.project().root)) {
        let there = lore.in_folder(folder)?;
        if counts(Some(folder), there.layers()?.identity().ids.iter().any(|id| in_use.contains(id))) {
            return Ok(Some(there.project().name()));
        }
    }
    let mut owners = known.into_iter().filter(|it| places.iter().any(|place| it.has_origin(place)));
    Ok(owners.find(|it| counts(it.folder(), in_use.contains(&it.id))).map(|it| it.name))
}
