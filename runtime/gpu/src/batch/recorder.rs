//! Records laps of dispatches, and cuts them into submissions.

use std::collections::VecDeque;
use std::ops::Range;

use myriad_kernel::Result;
use myriad_world::executor::Traffic;

use super::pace::{Load, Pace};
use super::schedule::{Lap, Schedule};
use super::timer::Timer;
use super::witness::Witness;
use crate::device::Device;
use crate::dispatch::Dispatch;
use crate::program::Program;
use crate::stage::{MOST_BANDS, Stage};
use crate::storage::{Clock, Heap, MOST_LAPS};

/// Submitting this often lets the device start while the host is still recording.
const MOST_DISPATCHES: usize = 512;
/// On a shared queue, one submission runs and one more is ready to.
const MOST_QUEUED: usize = 2;

pub struct Recorder {
    /// The dispatches of each step.
    steps: Vec<Vec<Dispatch>>,
    /// Each lap's [`Clock`], of which a dynamic offset picks one.
    clock: wgpu::Buffer,
    /// What that holds. A leg that starts as the last did uploads nothing for its ticks.
    clocks: Vec<Clock>,
    /// The number of each band, picked likewise.
    bands: wgpu::Buffer,
    pub pace: Pace,
    pub timer: Timer,
    pub witness: Option<Witness>,
    pub bytes_uploaded: u64,
}

/// Some bands of a dispatch, at one point of a schedule.
struct Slice<'d> {
    lap: u32,
    step: usize,
    dispatch: &'d Dispatch,
    bands: Range<u32>,
}

impl Slice<'_> {
    fn load(&self) -> Load {
        let workgroups = self.bands.len() as u64 * self.dispatch.workgroups_per_band();
        Load { workgroups, looping: if self.dispatch.has_loops { workgroups } else { 0 } }
    }
}

/// The work of a schedule, in order. Only a dispatch that alone is more than `most` is cut.
fn slices<'d>(
    steps: &'d [Vec<Dispatch>],
    schedule: &'d Schedule,
    most: Load,
) -> impl Iterator<Item = Slice<'d>> {
    let cut = move |lap, step, dispatch: &'d Dispatch| {
        let most = if dispatch.has_loops { most.looping } else { most.workgroups };
        let (all, affordable) = (dispatch.bands(), most / dispatch.workgroups_per_band());
        let each = affordable.clamp(1, all.into()) as u32;
        let slice = move |first| Slice { lap, step, dispatch, bands: first..all.min(first + each) };
        (0..all).step_by(each as usize).map(slice)
    };
    let busy = |lap: &'d Lap| {
        lap.steps.clone().filter(|step| !lap.idle.contains(step)).map(|step| (lap.clock.lap, step))
    };
    (schedule.laps.iter().flat_map(busy))
        .flat_map(move |(lap, step)| steps[step].iter().flat_map(move |all| cut(lap, step, all)))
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
        let bands = (0..MOST_BANDS).flat_map(|band| vec![band; device.uniform_stride()]);
        let bands = device.filled_buffer(&bands.collect::<Vec<_>>(), usage)?;
        let mut recorder = Self {
            steps: Vec::new(),
            bytes_uploaded: bands.size(),
            bands,
            clock: device.buffer((4 * laps * device.uniform_stride()) as u64, usage)?,
            clocks: Vec::new(),
            pace: Pace::new(device),
            witness: Witness::for_device(device)?,
            timer: Timer::default(),
        };
        recorder.bind(device, stages, heap)?;
        Ok(recorder)
    }

    pub fn bind(&mut self, device: &Device, stages: &[Vec<Stage>], heap: &Heap) -> Result<()> {
        self.steps = Dispatch::bind_all(device, stages, heap, [&self.clock, &self.bands])?;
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

    /// Submits lap after lap, and gives how much work that was. It waits only to leave a shared queue short.
    pub fn submit(
        &mut self,
        device: &Device,
        traffic: &mut Traffic,
        schedule: &Schedule,
    ) -> Result<Load> {
        self.set_clocks(device, schedule);
        let (stride, limit) = (4 * device.uniform_stride() as u32, self.pace.submission);
        let mut slices = slices(&self.steps, schedule, limit).peekable();
        let (mut total, mut queued) = (Load::default(), VecDeque::new());
        while let Some(first) = slices.next() {
            let (mut load, mut submission) = (first.load(), vec![first]);
            while submission.len() < MOST_DISPATCHES
                && let Some(next) = slices.next_if(|next| load.plus(next.load()).is_within(limit))
            {
                load = load.plus(next.load());
                submission.push(next);
            }
            let is_timed = self.timer.is_on();
            if device.is_shared
                && let Some(oldest) =
                    (queued.len() == MOST_QUEUED).then(|| queued.pop_front()).flatten()
            {
                device.wait(&oldest)?;
                traffic.waits += 1;
            }
            let submitted = device.submit(|encoder| {
                // Only a whole compute pass can be timed on every device.
                let is_together = |a: &Slice, b: &Slice| (a.lap, a.step) == (b.lap, b.step);
                for run in submission.chunk_by(|a, b| !is_timed || is_together(a, b)) {
                    let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
                        label: None,
                        timestamp_writes: self.timer.writes_for(run[0].step),
                    });
                    for Slice { lap, dispatch, bands, .. } in run {
                        dispatch.record(&mut pass, *lap, bands, stride);
                    }
                    self.witness.iter_mut().for_each(|witness| witness.record(&mut pass));
                }
            })?;
            queued.push_back(submitted);
            traffic.dispatches += submission.len() as u64;
            total = total.plus(load);
        }
        self.timer.resolve(device)?;
        Ok(total)
    }

    /// The most of this circuit that one leg may have.
    pub fn most_circuits(&self, circuit: &Schedule) -> u32 {
        let slices = || slices(&self.steps, circuit, self.pace.submission);
        let workgroups = slices().map(|slice| slice.load().workgroups).sum();
        (MOST_LAPS / circuit.laps_per_circuit())
            .min(self.pace.most_circuits(workgroups))
            .min(self.timer.most_circuits(slices().count()))
    }
}
