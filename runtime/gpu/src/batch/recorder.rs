//! Records laps of dispatches, and cuts them into submissions.

use myriad_kernel::Result;
use myriad_world::executor::Traffic;

use super::pace::Pace;
use super::schedule::Schedule;
use super::timer::Timer;
use crate::device::Device;
use crate::pipeline::Dispatch;
use crate::program::Program;
use crate::shader::Stage;
use crate::storage::{Clock, Heap, MOST_LAPS};

/// Submitting this often lets the device start while the host is still recording.
const MOST_DISPATCHES: usize = 512;

pub struct Recorder {
    /// The dispatches of each step.
    steps: Vec<Vec<Dispatch>>,
    /// Each lap's [`Clock`], of which a dynamic offset picks one.
    clock: wgpu::Buffer,
    /// What that holds. A leg that starts as the last did uploads nothing for its ticks.
    clocks: Vec<Clock>,
    pub pace: Pace,
    pub timer: Timer,
    pub bytes_uploaded: u64,
}

impl Recorder {
    pub fn new(
        device: &Device,
        program: &Program,
        stages: &[Vec<Stage>],
        heap: &Heap,
    ) -> Result<Self> {
        let laps = (MOST_LAPS as usize).max(program.loops.len() + 1);
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        let mut recorder = Self {
            steps: Vec::new(),
            bytes_uploaded: 0,
            clock: device.buffer((4 * laps * device.uniform_stride()) as u64, usage)?,
            clocks: Vec::new(),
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

    fn set_clocks(&mut self, device: &Device, schedule: &Schedule) {
        let clocks: Vec<Clock> = schedule.laps.iter().map(|lap| lap.clock).collect();
        if self.clocks.starts_with(&clocks) {
            return;
        }
        let mut words = vec![0; clocks.len() * device.uniform_stride()];
        for (clock, words) in clocks.iter().zip(words.chunks_mut(device.uniform_stride())) {
            words[..Clock::MEMBERS.len()].copy_from_slice(&clock.words());
        }
        device.queue.write_buffer(&self.clock, 0, bytemuck::cast_slice(&words));
        self.bytes_uploaded += size_of_val(&words[..]) as u64;
        self.clocks = clocks;
    }

    /// Submits lap after lap, without waiting. Gives how many workgroups that was.
    pub fn submit(
        &mut self,
        device: &Device,
        traffic: &mut Traffic,
        schedule: &Schedule,
    ) -> Result<u64> {
        self.set_clocks(device, schedule);
        let lap_bytes = 4 * device.uniform_stride() as u32;
        let mut entries = (schedule.laps.iter())
            .flat_map(|lap| lap.steps.clone().map(move |step| (lap.clock.lap, step)))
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

    /// The most of this circuit that one leg may have.
    pub fn most_circuits(&self, circuit: &Schedule) -> u32 {
        let dispatches =
            circuit.laps.iter().flat_map(|lap| &self.steps[lap.steps.clone()]).flatten();
        let workgroups = dispatches.clone().map(Dispatch::workgroups).sum();
        (MOST_LAPS / circuit.laps_per_circuit())
            .min(self.pace.most_circuits(workgroups))
            .min(self.timer.most_circuits(dispatches.count()))
    }
}
