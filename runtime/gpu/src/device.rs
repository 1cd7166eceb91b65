//! An opened device. Whatever wgpu reports of it comes out as a coded error.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use myriad_kernel::{Code, Error, Result};

use crate::pipeline::Pipelines;
use crate::quietly;
use crate::storage::Clock;
use crate::{AdapterSummary, Handles};

/// How often a long wait looks up to see whether the device is still there.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Device {
    pub raw: wgpu::Device,
    pub queue: wgpu::Queue,
    pub summary: AdapterSummary,
    pub pipelines: Pipelines,
    /// Why the device is of no more use. Its loss bypasses error scopes.
    failure: Arc<OnceLock<Error>>,
}

impl Device {
    pub fn new(handles: &Handles) -> Self {
        let (raw, queue) = (handles.device.clone(), handles.queue.clone());
        let summary = AdapterSummary::within(&handles.adapter, &raw.limits(), raw.features());
        Self { raw, queue, summary, pipelines: Pipelines::default(), failure: Arc::default() }
    }

    /// Hears of all the device's errors. That is for its owner to do, since each has one listener.
    pub fn watch(self) -> Self {
        let (raw, on_error, on_loss) = (&self.raw, self.failure.clone(), self.failure.clone());
        raw.on_uncaptured_error(Arc::new(move |error| drop(on_error.set(coded(error)))));
        raw.set_device_lost_callback(move |reason, message| {
            drop(on_loss.set(failed(format!("the GPU was lost ({reason:?}) {message}"))));
        });
        self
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

    /// The words from one binding in a uniform buffer to the next.
    pub fn uniform_stride(&self) -> usize {
        self.raw.limits().min_uniform_buffer_offset_alignment.max(Clock::BYTES as u32) as usize / 4
    }

    pub fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) -> Result<Submission> {
        let commands = self.checked(|| {
            let mut encoder = self.raw.create_command_encoder(&Default::default());
            record(&mut encoder);
            Ok(encoder.finish())
        })?;
        self.checked(|| Ok(Submission(self.queue.submit([commands]))))
    }

    pub fn wait(&self, submission: &Submission) -> Result<()> {
        loop {
            self.alive()?;
            let wait = wgpu::PollType::Wait {
                submission_index: Some(submission.0.clone()),
                timeout: Some(PATIENCE),
            };
            // wgpu has no error for a device that is lost during a wait: it panics.
            match quietly::catch(|| self.raw.poll(wait)) {
                Ok(Ok(_)) => return self.alive(),
                Ok(Err(wgpu::PollError::Timeout)) => {}
                Ok(Err(error)) => return Err(failed(error.to_string())),
                Err(_) => {
                    return Err(self.failure.get_or_init(|| failed("the GPU was lost")).clone());
                }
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

pub fn failed(message: impl Into<String>) -> Error {
    Error::new(Code::Device, message)
        .help("run with `--device cpu`, which gives the same results, or update the GPU's driver")
}

fn coded(error: wgpu::Error) -> Error {
    match error {
        wgpu::Error::OutOfMemory { .. } => too_large("the GPU is out of memory"),
        error => failed(format!("the GPU refused its work: {error}")),
    }
}

/// The error for a batch that the device cannot hold.
pub fn too_large(message: impl Into<String>) -> Error {
    Error::new(Code::DeviceMemory, message)
        .help("run smaller or fewer worlds, or run with `--device cpu`")
}
