//! The GPU executor's passes, and the parts that they share. None is a whole module except
//! [`COPY`]: the executor joins them under a header that it generates.

macro_rules! parts {
    ($($constant:ident = $file:literal,)*) => {$(
        #[doc = concat!("`engine/", $file, ".wgsl`.")]
        pub const $constant: &str = include_str!(concat!("../engine/", $file, ".wgsl"));
    )*};
}

parts! {
    BALLOT = "ballot",
    BARRIER = "barrier",
    BARRIER_BIRTHS = "barrier_births",
    BARRIER_HOLES = "barrier_holes",
    BARRIER_PLAN = "barrier_plan",
    BARRIER_TAIL = "barrier_tail",
    COMMON = "common",
    COPY = "copy",
    INDEX_CLEAR = "index_clear",
    INDEX_LINK = "index_link",
    INDEX_RANK = "index_rank",
    KERNEL = "kernel",
    LOG = "log",
    READINGS = "readings",
    REDUCE = "reduce",
    RESERVE = "reserve",
    SCAN = "scan",
    SCAN_BLOCKS = "scan_blocks",
    SCAN_TOTALS = "scan_totals",
    STRICT = "strict",
    TREE = "tree",
}
