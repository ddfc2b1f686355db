//! Turning semantic search on and off, and loading its model.

use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use crate::lore::Lore;
use crate::model::{Error, Result};
use crate::retrieval::semantic::{self, DownloadProgress, EmbedOptions, Embedder, ModelSource};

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

/// Turns semantic search on, with the model that has this name or is in this folder.
pub fn enable(lore: &Lore, model: &str, progress: &dyn Fn(DownloadProgress)) -> Result<SemanticStatus> {
    semantic::require_feature()?;
    let source = ModelSource::parse(model, &lore.project().working_folder())?;
    let (models, earlier) = (lore.home().models(), lore.home().models().chosen());
    models.enable(source.clone(), progress)?;
    if earlier.is_ok_and(|earlier| earlier.is_some_and(|earlier| earlier != source)) {
        semantic::remove_folder(&lore.home().vectors())?;
    }
    Ok(status_with(lore, Some(source), None))
}

/// Keeps the downloaded models and the vectors for the next time, unless told to `delete` them.
pub fn disable(lore: &Lore, delete: bool) -> Result<SemanticStatus> {
    lore.home().models().disable()?;
    if delete {
        lore.home().models().delete_downloads()?;
        semantic::remove_folder(&lore.home().vectors())?;
    }
    status(lore)
}

pub fn status(lore: &Lore) -> Result<SemanticStatus> {
    let source = lore.home().models().chosen()?;
    let problem =
        source.as_ref().map_or_else(semantic::require_feature, |source| load_model(lore, source).map(drop));
    Ok(status_with(lore, source, problem.err()))
}

fn status_with(lore: &Lore, source: Option<ModelSource>, problem: Option<Error>) -> SemanticStatus {
    SemanticStatus {
        available: semantic::require_feature().is_ok(),
        enabled: source.is_some(),
        ready: source.is_some() && problem.is_none(),
        model: source.as_ref().map(ModelSource::to_string),
        folder: source.map(|source| lore.home().models().folder_of(&source)),
        problem: problem.map(|problem| problem.to_string()),
    }
}

/// The model, if semantic search is on. One that cannot be loaded gives a warning. No hook calls this.
pub fn embedder(lore: &Lore) -> Option<Embedder> {
    let loaded = lore.home().models().chosen().and_then(|it| it.map(|it| load_model(lore, &it)).transpose());
    loaded.inspect_err(|error| warn_of_keywords_only(lore, error)).ok().flatten()
}

pub fn warn_of_keywords_only(lore: &Lore, error: &Error) {
    lore.warn([format!("searching by keywords only: {error}")]);
}

/// A person waits for every text to be embedded. An agent gets an answer in seconds.
pub fn effort<'p>(lore: &Lore, progress: &'p dyn Fn(usize, usize)) -> EmbedOptions<'p> {
    let is_person = !lore.is_tool_call() && !lore.is_agent();
    EmbedOptions { time: (!is_person).then_some(AGENTS_PATIENCE), progress }
}

fn load_model(lore: &Lore, source: &ModelSource) -> Result<Embedder> {
    semantic::require_feature()?;
    let folder = lore.home().models().folder_of(source);
    let loaded = if folder.exists() {
        Embedder::load(&folder, lore.home().vectors())
    } else {
        Err(Error::new(format!("the model {source} is missing")))
    };
    loaded.map_err(|error| {
        error.with_hint(match source {
            ModelSource::Name(name) => format!("run `stacklore semantic enable {name}` to download it again"),
            ModelSource::Folder(_) => "restore that folder, or run `stacklore semantic enable`".to_owned(),
        })
    })
}
