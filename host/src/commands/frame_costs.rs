//! `myriad bench --frames`: what it costs to show a tick.

use std::time::{Duration, Instant};

use myriad::glam::vec2;
use myriad::{Device, Model, Result, Runtime, Simulation, Start};
use serde::Serialize;

use crate::arguments::MachineArguments;
use crate::picture::{Camera, Painter, Photographer, Stage};
use crate::{showing, terminal};

const FRAMES: usize = 21;
const BETWEEN_FRAMES: Duration = Duration::from_millis(16);
/// A model, its settings, and the zoom. Far into a large world, marks take the place of density.
const CASES: [(&str, &[&str], f32); 5] = [
    ("flocking", &["birds=10000", "size=750"], 1.0),
    ("flocking", &["birds=1000000", "size=7500"], 1.0),
    ("flocking", &["birds=1000000", "size=7500"], 10.0),
    ("circles", &["width=100"], 1.0),
    ("life", &["size=1024", "density=0.3"], 1.0),
];

/// Medians, for a picture of 1280 by 720.
#[derive(Serialize)]
struct Cost {
    model: &'static str,
    rows: usize,
    zoom: f32,
    shows_density: bool,
    copy_seconds: f64,
    draw_seconds: f64,
}

fn median_seconds(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut time = || Ok((Instant::now(), work()?).0.elapsed());
    let mut times = (0..FRAMES).map(|_| time()).collect::<Result<Vec<_>>>()?;
    Ok(times.select_nth_unstable(FRAMES / 2).1.as_secs_f64())
}

/// Frames of the first case, drawn while a large world runs on another thread.
#[derive(Serialize)]
struct Delay {
    tick_seconds: f64,
    median_draw_seconds: f64,
    slowest_draw_seconds: f64,
}

fn started(runtime: &Runtime, name: &str, settings: &[&str]) -> Result<Simulation> {
    let model = Model::load(name)?;
    let mut parameters = model.parameters();
    settings.iter().try_for_each(|setting| parameters.assign(setting))?;
    let mut simulation = runtime.start(&model, [Start { seed: 1, parameters }])?;
    simulation.step(1).map(|_| simulation)
}

fn delay(stage: &Stage, runtime: &Runtime, painter: &mut Painter) -> Result<Delay> {
    const TICKS: u32 = 5;
    let mut shown = started(runtime, CASES[0].0, CASES[0].1)?;
    let layers = shown.model().scene()?.layers;
    let frame = Photographer::new(stage, true).take(&mut shown, &layers)?;
    let lens = Camera::default().lens(&frame.bounds, vec2(1280.0, 720.0));
    let mut slow = started(runtime, "circles", &["width=100"])?;
    std::thread::scope(|scope| {
        let began = Instant::now();
        let ticks = scope.spawn(move || slow.step(TICKS).map(|_| began.elapsed() / TICKS));
        let mut times = Vec::new();
        while times.is_empty() || !ticks.is_finished() {
            let began = Instant::now();
            painter.draw(&frame, &lens).and_then(|_| stage.wait())?;
            times.push(began.elapsed().as_secs_f64());
            std::thread::sleep(BETWEEN_FRAMES);
        }
        times.sort_by(f64::total_cmp);
        let tick = ticks.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        Ok(Delay {
            tick_seconds: tick.as_secs_f64(),
            median_draw_seconds: times[times.len() / 2],
            slowest_draw_seconds: times[times.len() - 1],
        })
    })
}

pub fn print(machine: &MachineArguments, device: Device, as_json: bool) -> Result<()> {
    let (stage, runtime) = showing::open_stage(machine, device)?;
    let (mut painter, mut costs) = (Painter::new(&stage)?, Vec::new());
    for (name, settings, zoom) in CASES {
        let mut simulation = started(&runtime, name, settings)?;
        let layers = simulation.model().scene()?.layers;
        let mut photographer = Photographer::new(&stage, true);
        let copy_seconds = median_seconds(|| {
            photographer.take(&mut simulation, &layers).and_then(|_| stage.wait())
        })?;
        let frame = photographer.take(&mut simulation, &layers)?;
        let lens = Camera { zoom, ..Camera::default() }.lens(&frame.bounds, vec2(1280.0, 720.0));
        let draw_seconds =
            median_seconds(|| painter.draw(&frame, &lens).and_then(|_| stage.wait()))?;
        let (rows, shows_density) = (frame.layers[0].rows, frame.layers[0].is_dense(&lens));
        costs.push(Cost { model: name, rows, zoom, shows_density, copy_seconds, draw_seconds });
    }
    let delay = delay(&stage, &runtime, &mut painter)?;
    if as_json {
        return terminal::print_json([
            serde_json::json!({ "frames": costs, "beside_slow_ticks": delay }),
        ]);
    }
    let row = |own: &Cost| {
        let [copy, draw] =
            [own.copy_seconds, own.draw_seconds].map(|seconds| format!("{:.2}", 1e3 * seconds));
        let density = if own.shows_density { "yes" } else { "no" };
        vec![
            own.model.into(),
            own.rows.to_string(),
            own.zoom.to_string(),
            density.into(),
            copy,
            draw,
        ]
    };
    let heading =
        ["model", "rows", "zoom", "density", "copy, ms", "draw, ms"].map(String::from).into();
    let title =
        format!("systems on {}, drawn by {}", runtime.device(), stage.gpu.adapter.get_info().name);
    let [tick, median, slowest] =
        [delay.tick_seconds, delay.median_draw_seconds, delay.slowest_draw_seconds]
            .map(|own| 1e3 * own);
    let beside = format!(
        "beside ticks of {tick:.0} ms, the first draws in {median:.0} ms, and at worst {slowest:.0}"
    );
    let table =
        terminal::table(&Vec::from_iter([heading].into_iter().chain(costs.iter().map(row))));
    terminal::print([title].into_iter().chain(table).chain([beside]))
}
