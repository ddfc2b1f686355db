//! The project's stack, which is detected once for each request.

use super::Lore;
use super::project::Project;
use crate::detect::{self, Request, Subjects};
use crate::model::{Reach, Scope, Stack};
use crate::retrieval::resolve::{Judged, Place};

impl Lore {
    /// The project's stack, down to `reach`.
    pub fn stack(&self, reach: Reach) -> &Stack {
        self.stacks[reach as usize].get_or_init(|| self.detect(reach, Subjects::All))
    }

    /// The transitive stack, as far as the scopes of `entries` need it. It can have thousands of rows.
    pub fn stack_for(&self, entries: &[Judged]) -> Stack {
        let scopes = entries.iter().flat_map(|it| it.card.scopes.lines());
        let subjects: Vec<_> = scopes.filter_map(|it| Some(it.parse::<Scope>().ok()?.subject)).collect();
        self.detect(Reach::Transitive, Subjects::AtLeast(&subjects))
    }

    pub fn detection_request(&self, reach: Reach) -> Request<'_> {
        let Project { root, start, walk, .. } = &self.project;
        Request {
            root,
            start,
            exclude: &self.settings().exclude,
            reach,
            walk: *walk,
            own_stacks: self.own_stacks(),
        }
    }

    fn detect(&self, reach: Reach, subjects: Subjects) -> Stack {
        let detection = detect::detect(&self.detection_request(reach), subjects, &self.home.cache());
        self.warn(detection.warnings);
        detection.stack
    }

    /// The part of the project around the working folder.
    pub fn here(&self, reach: Reach) -> Place<'_> {
        self.place_in(self.stack(reach), reach)
    }

    pub fn place_in<'s>(&self, stack: &'s Stack, reach: Reach) -> Place<'s> {
        Place { stack, members: stack.members_at(&self.project.start), reach: Some(reach) }
    }
}
