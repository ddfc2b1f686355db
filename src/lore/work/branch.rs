//! A branch's purpose and pull request, and what happens to its private entries when it ends.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::branches::Presence;
use crate::error::{Error, Result};
use crate::files::Effect;
use crate::index::Card;
use crate::lore::batch::Batch;
use crate::lore::layers::{Found, Layers};
use crate::lore::{Lore, Markup, Standing, Written, draft};
use crate::model::{Content, Fields, Kind, Op, Status, Time, excerpt};
use crate::system;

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
    #[serde(skip)]
    merged_until: Option<Time>,
}

/// What became of the entries of branches that have ended.
#[derive(Debug, Default, Serialize)]
pub struct Carried {
    /// Those that now show on every branch.
    pub carried: Vec<Standing>,
    pub forgotten: Vec<Standing>,
    /// The branches that were left alone, because this clone has never had them.
    pub unknown: Vec<String>,
}

pub(super) fn no_such_branch(name: &str) -> Error {
    Error::new(format!("there is no branch `{}`", excerpt(name, 200)))
        .with_hint("see `git branch --all` and `stacklore work branch list`")
}

impl Lore {
    pub fn branch_notes(&self) -> Result<BranchNotes> {
        self.notes_of(&self.layers()?).map(|branches| BranchNotes { branches })
    }

    fn notes_of(&self, layers: &Layers) -> Result<Vec<BranchNote>> {
        let (git, current) = (self.git()?, self.branch());
        let mut counts = BTreeMap::from_iter(current.clone().map(|name| (name, 0)));
        for (_, card) in layers.on_branches()? {
            *counts.entry(card.branch.to_owned()).or_default() += 1;
        }
        let purposes = layers.standings(&layers.of_kind(Kind::Branch)?)?;
        let mut branches = self.branches(git);
        let note = |(name, entries): (String, usize)| {
            let now =
                git.tip_of(&name).is_none().then(|| git.new_name_of(&name)).flatten().unwrap_or(name.clone());
            let is_current = current.as_ref() == Some(&now);
            let history = (!git.is_trunk(&now)).then(|| branches.history(&now));
            let about = purposes.iter().find(|it| it.branch.as_ref() == Some(&name));
            BranchNote {
                current: is_current,
                presence: history.filter(|_| !is_current).map_or(Presence::Here, |it| it.presence),
                merged: history.is_some_and(|it| it.merged == Some(Time::LAST)),
                merged_until: history.and_then(|it| it.merged),
                purpose: about.filter(|it| it.link.as_ref() != Some(&it.text)).map(|it| it.text.clone()),
                link: about.and_then(|it| it.link.clone()),
                name,
                entries,
            }
        };
        let notes = counts.into_iter().map(note).collect();
        branches.close();
        Ok(notes)
    }

    /// Sets what a branch is for, its pull request, or both. With no `branch`, it is this one.
    pub fn describe_branch(
        &self,
        branch: Option<&str>,
        purpose: Option<&str>,
        link: Option<&str>,
    ) -> Result<Written> {
        let (git, purpose) = (self.git()?, purpose.map(draft::text).transpose()?);
        let name = match branch.map(str::trim).filter(|name| Some(*name) != self.project.branch().as_deref())
        {
            Some(name) => {
                git.tip_of(name).map(|_| self.gate.text(name)).ok_or_else(|| no_such_branch(name))?
            }
            None => self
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
        let done = self.write(|batch| {
            let all = batch.layers.of_kind(Kind::Branch)?;
            let found =
                all.iter().find(|it| it.card.branch == name).map(|it| batch.layers.found(it)).transpose()?;
            let new = Content { kind: Kind::Branch.into(), branch: Some(name.clone()), ..Content::default() };
            let old = found.as_ref().map_or(new, |it| it.entry.content.clone());
            // An entry needs a text, so until there is a purpose the link stands in.
            let old_purpose =
                Some(old.text).filter(|text| !text.is_empty() && old.link.as_ref() != Some(text));
            let link = link.map(str::to_owned).or(old.link);
            let content =
                Content { text: purpose.or(old_purpose).or(link.clone()).unwrap_or_default(), link, ..old };
            match found {
                Some(found) => batch.rewrite(found, content),
                None => self.add_work(batch, system::random_id()?, content),
            }
        })?;
        self.written(done)
    }

    /// Carries over what merged branches leave, and forgets the rest of those that are deleted.
    /// With `names`, only those are pruned, though this clone may never have had them.
    pub fn prune_branches(&self, names: &[String], effect: Effect) -> Result<Carried> {
        let prune = |batch: &mut Batch| {
            let (mut notes, mut done) = (self.notes_of(batch.layers)?, Carried::default());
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
                let is_over = note.presence == Presence::Deleted || !names.is_empty();
                done.unknown
                    .extend((note.presence == Presence::Unknown && !is_over).then(|| note.name.clone()));
                settle(batch, &note.name, note.merged_until, is_over, &mut done)?;
            }
            Ok(done)
        };
        if effect == Effect::Write { self.write(prune) } else { self.rehearse(prune) }
    }

    /// Carries a branch's entries over, for a merge that cannot be told from the history.
    pub fn carry_branch(&self, name: &str) -> Result<Carried> {
        self.write(|batch| {
            self.notes_of(batch.layers)?
                .iter()
                .find(|it| it.name == name)
                .ok_or_else(|| no_such_branch(name))?;
            let mut done = Carried::default();
            settle(batch, name, Some(Time::LAST), false, &mut done).map(|()| done)
        })
    }

    /// Writes down the merges that have been found, so that they hold on other machines and once git has forgotten.
    pub(in crate::lore) fn record_merges(&self) -> Result<()> {
        if self.project.git.is_none() {
            return Ok(());
        }
        let mut merged = self.branch_notes()?.branches;
        merged.retain(|it| it.merged_until.is_some());
        merged.iter().try_for_each(|it| {
            self.write(|batch| settle(batch, &it.name, it.merged_until, false, &mut Carried::default()))
        })
    }
}

/// Marks what `branch` had written until it was `merged`, and forgets the rest if it `is_over`.
fn settle(
    batch: &mut Batch,
    branch: &str,
    merged: Option<Time>,
    is_over: bool,
    done: &mut Carried,
) -> Result<()> {
    let layers = batch.layers;
    for (space, card) in layers.on_branches()?.into_iter().filter(|(_, card)| card.branch == branch) {
        let found = Found { space, entry: layers.shelf(space).entry_of(&card)? };
        if card.kind.is_some_and(Kind::carries_over) && merged.is_some_and(|until| card.changed <= until) {
            batch.change(&found, Op::Carry, Fields::new())?;
            done.carried.push(Standing::alone(found));
        } else if is_over {
            batch.change(&found, Op::Forget, Fields::new())?;
            done.forgotten.push(Standing { status: Status::Forgotten, ..Standing::alone(found) });
        }
    }
    Ok(())
}

impl Layers<'_> {
    /// The active private entries that stay on a branch.
    fn on_branches(&self) -> Result<Vec<(crate::index::Space, Card<'_>)>> {
        let mut cards = Vec::new();
        for shelf in self.private_shelves() {
            shelf.each_card(|card| cards.push((shelf.space, card)))?;
        }
        cards.retain(|(_, card)| card.status == Status::Active && !card.branch.is_empty());
        Ok(cards)
    }
}

impl BranchNote {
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
