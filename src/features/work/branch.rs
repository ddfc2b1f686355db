//! A branch's purpose and pull request, and what happens to its private entries when it ends.

use std::collections::BTreeMap;

use serde::Serialize;

use super::entries::{add_work, of_kind, rewrite};
use crate::features::change::{self, Written};
use crate::features::input::draft;
use crate::features::view::{self, EntryView, Markup};
use crate::git::Repository;
use crate::lore::{Batch, Found, Layers, Lore, Viewed};
use crate::model::{Content, Error, Fields, Id, Kind, Op, Result, Status, Time, excerpt};
use crate::os::files::Effect;
use crate::os::system;
use crate::storage::branches::{BranchStatus, Presence};
use crate::storage::index::EntryMeta;

const MAX_LINK_BYTES: usize = 1024;

#[derive(Debug, Serialize)]
pub struct BranchNotes {
    pub branches: Vec<BranchNote>,
}

/// A branch that has private entries, or is the current one.
#[derive(Debug, Serialize)]
pub struct BranchNote {
    pub name: String,
    pub current: bool,
    pub presence: Presence,
    pub merged: bool,
    pub purpose: Option<String>,
    pub link: Option<String>,
    /// How many active private entries stay on it.
    pub entries: usize,
    /// The entry that holds its purpose and its link.
    #[serde(skip)]
    about: Option<Id>,
    /// Every name that its entries have.
    #[serde(skip)]
    names: Vec<String>,
    /// `None` for a trunk.
    #[serde(skip)]
    history: Option<BranchStatus>,
}

/// What became of the entries of branches that have ended.
#[derive(Debug, Default, Serialize)]
pub struct Carried {
    /// Those that now show on every branch.
    pub carried: Vec<EntryView>,
    pub forgotten: Vec<EntryView>,
    /// The branches that were left alone, because this clone has never had them.
    pub unknown: Vec<String>,
}

pub fn no_such_branch(name: &str) -> Error {
    Error::new(format!("there is no branch `{}`", excerpt(name, 200)))
        .with_hint("see `git branch --all` and `stacklore work branch list`")
}

pub fn branch_notes(lore: &Lore) -> Result<BranchNotes> {
    notes_of(lore, &lore.layers()?).map(|branches| BranchNotes { branches })
}

fn notes_of(lore: &Lore, layers: &Layers) -> Result<Vec<BranchNote>> {
    let (git, current) = (repository_for_branches(lore)?, lore.branch());
    let (mut branches, mut written) = (lore.branches(git), BTreeMap::<&str, usize>::new());
    let metas = on_branches(layers)?;
    metas.iter().for_each(|(_, meta)| *written.entry(meta.branch).or_default() += 1);
    let mut all = BTreeMap::from_iter(current.clone().map(|name| (name.clone(), (vec![name], 0))));
    for (name, count) in written {
        let now =
            if current.as_deref() == Some(name) { name.to_owned() } else { branches.current_name(name) };
        let (names, entries) = all.entry(now).or_default();
        names.push(name.to_owned());
        *entries += count;
    }
    let purposes = view::of_candidates(layers, &of_kind(layers, Kind::Branch)?)?;
    let note = |(name, (names, entries)): (String, (Vec<String>, usize))| {
        let (is_current, history) =
            (current.as_ref() == Some(&name), (!git.is_trunk(&name)).then(|| branches.status(&name)));
        let born = history.as_ref().map(|it| it.created).unwrap_or_default();
        let about = purposes
            .iter()
            .find(|it| it.changed >= born && it.branch.as_ref().is_some_and(|it| names.contains(it)));
        BranchNote {
            current: is_current,
            presence: history.as_ref().filter(|_| !is_current).map_or(Presence::Here, |it| it.presence),
            merged: history.as_ref().is_some_and(|it| it.is_merged),
            purpose: about.filter(|it| it.link.as_ref() != Some(&it.text)).map(|it| it.text.clone()),
            link: about.and_then(|it| it.link.clone()),
            about: about.map(|it| it.id),
            name,
            entries,
            names,
            history,
        }
    };
    let notes = all.into_iter().map(note).collect();
    branches.close();
    Ok(notes)
}

