//! Notices work that the device has dropped. When macOS aborts a command buffer, wgpu reports it as
//! done, so there each compute pass ends by counting itself.

use myriad_kernel::Result;
use myriad_shaders::engine;

use crate::device::Device;
use crate::device::pipelines::{bind_group, compile};
use crate::errors::failed;
use crate::storage::Piece;

pub struct Witness {
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    count: wgpu::Buffer,
    recorded: u32,
}

impl Witness {
    /// `None` where wgpu reports such work as the loss of the device.
    pub fn for_device(device: &Device) -> Result<Option<Self>> {
        if device.backend != wgpu::Backend::Metal {
            return Ok(None);
        }
        let pipeline = compile(device, "witness", engine::WITNESS, None)?;
        let count = device.buffer(4, wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC)?;
        let buffers = [count.as_entire_buffer_binding()].into_iter();
        let bindings = bind_group(device, &pipeline.get_bind_group_layout(0), buffers);
        Ok(Some(Self { pipeline, bindings, count, recorded: 0 }))
    }

    pub fn record(&mut self, pass: &mut wgpu::ComputePass) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bindings, &[]);
        pass.dispatch_workgroups(1, 1, 1);
        self.recorded = self.recorded.wrapping_add(1);
    }

    /// The word to read for [`Witness::check`].
    pub fn count(&self) -> Piece<'_> {
        Piece { buffer: &self.count, words: 0..1 }
    }

    pub fn check(&self, counted: u32) -> Result<()> {
        if counted == self.recorded {
            Ok(())
        } else {
            Err(failed("the GPU dropped some of its work"))
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use myriad_kernel::Code;
    use myriad_world::Model;
    use myriad_world::executor::{Executor, Lease};

    use super::*;
    use crate::batch::Batch;
    use crate::plans::founding;
    use crate::storage::Sizing;
    use crate::support::gpu;
    use crate::{GpuOptions, Handles};

    #[test]
    fn a_pass_that_never_ran_fails_its_lease() {
        gpu!();
        let handles = Handles::open(&GpuOptions { allow_software: true, ..Default::default() });
        let mut device = Device::new(&handles.unwrap()).owned();
        device.backend = wgpu::Backend::Metal;
        let manifest =
            "kinds.Cell = { components = ['Age'], count = 9 }\nsystems = [{ name = 'age' }]";
        let code = "struct Age { n: u32 }\nfn age(own: ptr<function, Age>) { own.n++; }";
        let (device, plan) =
            (Arc::new(device), Model::from_text(manifest, code).unwrap().plan(true).clone());
        let world = founding(&plan, &[1, 9], &vec![0; plan.constants]);
        let sizing = Sizing { chunk_rows: None, slab_words: 1 << 20 };
        let mut batch = Batch::new(device.clone(), plan, sizing, &[world]).unwrap();
        assert_eq!(batch.run(Lease::Ticks { until: 3, measured: false }).unwrap()[0].tick, 3);

        let mut never_submitted = device.raw.create_command_encoder(&Default::default());
        let mut pass = never_submitted.begin_compute_pass(&Default::default());
        batch.recorder.witness.as_mut().unwrap().record(&mut pass);
        let refusal = batch.run(Lease::Ticks { until: 6, measured: false }).unwrap_err();
        assert_eq!(refusal.code(), Code::Device);
    }
}
