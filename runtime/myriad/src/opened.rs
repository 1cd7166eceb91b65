//! A device that is ready for work.

use std::sync::Arc;

use myriad_kernel::Error;
use myriad_world::executor::Backend;

use crate::options::Device;

#[derive(Clone)]
pub(crate) struct Opened {
    pub device: Device,
    pub backend: Arc<dyn Backend>,
    /// Empty for the reference.
    pub description: String,
    /// Why it may not run the strict profile.
    pub strict_refusal: Option<Error>,
}
