//! The use cases. They are the only writers, and they return values for a front end to word.

mod adopt;
mod attach;
mod batch;
mod code;
mod context;
mod curate;
mod doctor;
mod draft;
mod echo;
mod export;
mod hooks;
mod impact;
mod import;
mod inject;
mod layers;
mod learn;
mod library;
mod list;
mod location;
mod meaning;
mod overview;
mod precheck;
mod projects;
mod promote;
mod purge;
mod recall;
mod record;
mod review;
mod score;
mod search;
mod semantic;
mod setup;
mod stale;
mod standing;
mod starter;
mod steps;
mod suggest;
mod survey;
mod sync;
mod tools;
mod upkeep;
mod watch;
mod work;

use std::cell::{OnceCell, RefCell};
use std::path::Path;

pub use adopt::{Account, Adopted, Adoption, Verdict};
pub use attach::Attached;
pub use code::{CodeHit, Reading};
pub use context::{ContextRequest, Packet};
pub use curate::{Edit, Mute, Vote};
pub use doctor::{Diagnosis, Health, Probe, Treatment};
pub use draft::Draft;
pub use hooks::{Access, Call, Ending, Moment, Opening, Reply};
pub use impact::Impact;
#[cfg(fuzzing)]
pub use import::fuzz as fuzz_import_line;
pub use inject::{InjectMode, Injected};
pub use learn::{Learned, Sources};
pub use list::{Filter, Listing, Wanted};
pub use location::Location;
pub use overview::{Markup, Overview};
pub use projects::{Profile, Profiles, Tie};
pub use promote::Promotion;
pub use record::{Destination, Written};
pub use review::{Concern, Reviewed};
pub use semantic::SemanticStatus;
pub use setup::{Clients, Initialised, Sharing, Wiring};
pub use standing::{Details, Standing};
pub use sync::Preview;
pub use watch::{WatchEvent, WatchStatus};
pub use work::{Carried, PlanChange, Report, TaskChange, sent_to};

use crate::detect::catalog::OwnStacks;
use crate::detect::{self, Request, Subjects};
use crate::error::{Error, Result};
use crate::gate::Gate;
use crate::home::{Approval, Config, Home};
use crate::model::{PERSON, Reach, Scope, Stack};
use crate::overlay::{Overlay, Settings};
use crate::project::Project;
use crate::resolve::{Judged, Place};

/// Who is calling.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Author {
    Person,
    Agent(String),
}

impl Author {
    /// The agent in whose shell this process runs, or else a person.
    pub fn of_this_process() -> Self {
        crate::agents::calling_agent().map_or(Self::Person, |name| Self::Agent(name.to_owned()))
    }

    fn name(&self) -> &str {
        match self {
            Self::Person => PERSON,
            Self::Agent(name) => name,
        }
    }
}

/// How a request came.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Channel {
    Command,
    Tool,
    ToolNamingProject,
}

/// One caller's access to the lore, from one folder. It lasts for one request: the stack is
/// detected once, while the layers are opened anew by each use case.
pub struct Lore {
    home: Home,
    config: Config,
    project: Project,
    author: Author,
    channel: Channel,
    gate: Gate,
    viewed: Option<work::Viewed>,
    settings: OnceCell<Settings>,
    own_stacks: OnceCell<OwnStacks>,
    stacks: [OnceCell<Stack>; 2],
    warnings: RefCell<Vec<String>>,
}

impl Lore {
    pub fn open(home: Home, folder: &Path, author: Author) -> Result<Self> {
        let (config, warnings) = home.config()?;
        Self::configured(home, folder, author, config, warnings)
    }

    /// For the commands that mend things: a broken `config.toml` gives the defaults and a warning.
    pub fn open_for_repair(home: Home, folder: &Path, author: Author) -> Result<Self> {
        let (config, warnings) =
            home.config().unwrap_or_else(|error| (Config::default(), vec![error.to_string()]));
        Self::configured(home, folder, author, config, warnings)
    }

