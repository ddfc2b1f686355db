//! What an agent is told at each moment of a session. Silence is the default.

mod command;
mod end;
mod files;
mod mail;
mod start;

use super::{curate, find, score, view};
use crate::agents::Agent;
use crate::lore::{Layers, Lore};
use crate::model::{Entry, Id, Kind, Result, State, excerpt, one_line};
use crate::os::system;
use crate::retrieval::packet::{Frame, Packed, Packer, Section, Size};
use crate::retrieval::resolve::{Candidate, Focus, StackView};
use crate::storage::session::Session;
use crate::storage::tally::Trigger;
use crate::text::output;

/// The most that one message in mid-session may cost.
const MESSAGE_TOKENS: usize = 400;
/// The most entries that a prompt or an error brings.
pub const MOST_MATCHES: usize = 3;
const FIRST_PROMPT_CHARS: usize = 300;

/// One event of an agent's session.
pub struct Call {
    pub agent: Agent,
    pub session: Option<String>,
    pub moment: Moment,
    /// The most that the host passes on whole.
    pub bytes: usize,
    /// Whether the host can show the person a message that the model does not see.
    pub can_tell_person: bool,
}

pub enum Moment {
    Start(Opening),
    /// The context is about to be compacted, and no start will follow.
    Compacting,
    Prompt(String),
    /// `written` is the text that an edit puts in.
    Files {
        paths: Vec<String>,
        access: Access,
        written: String,
    },
    Command {
        line: String,
        output: String,
        ending: Ending,
    },
    End,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Opening {
    Fresh,
    Resumed,
    Compacted,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Edit,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Passed,
    Failed,
    Unknown,
}

#[derive(Debug, Default)]
pub struct Reply {
    pub for_model: String,
    pub for_person: Option<String>,
}

/// One call being answered.
pub struct Turn<'t> {
    lore: &'t Lore,
    call: &'t Call,
    id: Id,
    session: &'t mut Session,
    reply: Reply,
    /// What is left of the message's budget.
    tokens_left: usize,
}

pub fn answer(lore: &Lore, call: &Call) -> Result<Reply> {
    if hooks_are_off(lore) {
        return Ok(Reply::default());
    }
    let root = lore.project().root.to_string_lossy();
    let id = Id::derive(&["session", call.agent.name(), call.session.as_deref().unwrap_or(&root)]);
    let mut kept = lore.home().sessions().session(id);
    kept.value.started.get_or_insert_with(system::now);
    let mut turn = Turn {
        lore,
        call,
        id,
        session: &mut kept.value,
        reply: Reply::default(),
        tokens_left: MESSAGE_TOKENS,
    };
    turn.answer()?;
    if !matches!(call.moment, Moment::End | Moment::Compacting) {
        // The lessons are not lost over the team's trouble.
        lore.warn(turn.mail().err().map(|error| error.to_string()));
    }
    let reply = turn.reply;
    kept.save();
    Ok(reply)
}

fn hooks_are_off(lore: &Lore) -> bool {
    let is_off_in = |folder| lore.config().has_hooks_off_in(folder);
    lore.settings().hooks == Some(false)
        || is_off_in(&lore.project().root)
        || is_off_in(lore.project().main_root())
}

