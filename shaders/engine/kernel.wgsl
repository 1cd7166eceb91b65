// Runs a model's kernel on each row. The executor writes `run_rows`, which takes `here` through the
// thread's rows, and `open_rows` and `close_rows`, in which the whole workgroup hands on what its
// rows mark and sum.

var<private> here: Place;
// A row goes on after its fault, but no longer writes outside itself.
var<private> faulted: bool;

// Some drivers give a thread a fixed number of iterations, and then silently leave every loop after
// one. This loop, which no compiler can shorten, shows whether that has happened.
fn check_loops() {
    var word = 1u;
    for (var turn = 0u; turn < args.canary_turns; turn++) { word = word * 3u + turn; }
    if here.exists && word != args.canary_result { set_world_field(LOOP_CUT, here.world, 1u); }
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let start = first_place(args.table, group, lane);
    here = start;
    open_tally(lane);
    open_rows(lane);
    if here.exists { run_rows(); }
    here = start;
    if HAS_LOOPS { check_loops(); }
    if faulted {
        set_world_field(FAULTED, here.world, 1u);
        halt(here.world);
    }
    close_tally(lane);
    close_rows(lane);
}
