//! What the tests of Myriad's contracts share: every device, and checks that they agree.

use std::io::Write;
use std::sync::LazyLock;

use myriad::{Code, Device, Error, Model, Options, Runtime, Simulation, Start};

static DEVICES: LazyLock<Vec<Runtime>> = LazyLock::new(|| open_all(&Options::default()));

/// Opens a device. Without a Vulkan driver the GPU is skipped, loudly; in CI that is a failure.
pub fn open(options: &Options) -> Option<Runtime> {
    // A GPU that failed would otherwise pass its tests on the CPU.
    match Runtime::open(&Options {
        stays_on_device: true,
        stewards: myriad_ecology::STEWARDS,
        ..options.clone()
    }) {
        Ok(runtime) => {
            assert_eq!(runtime.device(), options.device, "{:?}", runtime.notices());
            Some(runtime)
        }
        Err(error) if error.code() == Code::NoGpu && std::env::var_os("CI").is_none() => {
            // The test harness hides `eprintln!` from a test that passes.
            writeln!(std::io::stderr(), "\n*** SKIPPED ON THE GPU: {error} ***\n")
                .expect("stderr is open");
            None
        }
        Err(error) => panic!("{error:?}"),
    }
}

/// A GPU of the test's own, which may be replaced.
pub fn own_gpu(options: Options) -> Option<Runtime> {
    let has_gpu = devices().iter().any(|runtime| runtime.device() == Device::Gpu);
    has_gpu.then(|| {
        Runtime::open(&Options {
            device: Device::Gpu,
            stewards: myriad_ecology::STEWARDS,
            ..options
        })
        .unwrap()
    })
}

/// The reference, the CPU and the GPU, with these options.
pub fn open_all(options: &Options) -> Vec<Runtime> {
    let devices = [Device::Reference, Device::Cpu, Device::Gpu];
    devices.into_iter().filter_map(|device| open(&Options { device, ..options.clone() })).collect()
}

/// The reference, the CPU and the GPU.
pub fn devices() -> &'static [Runtime] {
    &DEVICES
}

/// The CPU and the GPU, for work that would take the reference too long.
pub fn fast_devices() -> &'static [Runtime] {
    &DEVICES[1..]
}

/// The reference.
pub fn reference() -> &'static Runtime {
    &DEVICES[0]
}

/// The CPU.
pub fn cpu() -> &'static Runtime {
    &DEVICES[1]
}

/// A model from its two texts.
#[track_caller]
pub fn model(manifest: &str, code: &str) -> Model {
    Model::from_text(manifest, code).unwrap()
}

/// A world with some parameters changed.
pub fn start_with(model: &Model, seed: u64, settings: &[(&str, f64)]) -> Start {
    let mut start = model.start(seed);
    settings.iter().for_each(|(name, value)| start.parameters.set(name, value).unwrap());
    start
}

/// Runs worlds on one device.
#[track_caller]
pub fn run_on(runtime: &Runtime, model: &Model, starts: &[Start], ticks: u32) -> Simulation {
    let mut simulation = runtime.start(model, starts.to_vec()).unwrap();
    simulation.step(ticks).unwrap();
    simulation
}

/// Runs worlds on each of `runtimes`, checks that digests and metrics agree, and returns one run.
#[track_caller]
pub fn agree(runtimes: &[Runtime], model: &Model, starts: &[Start], ticks: u32) -> Simulation {
    let outcome = |simulation: &mut Simulation| {
        (simulation.digests().unwrap(), simulation.measure().unwrap().worlds)
    };
    let mut first = run_on(&runtimes[0], model, starts, ticks);
    let expected = outcome(&mut first);
    // Whatever state a test leaves, a resume must accept it.
    first.snapshot().unwrap().states(model).unwrap();
    for runtime in &runtimes[1..] {
        assert_eq!(
            outcome(&mut run_on(runtime, model, starts, ticks)),
            expected,
            "on {}",
            runtime.device()
        );
    }
    first
}

/// Runs seed 1 on every device, checks that they agree, and returns one run.
#[track_caller]
pub fn run(model: &Model, ticks: u32) -> Simulation {
    agree(devices(), model, &[model.start(1)], ticks)
}

/// The error that seed 1 ends in, which must be the same on every device.
#[track_caller]
pub fn fails(model: &Model, ticks: u32) -> Error {
    let failure = |runtime: &Runtime| {
        runtime
            .start(model, [model.start(1)])
            .and_then(|mut simulation| simulation.step(ticks))
            .unwrap_err()
    };
    let expected = failure(reference());
    for runtime in fast_devices() {
        assert_eq!(
            format!("{:?}", failure(runtime)),
            format!("{expected:?}"),
            "on {}",
            runtime.device()
        );
    }
    expected
}

/// The first world's value of a metric.
#[track_caller]
pub fn metric(simulation: &mut Simulation, name: &str) -> f64 {
    simulation.measure().unwrap().get(0, name).expect("the metric has a value")
}

/// The mean and the standard deviation of a sample.
pub fn moments(sample: &[f64]) -> (f64, f64) {
    let count = sample.len() as f64;
    let mean = sample.iter().sum::<f64>() / count;
    (mean, (sample.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt())
}

/// Checks that `hits` in `trials` is within four standard errors of `chance`.
#[track_caller]
pub fn assert_chance(hits: f64, trials: f64, chance: f64) {
    let error = (trials * chance * (1.0 - chance)).sqrt();
    assert!(
        (hits - trials * chance).abs() <= 4.0 * error,
        "{hits} in {trials} is not a chance of {chance}"
    );
}
