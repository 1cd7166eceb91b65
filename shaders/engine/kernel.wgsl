// Runs a model's kernel on each row. The executor writes `run_row`, and `finish_rows`, in which the
// whole workgroup hands on what its rows have marked and summed.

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
    here = locate(args.table, thread_index(group, lane));
    open_tally(lane);
    if here.exists { run_row(); }
    if HAS_LOOPS { check_loops(); }
    if faulted {
        set_world_field(FAULTED, here.world, 1u);
        halt(here.world);
    }
    close_tally(lane);
    finish_rows(lane);
}
