//! How the checkout stands, for the lines that a session opens with and for `summary`.

use serde::Serialize;

use super::entries::of_kind;
use crate::features::view::Markup;
use crate::git::GitState;
use crate::lore::{Layers, Lore};
use crate::model::{Kind, Result, excerpt};
use crate::retrieval::packet::Section;
use crate::retrieval::resolve::{Candidate, Rank};

const MOST_COMMITS: usize = 100;
/// How many commits and files are named, and how much of each.
const NAMED: usize = 3;
const NAMED_CHARS: usize = 60;

/// Its text has passed the gate.
#[derive(Debug, Serialize)]
pub struct Checkout {
    #[serde(flatten)]
    pub state: GitState,
    /// The subjects of the commits since the last session, newest first.
    pub commits_since: Vec<String>,
}

/// `None` without git.
pub fn checkout(lore: &Lore) -> Result<Option<Checkout>> {
    let layers = lore.layers()?.on_this_branch();
    let last = of_kind(&layers, Kind::Session)?.first().map(|it| layers.entry(it)).transpose()?;
    drop(layers);
    Ok(checkout_since(lore, last.and_then(|it| it.content.commit)))
}

fn checkout_since(lore: &Lore, commit: Option<String>) -> Option<Checkout> {
    let git = lore.project().git.as_ref().filter(|_| !lore.views_other_branch())?;
    let state = git.state()?;
    let since = commit.filter(|commit| Some(commit) != state.commit.as_ref());
    let clean = |texts: Vec<String>| texts.iter().map(|text| lore.gate().text(text)).collect();
    Some(Checkout {
        commits_since: clean(since.map(|it| git.subjects(Some(&it), MOST_COMMITS)).unwrap_or_default()),
        state: GitState { branch: lore.branch(), uncommitted: clean(state.uncommitted), ..state },
    })
}

/// What has happened in git, if `ranked` has work to pick up. Only then is git asked.
pub fn git_news(lore: &Lore, layers: &Layers, ranked: &[(&Candidate, Section, Rank)]) -> Result<Vec<String>> {
    if !ranked.iter().any(|(_, section, _)| section.resumes_work()) {
        return Ok(Vec::new());
    }
    let last =
        ranked.iter().find(|it| it.1 == Section::LastSession).map(|it| layers.entry(it.0)).transpose()?;
    Ok(checkout_since(lore, last.and_then(|it| it.content.commit)).map(|it| it.news()).unwrap_or_default())
}

impl Checkout {
    /// A line for each thing that is not as a clean checkout would have it.
    pub fn news(&self) -> Vec<String> {
        let GitState { upstream, ahead, behind, uncommitted, .. } = &self.state;
        let named = |title: &str, items: &[String], between: &str| {
            let shown: Vec<String> = items.iter().take(NAMED).map(|it| excerpt(it, NAMED_CHARS)).collect();
            let more = if items.len() > NAMED {
                format!("{between}and {} more", items.len() - NAMED)
            } else {
                String::new()
            };
            (!items.is_empty()).then(|| format!("{title}: {}{more}", shown.join(between)))
        };
        let drift = upstream.as_ref().filter(|_| ahead + behind > 0);
        let lines = [
            named("Commits since the last session", &self.commits_since, "; "),
            named("Uncommitted", uncommitted, ", "),
            drift.map(|it| format!("{ahead} ahead of {} and {behind} behind", excerpt(it, NAMED_CHARS))),
        ];
        lines.into_iter().flatten().collect()
    }

    /// The branch and the news, as the items of a list.
    pub fn rows(&self, markup: Markup) -> Vec<String> {
        let branch =
            self.state.branch.as_ref().map_or("a detached head".to_owned(), |it| format!("branch {it}"));
        let commit = self
            .state
            .commit
            .as_ref()
            .map_or("with no commit yet".to_owned(), |it| format!("at {}", &it[..8]));
        let clean = if self.state.uncommitted.is_empty() { ", with nothing uncommitted" } else { "" };
        std::iter::once(format!("On {branch} {commit}{clean}"))
            .chain(self.news())
            .map(|it| markup.text(&it))
            .collect()
    }
}
