//! Times the steps of a tick with the device's own clock.

use std::ops::Range;
use std::time::{Duration, Instant};

use myriad_kernel::Result;
use myriad_world::trace::{Lane, Tracer};

use crate::device::Device;
use crate::storage::Piece;

const MOST_SPANS: usize = wgpu::QUERY_SET_MAX_QUERIES as usize / 2;
/// Two timestamps of two words each.
const WORDS_PER_SPAN: usize = 4;

#[derive(Default)]
pub struct Timer {
    /// There while it is on.
    queries: Option<Queries>,
    /// The steps that are timed, and the seconds that each has taken.
    steps: Range<usize>,
    seconds: Option<Vec<f64>>,
    /// The step of each span of this leg.
    spans: Vec<usize>,
    /// Where the spans go too, with the category and name of each step that is timed.
    pub tracing: Option<(Tracer, Vec<(&'static str, String)>)>,
}

struct Queries {
    set: wgpu::QuerySet,
    resolved: wgpu::Buffer,
}

impl Timer {
    /// It stays off where the device has no timestamps.
    pub fn switch(&mut self, device: &Device, steps: Range<usize>, on: bool) {
        self.queries = None;
        if on && device.summary.has_timestamps {
            self.queries = Queries::new(device).ok();
        }
        if self.is_on() {
            self.seconds.get_or_insert_with(|| vec![0.0; steps.len()]);
            self.steps = steps;
        }
    }

    pub fn is_on(&self) -> bool {
        self.queries.is_some()
    }

    pub fn seconds(&self) -> Option<Vec<f64>> {
        self.seconds.clone()
    }

    /// The circuits that the queries suffice for, even if each dispatch takes a span of its own.
    pub fn most_circuits(&self, dispatches: usize) -> u32 {
        if self.is_on() { (MOST_SPANS / dispatches.max(1)) as u32 } else { u32::MAX }
    }

    /// The timestamps of a compute pass that runs this step, or part of it.
    pub fn writes_for(&mut self, step: usize) -> Option<wgpu::ComputePassTimestampWrites<'_>> {
        let queries = self.queries.as_ref().filter(|_| self.steps.contains(&step))?;
        if self.spans.len() == MOST_SPANS {
            // One tick has more spans than can be timed. No answer is better than a short one.
            self.seconds = None;
            return None;
        }
        let first = 2 * self.spans.len() as u32;
        self.spans.push(step);
        Some(wgpu::ComputePassTimestampWrites {
            query_set: &queries.set,
            beginning_of_pass_write_index: Some(first),
            end_of_pass_write_index: Some(first + 1),
        })
    }

    /// Copies this leg's timestamps to where [`Self::stamps`] finds them.
    pub fn resolve(&self, device: &Device) -> Result<()> {
        if let Some(Queries { set, resolved }) = self.in_use() {
            // Metal gives zeros for the stamps of work that is still under way.
            if device.backend == wgpu::Backend::Metal {
                device.wait(&device.submit(|_| {})?)?;
            }
            let written = 0..2 * self.spans.len() as u32;
            device.submit(|encoder| encoder.resolve_query_set(set, written, resolved, 0))?;
        }
        Ok(())
    }

    pub fn stamps(&self) -> Option<Piece<'_>> {
        let words = 0..(WORDS_PER_SPAN * self.spans.len()) as u64;
        self.in_use().map(|queries| Piece { buffer: &queries.resolved, words })
    }

    fn in_use(&self) -> Option<&Queries> {
        self.queries.as_ref().filter(|_| !self.spans.is_empty())
    }

    /// Adds up the words of [`Self::stamps`], and ends the leg.
    pub fn add(&mut self, device: &Device, words: &[u32]) {
        let seconds_per_unit = f64::from(device.queue.get_timestamp_period()) * 1e-9;
        let spans = std::mem::take(&mut self.spans);
        let Some(seconds) = &mut self.seconds else { return };
        let stamp = |words: &[u32]| u64::from(words[0]) | u64::from(words[1]) << 32;
        let (now, last) = (Instant::now(), words.chunks(2).map(stamp).max().unwrap_or(0));
        let between = |start: u64, end: u64| {
            Duration::from_secs_f64(end.saturating_sub(start) as f64 * seconds_per_unit)
        };
        for (step, span) in spans.into_iter().zip(words.chunks(WORDS_PER_SPAN)) {
            let (step, start, end) = (step - self.steps.start, stamp(span), stamp(&span[2..]));
            seconds[step] += between(start, end).as_secs_f64();
            // The device's clock has no common origin with the host's, so its last stamp counts as now.
            if let Some((tracer, names)) = &self.tracing {
                let (began, (category, name)) =
                    (now.checked_sub(between(start, last)).unwrap_or(now), &names[step]);
                tracer.add(category, name, Lane::Gpu, began, Some(between(start, end)), &[]);
            }
        }
    }
}

impl Queries {
    fn new(device: &Device) -> Result<Self> {
        let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
        let resolved = device.buffer((4 * WORDS_PER_SPAN * MOST_SPANS) as u64, usage)?;
        let descriptor = wgpu::QuerySetDescriptor {
            label: None,
            ty: wgpu::QueryType::Timestamp,
            count: wgpu::QUERY_SET_MAX_QUERIES,
        };
        device.checked(|| Ok(Self { set: device.raw.create_query_set(&descriptor), resolved }))
    }
}
