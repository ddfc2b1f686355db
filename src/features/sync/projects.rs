//! How machines tell each other which project a private entry belongs to.

use std::collections::BTreeMap;

use crate::features::projects;
use crate::lore::Layers;
use crate::lore::project::ProjectRecord;
use crate::model::Result;
use crate::storage::remote::SyncedProject;
use crate::storage::store::RowChange;
use crate::text::gate::Gate;

/// The projects to list on the remote: those that have anything in the store.
pub fn to_list(layers: &Layers) -> Result<Vec<SyncedProject>> {
    let (in_use, mut known) = (projects::projects_in_use(layers)?, layers.known_projects()?);
    known.retain(|it| in_use.contains(&it.id));
    let listed = |it: ProjectRecord| SyncedProject {
        id: it.id,
        origin: it.current_origin(),
        checked_out: it.root.is_some(),
        name: it.name,
    };
    Ok(known.into_iter().map(listed).collect())
}

/// The store rows for `listed` projects. A project with a checkout on this machine keeps its own record.
pub fn to_store(layers: &Layers, listed: &[SyncedProject], gate: Gate) -> Result<Vec<RowChange>> {
    let mut listed: Vec<&SyncedProject> = listed.iter().collect();
    listed.sort_by_key(|it| (it.checked_out, it.origin.is_some()));
    let best: BTreeMap<_, _> = listed.into_iter().map(|it| (it.id, it)).collect();
    let (known, mut rows) = (layers.known_projects()?, Vec::new());
    for listed in best.into_values() {
        let before = known.iter().find(|it| it.id == listed.id);
        if before.is_none_or(|it| it.root.is_none()) {
            let record = ProjectRecord::from_other_machine(listed.id, gate.text(&listed.name), listed.origin);
            rows.extend(record.changes_from(before));
        }
    }
    Ok(rows)
}
