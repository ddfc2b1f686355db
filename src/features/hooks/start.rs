//! The start of a session: gives the packet, without the entries that the agent already has.

use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

use super::{Responder, StartKind};
use crate::agents::{instructions, launch};
use crate::features::context;
use crate::lore::Layers;
use crate::model::{Id, Kind, Result, Status, one_line};
use crate::os::files::{self, MIB};
use crate::retrieval::packet::{self, Size};
use crate::retrieval::resolve::{Candidate, Focus, Occasion};
use crate::storage::index::Space;
use crate::storage::tally::Trigger;

impl Responder<'_> {
    pub fn start(&mut self, opening: StartKind) -> Result<()> {
        let (lore, session) = (self.lore, &mut *self.session);
        session.compacted = false;
        if opening != StartKind::Resumed {
            session.given.clear();
            session.recalled.clear();
            session.flagged.clear();
        }
        self.changed_packages();
        let (layers, here) = (lore.layers()?.on_this_branch(), lore.here());
        let all = layers.resolve_for(&here)?;
        let elsewhere = self.given_elsewhere(&layers, &all, opening)?;
        self.session.given.extend(elsewhere);

        let focus = Focus { changed: context::changed_files(lore, &all), ..Focus::default() };
        // A resumed session still has its history, so it needs no summary of the last session.
        let others =
            all.iter().filter(|it| opening != StartKind::Resumed || it.meta.kind != Some(Kind::Session));
        let limit = Size { tokens: lore.config().tokens, bytes: self.call.max_reply_bytes };
        let rule = lore.delivery_rule(Occasion::SessionStart);
        let packed = context::assemble(&layers, &here, others, &rule, &focus, limit, |it| !self.is_new(it))?;
        self.deliver(packed, Trigger::Start);

        if self.call.can_tell_person && opening != StartKind::Compacted {
            let proposals = layers.index(Space::Review).metas_from(b"")?;
            let waiting = match proposals.iter().filter(|meta| meta.status == Status::Proposed).count() {
                0 => return Ok(()),
                1 => "1 proposal from an agent is".to_owned(),
                count => format!("{count} proposals from agents are"),
            };
            self.reply.for_person = Some(format!("stacklore: {waiting} waiting. Run `stacklore review`."));
        }
        Ok(())
    }

    /// The families of the entries whose exact text the agent has from its instruction files or from `wrap`.
    fn given_elsewhere(
        &self,
        layers: &Layers,
        all: &[Candidate],
        opening: StartKind,
    ) -> Result<BTreeSet<Id>> {
        let mut text = instructions::blocks_read_by(&self.lore.project().root, self.call.agent);
        // A resumed conversation ignores the text that `wrap` passes to it.
        let wrapped = std::env::var_os(launch::CONTEXT_FILE).filter(|_| opening != StartKind::Resumed);
        text.extend(wrapped.and_then(|path| files::read_text(path.as_ref(), 8 * MIB).ok()));
        let mut given = BTreeSet::new();
        // An entry's line ends with its short id in brackets.
        let lines = text.lines().filter_map(|line| Some((line.strip_suffix(']')?.rsplit_once('[')?.1, line)));
        let lines: FxHashMap<&str, &str> = lines.collect();
        if lines.is_empty() {
            return Ok(given);
        }
        let listed = all.iter().filter_map(|it| Some((it.meta.family(), *lines.get(it.meta.id.short())?)));
        let listed: FxHashMap<Id, &str> = listed.collect();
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
