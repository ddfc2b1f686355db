//! `sync`: the store's events and the remote's become the same set.

mod attachments;
mod difference;
mod guard;
mod projects;
mod repeats;
mod upload;

use std::time::Duration;

use attachments::{erase_purged_attachments, exchange_files};
use difference::compare;
use guard::refuse_a_projects_own;
use repeats::merge_repeats;
use rustc_hash::FxHashSet;
use serde::Serialize;
pub use upload::{Preview, preview};

use crate::git::Ancestry;
use crate::lore::Lore;
use crate::model::{Error, Id, Result};
use crate::os::system;
use crate::storage::remote::{MirrorCache, RemotePaths, SyncState};
use crate::storage::store::Change;
use crate::text::gate::Gate;

/// How often a push is tried while other machines keep getting in first.
const MOST_RACES: u32 = 20;
/// How often it is tried when the remote refuses it for another reason.
const MOST_REFUSALS: u32 = 3;

/// Where a sync goes.
pub struct Remote {
    url: String,
    /// Without any secret.
    pub shown: String,
    /// Whether this machine has yet to sync with it.
    pub is_new: bool,
}

/// How many entries changed on each side.
#[derive(Debug, Serialize)]
pub struct Synced {
    pub remote: String,
    pub sent: usize,
    pub received: usize,
    #[serde(skip)]
    pub notices: Vec<String>,
}

/// One sync, across its tries.
struct Run<'r> {
    lore: &'r Lore,
    remote: &'r Remote,
    layout: RemotePaths,
    sent: usize,
    received: FxHashSet<Id>,
    notices: Vec<String>,
    /// The tip that the last push was refused on, and how many were.
    refusals: (Option<String>, u32),
    /// Whether the remote has refused to have its history replaced.
    keeps_history: bool,
}

/// What one try came to.
enum Try {
    Done,
    /// What arrived has changed what is to be sent. A purge also clears the cache, the mirror included.
    Again,
    Refused(String),
}

/// The remote at `url`, or the one of the last sync.
pub fn remote(lore: &Lore, url: Option<&str>) -> Result<Remote> {
    let last = lore.home().link().state()?.url;
    let url = url.map(str::trim).filter(|url| !url.is_empty()).map(|url| {
        let folder = dunce::canonicalize(lore.project().working_folder().join(url));
        folder.map_or_else(|_| url.to_owned(), |folder| folder.to_string_lossy().into_owned())
    });
    let url = url.or(last.clone()).ok_or_else(|| {
        Error::usage("this machine has no sync remote yet")
            .with_hint("create an empty private git repository, and run `stacklore sync URL`")
    })?;
    let remote = Remote { is_new: last.as_ref() != Some(&url), shown: Gate::Redact.text(&url), url };
    refuse_a_projects_own(lore, &remote, last.as_deref()).map(|()| remote)
}

pub fn run(lore: &Lore, remote: &Remote) -> Result<Synced> {
    if remote.is_new && lore.is_agent() {
        return Err(Error::new(
            "only a person can choose where the store is uploaded, and this call came from an agent",
        )
        .with_hint("ask the user to run it in their own terminal"));
    }
    let link = lore.home().link();
    let (_alone, pairing) = (link.lock()?, link.state()?);
    link.save(&pairing)?;
    let mut run = Run {
        lore: lore,
        remote,
        layout: RemotePaths(pairing.machine),
        sent: 0,
        received: FxHashSet::default(),
        notices: Vec::new(),
        refusals: (None, 0),
        keeps_history: false,
    };
    run.until_done()?;
    if remote.shown == remote.url {
        link.save(&SyncState { url: Some(remote.url.clone()), ..pairing })?;
    } else {
        lore.warn(["the URL holds a secret, so it is not remembered; give that to git's credential helper"
            .to_owned()]);
    }
    let Run { sent, received, notices, .. } = run;
    Ok(Synced { remote: remote.shown.clone(), sent, received: received.len(), notices })
}

