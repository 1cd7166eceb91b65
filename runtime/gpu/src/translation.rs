//! Every shader of every bundled model can be written for Metal and DX12. This shows that naga has
//! words for it all, not that those compilers or drivers run it.

use std::sync::Arc;

use myriad_shaders::{PICTURE, engine};
use myriad_world::{Authority, Limits, Model, ModelFiles};
use naga::back::{hlsl, msl};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use crate::support::gpu;
use crate::{Gpu, GpuOptions};

/// Returns how many entry points it has.
fn translate(source: &str) -> usize {
    let module = naga::front::wgsl::parse_str(source).unwrap();
    let info =
        Validator::new(ValidationFlags::all(), Capabilities::default()).validate(&module).unwrap();
    let options = msl::Options { lang_version: (2, 1), ..Default::default() };
    let (_, metal) = msl::write_string(&module, &info, &options, &Default::default()).unwrap();
    let (mut text, options, pipeline) =
        (String::new(), hlsl::Options::default(), Default::default());
    let direct =
        hlsl::Writer::new(&mut text, &options, &pipeline).write(&module, &info, None).unwrap();
    assert!(
        metal.entry_point_names.iter().all(Result::is_ok)
            && direct.entry_point_names.iter().all(Result::is_ok)
    );
    metal.entry_point_names.len().min(direct.entry_point_names.len())
}

#[test]
fn every_bundled_kernel_translates_to_msl_and_hlsl() {
    assert_eq!(
        [PICTURE, engine::COPY, engine::RELOCATE, engine::WITNESS].map(translate),
        [10, 1, 1, 1]
    );
    gpu!();
    let gpu = Gpu::open(GpuOptions { allow_software: true, ..GpuOptions::default() }).unwrap();
    for files in ModelFiles::bundled() {
        let model = Model::from_files(files).unwrap();
        let mut run =
            Authority::new(&model, Arc::new(gpu.clone()), [model.start(1)], Limits::default())
                .unwrap();
        run.advance(1, true).unwrap();
    }
    let sources = gpu.device.pipelines.sources();
    assert_eq!(
        sources.len(),
        gpu.device.pipelines.compiled.load(std::sync::atomic::Ordering::Relaxed)
    );
    assert!(sources.len() > 100 && sources.iter().all(|source| translate(source) == 1));
}
