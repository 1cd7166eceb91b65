//! An opened device. Whatever wgpu reports of it comes out as a coded error.

pub mod pipelines;

use std::sync::{Arc, OnceLock, RwLock};
use std::time::Duration;

use myriad_kernel::{Error, Result};

use self::pipelines::Pipelines;
use crate::errors::{coded, failed};
use crate::handles::poll;
use crate::{AdapterSummary, Handles};

/// How often a long wait looks up to see whether the device is still there.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Device {
    pub raw: wgpu::Device,
    pub queue: wgpu::Queue,
    pub summary: AdapterSummary,
    pub backend: wgpu::Backend,
    /// Whether others submit to the queue too, and so wait behind whatever is in it.
    pub is_shared: bool,
    /// Each submission holds it, shared.
    pub gate: RwLock<()>,
    pub pipelines: Pipelines,
    /// Why the device is of no more use. Its loss bypasses error scopes.
    failure: Arc<OnceLock<Error>>,
}

impl Device {
    pub fn new(handles: &Handles) -> Self {
        let (raw, queue) = (handles.device.clone(), handles.queue.clone());
        let summary = AdapterSummary::within(&handles.adapter, &raw.limits(), raw.features());
        let (backend, (gate, pipelines, failure)) =
            (handles.adapter.get_info().backend, Default::default());
        Self { raw, queue, summary, backend, is_shared: true, gate, pipelines, failure }
    }

    /// Takes the device for its own, and hears of all its errors, which have one listener each.
    pub fn owned(self) -> Self {
        let (raw, on_error, on_loss) = (&self.raw, self.failure.clone(), self.failure.clone());
        raw.on_uncaptured_error(Arc::new(move |error| drop(on_error.set(coded(error)))));
        raw.set_device_lost_callback(move |reason, message| {
            drop(on_loss.set(failed(format!("the GPU was lost ({reason:?}) {message}"))));
        });
        Self { is_shared: false, ..self }
    }

    /// Runs `work`, and fails if wgpu complained of anything that it did.
    pub fn checked<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        self.alive()?;
        let scopes =
            [Validation, Internal, OutOfMemory].map(|kind| self.raw.push_error_scope(kind));
        let outcome = work();
        // Lack of memory comes first, since it makes all that follows invalid.
        let popped = scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop()));
        let complaints: Vec<wgpu::Error> = popped.collect();
        self.alive()?;
        complaints.into_iter().next().map_or(outcome, |complaint| Err(coded(complaint)))
    }

    fn alive(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    pub fn buffer(&self, bytes: u64, usage: wgpu::BufferUsages) -> Result<wgpu::Buffer> {
        let descriptor =
            wgpu::BufferDescriptor { label: None, size: bytes, usage, mapped_at_creation: false };
        self.checked(|| Ok(self.raw.create_buffer(&descriptor)))
    }

    pub fn filled_buffer(&self, words: &[u32], usage: wgpu::BufferUsages) -> Result<wgpu::Buffer> {
        let usage = usage | wgpu::BufferUsages::COPY_DST;
        let buffer = self.buffer(size_of_val(words) as u64, usage)?;
        self.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(words));
        Ok(buffer)
    }

    pub fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) -> Result<Submission> {
        let commands = self.checked(|| {
            let mut encoder = self.raw.create_command_encoder(&Default::default());
            record(&mut encoder);
            Ok(encoder.finish())
        })?;
        let _passing = self.gate.read();
        self.checked(|| Ok(Submission(self.queue.submit([commands]))))
    }

    pub fn wait(&self, submission: &Submission) -> Result<()> {
        loop {
            self.alive()?;
            let wait = wgpu::PollType::Wait {
                submission_index: Some(submission.0.clone()),
                timeout: Some(PATIENCE),
            };
            match poll(&self.raw, wait) {
                Ok(true) => return self.alive(),
                Ok(false) => {}
                Err(error) => return Err(self.failure.get_or_init(|| error).clone()),
            }
        }
    }

    /// Waits for `submission`, and shows `read` the start of a buffer that it filled.
    pub fn read(
        &self,
        submission: &Submission,
        buffer: &wgpu::Buffer,
        bytes: u64,
        read: impl FnOnce(&[u32]),
    ) -> Result<()> {
        let (sender, receiver) = std::sync::mpsc::channel();
        buffer.map_async(wgpu::MapMode::Read, ..bytes, move |mapped| drop(sender.send(mapped)));
        let unreadable = |error: &dyn std::error::Error| {
            failed(format!("the GPU's results could not be read: {error}"))
        };
        let mapped = loop {
            self.wait(submission)?;
            // Another thread's wait may be the one that calls back, a moment later.
            match receiver.recv_timeout(Duration::from_millis(1)) {
                Err(std::sync::mpsc::RecvTimeoutError::Timeout) => {}
                answer => break answer.map_err(|error| unreadable(&error))?,
            }
        };
        mapped.map_err(|error| unreadable(&error))?;
        let view = buffer.get_mapped_range(..bytes).map_err(|error| unreadable(&error))?;
        read(bytemuck::cast_slice(&view));
        drop(view);
        buffer.unmap();
        Ok(())
    }
}

/// Work that the device has accepted, and that can therefore be waited for.
pub struct Submission(wgpu::SubmissionIndex);