impl Run<'_> {
    fn until_done(&mut self) -> Result<()> {
        let mut last = "other machines kept changing it".to_owned();
        for tries in 1..=MOST_RACES {
            match self.try_once()? {
                Try::Done => return Ok(()),
                Try::Again => continue,
                Try::Refused(why) => last = why,
            }
            if self.refusals.1 >= MOST_REFUSALS {
                break;
            }
            // At random, so that two machines do not keep meeting.
            let pause = u64::from(system::random_id()?.as_bytes()[0]) * u64::from(tries);
            std::thread::sleep(Duration::from_millis(pause));
        }
        Err(Error::new(format!("{} refused the push: {last}", self.remote.shown))
            .with_hint("nothing is lost; see that you may write to it, and run `stacklore sync` again"))
    }

    fn try_once(&mut self) -> Result<Try> {
        let (lore, url) = (self.lore, &self.remote.url);
        let mut ledger = MirrorCache::open(lore.home().cache(), lore.home().mirrors())?;
        let tip = match ledger.mirror.fetch(url)? {
            Ok(tip) => tip,
            Err(why) => {
                ledger.close();
                return Err(Error::new(format!("cannot reach {}: {why}", self.remote.shown)).with_hint(
                    "nothing is lost; check the URL, the network and git's credentials, and run it again",
                ));
            }
        };
        let blobs = tip.as_deref().map(|tip| ledger.mirror.files(tip)).transpose()?;
        let mut difference = compare(lore, &mut ledger, blobs, self.layout)?;

        let mut events = std::mem::take(&mut difference.incoming);
        self.received.extend(events.iter().map(|(_, event)| event.entry));
        let lessons = repeats::may_repeat(&events);
        let purged = lore.write_store(|layers| {
            events.extend(erase_purged_attachments(lore, layers, &events, &difference.tombstones)?);
            Ok(Change { events, rows: projects::to_learn(layers, &difference.projects, lore.gate())? })
        })?;
        let merged = merge_repeats(lore, &lessons)?;
        self.notices.extend((merged > 0).then(|| {
            format!("Lessons that repeated one from another machine, and were merged into it: {merged}.")
        }));
        if purged {
            return Ok(Try::Again);
        }
        if merged > 0 {
            ledger.close();
            return Ok(Try::Again);
        }

        let mut upload = difference.upload(self.layout, &projects::to_list(&lore.layers()?)?);
        exchange_files(lore, &ledger.mirror, &difference, &mut upload)?;
        if upload.files.is_empty() {
            ledger.close();
            return Ok(Try::Done);
        }
        let erases = !difference.scrubbed.is_empty();
        let ancestry = match tip.as_deref() {
            Some(tip) if erases && !self.keeps_history => Ancestry::Replaces(tip),
            Some(tip) => Ancestry::After(tip),
            None => Ancestry::First,
        };
        let drafted =
            ledger.mirror.create_commit(ancestry, &difference.blobs, &upload.files, &upload.dropped)?;
        upload.note_in(&mut ledger, &drafted);
        let pushed = ledger.mirror.push(url, ancestry)?;
        if erases {
            ledger.discard()?
        } else {
            ledger.close()
        }
        match pushed {
            Ok(()) => {
                self.sent = FxHashSet::from_iter(difference.outgoing.iter().map(|it| it.1.entry)).len();
                self.notices.extend(erases.then(|| self.how_it_was_erased().to_owned()));
                Ok(Try::Done)
            }
            Err(why) => {
                self.count_refusal(tip, erases);
                Ok(Try::Refused(why))
            }
        }
    }

    fn count_refusal(&mut self, tip: Option<String>, erases: bool) {
        let count = if self.refusals.0 == tip { self.refusals.1 + 1 } else { 1 };
        let gives_way = count > 1 && erases && !self.keeps_history;
        self.keeps_history |= gives_way;
        self.refusals = (tip, if gives_way { 0 } else { count });
    }

    fn how_it_was_erased(&self) -> &'static str {
        if self.keeps_history {
            "The purged text is gone from the remote's files, but it refuses a forced push, so its git history \
             still holds it. Delete its branch `stacklore` and sync again, and replace any secret."
        } else {
            "The remote's history was replaced to erase the purged text. Its host may keep the old objects \
             for a while, so replace any secret."
        }
    }
}
