//! The GPU executor's passes, and the parts that they share. None is a whole module except
//! [`COPY`], [`RELOCATE`] and [`WITNESS`]: the executor joins them under a header that it generates.

macro_rules! parts {
    ($($constant:ident = $file:literal,)*) => {$(
        #[doc = concat!("`engine/", $file, ".wgsl`.")]
        pub const $constant: &str = include_str!(concat!("../engine/", $file, ".wgsl"));
    )*};
}

parts! {
    BALLOT = "ballot",
    BARRIER_BIRTHS = "barrier_births",
    BARRIER_HOLES = "barrier_holes",
    BARRIER_PLAN = "barrier_plan",
    BARRIER_TAIL = "barrier_tail",
    COMMON = "common",
    COPY = "copy",
    GATE = "gate",
    INDEX = "index",
    INDEX_CLEAR = "index_clear",
    INDEX_COUNT = "index_count",
    INDEX_LINK = "index_link",
    INDEX_RANK = "index_rank",
    JOIN = "join",
    JOIN_ANSWER = "join_answer",
    JOIN_LINK = "join_link",
    JOIN_MARK = "join_mark",
    JOIN_SIFT = "join_sift",
    KERNEL = "kernel",
    LOG = "log",
    MARKED_ROWS = "marked_rows",
    MARKS = "marks",
    PUBLISH_COPY = "publish_copy",
    PUBLISH_PLAN = "publish_plan",
    QUEUE_COUNT = "queue_count",
    QUEUE_TAKE = "queue_take",
    READINGS = "readings",
    REDUCE = "reduce",
    RELOCATE = "relocate",
    REPEAT = "repeat",
    RESERVE = "reserve",
    RESIZE = "resize",
    RUNNING = "running",
    RUNNING_BLOCKS = "running_blocks",
    RUNNING_ROWS = "running_rows",
    RUNNING_TOTALS = "running_totals",
    SCAN = "scan",
    SCAN_BLOCKS = "scan_blocks",
    SCAN_TOTALS = "scan_totals",
    SEARCH_LINK = "search_link",
    SEARCH_TREE = "search_tree",
    SORT = "sort",
    SORT_COUNT = "sort_count",
    SORT_GATHER = "sort_gather",
    SORT_PLACE = "sort_place",
    STRICT = "strict",
    TALLY = "tally",
    THREADS = "threads",
    TREE = "tree",
    WITNESS = "witness",
}
