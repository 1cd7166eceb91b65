//! How fast facts are appended, from drafting to the receipt, on one thread:
//! `cargo bench -p myriad-ledger`. Each figure is the median of three runs.

use std::time::Instant;

use myriad_ledger::{Draft, Fact, Key, Ledger, Result, Standing};

/// The subject of the n-th fact.
type Subjects = fn(u64) -> u64;

/// A bijection that scatters, so that each fact of a batch lands in a leaf of its own.
fn scattered(number: u64) -> u64 {
    let mixed = number.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9)
}

fn append(facts: u64, batch: u64, subjects: Subjects) -> Result<Ledger> {
    let key = Key::from_secret(b"benchmark");
    let (mut ledger, mut draft) = (Ledger::new("benchmark", key.actor())?, Draft::new());
    for first in (0..facts).step_by(batch as usize) {
        for number in first..facts.min(first + batch) {
            draft.assert(Fact::actual("parent", subjects(number), &number.to_le_bytes()));
        }
        let proposal = draft.seal()?;
        ledger.commit(&key.sign(ledger.terms(&first.to_string(), &proposal))?, &proposal)?;
    }
    assert_eq!(ledger.count("parent", Standing::Actual), facts);
    Ok(ledger)
}

/// Millions of facts a second.
fn rate(facts: u64, run: impl Fn() -> Result<Ledger>) -> Result<f64> {
    let mut seconds = [0.0; 3];
    for own in &mut seconds {
        let began = Instant::now();
        let _ledger = run()?;
        *own = began.elapsed().as_secs_f64();
    }
    seconds.sort_by(f64::total_cmp);
    Ok(facts as f64 / seconds[1] / 1e6)
}

fn main() -> Result<()> {
    const MILLION: u64 = 1_000_000;
    let ascending: (&str, Subjects) = ("ascending", |number| number);
    let scattered: (&str, Subjects) = ("scattered", scattered);
    println!("subjects       facts    batch  M facts/s");
    for ((name, subjects), facts, batch) in [
        (ascending, MILLION, 100),
        (ascending, MILLION, 10_000),
        (ascending, 4 * MILLION, 10_000),
        (ascending, 16 * MILLION, 10_000),
        (scattered, MILLION, 10_000),
        (scattered, MILLION, 100_000),
        (scattered, 4 * MILLION, 100_000),
        (ascending, MILLION / 10, 1),
    ] {
        let rate = rate(facts, || append(facts, batch, subjects))?;
        println!("{name}  {facts:>9}  {batch:>7}  {rate:>9.2}");
    }
    let bytes = append(4 * MILLION, 10_000, ascending.1)?.to_bytes();
    let rate = rate(4 * MILLION, || Ledger::from_bytes(&bytes))?;
    println!("reading and verifying {} bytes: {rate:.2} M facts/s", bytes.len());
    Ok(())
}
