//! Times snapshots beside hecs's serialisation, and checkpoints against the run that they guard.

mod peer;

use std::error::Error;
use std::fs::{self, File};
use std::io::{BufReader, BufWriter};
use std::path::Path;
use std::time::{Duration, Instant};

use myriad::{Device, Model, ModelCompiler, Runtime, Simulation, Snapshot, SourceFile};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str =
    "Usage: cargo run --release --bin saving -- <speed [FOLDER]|checkpoints|memory|reload>";
const ENTITIES: u32 = 10_000_000;
const ROUNDS: usize = 5;
const PEER_BUFFER_BYTES: usize = 1 << 18;
const LONG_RUN: Duration = Duration::from_secs(30);

fn main() -> Result<()> {
    let (runtime, mut words) = (Runtime::open(&Device::Cpu.into())?, std::env::args().skip(1));
    println!("On {} ({}).\n", runtime.device(), runtime.description());
    match words.next().as_deref() {
        Some("speed") => speed(&runtime, &words.next().map_or_else(std::env::temp_dir, Into::into)),
        Some("checkpoints") => checkpoints(&runtime),
        Some("memory") => memory(&runtime),
        Some("reload") => reload(&runtime),
        _ => Err(USAGE.into()),
    }
}

/// One of the benchmarks' models, or else a bundled one.
fn start(runtime: &Runtime, name: &str, settings: &str) -> Result<Simulation> {
    let local = Path::new(env!("CARGO_MANIFEST_DIR")).join("models").join(name);
    let model = Model::load(if local.is_dir() { &local } else { Path::new(name) })?;
    let mut start = model.start(1);
    settings.split_whitespace().try_for_each(|setting| start.parameters.assign(setting))?;
    Ok(runtime.start(&model, [start])?)
}

/// The median seconds of each of two, which take turns. What they return is dropped off the clock.
fn race<A, B>(
    mut ours: impl FnMut() -> Result<A>,
    mut theirs: impl FnMut() -> Result<B>,
) -> Result<[f64; 2]> {
    fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
        let began = Instant::now();
        work().map(|_kept| began.elapsed().as_secs_f64())
    }
    let mut seconds = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        seconds[0].push(timed(&mut ours)?);
        seconds[1].push(timed(&mut theirs)?);
    }
    Ok(seconds.map(|mut own| *own.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1))
}

fn speed(runtime: &Runtime, folder: &Path) -> Result<()> {
    let folder = tempfile::tempdir_in(folder)?;
    let [ours, theirs] = ["myriad", "hecs"].map(|name| folder.path().join(name));
    println!("| State | Work | Myriad, MB/s | hecs, MB/s | Ratio |\n|---|---|---|---|---|");
    for name in ["compute", "turnover"] {
        let mut simulation = start(runtime, name, &format!("entities={ENTITIES}"))?;
        simulation.step(20)?;
        let (snapshot, mut world) = (simulation.snapshot()?, hecs::World::new());
        let columns = &snapshot.worlds[0].state.tables[1];
        let row = |row| (std::array::from_fn::<_, 4, _>(|word| columns[2 + word][row]),);
        world.spawn_batch((0..columns[0].len()).map(row));
        let megabytes = (4 * columns.len() * columns[0].len()) as f64 / 1e6;
        drop(snapshot);
        let print = |work: &str, [ours, theirs]: [f64; 2]| {
            let [a, b] = [ours, theirs].map(|seconds| megabytes / seconds);
            println!("| `{name}` | {work} | {a:.0} | {b:.0} | {:.2}x |", theirs / ours);
        };

        let save_peer = || {
            let mut file = BufWriter::with_capacity(PEER_BUFFER_BYTES, File::create(&theirs)?);
            peer::write(&world, &mut file)?;
            Ok(file.into_inner()?.sync_all()?)
        };
        print("Save to disk", race(|| Ok(simulation.save(&ours)?), save_peer)?);
        let load_peer =
            || Ok(peer::read(BufReader::with_capacity(PEER_BUFFER_BYTES, File::open(&theirs)?))?);
        print(
            "Restore from a cached file",
            race(|| Ok(runtime.resume(&runtime.load(&ours)?)?), load_peer)?,
        );

        let [mut our_bytes, mut their_bytes] = [fs::read(&ours)?, fs::read(&theirs)?];
        let write = || simulation.write_to(&mut our_bytes[..]).map_err(Into::into);
        print("Write to memory", race(write, || Ok(peer::write(&world, &mut their_bytes[..])?))?);
        let read = || Ok(runtime.resume(&Snapshot::from_bytes(&our_bytes, u64::MAX)?)?);
        print("Restore from memory", race(read, || Ok(peer::from_bytes(&their_bytes)?))?);
        let [a, b] = [our_bytes, their_bytes].map(|bytes| bytes.len() as f64 / 1e6);
        println!("| `{name}` | MB in the file, of {megabytes:.0} | {a:.0} | {b:.0} | |");
    }
    Ok(())
}

