//! Any bytes are either refused, or are worlds that the CPU and the reference run to one result.
//! Under `cfg(fuzzing)` the reader ignores checksums and digests, so mutations reach what lies behind.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use myriad::{Device, Model, Options, Runtime, Snapshot};

const MEMORY_LIMIT: u64 = 4 << 20;
/// Compiling a model takes far longer than reading, so only one input in so many leads to that.
const COMPILES_EVERY: usize = 32;

static POND: LazyLock<Model> = LazyLock::new(|| {
    Model::load(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/models/pond")).unwrap()
});
static RUNTIMES: LazyLock<[Runtime; 2]> = LazyLock::new(|| {
    let options = Options { threads: Some(1), ..Options::default() };
    [Device::Cpu, Device::Reference]
        .map(|device| Runtime::open(&Options { device, ..options.clone() }).unwrap())
});

fuzz_target!(|bytes: &[u8]| {
    let Ok(snapshot) = Snapshot::from_bytes(bytes, MEMORY_LIMIT) else { return };
    let mut again = Vec::new();
    snapshot.write_to(&mut again).unwrap();
    let again = Snapshot::from_bytes(&again, u64::MAX).unwrap();
    assert!(again.worlds.iter().zip(&snapshot.worlds).all(|(a, b)| a.state == b.state));

    if bytes.iter().map(|byte| usize::from(*byte)).sum::<usize>().is_multiple_of(COMPILES_EVERY) {
        assert_eq!(snapshot.diff(&again).unwrap(), []);
        let _ = snapshot.migrate(&POND, &[]).map(|(migrated, _)| migrated.diff(&snapshot));
    }
    // A count of founders only sizes an index, but a vast one would be all that the fuzzer does.
    let is_vast = |(name, value): (&str, String)| name == "fish" && value.len() > 4;
    if snapshot.states(&POND).is_ok()
        && !snapshot.worlds.iter().any(|own| own.start.parameters.entries().any(is_vast))
    {
        let [cpu, reference] = RUNTIMES.each_ref().map(|runtime| {
            let mut simulation = runtime.resume_model(&POND, &snapshot)?;
            simulation.step(2)?;
            simulation.snapshot()?.states(&POND).unwrap();
            simulation.digests()
        });
        assert_eq!(cpu.map_err(|error| error.code()), reference.map_err(|error| error.code()));
    }
});
