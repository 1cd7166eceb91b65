//! Choosing an adapter, and refusing options that cannot be used.

use std::time::Instant;

use myriad_gpu::{Gpu, GpuOptions, adapters};
use myriad_kernel::Code;

use crate::support::gpu;

#[test]
fn the_first_adapter_is_the_default_and_there_is_none_past_the_last() {
    let (gpu, adapters) = (gpu!(), adapters());
    assert_eq!(*gpu.summary(), adapters[0]);
    let options =
        GpuOptions { allow_software: true, adapter: Some(adapters.len()), ..GpuOptions::default() };
    assert_eq!(Gpu::open(options).unwrap_err().code(), Code::NoGpu);
}

#[test]
fn a_software_driver_is_taken_only_on_request() {
    let has_hardware = adapters().iter().any(|adapter| !adapter.is_software);
    let started = Instant::now();
    match Gpu::open(GpuOptions::default()) {
        Ok(gpu) => assert!(has_hardware && !gpu.summary().is_software),
        Err(error) => {
            assert_eq!((error.code(), has_hardware), (Code::NoGpu, false));
            assert!(started.elapsed().as_secs() < 2);
        }
    }
}

#[test]
fn unusable_sizes_are_refused() {
    let gpu = gpu!();
    for (chunk_rows, binding_limit) in
        [(Some(0), None), (Some(48), None), (Some(1 << 31), None), (None, Some(8))]
    {
        let options = GpuOptions { chunk_rows, binding_limit, ..GpuOptions::default() };
        assert_eq!(gpu.with_options(options).unwrap_err().code(), Code::Usage);
    }
}

#[test]
fn copy_bandwidth_is_one_that_memory_could_have() {
    let bytes_per_second = gpu!().copy_bandwidth().unwrap();
    assert!((1e7..1e14).contains(&bytes_per_second), "{bytes_per_second}");
}
