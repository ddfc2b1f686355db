//! The `projects` command.

use clap::{Args, Subcommand};

use super::options::DryRun;
use super::page::Page;
use super::render::{FAINT, HEADING, ID, counted};
use super::terminal::Terminal;
use crate::features::projects::{self, LinkAction, Profiles};
use crate::lore::Lore;
use crate::model::Result;

#[derive(Args)]
pub struct Projects {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// List the known projects with their stacks and counts; the default
    List,
    /// Treat two projects as one, so that each sees the other's private entries
    Link(Pair),
    /// Undo a link
    Unlink(Pair),
    /// Forget the projects that have no entries
    Prune(DryRun),
}

#[derive(Args)]
struct Pair {
    /// A project's name, id or folder
    project: String,
    /// The other project; by default, this project
    other: Option<String>,
}

impl Projects {
    pub fn run(self, lore: &Lore, terminal: &Terminal) -> Result<()> {
        let link = |pair: Pair, tie| projects::link(lore, &pair.project, pair.other.as_deref(), tie);
        let (heading, profiles) = match self.action.unwrap_or(Action::List) {
            Action::List => (None, projects::list(lore)?),
            Action::Link(pair) => {
                (Some("They are now one project.".to_owned()), link(pair, LinkAction::Link)?)
            }
            Action::Unlink(pair) => (Some("The link is undone.".to_owned()), link(pair, LinkAction::Unlink)?),
            Action::Prune(dry_run) => {
                let pruned = projects::prune(lore, dry_run.effect())?;
                let count = counted(pruned.projects.len(), "empty project", "empty projects");
                (Some(format!("{} {count}.", dry_run.verb("Pruned", "Would prune"))), pruned)
            }
        };
        let none_yet = "No project is known yet. One becomes known with its first entry, or with `init`.";
        terminal.notice_if(heading.is_none() && profiles.projects.is_empty(), none_yet);
        terminal.result(&profiles, |page, profiles| {
            heading.iter().for_each(|heading| _ = page.line(heading));
            render(page, profiles);
        })
    }
}

fn render(page: &mut Page, Profiles { projects }: &Profiles) {
    for project in projects {
        page.styled(ID, project.id.short()).plain("  ").styled(HEADING, &project.name);
        let folder =
            project.root.as_ref().map_or("no folder on this machine".into(), |it| it.to_string_lossy());
        page.styled_line(FAINT, format!("  {folder}{}", if project.current { " (here)" } else { "" }));
        let linked: Vec<&str> = project.linked.iter().map(|id| id.short()).collect();
        let facts = [
            Some(format!("{} private, {} in the overlay", project.private, project.repo)),
            project.changed.map(|changed| format!("changed {}", changed.date())),
            (!project.stacks.is_empty()).then(|| project.stacks.join(", ")),
            (!linked.is_empty()).then(|| format!("also {}", linked.join(", "))),
        ];
        page.plain("          ").line(facts.into_iter().flatten().collect::<Vec<_>>().join("; "));
    }
}
