//! After a command runs: recalls lessons for its error, asks the agent to record a cause that it has
//! solved, and gives lessons for new dependencies.

use xxhash_rust::xxh3::xxh3_64;

use super::end::changed_files;
use super::files::is_about;
use super::{CommandStatus, MAX_MATCHES, Moment, Responder, in_order};
use crate::features::find;
use crate::features::score::Cause;
use crate::lore::Layers;
use crate::model::{
    Aim, Component, DependencyDepth, Id, Result, Status, Subject, distinct, excerpt, one_line,
};
use crate::os::system;
use crate::retrieval::packet::escape_line;
use crate::retrieval::recall;
use crate::retrieval::resolve::{Focus, Occasion, StackView};
use crate::storage::index::Space;
use crate::storage::session::{FailingCommand, SolvedError};
use crate::storage::tally::Trigger;
use crate::text::shell::CommandLine;
use crate::text::{output, signature};

/// The agent is asked for a cause only after this many failures, since one failure is ordinary work.
const MIN_FAILURES: u32 = 2;
const MAX_FAILING: usize = 8;
const MAX_ATTACHED_FILES: usize = 8;

impl<'t> Responder<'t> {
    pub fn command(&mut self, line: &str, raw: &str, ending: CommandStatus) -> Result<()> {
        let line = CommandLine::parse(line);
        if line.shows_our_entries() {
            return Ok(());
        }
        let ending = if ending == CommandStatus::Passed && line.hides_status() {
            CommandStatus::Unknown
        } else {
            ending
        };
        let (task, text) = (line.task(), output::without_packets(raw));
        let shows_failure = ending == CommandStatus::Failed || output::shows_failure(&text);
        let may_have_failed =
            shows_failure || (ending == CommandStatus::Unknown && task.is_some() && !text.trim().is_empty());
        let recalled = if may_have_failed { self.recall(&self.lore.layers()?, &text)? } else { Vec::new() };
        if let Some(task) = task {
            match ending {
                CommandStatus::Unknown if !shows_failure && recalled.is_empty() => self.passed(&task),
                CommandStatus::Passed => self.passed(&task),
                _ => self.failed(&task, &text, recalled),
            }
        }
        self.dependencies(&line)
    }

    /// Gives each entry for the error in `text` once per session. Returns all matches, even repeated ones.
    pub fn recall(&mut self, layers: &Layers, text: &str) -> Result<Vec<Id>> {
        let same_cause = recall::matches(&Vec::from_iter(layers.indexes()), text)?;
        if same_cause.is_empty() {
            return self.mention_proposal(layers, text).map(|()| Vec::new());
        }
        let stack = self.lore.stack_for(&layers.with_relatives(same_cause.iter().copied())?);
        let here = self.lore.stack_view(&stack, DependencyDepth::Transitive);
        let mut matches = find::shown_advice(layers, &same_cause, &here)?;
        matches.truncate(MAX_MATCHES);
        let ids: Vec<Id> = matches.iter().map(|candidate| candidate.meta.id).collect();
        if ids.is_empty() {
            self.mention_proposal(layers, text)?;
        }
        matches.retain(|candidate| self.session.recalled.insert(candidate.meta.family()));
        let is_prompt = matches!(self.call.moment, Moment::Prompt(_));
        let cause = if is_prompt { Cause::Prompt(text) } else { Cause::Output(text) };
        let given = self.give(layers, &here, &matches, &in_order(&matches), Trigger::Error, cause)?;
        if let Some(too_long) = matches.first().filter(|_| given.is_empty()) {
            let id = too_long.meta.id;
            let pointer = format!("This error is known from earlier work: `stacklore show {}`.", id.short());
            let cause = cause.describe(self.lore.gate(), layers.entry(too_long)?.content.all_errors());
            self.say(&pointer).inspect(|&cost| self.log(Trigger::Error, &cause, vec![id], cost));
        }
        Ok(ids)
    }

    /// Tells the user of a proposed lesson for this error. It is not approved, so the model does not see it.
    fn mention_proposal(&mut self, layers: &Layers, text: &str) -> Result<()> {
        let review = layers.index(Space::Review);
        for id in recall::matches(&[review], text)?.into_iter().filter(|_| self.call.can_tell_person) {
            let Some(meta) = review.meta(id)?.filter(|meta| meta.status == Status::Proposed) else {
                continue;
            };
            let proposal = review.entry_of(&meta)?;
            if self.lore.here_to(DependencyDepth::Transitive).matches(&meta) && self.session.told.insert(id) {
                let needs_scope =
                    proposal.content.scopes.is_empty() && proposal.content.aim != Some(Aim::Promote.into());
                self.reply.for_person = Some(format!(
                    "stacklore: this error matches a lesson that waits for your approval: \"{}\" Run `stacklore approve {}{}`.",
                    excerpt(&one_line(&proposal.content.text), 200),
                    id.short(),
                    if needs_scope { " --global` or `--scope SCOPE" } else { "" },
                ));
                break;
            }
        }
        Ok(())
    }

