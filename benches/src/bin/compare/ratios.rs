//! Times Myriad against each peer.
//!
//! A machine's speed drifts, so Myriad and one peer take turns at the same few ticks, and a ratio is
//! the median over those rounds. Only that pair is in memory.

use myriad_benches::{Contender, Peer, Threads, Workload};

use crate::arguments::Arguments;
use crate::{Result, median, print_header, print_row};

/// Seconds per tick.
struct Round {
    myriad: f64,
    peer: f64,
}

struct Duel {
    peer: Peer,
    rounds: Vec<Round>,
}

impl Duel {
    fn run(workload: &Workload, peer: Peer, rounds: u32, threads: &Threads) -> Result<Self> {
        let mut myriad = workload.start(Contender::Myriad, threads)?;
        let mut rival = workload.start(Contender::Peer(peer), threads)?;
        let ticks = workload.ticks_per_round;
        let round = |_| Round {
            myriad: myriad.time(ticks).as_secs_f64() / f64::from(ticks),
            peer: rival.time(ticks).as_secs_f64() / f64::from(ticks),
        };
        Ok(Self { peer, rounds: (0..rounds).map(round).collect() })
    }

    fn peer_seconds(&self) -> f64 {
        median(self.rounds.iter().map(|round| round.peer))
    }

    /// How many times as fast as the peer Myriad is.
    fn ratio(&self) -> f64 {
        median(self.rounds.iter().map(|round| round.peer / round.myriad))
    }
}

pub fn print_table(arguments: &Arguments, threads: &Threads) -> Result<()> {
    println!("Milliseconds per tick ({}).", threads.runtime.description());
    println!("A ratio is the median over paired rounds; above 1, Myriad is faster.\n");
    let mut titles = vec!["Work"];
    titles.extend(Contender::all().map(Contender::name));
    titles.extend(["To the fastest ECS", "To plain Rust", "Target", "Met"]);
    print_header(&titles);
    for workload in &arguments.workloads {
        print_row(&row(workload, arguments.rounds(workload), threads)?);
    }
    Ok(())
}

fn row(workload: &Workload, rounds: u32, threads: &Threads) -> Result<Vec<String>> {
    let duels = Peer::ALL.into_iter().map(|peer| Duel::run(workload, peer, rounds, threads));
    let duels = duels.collect::<Result<Vec<_>>>()?;
    let (plain, ecss) = duels.split_last().expect("plain Rust is the last peer");
    let fastest = ecss.iter().min_by(|a, b| a.ratio().total_cmp(&b.ratio())).expect("an ECS");
    let seconds = median(duels.iter().flat_map(|duel| &duel.rounds).map(|round| round.myriad));

    let mut own_time = milliseconds(seconds);
    let mut target = format!("{}x", workload.ecs_target);
    let mut met = fastest.ratio() >= workload.ecs_target;
    if let Some(least) = workload.plain_target {
        target += &format!(", and {least}x plain Rust");
        met &= plain.ratio() >= least;
    }
    if let Some(streaming) = workload.streaming {
        let copied = threads.runtime.copy_bandwidth()?;
        let share = f64::from(workload.size) * streaming.bytes_per_entity as f64 / seconds / copied;
        own_time += &format!(" ({:.0}% of {:.1} GB/s)", 100.0 * share, copied / 1e9);
        target += &format!(", and {:.0}% of a copy's bandwidth", 100.0 * streaming.target);
        met &= share >= streaming.target;
    }

    let mut cells = vec![workload.name.into(), own_time];
    cells.extend(duels.iter().map(|duel| milliseconds(duel.peer_seconds())));
    cells.extend([
        format!("{:.2}x ({})", fastest.ratio(), Contender::Peer(fastest.peer).name()),
        format!("{:.2}x", plain.ratio()),
        target,
        if met { "yes" } else { "no" }.into(),
    ]);
    Ok(cells)
}

fn milliseconds(seconds: f64) -> String {
    format!("{:.*}", if seconds < 0.01 { 2 } else { 1 }, 1e3 * seconds)
}
