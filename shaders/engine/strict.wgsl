// The words here come from a uniform, so a driver cannot see through these functions, and so cannot
// fuse or reassociate the float operations on either side of one.

// A sum, because a GPU has more units that add than that do logic.
fn hide(word: u32) -> u32 { return word + args.zero; }
fn hide_apart(word: u32) -> u32 { return word + args.other_zero; }
fn flush(word: u32) -> u32 { return select(word, args.zero, (word & args.flush_mask) == 0u); }

fn mul_high(a: u32, b: u32) -> u32 {
    let low = (a & 0xffffu) * (b & 0xffffu);
    let middle = (a >> 16u) * (b & 0xffffu) + (low >> 16u);
    let other_middle = (a & 0xffffu) * (b >> 16u) + (middle & 0xffffu);
    return (a >> 16u) * (b >> 16u) + (middle >> 16u) + (other_middle >> 16u);
}
