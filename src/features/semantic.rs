//! Turning semantic search on and off, and loading its model.

use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use crate::lore::Lore;
use crate::model::{Error, Result};
use crate::retrieval::semantic::{self, DownloadProgress, EmbedOptions, Embedder, ModelSource};

/// How long an agent's search may spend embedding new texts.
const AGENT_TIME_LIMIT: Duration = Duration::from_secs(3);

#[derive(Debug, Serialize)]
pub struct SemanticStatus {
    /// Whether this build can run a model.
    pub available: bool,
    pub enabled: bool,
    /// Whether the model has loaded, so that `search` uses it.
    pub ready: bool,
    pub model: Option<String>,
    pub folder: Option<PathBuf>,
    /// Why semantic search is unavailable, or is enabled but not ready.
    pub problem: Option<String>,
}

/// Turns semantic search on. `model` is a model's name, or the folder that holds one.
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

/// Turns semantic search off. Downloaded models and embeddings are kept unless `delete` is set.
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

/// Loads the model if semantic search is on, and warns if that fails. Hooks must not call this: it is slow.
pub fn embedder(lore: &Lore) -> Option<Embedder> {
    let loaded = lore.home().models().chosen().and_then(|it| it.map(|it| load_model(lore, &it)).transpose());
    loaded.inspect_err(|error| warn_of_keywords_only(lore, error)).ok().flatten()
}

pub fn warn_of_keywords_only(lore: &Lore, error: &Error) {
    lore.warn([format!("searching by keywords only: {error}")]);
}

/// A person waits until every text is embedded. An agent's search has a time limit.
pub fn embed_options<'p>(lore: &Lore, progress: &'p dyn Fn(usize, usize)) -> EmbedOptions<'p> {
    let is_person = !lore.is_tool_call() && !lore.is_agent();
    EmbedOptions { time: (!is_person).then_some(AGENT_TIME_LIMIT), progress }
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
