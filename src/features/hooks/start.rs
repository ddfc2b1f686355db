//! The start of a session: the packet, less what the agent has from elsewhere.

use std::collections::BTreeSet;

use super::{Opening, Turn};
use crate::agents::{instructions, launch};
use crate::features::context;
use crate::lore::Layers;
use crate::model::{Id, Kind, Result, Status, one_line};
use crate::os::files::{self, MIB};
use crate::retrieval::packet::{self, Size};
use crate::retrieval::resolve::{Candidate, Focus};
use crate::storage::index::Space;
use crate::storage::tally::Trigger;

impl Turn<'_> {
    pub fn start(&mut self, opening: Opening) -> Result<()> {
        let (lore, session) = (self.lore, &mut *self.session);
        session.compacted = false;
        if opening != Opening::Resumed {
            session.given.clear();
            session.recalled.clear();
        }
        self.changed_packages();
        let (layers, here) = (lore.layers()?.on_this_branch(), lore.here());
        let all = layers.judge_for(&here)?;
        let elsewhere = self.given_elsewhere(&layers, &all, opening)?;
        self.session.given.extend(elsewhere);

        let focus = Focus { changed: context::changed_files(lore, &all), ..Focus::default() };
        // A resumed session knows how it went.
        let others =
            all.iter().filter(|it| opening != Opening::Resumed || it.meta.kind != Some(Kind::Session));
        let limit = Size { tokens: lore.config().tokens, bytes: self.call.bytes };
        let packed = context::assemble(&layers, &here, others, &focus, limit, |it| !self.is_new(it))?;
        self.deliver(packed, Trigger::Start);

        if self.call.can_tell_person && opening != Opening::Compacted {
            let proposals = layers.index(Space::Review).metas_from(b"")?;
            self.reply.for_person =
                match proposals.iter().filter(|meta| meta.status == Status::Proposed).count() {
                    0 => None,
                    1 => Some(
                        "stacklore: 1 proposal from an agent is waiting. Run `stacklore review`.".to_owned(),
                    ),
                    count => Some(format!(
                        "stacklore: {count} proposals from agents are waiting. Run `stacklore review`."
                    )),
                };
        }
        Ok(())
    }

    /// The families of the entries that the agent has, word for word, from its instruction files or from `wrap`.
    fn given_elsewhere(&self, layers: &Layers, all: &[Candidate], opening: Opening) -> Result<BTreeSet<Id>> {
        let mut text = instructions::blocks_read_by(&self.lore.project().root, self.call.agent);
        // A resumed conversation ignores what its launcher adds.
        let wrapped = std::env::var_os(launch::CONTEXT_FILE).filter(|_| opening != Opening::Resumed);
        text.extend(wrapped.and_then(|path| files::read_text(path.as_ref(), 8 * MIB).ok()));
        let mut given = BTreeSet::new();
        let mut lines = rustc_hash::FxHashMap::default();
        lines.extend(
            text.lines().filter_map(|line| Some((line.strip_suffix(']')?.rsplit_once('[')?.1, line))),
        );
        if lines.is_empty() {
            return Ok(given);
        }
        let listed = all.iter().filter_map(|it| Some((it.meta.family(), *lines.get(it.meta.id.short())?)));
        let listed: rustc_hash::FxHashMap<Id, &str> = listed.collect();
        for candidate in all.iter().filter(|candidate| candidate.is_shown()) {
            let Some(line) = listed.get(&candidate.meta.family()) else { continue };
            let words = packet::escape_line(&one_line(&layers.entry(candidate)?.content.text));
            if line.contains(&words) || line.contains(&instructions::escape_markdown(&words)) {
                given.insert(candidate.meta.family());
            }
        }
        Ok(given)
    }
}
