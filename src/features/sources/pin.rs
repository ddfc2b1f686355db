//! Adds, updates and removes sources. A commit with any fault in it is never pinned.

use std::collections::BTreeMap;

use serde::Serialize;

use super::SourceView;
use crate::detect::stack_folder::{self, FOLDER, File, OtherStacks, PACKAGE_FILE, Parsed};
use crate::features::view::EntryView;
use crate::git::{Mirror, normalise_url};
use crate::lore::{Found, Lore, Source};
use crate::model::{self, Entry, Error, Event, Id, Result, Status, excerpt};
use crate::os::files::{self, Effect};
use crate::os::system;
use crate::storage::index::Space;
use crate::storage::sources::{
    Contents, Listed, MAX_SOURCES, Pin, Subscription, is_source_name, name_of, package_named, short_commit,
};
use crate::text::gate::Gate;

/// How one source differs from its last pin.
#[derive(Debug, Serialize)]
pub struct Changes {
    #[serde(flatten)]
    pub source: SourceView,
    pub previous_commit: Option<String>,
    pub new: Vec<EntryView>,
    pub changed: Vec<ChangedLesson>,
    pub withdrawn: Vec<EntryView>,
    pub notices: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct ChangedLesson {
    #[serde(flatten)]
    pub entry: EntryView,
    /// The earlier value of each field that has changed.
    pub was: model::Fields,
}

#[derive(Debug, Default, Serialize)]
pub struct Updated {
    pub sources: Vec<Changes>,
    /// Why each of the others keeps its pin.
    pub failures: Vec<String>,
}

impl Changes {
    fn none(source: SourceView) -> Self {
        let (new, changed, withdrawn, notices) = Default::default();
        Self { previous_commit: source.commit.clone(), source, new, changed, withdrawn, notices }
    }
}

/// Adds the git repo or the package that `typed` names. A source that is already pinned keeps its pin.
pub fn add(lore: &Lore, typed: &str, name: Option<&str>) -> Result<Changes> {
    lore.require_person("add a source")?;
    let (wanted, folder) = (subscription(lore, typed.trim(), name)?, lore.home().sources());
    let row = row_for(lore, &wanted, &folder.list()?)?;
    if row.pin.is_some() {
        let mut notices = vec!["It was added before. `stacklore source update` moves its pin.".to_owned()];
        let old = &row.source.name;
        let rename = || format!("To rename it, run `stacklore source remove {old}` and add it again.");
        notices.extend(name.is_some_and(|name| name != old).then(rename));
        return Ok(Changes { notices, ..Changes::none(view(lore, &row)) });
    }
    let fetched = wanted.url.as_deref().map(|url| fetch(lore, url)).transpose()?;
    // The list may have changed while git ran.
    let (_lock, mut list) = (folder.lock()?, folder.list()?);
    let mut row = row_for(lore, &wanted, &list)?;
    let changes = match fetched {
        Some(fetched) => move_pin(lore, &mut row, fetched, Effect::Write)?,
        None => of_package(lore, &row)?,
    };
    list.retain(|it| it.source.name != row.source.name);
    list.push(row);
    folder.save(list).map(|()| changes)
}

/// The row of `list` that has pinned `wanted`, or else a new one for it.
fn row_for(lore: &Lore, wanted: &Subscription, list: &[Listed]) -> Result<Listed> {
    let address = |it: &Subscription| it.url.as_ref().map(|url| normalise_url(url, &lore.project().root));
    let is_same =
        |it: &Subscription| address(it) == address(wanted) && (it.url.is_some() || it.name == wanted.name);
    let live = Vec::from_iter(list.iter().filter(|it| !it.source.removed));
    let known = live.iter().copied().find(|it| is_same(&it.source));
    if let Some(known) = known.filter(|it| it.pin.is_some()) {
        return Ok(known.clone());
    } else if known.is_none() && live.iter().any(|it| it.source.name == wanted.name) {
        return Err(Error::usage(format!("another source is called {}", wanted.name))
            .with_hint("choose a name with `--name`, or remove that source"));
    } else if known.is_none() && live.len() >= MAX_SOURCES {
        return Err(Error::new(format!("the limit is {MAX_SOURCES} sources")).with_hint("remove one first"));
    }
    let name = known.map_or(wanted.name.clone(), |it| it.source.name.clone());
    let seen = list.iter().find(|it| it.source.name == name).map(|it| it.source.changed.next());
    let changed = wanted.changed.max(seen.unwrap_or_default());
    Ok(Listed { source: Subscription { name, changed, ..wanted.clone() }, pin: None })
}

/// Moves the pin of each git source in `names`, or of all. One that fails does not stop the others.
pub fn update(lore: &Lore, names: &[String], effect: Effect) -> Result<Updated> {
    lore.require_person("update a source")?;
    let folder = lore.home().sources();
    let (before, mut updated) = (folder.list()?, Updated::default());
    let named = names.iter().map(|name| position(lore, &before, name)).collect::<Result<Vec<_>>>()?;
    for at in (0..before.len()).filter(|at| named.is_empty() || named.contains(at)) {
        let source @ Subscription { name, url: Some(url), removed: false, .. } = &before[at].source else {
            continue;
        };
        let fetched = fetch(lore, url);
        let (_lock, mut list) = (folder.lock()?, folder.list()?);
        // It may have been removed while git ran.
        let Some(row) = list.iter_mut().find(|it| it.source == *source) else { continue };
        let kept = row.pin.as_ref().map(|pin| format!(" stays at {}", short_commit(&pin.commit)));
        match fetched.and_then(|fetched| move_pin(lore, row, fetched, effect)) {
            Ok(changes) => updated.sources.push(changes),
            Err(error) => updated.failures.push(format!("{name}{}: {error}", kept.unwrap_or_default())),
        }
        if effect == Effect::Write {
            folder.save(list)?;
        }
    }
    Ok(updated)
}

/// Returns its name. Its row stays, so that `sync` removes it on the user's other machines.
pub fn remove(lore: &Lore, typed: &str) -> Result<String> {
    lore.require_person("remove a source")?;
    let folder = lore.home().sources();
    let (_lock, mut list) = (folder.lock()?, folder.list()?);
    let at = position(lore, &list, typed)?;
    let Listed { source, pin } = &mut list[at];
    (source.removed, source.changed, *pin) = (true, system::now().max(source.changed.next()), None);
    let name = source.name.clone();
    folder.save(list).map(|()| name)
}

fn subscription(lore: &Lore, typed: &str, name: Option<&str>) -> Result<Subscription> {
    let source = |name, url| Subscription { changed: system::now(), name, url, removed: false };
    if let Some(package) = package_named(typed) {
        return match name {
            Some(_) => Err(Error::usage("a package goes by its own name").with_hint("leave out `--name`")),
            None => Ok(source(package?.to_string(), None)),
        };
    }
    if typed.is_empty() || Gate::Redact.text(typed) != typed {
        return Err(Error::usage("the URL is empty, or contains a secret or a control character")
            .with_hint("give it without a password, and let git's credential helper supply that"));
    }
    let folder = dunce::canonicalize(lore.project().working_folder().join(typed));
    let url = folder.map_or_else(|_| typed.to_owned(), |folder| folder.to_string_lossy().into_owned());
    let name = name.map_or_else(|| name_of(&url), str::to_owned);
    if !is_source_name(&name) {
        return Err(Error::usage(format!("`{}` cannot be a source's name", excerpt(&name, 40)))
            .with_hint("use up to 40 small letters, digits, `-`, `_` and `.`, and not `repo`"));
    }
    Ok(source(name, Some(url)))
}

/// The row of the source that `typed` gives the name or the URL of.
fn position(lore: &Lore, list: &[Listed], typed: &str) -> Result<usize> {
    let name = package_named(typed).and_then(Result::ok).map_or(typed.to_owned(), |it| it.to_string());
    let normal = |url: &str| normalise_url(url, &lore.project().working_folder());
    let is_named =
        |it: &Subscription| it.name == name || it.url.as_deref().map(normal) == Some(normal(typed));
    list.iter().position(|it| !it.source.removed && is_named(&it.source)).ok_or_else(|| {
        Error::new(format!("you have added no source called `{}`", excerpt(typed, 80)))
            .with_hint("see `stacklore source list`")
    })
}

fn view(lore: &Lore, row: &Listed) -> SourceView {
    let pinned = row.pin.as_ref().map(|pin| Source::pinned(&row.source.name, pin));
    SourceView::of_listed(lore, row, pinned.as_ref())
}

fn of_package(lore: &Lore, row: &Listed) -> Result<Changes> {
    let source = row.source.package().and_then(|package| lore.package_source(&package)).ok_or_else(|| {
        Error::new(format!("{} is not installed here with a {PACKAGE_FILE}", row.source.name))
            .with_hint("run this in a project that depends on it directly, after installing its packages")
    })?;
    let events = lore.source_index(&source).lessons().events_from(b"")?;
    let new = active(&events).into_values().map(lesson_view).collect();
    Ok(Changes { new, ..Changes::none(SourceView::of_listed(lore, row, Some(&source))) })
}

/// Writes the copy and index of what was fetched, and sets the pin in `row`. The caller saves the list.
fn move_pin(lore: &Lore, row: &mut Listed, fetched: Fetched, effect: Effect) -> Result<Changes> {
    let (folder, Fetched { commit, files }) = (lore.home().sources(), fetched);
    let before = row.pin.as_ref().and_then(|pin| folder.contents(pin).ok());
    if before.is_some() && row.pin.as_ref().is_some_and(|pin| pin.commit == commit) {
        return Ok(Changes::none(view(lore, row)));
    } else if files.is_empty() && row.pin.is_none() {
        let url = row.source.url.as_deref().unwrap_or_default();
        return Err(Error::new(format!("{url} has no stack files in a `{FOLDER}/` folder"))
            .with_hint("check the URL; `stacklore source publish` writes such files"));
    }
    let before = before.unwrap_or_default();
    let contents = lore.source_contents(&row.source.name, &parse(lore, &files)?, &before);
    let mut changes =
        compare(lore, Changes::none(SourceView::of_listed(lore, row, None)), &before, &contents)?;
    changes.source.commit = Some(commit.clone());
    if effect == Effect::Write {
        let changes_catalog = !contents.stacks.is_empty() || !contents.renewed.is_empty();
        let pin = Pin { commit, copy: system::random_id()?, changes_catalog };
        folder.save_contents(&pin, &contents)?;
        // This builds its index, so that no hook has to.
        lore.source_index(&Source::pinned(&row.source.name, &pin));
        row.pin = Some(pin);
    }
    Ok(changes)
}

/// The commit at the tip of a repo's default branch, and its stack files.
struct Fetched {
    commit: String,
    files: Vec<File>,
}

/// This can take long, so the caller must not hold the list's lock.
fn fetch(lore: &Lore, url: &str) -> Result<Fetched> {
    let scratch = lore.home().sources().scratch()?;
    let mirror = Mirror::open(scratch.path().join("git"))?;
    let commit = mirror.fetch_head(url)?.map_err(|why| {
        Error::new(format!("cannot fetch {url}: {why}")).with_hint(
            "check the URL, the network, git's credentials, and that its default branch has a commit",
        )
    })?;
    let mut blobs = mirror.files_below(&commit, FOLDER)?;
    blobs.retain(|(blob, _)| stack_folder::is_stack_file(&blob.path));
    stack_folder::check_size(blobs.len(), blobs.iter().map(|it| it.1).sum())?;
    let blobs = Vec::from_iter(blobs.iter().map(|it| &it.0));
    let file = |(blob, bytes): (&&crate::git::Blob, Vec<u8>)| {
        let text = match files::check_encoding(&bytes) {
            _ if blob.is_link() => Err(stack_folder::link_error()),
            Ok(()) => Ok(files::decode(bytes)),
            Err(cause) => Err(Error::new(cause.to_string())),
        };
        (blob.path.clone(), text)
    };
    Ok(Fetched { commit, files: blobs.iter().zip(mirror.read(&blobs)?).map(file).collect() })
}

fn parse(lore: &Lore, files: &[File]) -> Result<Parsed> {
    let parsed = Parsed::of_folder(files, OtherStacks::Refused)?;
    let Some(first) = parsed.errors.first() else { return Ok(parsed) };
    let more = if parsed.errors.len() > 1 {
        format!(" (and {} more)", parsed.errors.len() - 1)
    } else {
        String::new()
    };
    Err(Error::new(lore.gate().text(&format!("{FOLDER}/{}{more}", excerpt(first.message(), 600))))
        .with_hint("ask its maintainers to run `stacklore source check`; if that passes, upgrade stacklore"))
}

fn compare(lore: &Lore, mut changes: Changes, before: &Contents, after: &Contents) -> Result<Changes> {
    let (mut old, new, layers) = (active(&before.events), active(&after.events), lore.layers()?);
    changes.source.lessons = Some(new.len());
    for (id, entry) in new {
        let was = old.remove(&id).map(|old| old.content.changes_from(&entry.content));
        let own = layers.family(entry.family(), [layers.index(Space::Global)])?;
        let differs =
            |it: &&Found| it.entry.status == Status::Active && it.entry.content.text != entry.content.text;
        if let Some(own) = own.iter().find(differs).filter(|_| was.as_ref().is_some_and(|it| !it.is_empty()))
        {
            let (id, own) = (id.short(), own.short_id());
            changes.notices.push(format!(
                "Your own {own} is shown in place of {id}. To follow the source, run `stacklore forget {own}`."
            ));
        }
        match was {
            None => changes.new.push(lesson_view(entry)),
            Some(was) if was.is_empty() => {}
            Some(was) => changes.changed.push(ChangedLesson { entry: lesson_view(entry), was }),
        }
    }
    changes.withdrawn = old.into_values().map(lesson_view).collect();
    [&mut changes.new, &mut changes.withdrawn]
        .into_iter()
        .for_each(|all| all.sort_by(|a, b| a.scopes.cmp(&b.scopes)));
    Ok(changes)
}

fn active(events: &[Event]) -> BTreeMap<Id, Entry> {
    let entries = events.chunk_by(|a, b| a.entry == b.entry).filter_map(|it| model::fold(it.to_vec()));
    entries.filter(|it| it.status == Status::Active).map(|it| (it.id, it)).collect()
}

fn lesson_view(entry: Entry) -> EntryView {
    EntryView::unresolved(Found { space: Space::Source(0), entry })
}
