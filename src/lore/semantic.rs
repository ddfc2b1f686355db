//! Turning semantic search on and off, and loading its model.

use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use super::Lore;
use super::caller::{Author, Channel};
use crate::error::{Error, Result};
use crate::semantic::{self, Download, Effort, Embedder, Source};

/// How long an agent's search may spend on texts that are not embedded yet.
const AGENTS_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Debug, Serialize)]
pub struct SemanticStatus {
    /// Whether this build can run a model.
    pub available: bool,
    pub enabled: bool,
    /// Whether `search` compares meanings now.
    pub ready: bool,
    pub model: Option<String>,
    pub folder: Option<PathBuf>,
    /// Why it is not available, or is enabled and not ready.
    pub problem: Option<String>,
}

impl Lore {
    /// Turns semantic search on, with the model that has this name or is in this folder.
    pub fn enable_semantic(&self, model: &str, progress: &dyn Fn(Download)) -> Result<SemanticStatus> {
        semantic::built_in()?;
        let source = Source::parse(model, &self.project.working_folder())?;
        let (models, earlier) = (self.home.models(), self.home.models().chosen());
        models.choose(source.clone(), progress)?;
        if earlier.is_ok_and(|earlier| earlier.is_some_and(|earlier| earlier != source)) {
            semantic::remove_folder(&self.home.vectors())?;
        }
        Ok(self.status_with(Some(source), None))
    }

    /// Keeps the downloaded models and the vectors for the next time, unless told to `delete` them.
    pub fn disable_semantic(&self, delete: bool) -> Result<SemanticStatus> {
        self.home.models().choose_none()?;
        if delete {
            self.home.models().delete_downloads()?;
            semantic::remove_folder(&self.home.vectors())?;
        }
        self.semantic_status()
    }

    pub fn semantic_status(&self) -> Result<SemanticStatus> {
        let source = self.home.models().chosen()?;
        let problem = source.as_ref().map_or_else(semantic::built_in, |source| self.load(source).map(drop));
        Ok(self.status_with(source, problem.err()))
    }

    fn status_with(&self, source: Option<Source>, problem: Option<Error>) -> SemanticStatus {
        SemanticStatus {
            available: semantic::built_in().is_ok(),
            enabled: source.is_some(),
            ready: source.is_some() && problem.is_none(),
            model: source.as_ref().map(Source::to_string),
            folder: source.map(|source| self.home.models().folder_of(&source)),
            problem: problem.map(|problem| problem.to_string()),
        }
    }

    /// The model, if semantic search is on. One that cannot be loaded gives a warning. No hook calls this.
    pub fn embedder(&self) -> Option<Embedder> {
        let loaded = self.home.models().chosen().and_then(|it| it.map(|it| self.load(&it)).transpose());
        loaded.inspect_err(|error| self.warn_of_keywords_only(error)).ok().flatten()
    }

    pub fn warn_of_keywords_only(&self, error: &Error) {
        self.warn([format!("searching by keywords only: {error}")]);
    }

    /// A person waits for every text to be embedded. An agent gets an answer in seconds.
    pub fn effort<'p>(&self, progress: &'p dyn Fn(usize, usize)) -> Effort<'p> {
        let is_person = self.channel == Channel::Command && self.author == Author::Person;
        Effort { time: (!is_person).then_some(AGENTS_PATIENCE), progress }
    }

    fn load(&self, source: &Source) -> Result<Embedder> {
        semantic::built_in()?;
        let folder = self.home.models().folder_of(source);
        let loaded = if folder.exists() {
            Embedder::load(&folder, self.home.vectors())
        } else {
            Err(Error::new(format!("the model {source} is missing")))
        };
        loaded.map_err(|error| {
            error.with_hint(match source {
                Source::Name(name) => format!("run `stacklore semantic enable {name}` to download it again"),
                Source::Folder(_) => "restore that folder, or run `stacklore semantic enable`".to_owned(),
            })
        })
    }
}
