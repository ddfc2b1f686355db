//! The use cases. They are the only writers, and they return values for a front end to word.

mod adopt;
mod attach;
mod batch;
mod branch;
mod caller;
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
mod judge;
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
mod scopes;
mod score;
mod search;
mod semantic;
mod setup;
mod stack;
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
mod workspace;

use std::cell::{OnceCell, RefCell};
use std::path::Path;

use crate::catalog::OwnStacks;
use crate::error::{Error, Result};
use crate::gate::Gate;
use crate::home::{Config, Home};
use crate::model::{Id, Stack};
use crate::overlay::{Overlay, Settings};
use crate::project::Project;
pub use adopt::{Account, Adopted, Adoption, Verdict};
pub use attach::Attached;
use branch::Viewed;
pub use caller::Author;
use caller::Channel;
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

/// One caller's access to the lore, from one folder. It lasts for one request: the stack is
/// detected once, while the layers are opened anew by each use case.
pub struct Lore {
    home: Home,
    config: Config,
    project: Project,
    author: Author,
    channel: Channel,
    gate: Gate,
    viewed: Option<Viewed>,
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

    pub fn warn(&self, warnings: impl IntoIterator<Item = String>) {
        let mut known = self.warnings.borrow_mut();
        for warning in warnings {
            if !known.contains(&warning) {
                known.push(warning);
            }
        }
    }

    /// The project's overlay, if it has one.
    pub fn overlay(&self) -> Option<Overlay> {
        let is_our_home = || self.home.is(&self.project.root.join(crate::overlay::FOLDER));
        Some(Overlay::of(&self.project.root)).filter(|overlay| overlay.exists() && !is_our_home())
    }

    pub fn existing_overlay(&self) -> Result<Overlay> {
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

    pub fn settings(&self) -> &Settings {
        self.settings.get_or_init(|| {
            let settings = self.overlay().map(|overlay| overlay.settings()).transpose();
            let settings = settings.inspect_err(|error| self.warn([error.to_string()])).ok().flatten();
            settings.inspect(|settings| self.warn(settings.warnings())).unwrap_or_default()
        })
    }

    pub fn folder_id(&self) -> Id {
        Id::of_path(&self.project.root)
    }

    /// The same caller in another folder.
    pub fn in_folder(&self, folder: &Path) -> Result<Self> {
        Self::configured(self.home.clone(), folder, self.author.clone(), self.config.clone(), Vec::new())
    }
}
