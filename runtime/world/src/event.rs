//! What systems tell the host.

use crate::compiled::Model;
use myriad_kernel::Layout;

/// One call of `emit_E`, from a committed tick.
#[derive(Clone, Debug)]
pub struct Event {
    pub(crate) model: Model,
    /// Its position among the manifest's events.
    pub(crate) kind: usize,
    pub(crate) words: smallvec::SmallVec<[u32; 8]>,
    /// The world that it happened in.
    pub world: usize,
}

impl Event {
    fn layout(&self) -> &Layout {
        &self.model.declarations().events[self.kind]
    }

    /// The name of its struct.
    pub fn name(&self) -> &str {
        &self.layout().name
    }

    /// Each scalar's path and value, as a user reads it.
    pub fn fields(&self) -> impl Iterator<Item = (&str, String)> {
        self.layout()
            .fields
            .iter()
            .map(|field| (field.path.as_str(), field.scalar.show(&self.words[field.word..])))
    }

    /// One scalar, such as `place.x`. `None` if there is no such scalar, or it is an entity.
    pub fn get(&self, path: &str) -> Option<f64> {
        let field = self.layout().fields.iter().find(|field| field.path == path)?;
        field.scalar.number(&self.words[field.word..])
    }
}
