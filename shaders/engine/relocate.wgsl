// Copies part of an array from an old slab to a new one, where each world lies somewhere else.

struct Transfer {
    // The words of the array that each slab has, and where the first of them lies in it.
    source_first: u32,
    source_end: u32,
    source_offset: u32,
    destination_first: u32,
    destination_end: u32,
    destination_offset: u32,
    // From rows to words.
    shift: u32,
    threads_across: u32,
}

// Rows that move as one. They are in ascending order.
struct Run { old_row: u32, new_row: u32, rows: u32 }

@group(0) @binding(0) var<uniform> transfer: Transfer;
@group(0) @binding(1) var<storage, read> runs: array<Run>;
@group(0) @binding(2) var<storage, read> source: array<u32>;
@group(0) @binding(3) var<storage, read_write> destination: array<u32>;

fn run_with(row: u32) -> Run {
    var found = 0u;
    for (var stride = 1u << firstLeadingBit(arrayLength(&runs)); stride > 0u; stride >>= 1u) {
        if found + stride < arrayLength(&runs) && runs[found + stride].old_row <= row { found += stride; }
    }
    return runs[found];
}

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let number = thread.y * transfer.threads_across + thread.x;
    if number >= transfer.source_end - transfer.source_first { return; }
    let row = (transfer.source_first + number) << transfer.shift;
    let run = run_with(row);
    let word = (run.new_row + row - run.old_row) >> transfer.shift;
    if row - run.old_row < run.rows && transfer.destination_first <= word && word < transfer.destination_end {
        destination[transfer.destination_offset + word - transfer.destination_first] = source[transfer.source_offset + number];
    }
}
