// Running 64-bit totals that start afresh at each world's first row. A `Run` is the sum of some
// neighbouring rows since the last such start, and whether there is one among them.

struct Run { low: u32, high: u32, restarts: u32 }

var<workgroup> lane_runs: array<Run, LANES>;

fn join(earlier: Run, later: Run) -> Run {
    if later.restarts != 0u { return later; }
    let low = earlier.low + later.low;
    return Run(low, earlier.high + later.high + u32(low < later.low), earlier.restarts);
}

fn run_behind(lane: u32, distance: u32) -> Run {
    if lane < distance { return Run(); }
    return lane_runs[lane - distance];
}

fn widen(lane: u32, stride: u32) {
    workgroupBarrier();
    let behind = join(join(run_behind(lane, 3u * stride), run_behind(lane, 2u * stride)), run_behind(lane, stride));
    workgroupBarrier();
    lane_runs[lane] = join(behind, lane_runs[lane]);
}

// Extends each of the four neighbouring runs that a lane has back to `carry`, through the block.
fn run_through_block(lane: u32, carry: Run, own: array<Run, 4>) -> array<Run, 4> {
    lane_runs[lane] = join(join(own[0], own[1]), join(own[2], own[3]));
    widen(lane, 1u);
    widen(lane, 4u);
    widen(lane, 16u);
    widen(lane, 64u);
    workgroupBarrier();
    let first = join(join(carry, run_behind(lane, 1u)), own[0]);
    let second = join(first, own[1]);
    let third = join(second, own[2]);
    return array(first, second, third, join(third, own[3]));
}

fn row_run(at: u32) -> Run {
    let place = locate(args.table, at);
    if !place.exists { return Run(); }
    return Run(terms(at), 0u, u32(place.row == 0u));
}

fn row_runs(at: u32) -> array<Run, 4> { return array(row_run(at), row_run(at + 1u), row_run(at + 2u), row_run(at + 3u)); }

fn block_run(block: u32) -> Run {
    if block >= args.blocks { return Run(); }
    return Run(block_runs(3u * block), block_runs(3u * block + 1u), block_runs(3u * block + 2u));
}

fn set_block_run(block: u32, run: Run) {
    if block >= args.blocks { return; }
    set_block_runs(3u * block, run.low);
    set_block_runs(3u * block + 1u, run.high);
    set_block_runs(3u * block + 2u, run.restarts);
}
