//! Records laps of dispatches, and cuts them into submissions.

use std::ops::Range;

use myriad_kernel::Result;
use myriad_world::executor::Traffic;

use super::pace::Pace;
use super::timer::Timer;
use crate::device::Device;
use crate::pipeline::Dispatch;
use crate::shader::Stage;
use crate::storage::Heap;

/// Submitting this often lets the device start while the host is still recording.
const MOST_DISPATCHES: usize = 512;

pub struct Recorder {
    /// The dispatches of each step.
    steps: Vec<Vec<Dispatch>>,
    /// Each lap's number. A dynamic offset picks one, so a lease uploads nothing for its ticks.
    clock: wgpu::Buffer,
    pub pace: Pace,
    pub timer: Timer,
    pub bytes_uploaded: u64,
}

impl Recorder {
    pub fn new(device: &Device, stages: &[Vec<Stage>], heap: &Heap) -> Result<Self> {
        let laps = (0..heap.layout.laps).flat_map(|lap| vec![lap; device.uniform_stride()]);
        let clock = device.uniform_buffer(&laps.collect::<Vec<_>>())?;
        let mut recorder = Self {
            steps: Vec::new(),
            bytes_uploaded: clock.size(),
            clock,
            pace: Pace::default(),
            timer: Timer::default(),
        };
        recorder.bind(device, stages, heap)?;
        Ok(recorder)
    }

    pub fn bind(&mut self, device: &Device, stages: &[Vec<Stage>], heap: &Heap) -> Result<()> {
        self.steps = Dispatch::bind_all(device, stages, heap, &self.clock)?;
        let arguments = stages.iter().flatten().map(|stage| size_of_val(&stage.arguments[..]));
        self.bytes_uploaded += arguments.sum::<usize>() as u64;
        Ok(())
    }

    /// Submits the steps, lap after lap, without waiting. Gives how many workgroups that was.
    pub fn submit(
        &mut self,
        device: &Device,
        traffic: &mut Traffic,
        laps: u32,
        steps: Range<usize>,
    ) -> Result<u64> {
        let lap_bytes = 4 * device.uniform_stride() as u32;
        let mut entries = (0..laps)
            .flat_map(|lap| steps.clone().map(move |step| (lap, step)))
            .flat_map(|(lap, step)| self.steps[step].iter().map(move |work| (lap, step, work)))
            .peekable();
        let mut total = 0;
        while entries.peek().is_some() {
            let (mut submission, mut workgroups) = (Vec::new(), 0);
            while submission.len() < MOST_DISPATCHES
                && workgroups < self.pace.workgroups_per_submission
                && let Some(entry) = entries.next()
            {
                workgroups += entry.2.workgroups();
                submission.push(entry);
            }
            let is_timed = self.timer.is_on();
            device.submit(|encoder| {
                // Only a whole compute pass can be timed on every device.
                for run in submission.chunk_by(|a, b| !is_timed || (a.0, a.1) == (b.0, b.1)) {
                    let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
                        label: None,
                        timestamp_writes: self.timer.writes_for(run[0].1),
                    });
                    for (lap, _, dispatch) in run {
                        dispatch.record(&mut pass, lap * lap_bytes);
                    }
                }
            })?;
            traffic.dispatches += submission.len() as u64;
            total += workgroups;
        }
        self.timer.resolve(device)?;
        Ok(total)
    }

    /// The most laps of these steps that one leg may have.
    pub fn most_laps(&self, steps: Range<usize>) -> u32 {
        let lap = self.steps[steps].iter().flatten();
        let workgroups = lap.clone().map(Dispatch::workgroups).sum();
        self.pace.most_laps(workgroups).min(self.timer.most_laps(lap.count()))
    }
}
