// The second pass of a scan: one workgroup scans the blocks' totals in place. A turn of its loop
// covers a million items, which as marks are 33 million rows.
//
// A short array has this pass alone, on its own items. Its blocks then have nothing to add.

fn scan_totals(lane: u32) {
    var carry = 0u;
    for (var start = 0u; start < args.length; start += SCAN_BLOCK) {
        carry += scan_block(start + 4u * lane, lane, carry);
        if args.is_alone != 0u && lane == 0u { set_blocks(start / SCAN_BLOCK, 0u); }
        workgroupBarrier();
    }
}