    fn failed(&mut self, task: &str, text: &str, recalled: Vec<Id>) {
        let (failing, key) = (&mut self.session.failing, Id::derive(&[task]));
        if failing.len() >= MAX_FAILING && !failing.contains_key(&key) {
            let oldest = failing.iter().map(|(key, failing)| (failing.since, *key)).min();
            oldest.map(|(_, key)| failing.remove(&key));
        }
        let failing = failing
            .entry(key)
            .or_insert_with(|| FailingCommand { since: system::now(), ..FailingCommand::default() });
        failing.times += 1;
        failing.helped_by.extend(recalled);
        // The agent is never asked about a known error, so there is no need to redact and keep it.
        if !failing.helped_by.is_empty() {
            return;
        }
        let text = output::read(text.as_bytes()).unwrap_or_default();
        let (cause, most) = (signature::cause(&text), failing.causes.iter().map(|(_, times)| *times).max());
        let at = failing.causes.iter().position(|(known, _)| *known == cause).unwrap_or_else(|| {
            failing.causes.push((cause, 0));
            failing.causes.len() - 1
        });
        failing.causes[at].1 += 1;
        if Some(failing.causes[at].1) > most {
            failing.error = output::to_keep(&text, self.lore.gate());
        }
    }

    fn passed(&mut self, task: &str) {
        let (lore, key) = (self.lore, Id::derive(&[task]));
        let Some(FailingCommand { times, since, error, helped_by, .. }) = self.session.failing.remove(&key)
        else {
            return;
        };
        if !helped_by.is_empty() {
            return self.log(Trigger::Passed, task, helped_by.into_iter().collect(), 0);
        }
        if times < MIN_FAILURES || error.is_empty() || !self.session.asked.insert(key) {
            return;
        }
        let files = changed_files(lore, self.session, since).into_iter().take(MAX_ATTACHED_FILES).collect();
        let mut solved = lore.home().sessions().solved(&lore.project().root);
        solved.value = SolvedError { at: system::now(), error, files };
        solved.save();
        let request = format!(
            "`{}` passes after failing {times} times. If the cause could bite again, record it in one sentence: \
             `add_gotcha`, or `stacklore add 'CAUSE AND FIX'`, with the scope of the package at fault \
             (like `--scope 'npm:zod@>=4'`). The error and the changed files are attached for you.",
            escape_line(&excerpt(&lore.gate().text(task), 60)).replace('`', "'"),
        );
        self.say(&request).inspect(|&tokens| self.log(Trigger::Asked, "", Vec::new(), tokens));
    }

    fn dependencies(&mut self, line: &CommandLine) -> Result<()> {
        let (lore, mut packages) = (self.lore, self.changed_packages());
        let stack = lore.stack(DependencyDepth::Direct);
        for name in crate::detect::installed_packages(line) {
            let is_named = |subject: &&Subject| {
                subject.ecosystem().is_some_and(|it| **subject == Subject::package(it, name))
            };
            packages.extend(stack.components.iter().map(|row| &row.subject).filter(is_named));
        }
        if packages.is_empty() {
            return Ok(());
        }
        // The command may have changed any member, whichever folder the agent is in.
        let here = StackView { stack, members: stack.members_at("."), depth: Some(DependencyDepth::Direct) };
        let layers = lore.layers()?;
        let mut all = layers.resolve_for(&here)?;
        let rule = lore.delivery_rule(Occasion::Use);
        all.retain(|it| {
            self.is_new(it) && it.meta.is_lesson() && rule.allows(it) && is_about(&it.meta, &packages)
        });
        packages.retain(|package| all.iter().any(|candidate| is_about(&candidate.meta, &[package])));
        let named = distinct(packages.iter().map(|package| package.name().to_owned()).collect()).join(", ");
        self.give(&layers, &here, &all, &Focus::default(), Trigger::Dependency, Cause::Text(&named)).map(drop)
    }

    /// The direct dependencies that were added or changed version since the last call.
    pub fn changed_packages(&mut self) -> Vec<&'t Subject> {
        let hash = |row: &Component| {
            let version = row.version.as_ref().or(row.requirement.as_ref()).map_or("", String::as_str);
            (xxh3_64(row.subject.as_str().as_bytes()) ^ xxh3_64(version.as_bytes())) as u32
        };
        let stack = self.lore.stack(DependencyDepth::Direct);
        let rows = stack.components.iter().filter(|row| row.depth == DependencyDepth::Direct);
        let before = std::mem::replace(&mut self.session.packages, rows.clone().map(hash).collect());
        let root = Some(self.lore.folder_id());
        let is_same_project = std::mem::replace(&mut self.session.root, root) == root;
        rows.filter(|row| is_same_project && !before.contains(&hash(row))).map(|row| &row.subject).collect()
    }
}
