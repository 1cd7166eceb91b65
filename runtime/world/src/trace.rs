//! A timeline of what ran where, in Chrome's trace format, which Perfetto opens.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};

/// Where something ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    /// The thread that asked for the ticks.
    Main,
    /// The GPU.
    Gpu,
    /// A thread of the runtime's pool.
    Worker(usize),
}

impl Lane {
    /// That of this thread.
    pub fn here() -> Self {
        rayon::current_thread_index().map_or(Self::Main, Self::Worker)
    }

    fn number(self) -> usize {
        match self {
            Self::Main => 1,
            Self::Gpu => 2,
            Self::Worker(worker) => 3 + worker,
        }
    }
}

/// One thing on a timeline.
#[derive(Clone, Debug)]
pub struct TraceEvent {
    /// `tick`, `lease`, `system`, `pass`, `rows`, `merge`, `hook`, `observer`, `transfer` or `counter`.
    pub category: &'static str,
    /// What it was.
    pub name: String,
    /// Where it ran.
    pub lane: Lane,
    /// When it began, after the trace did.
    pub start: Duration,
    /// How long it took. `None` for a reading of counters.
    pub length: Option<Duration>,
    /// Its counts.
    pub counts: Vec<(String, u64)>,
}

/// Collects a timeline from any thread. Clones share it.
#[derive(Clone, Debug)]
pub struct Tracer {
    began: Instant,
    events: Arc<Mutex<Vec<TraceEvent>>>,
}

impl Default for Tracer {
    fn default() -> Self {
        Self { began: Instant::now(), events: Arc::default() }
    }
}

impl Tracer {
    /// Notes something that this thread has done from `began` until now.
    pub fn span(&self, category: &'static str, name: &str, began: Instant, counts: &[(&str, u64)]) {
        self.add(category, name, Lane::here(), began, Some(began.elapsed()), counts);
    }

    /// Notes the present values of some counters.
    pub fn count(&self, name: &str, counts: &[(&str, u64)]) {
        self.add("counter", name, Lane::Main, Instant::now(), None, counts);
    }

    /// Notes anything.
    pub fn add(
        &self,
        category: &'static str,
        name: &str,
        lane: Lane,
        began: Instant,
        length: Option<Duration>,
        counts: &[(&str, u64)],
    ) {
        let counts = counts.iter().map(|(name, count)| ((*name).into(), *count)).collect();
        let event = TraceEvent {
            category,
            name: name.into(),
            lane,
            start: began.saturating_duration_since(self.began),
            length,
            counts,
        };
        self.events.lock().unwrap_or_else(PoisonError::into_inner).push(event);
    }

    /// Takes what has been noted so far.
    pub fn take(&self) -> Vec<TraceEvent> {
        std::mem::take(&mut self.events.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Writes a timeline as it comes, so that a long one takes no memory.
#[derive(Debug)]
pub struct TraceWriter<W: Write> {
    out: W,
    named: BTreeSet<Lane>,
}

impl<W: Write> TraceWriter<W> {
    /// Begins a trace.
    pub fn new(mut out: W) -> io::Result<Self> {
        let process =
            json!({ "name": "process_name", "ph": "M", "pid": 1, "args": { "name": "myriad" } });
        write!(out, "{{\"traceEvents\":[\n{process}")?;
        Ok(Self { out, named: BTreeSet::new() })
    }

    /// Adds what a tracer has noted since it was last asked.
    pub fn write(&mut self, tracer: &Tracer) -> io::Result<()> {
        let microseconds = |time: Duration| time.as_nanos() as f64 / 1000.0;
        for TraceEvent { category, name, lane, start, length, counts } in tracer.take() {
            if self.named.insert(lane) {
                let name = match lane {
                    Lane::Main => "main".into(),
                    Lane::Gpu => "GPU".into(),
                    Lane::Worker(worker) => format!("worker {worker}"),
                };
                let about = json!({ "name": "thread_name", "ph": "M", "pid": 1, "tid": lane.number(), "args": { "name": name } });
                write!(self.out, ",\n{about}")?;
            }
            let counts: Map<String, Value> =
                counts.into_iter().map(|(name, count)| (name, count.into())).collect();
            let mut event = json!({ "name": name, "cat": category, "ph": "C", "pid": 1, "tid": lane.number(), "ts": microseconds(start), "args": counts });
            if let Some(length) = length {
                (event["ph"], event["dur"]) = ("X".into(), microseconds(length).into());
            }
            write!(self.out, ",\n{event}")?;
        }
        Ok(())
    }

    /// Ends the trace.
    pub fn finish(mut self) -> io::Result<W> {
        self.out.write_all(b"\n]}\n")?;
        self.out.flush().map(|()| self.out)
    }
}
