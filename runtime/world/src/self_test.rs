//! The arithmetic that a device must get exactly right before it may run the strict profile.

use std::sync::Arc;

use myriad_kernel::Result;
use myriad_shaders::{LIBRARY, SELF_TEST, engine};

use crate::authority::Limits;
use crate::compiled::Model;
use crate::executor::Backend;
use crate::parity::{Mismatch, Parity};
use crate::reference::Reference;

/// Runs the self-test on a device and on the reference. A mismatch names the operation.
pub fn self_test(backend: Arc<dyn Backend>) -> Result<Option<Mismatch>> {
    let model = Model::from_text(SELF_TEST.manifest, SELF_TEST.code)?;
    let sides = [backend, Arc::new(Reference)].map(|backend| (backend, Limits::default()));
    Parity { model: &model, start: &model.start(1), sides }.check(1)
}

/// A name for a pass of this version's self-test on the device that `identity` describes.
pub fn self_test_key(identity: &str) -> String {
    let parts =
        [identity, env!("CARGO_PKG_VERSION"), SELF_TEST.manifest, SELF_TEST.code, engine::STRICT];
    blake3::hash([&parts, LIBRARY].concat().join("\0").as_bytes()).to_string()
}
