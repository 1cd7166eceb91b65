//! One step between versions of a component.

use std::sync::Arc;

use myriad_kernel::{Layout, Result};

use super::Parameters;

type Conversion = dyn Fn(&Parameters, &[u32], &mut [u32]) -> Result<()> + Send + Sync;

/// One step from a version of a component to a later one. Version 0 stands for a component that
/// was absent. `[[migrations]]` in a manifest gives these too.
#[derive(Clone)]
pub struct Migration {
    /// The version that it takes.
    pub from: u32,
    /// The version that it gives.
    pub to: u32,
    /// What it reads of a row, each named after its component. Its own component is as the steps
    /// before it left it, and any other is as it was saved.
    pub inputs: Vec<Layout>,
    /// What it gives, named after the component.
    pub output: Layout,
    conversion: Arc<Conversion>,
}

impl Migration {
    /// A step that gets the words of its inputs end to end, and fills those of its output.
    pub fn of_words(
        [from, to]: [u32; 2],
        inputs: Vec<Layout>,
        output: Layout,
        convert: impl Fn(&Parameters, &[u32], &mut [u32]) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { from, to, inputs, output, conversion: Arc::new(convert) }
    }

    /// Converts one value.
    pub fn convert(
        &self,
        parameters: &Parameters,
        inputs: &[u32],
        output: &mut [u32],
    ) -> Result<()> {
        (self.conversion)(parameters, inputs, output)
    }
}

impl std::fmt::Debug for Migration {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Migration({}, {} to {})", self.output.name, self.from, self.to)
    }
}
