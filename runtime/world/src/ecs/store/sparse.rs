//! Components that live in a map on the host.

use std::collections::BTreeMap;

use super::Generation;
use crate::ecs::Entity;
use crate::ecs::definition::Object;

#[derive(Clone)]
#[doc(hidden)]
pub struct Entry {
    pub(crate) value: Object,
    /// When it was added, and when it last changed.
    pub(crate) stamps: [u32; 2],
}

/// The values of one sparse component. That of a resource is under [`Entity::NONE`].
#[derive(Clone, Default)]
pub(crate) struct SparseSet {
    pub entries: BTreeMap<Entity, Entry>,
    /// Those that have been set or removed since the journal last looked, unless `is_all_touched`.
    pub touched: Vec<Entity>,
    pub is_all_touched: bool,
    /// The generation of its last change.
    pub latest: Generation,
}

impl SparseSet {
    pub fn touch(&mut self, entity: Entity, now: Generation) {
        self.latest = now;
        if self.touched.len() > self.entries.len() {
            self.touch_all(now);
        }
        self.touched.extend((!self.is_all_touched).then_some(entity));
    }

    pub fn touch_all(&mut self, now: Generation) {
        (self.touched, self.is_all_touched, self.latest) = (Vec::new(), true, now);
    }

    pub fn forget_touches(&mut self) {
        self.touched.clear();
        self.is_all_touched = false;
    }

    pub fn remove(&mut self, entity: Entity, now: Generation) {
        if self.entries.remove(&entity).is_some() {
            self.touch(entity, now);
        }
    }
}