    fn configured(
        home: Home,
        folder: &Path,
        author: Author,
        config: Config,
        warnings: Vec<String>,
    ) -> Result<Self> {
        let keep_secrets = std::env::var_os("STACKLORE_NO_REDACT").is_some_and(|value| value == "1");
        Ok(Self {
            project: Project::around(folder, &home)?,
            gate: if keep_secrets { Gate::KeepSecrets } else { Gate::Redact },
            channel: Channel::Command,
            viewed: None,
            settings: OnceCell::new(),
            own_stacks: OnceCell::new(),
            stacks: Default::default(),
            warnings: RefCell::new(warnings),
            home,
            config,
            author,
        })
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    /// What was wrong, short of failing, since this was last called.
    pub fn take_warnings(&self) -> Vec<String> {
        self.warnings.take()
    }

    fn warn(&self, warnings: impl IntoIterator<Item = String>) {
        let mut known = self.warnings.borrow_mut();
        for warning in warnings {
            if !known.contains(&warning) {
                known.push(warning);
            }
        }
    }

    /// The project's stack, down to `reach`.
    pub fn stack(&self, reach: Reach) -> &Stack {
        self.stacks[reach as usize].get_or_init(|| self.detect(reach, Subjects::All))
    }

    /// The transitive stack, as far as the scopes of `entries` need it. It can have thousands of rows.
    fn stack_for(&self, entries: &[Judged]) -> Stack {
        let scopes = entries.iter().flat_map(|it| it.card.scopes.lines());
        let subjects: Vec<_> = scopes.filter_map(|it| Some(it.parse::<Scope>().ok()?.subject)).collect();
        self.detect(Reach::Transitive, Subjects::AtLeast(&subjects))
    }

    fn detection_request(&self, reach: Reach) -> Request<'_> {
        let Project { root, start, walk, .. } = &self.project;
        Request {
            root,
            start,
            exclude: &self.settings().exclude,
            reach,
            walk: *walk,
            own_stacks: self.own_stacks(),
        }
    }

    fn detect(&self, reach: Reach, subjects: Subjects) -> Stack {
        let detection = detect::detect(&self.detection_request(reach), subjects, &self.home.cache());
        self.warn(detection.warnings);
        detection.stack
    }

    /// The part of the project around the working folder.
    pub fn here(&self, reach: Reach) -> Place<'_> {
        self.place_in(self.stack(reach), reach)
    }

    fn place_in<'s>(&self, stack: &'s Stack, reach: Reach) -> Place<'s> {
        Place { stack, members: stack.members_at(&self.project.start), reach: Some(reach) }
    }

    /// The project's overlay, if it has one.
    fn overlay(&self) -> Option<Overlay> {
        let is_our_home = || self.home.is(&self.project.root.join(crate::overlay::FOLDER));
        Some(Overlay::of(&self.project.root)).filter(|overlay| overlay.exists() && !is_our_home())
    }

    fn existing_overlay(&self) -> Result<Overlay> {
        self.overlay().ok_or_else(|| {
            Error::new("this project has no overlay").with_hint("run `stacklore init` to create one")
        })
    }

    pub fn own_stacks(&self) -> &OwnStacks {
        self.own_stacks.get_or_init(|| {
            let (stacks, warnings) = OwnStacks::read(&self.home.stacks());
            self.warn(warnings);
            stacks
        })
    }

    fn settings(&self) -> &Settings {
        self.settings.get_or_init(|| {
            let settings = self.overlay().map(|overlay| overlay.settings()).transpose();
            let settings = settings.inspect_err(|error| self.warn([error.to_string()])).ok().flatten();
            settings.inspect(|settings| self.warn(settings.warnings())).unwrap_or_default()
        })
    }

    /// Whether this caller may change a global lesson. A tool never may, whatever it may add.
    fn changes_global(&self) -> bool {
        self.channel == Channel::Command && !self.only_proposes()
    }

    /// Whether what this caller asks of the global layer only becomes a proposal.
    fn only_proposes(&self) -> bool {
        self.author != Author::Person && self.config.approval != Approval::None
    }
}
