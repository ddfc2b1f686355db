//! Tells the built-in lessons, and the overlay's copies of them, from the lessons of users' own stack files.
//! All of those have the author `starter`.

use std::cell::LazyCell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Lore;
use super::starter::lesson_id;
use crate::detect::catalog::Catalog;
use crate::model::Id;
use crate::retrieval::resolve::Candidate;
use crate::storage::index::Space;

const CACHE_KIND: &str = "built-in";

#[derive(Serialize, Deserialize)]
struct BuiltIn {
    id: Id,
    key: bool,
    /// Whether a lesson in the user's stack files has taken its place.
    is_replaced: bool,
}

impl Lore {
    /// A copy is key if its origin is, whatever release made the copy. Once edited, it is the repo's own lesson.
    pub(super) fn mark_built_in(&self, all: &mut [Candidate]) {
        let lessons = LazyCell::new(|| self.built_in_lessons());
        let find = |id: Id| lessons.binary_search_by_key(&id, |it| it.id).ok().map(|at| &lessons[at]);
        for candidate in all.iter_mut().filter(|it| it.meta.shipped) {
            let origin = match candidate.space {
                Space::Starter => find(candidate.meta.id).filter(|it| !it.is_replaced),
                _ => candidate.meta.follows.and_then(find),
            };
            if let Some(origin) = origin {
                (candidate.is_built_in, candidate.meta.key) = (true, origin.key);
            }
        }
    }

    /// Sorted by id. It is cached, so that no hook parses the catalog.
    fn built_in_lessons(&self) -> Vec<BuiltIn> {
        let cache = self.home.cache();
        let stamp = BuildHasherDefault::<DefaultHasher>::default().hash_one(self.own_stacks());
        let cached = cache.read(CACHE_KIND, Path::new(""));
        let cached = cached.and_then(|bytes| postcard::from_bytes::<(u64, Vec<BuiltIn>)>(&bytes).ok());
        if let Some((_, lessons)) = cached.filter(|it| it.0 == stamp) {
            return lessons;
        }
        let (catalog, own) = (Catalog::builtin(), self.own_lessons().0);
        let lessons = catalog.files().iter().flat_map(|file| &file.lessons).map(|lesson| {
            let id = lesson_id(lesson);
            BuiltIn { id, key: lesson.key, is_replaced: own.iter().any(|event| event.entry == id) }
        });
        let mut lessons = Vec::from_iter(lessons);
        lessons.sort_unstable_by_key(|it| it.id);
        cache.write(CACHE_KIND, Path::new(""), &postcard::to_stdvec(&(stamp, &lessons)).unwrap_or_default());
        lessons
    }
}