/// Sets what a branch is for, its pull request, or both. With no `branch`, it is this one.
pub fn describe_branch(
    lore: &Lore,
    branch: Option<&str>,
    purpose: Option<&str>,
    link: Option<&str>,
) -> Result<Written> {
    let (git, purpose) = (repository_for_branches(lore)?, purpose.map(draft::text).transpose()?);
    let name = match branch.map(str::trim).filter(|name| Some(*name) != lore.project().branch().as_deref()) {
        Some(name) => {
            git.has_branch(name).then(|| lore.gate().text(name)).ok_or_else(|| no_such_branch(name))?
        }
        None => lore
            .branch()
            .ok_or_else(|| Error::new("no branch is checked out").with_hint("name the branch"))?,
    };
    let link = link.map(str::trim);
    if let Some(bad) =
        link.filter(|it| it.is_empty() || it.len() > MAX_LINK_BYTES || it.contains(char::is_whitespace))
    {
        return Err(Error::usage(format!("`{}` is no link to a pull request", excerpt(bad, 80)))
            .with_hint("give its URL or its number"));
    }
    let done = lore.write(|batch| {
        let about =
            notes_of(lore, batch.layers())?.into_iter().find(|it| it.name == name).and_then(|it| it.about);
        let found = about.map(|id| batch.layers().find(id.as_str())).transpose()?;
        let new = Content { kind: Kind::Branch.into(), branch: Some(name.clone()), ..Content::default() };
        let old = found.as_ref().map_or(new, |it| it.entry.content.clone());
        // An entry needs a text, so until there is a purpose the link stands in.
        let old_purpose = Some(old.text).filter(|text| !text.is_empty() && old.link.as_ref() != Some(text));
        let link = link.map(str::to_owned).or(old.link);
        let content =
            Content { text: purpose.or(old_purpose).or(link.clone()).unwrap_or_default(), link, ..old };
        match found {
            Some(found) => rewrite(batch, found, content),
            None => add_work(lore, batch, system::random_id()?, content),
        }
    })?;
    change::finish(lore, done)
}

/// Carries over what merged branches leave, and forgets the rest of those that are deleted.
/// With `names`, only those are pruned, though this clone may never have had them.
pub fn prune_branches(lore: &Lore, names: &[String], effect: Effect) -> Result<Carried> {
    let prune = |batch: &mut Batch| {
        let (mut notes, mut done) = (notes_of(lore, batch.layers())?, Carried::default());
        for name in names {
            if notes.iter().find(|it| it.name == *name).ok_or_else(|| no_such_branch(name))?.presence
                == Presence::Here
            {
                return Err(Error::new(format!("the branch {name} still exists"))
                    .with_hint("delete it with git first"));
            }
        }
        notes.retain(|it| names.is_empty() || names.contains(&it.name));
        for note in notes {
            let is_over = match note.presence {
                _ if !names.is_empty() => true,
                Presence::Deleted => {
                    note.merged
                        || !lore.branches(repository_for_branches(lore)?).is_in_another_branch(&note.name)
                }
                _ => false,
            };
            done.unknown.extend((note.presence == Presence::Unknown && !is_over).then(|| note.name.clone()));
            let born = note.history.as_ref().map(|it| it.created).unwrap_or_default();
            settle(batch, &note, |time| note.had_merged(time), |time| is_over || time < born, &mut done)?;
        }
        Ok(done)
    };
    if effect == Effect::Write { lore.write(prune) } else { lore.dry_run(prune) }
}

/// Carries a branch's entries over, for a merge that cannot be told from the history.
pub fn carry_branch(lore: &Lore, name: &str) -> Result<Carried> {
    lore.write(|batch| {
        let (notes, mut done) = (notes_of(lore, batch.layers())?, Carried::default());
        let note = notes.iter().find(|it| it.name == name).ok_or_else(|| no_such_branch(name))?;
        settle(batch, note, |_| true, |_| false, &mut done).map(|()| done)
    })
}

/// Writes down the merges that have been found, so that they hold on other machines and once git has forgotten.
pub fn record_merges(lore: &Lore) -> Result<()> {
    if lore.project().git.is_none() {
        return Ok(());
    }
    let mut merged = branch_notes(lore)?.branches;
    merged.retain(|it| it.history.as_ref().is_some_and(|history| !history.merged.is_empty()));
    merged.iter().try_for_each(|it| {
        lore.write(|batch| settle(batch, it, |time| it.had_merged(time), |_| false, &mut Carried::default()))
    })
}

