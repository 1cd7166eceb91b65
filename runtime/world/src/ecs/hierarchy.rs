//! Parents and children.

use std::collections::BTreeSet;

use myriad_kernel::Result;

use super::receipt::Refusal;
use super::registry::LabelId;
use super::{Commands, Component, Entity, World};

/// Makes an entity the child of another, which takes it along in death. Kernels can read it, and
/// insert it.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(write = "command")]
pub struct ChildOf {
    /// It is alive, and is no descendant of the child.
    pub parent: Entity,
}

impl World {
    /// Makes one entity the child of another. To undo it, remove [`ChildOf`].
    pub fn set_parent(&mut self, child: Entity, parent: Entity) -> Result<()> {
        self.locate(parent)?;
        self.command(|commands: &mut Commands| _ = commands.set_parent(child, parent)).map(drop)
    }

    /// An entity's parent, if it has one.
    pub fn parent(&mut self, child: Entity) -> Result<Option<Entity>> {
        let Some(label) = self.family_label() else { return self.locate(child).map(|_| None) };
        Ok(self.held(child, label)?.map(|held| held.value().typed::<ChildOf>().parent))
    }

    /// An entity's children, by ascending id.
    pub fn children(&mut self, parent: Entity) -> Result<Vec<Entity>> {
        self.locate(parent)?;
        self.fetch_family()?;
        Ok(self.store.children(parent).collect())
    }

    pub(super) fn family_label(&self) -> Option<LabelId> {
        self.registry.known(ChildOf::info())
    }

    /// Builds the index of children, if there can be any. No barrier may be under way.
    pub(super) fn fetch_family(&mut self) -> Result<()> {
        if self.store.family.is_some() || self.family_label().is_none() {
            return Ok(());
        }
        let mut family = BTreeSet::new();
        self.query::<(Entity, &ChildOf)>()
            .each(|(child, link)| _ = family.insert((link.parent, child)))?;
        self.store.family = Some(family);
        Ok(())
    }

    pub(super) fn join_family(&mut self, child: Entity) -> Result<()> {
        let link = self.parent(child)?.map(|parent| (parent, child));
        // If the index is not built, the barrier under way has met `ChildOf` for the first time.
        link.into_iter()
            .for_each(|link| _ = self.store.family.get_or_insert_default().insert(link));
        Ok(())
    }

    pub(super) fn leave_family(&mut self, child: Entity) -> Result<()> {
        let parent = self.parent(child)?;
        self.store
            .family
            .iter_mut()
            .zip(parent)
            .for_each(|(family, parent)| _ = family.remove(&(parent, child)));
        Ok(())
    }

    /// An entity and its descendants, each before its children.
    pub(super) fn with_descendants(&self, root: Entity) -> Vec<Entity> {
        let (mut all, mut waiting) = (Vec::new(), vec![root]);
        while let Some(next) = waiting.pop() {
            all.push(next);
            // Only an init function can have made a ring.
            waiting.extend(self.store.children(next).rev().filter(|child| *child != root));
        }
        all
    }

    /// Whether `parent` can be that of `child`, which is nobody if it is yet to be born.
    pub(super) fn check_parent(
        &mut self,
        child: Entity,
        parent: Entity,
    ) -> Result<Result<(), Refusal>> {
        if !self.is_alive(parent)? {
            return Ok(Err(Refusal::Stale));
        }
        // The shorter of the two searches ends first, so a long chain grows cheaply at either end.
        let (mut above, mut below) = (Some(parent), vec![child]);
        while let Some((ancestor, descendant)) = above.zip(below.pop()) {
            if ancestor == child || descendant == parent {
                return Ok(Err(Refusal::Invalid(format!(
                    "{child} cannot be a descendant of itself"
                ))));
            }
            below.extend(self.store.children(descendant).filter(|own| *own != child));
            above = if self.is_alive(ancestor)? { self.parent(ancestor)? } else { None };
        }
        Ok(Ok(()))
    }
}