fn checkpoints(runtime: &Runtime) -> Result<()> {
    println!("| Work | Ticks | Seconds | Of those, in checkpoints |\n|---|---|---|---|");
    let wolves = "size=1000 sheep=100000 wolves=50000";
    for (name, settings) in [("movement", "entities=16000000"), ("wolf-sheep", wolves)] {
        let (mut simulation, began) = (start(runtime, name, settings)?, Instant::now());
        while began.elapsed() < LONG_RUN {
            simulation.advance(1 << 20, false)?;
        }
        let (whole, ticks) = (began.elapsed(), simulation.tick());
        let share = 100.0 * simulation.checkpoint_time().div_duration_f64(whole);
        println!("| `{name}`, {settings} | {ticks} | {:.1} | {share:.2}% |", whole.as_secs_f64());
    }
    Ok(())
}

/// Linux only.
fn memory(runtime: &Runtime) -> Result<()> {
    println!("| Tick | Entities | Checkpoints | Resident |\n|---|---|---|---|");
    let mut simulation = start(runtime, "wolf-sheep", "")?;
    while simulation.tick() < 1_000_000 {
        simulation.step(100_000)?;
        let status = fs::read_to_string("/proc/self/status")?;
        let resident =
            status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap_or("unknown");
        let (tick, checkpoints) = (simulation.tick(), simulation.checkpoint_ticks().len());
        println!("| {tick} | {} | {checkpoints} | {} |", simulation.entities(0), resident.trim());
    }
    Ok(())
}

/// From the edited text to the end of the first tick under it. Each edit is new to every cache.
fn reload(runtime: &Runtime) -> Result<()> {
    let cases = [
        ("microbes", "founders=1000000", "params.upkeep"),
        ("wolf-sheep", "size=1000 sheep=100000 wolves=50000", "params.wolf_birth"),
        ("sugarscape", "", "params.regrowth"),
        ("flocking", "", "params.sight"),
    ];
    println!("| Model | Kernels compiled | Seconds |\n|---|---|---|");
    for (name, settings, place) in cases {
        let (mut simulation, mut compiler) =
            (start(runtime, name, settings)?, ModelCompiler::default());
        let files = simulation.model().files().clone();
        compiler.compile(files.clone())?;
        simulation.step(2)?;
        let (before, mut seconds) = (runtime.kernels_compiled(), Vec::new());
        for _ in 0..ROUNDS {
            let nanoseconds = std::time::UNIX_EPOCH.elapsed()?.subsec_nanos();
            let text =
                files.code[0].text().replace(place, &format!("({place} * 0.9{nanoseconds:09})"));
            let (mut edited, began) = (files.clone(), Instant::now());
            edited.code[0] = SourceFile::new("model.wgsl", &text);
            simulation.reload(&compiler.compile(edited)?)?;
            simulation.step(1)?;
            seconds.push(began.elapsed().as_secs_f64());
        }
        seconds.sort_by(f64::total_cmp);
        println!(
            "| `{name}` {settings} | {} | {:.2} |",
            (runtime.kernels_compiled() - before) / ROUNDS,
            seconds[ROUNDS / 2]
        );
    }
    Ok(())
}