/// The same project as it is on another branch, for reading. The stack stays this checkout's.
pub fn on_branch(lore: &Lore, branch: &str) -> Result<Lore> {
    let (git, branch) = (repository_for_branches(lore)?, branch.trim());

    if lore.project().branch().as_deref() == Some(branch) {
        return lore.viewing(None);
    }
    let commit = ["heads", "remotes/origin", "remotes"]
        .iter()
        .find_map(|it| git.commit_of(&format!("refs/{it}/{branch}")));
    if commit.is_none() && branch_notes(lore)?.branches.iter().all(|it| it.name != branch) {
        return Err(no_such_branch(branch));
    }
    lore.viewing(Some(Viewed { branch: branch.to_owned(), commit }))
}

fn repository_for_branches(lore: &Lore) -> Result<&Repository> {
    lore.project().git.as_ref().ok_or_else(|| {
        Error::new("this project has no git repository, and so no branches")
            .with_hint("workspaces keep lines of work apart without git")
    })
}

/// Carries over and forgets a branch's entries, by when each was written.
fn settle(
    batch: &mut Batch,
    branch: &BranchNote,
    is_merged: impl Fn(Time) -> bool,
    is_over: impl Fn(Time) -> bool,
    done: &mut Carried,
) -> Result<()> {
    let layers = batch.layers();
    for (space, meta) in on_branches(layers)?
        .into_iter()
        .filter(|(_, meta)| branch.names.iter().any(|name| name == meta.branch))
    {
        let found = Found { space, entry: layers.index(space).entry_of(&meta)? };
        if meta.kind.is_some_and(Kind::carries_over) && is_merged(meta.changed) {
            batch.change(&found, Op::Carry, Fields::new())?;
            done.carried.push(EntryView::unjudged(found));
        } else if is_over(meta.changed) {
            // Whoever restores it wants to see it, and its branch is gone.
            if !matches!(meta.kind, Some(Kind::Plan | Kind::Branch)) {
                batch.change(&found, Op::Carry, Fields::new())?;
            }
            batch.change(&found, Op::Forget, Fields::new())?;
            done.forgotten.push(EntryView { status: Status::Forgotten, ..EntryView::unjudged(found) });
        }
    }
    Ok(())
}

/// The active private entries that stay on a branch.
fn on_branches<'l>(layers: &'l Layers) -> Result<Vec<(crate::storage::index::Space, EntryMeta<'l>)>> {
    let mut metas = Vec::new();
    for index in layers.private_indexes() {
        index.each_meta(|meta| metas.push((index.space, meta)))?;
    }
    metas.retain(|(_, meta)| meta.status == Status::Active && !meta.branch.is_empty());
    Ok(metas)
}

impl BranchNote {
    fn had_merged(&self, written: Time) -> bool {
        self.history.iter().flat_map(|it| &it.merged).any(|times| times.contains(&written))
    }

    pub fn text(&self) -> String {
        let marks = [
            Some(format!("{} private", self.entries)),
            self.merged.then(|| "merged".to_owned()),
            (self.presence == Presence::Deleted).then(|| "deleted".to_owned()),
            (self.presence == Presence::Unknown).then(|| "not in this clone".to_owned()),
        ];
        let about: Vec<String> =
            [&self.purpose, &self.link].into_iter().flatten().map(|it| Markup::Plain.text(it)).collect();
        let (name, marks) =
            (Markup::Plain.text(&self.name), marks.into_iter().flatten().collect::<Vec<_>>().join(", "));
        format!("{} {name} ({marks}) {}", if self.current { '*' } else { ' ' }, about.join(" "))
            .trim_end()
            .to_owned()
    }
}

impl Carried {
    pub fn text(&self, effect: Effect) -> String {
        let [carried, forgot] = if effect == Effect::Write {
            ["Carried over", "Forgot"]
        } else {
            ["Would carry over", "Would forget"]
        };
        let mut text = String::new();
        for (verb, entries) in
            [(carried, &self.carried), (forgot, &self.forgotten)].into_iter().filter(|it| !it.1.is_empty())
        {
            text += &format!("{verb} {}:\n", entries.len());
            text.extend(entries.iter().map(|it| {
                format!("- {}: {}\n", Markup::Plain.text(&it.kind.to_string()), Markup::Plain.entry(it))
            }));
        }
        if text.is_empty() {
            text += "No entry belongs to a branch that has ended.\n";
        } else if !self.forgotten.is_empty() && effect == Effect::Write {
            text += "`stacklore restore ID` brings one back.\n";
        }
        if !self.unknown.is_empty() {
            let names = Markup::Plain.text(&self.unknown.join(", "));
            text += &format!(
                "Left alone, since this clone never had them: {names}. `stacklore work branch prune NAME` prunes one.\n"
            );
        }
        text
    }
}
