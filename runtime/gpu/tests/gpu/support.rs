//! The device that the tests share.

use std::io::Write;
use std::sync::OnceLock;

use myriad_kernel::Code;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::{Gpu, GpuOptions};

/// The GPU, or `None` once the test has said that it is skipped.
pub fn find_gpu() -> Option<Gpu> {
    static GPU: OnceLock<myriad_kernel::Result<Gpu>> = OnceLock::new();
    let options = GpuOptions { allow_software: true, ..GpuOptions::default() };
    let error = match GPU.get_or_init(|| Gpu::open(options)) {
        Ok(gpu) => return Some(gpu.clone()),
        Err(error) => error,
    };
    assert_eq!(error.code(), Code::NoGpu, "{error}");
    assert!(std::env::var_os("CI").is_none(), "CI needs a GPU driver: {error}");
    // The test harness captures `eprintln!`, and would hide this.
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    let notice = format!("\n*** SKIPPED, NOT PASSED: {test}: {error} ***\n");
    std::io::stderr().write_all(notice.as_bytes()).unwrap();
    None
}

/// The GPU. Without one, it returns from the test.
macro_rules! gpu {
    () => {
        match $crate::support::find_gpu() {
            Some(gpu) => gpu,
            None => return,
        }
    };
}
pub(crate) use gpu;

pub fn sized(gpu: &Gpu, chunk_rows: Option<u32>, binding_limit: Option<u64>) -> Gpu {
    gpu.with_options(GpuOptions { chunk_rows, binding_limit, ..GpuOptions::default() }).unwrap()
}

/// Tries the same cases on every run.
pub fn seeded(cases: u32) -> TestRunner {
    let config =
        Config { cases, max_shrink_iters: 64, failure_persistence: None, ..Config::default() };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
}