impl Turn<'_> {
    fn answer(&mut self) -> Result<()> {
        let moment = &self.call.moment;
        if self.session.compacted
            && matches!(moment, Moment::Prompt(_) | Moment::Files { .. } | Moment::Command { .. })
        {
            self.start(Opening::Compacted)?;
        }
        if matches!(moment, Moment::Start(_) | Moment::Prompt(_)) {
            self.go_live(matches!(moment, Moment::Start(_)));
        }
        match moment {
            Moment::Start(opening) => self.start(*opening),
            Moment::Compacting => {
                self.session.compacted = true;
                Ok(())
            }
            Moment::Prompt(prompt) => self.prompt(prompt),
            Moment::Files { paths, access, written } => self.files(paths, *access, written),
            Moment::Command { line, output, ending } => self.command(line, output, *ending),
            Moment::End => self.end(),
        }
    }

    fn prompt(&mut self, prompt: &str) -> Result<()> {
        let prompt = output::without_packets(prompt);
        if prompt.trim().is_empty() {
            return Ok(());
        }
        let lore = self.lore;
        self.session.first_prompt.get_or_insert_with(|| {
            let start = &prompt[..prompt.floor_char_boundary(16 << 10)];
            excerpt(&one_line(&lore.gate().text(start)), FIRST_PROMPT_CHARS)
        });
        let layers = lore.layers()?;
        // People paste errors into prompts.
        if output::shows_failure(&prompt) {
            self.recall(&layers, &prompt)?;
        }
        let (layers, here) = (layers.on_this_branch(), lore.here());
        let mut matches = find::matching_strongly(&layers, &prompt, &here)?;
        matches.retain(|candidate| {
            self.is_new(candidate) && Section::of(candidate).is_some_and(|it| it != Section::LastSession)
        });
        matches.truncate(MOST_MATCHES);
        self.give(&layers, &here, &matches, &in_order(&matches), Trigger::Prompt).map(drop)
    }

    fn is_new(&self, candidate: &Candidate) -> bool {
        candidate.is_shown() && !self.session.given.contains(&candidate.meta.family())
    }

    /// Adds as many of `entries` to the message as fit, and returns their ids.
    fn give(
        &mut self,
        layers: &Layers,
        here: &StackView,
        entries: &[Candidate],
        focus: &Focus,
        occasion: Trigger,
    ) -> Result<Vec<Id>> {
        let opening = match occasion {
            Trigger::Error => "<stacklore>\nThis error is known from earlier work.",
            Trigger::File => "<stacklore>\nFrom earlier work, on this file and what it imports.",
            Trigger::Dependency => "<stacklore>\nFrom earlier work, on a dependency that has just changed.",
            _ => "<stacklore>\nFrom earlier work, on this request.",
        };
        let is_fixed = |candidate: &Candidate| candidate.state == Some(State::Fixed);
        let section = |candidate: &Candidate| {
            if is_fixed(candidate) { Some(Section::Fixes) } else { Section::of(candidate) }
        };
        let ranked: Vec<_> =
            entries.iter().filter_map(|it| Some((it, section(it)?, focus.rank(it)))).collect();
        let read = |candidate: &Candidate| {
            let entry = view::examined_entry(layers, candidate)?;
            if !(is_fixed(candidate) && entry.content.is(Kind::Issue)) {
                return Ok(entry);
            }
            Ok(Entry { content: curate::distil(self.lore, layers, &entry)?, ..entry })
        };
        let limit = Size {
            tokens: self.tokens_left,
            bytes: self.call.bytes.saturating_sub(self.reply.for_model.len()),
        };
        let packed = Packer {
            frame: Frame { opening, ..Frame::PACKET },
            limit,
            here,
            ranked: &ranked,
            git_activity: &[],
        }
        .pack(read)?;
        self.tokens_left -= packed.tokens;
        Ok(self.deliver(packed, occasion))
    }

    fn deliver(&mut self, packed: Packed, occasion: Trigger) -> Vec<Id> {
        let ids: Vec<Id> = packed.ids().collect();
        if !ids.is_empty() {
            self.session.given.extend(packed.entries.iter().map(|(candidate, _)| candidate.meta.family()));
            self.reply.for_model += &packed.text;
            let is_dead_end = |candidate: &Candidate| {
                occasion == Trigger::File && candidate.meta.kind == Some(Kind::Attempt)
            };
            let mut counted: Vec<_> =
                packed.entries.iter().map(|(it, _)| (is_dead_end(it), it.meta.id)).collect();
            // The score knows a warning by its first entry.
            counted.sort_by_key(|(is_dead_end, _)| !is_dead_end);
            let occasion = if counted[0].0 { Trigger::Warning } else { occasion };
            score::count_delivery(
                self.lore,
                occasion,
                counted.into_iter().map(|(_, id)| id).collect(),
                packed.tokens,
            );
        }
        ids
    }

    /// Adds words of our own to the message, if they fit. Returns their cost.
    fn say(&mut self, words: &str) -> Option<usize> {
        let text = format!("<stacklore>\n{words}\n</stacklore>\n");
        let tokens = Size::of(&text).tokens;
        let fits_host = self.reply.for_model.len() + text.len() <= self.call.bytes;
        self.tokens_left = self.tokens_left.checked_sub(tokens).filter(|_| fits_host)?;
        self.reply.for_model += &text;
        Some(tokens)
    }
}

/// A focus under which `entries` keep their order.
pub fn in_order<'t>(entries: &[Candidate]) -> Focus<'t> {
    let words =
        entries.iter().rev().zip(1_u16..).map(|(candidate, place)| (candidate.meta.id, f32::from(place)));
    Focus { words: words.collect(), ..Focus::default() }
}
