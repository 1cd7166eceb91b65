//! Sorts, scans, events, loops and stopping give what the reference gives, with no room to spare.

mod common;

use std::borrow::Cow;

use common::plans::{FIRST, SECOND, config, pass, plan, rows, run, scramble, table};
use myriad_kernel::ir::{
    Binary, Bound, Builder, ColumnId, ColumnRef, Combine, Input, Op, QueueId, TableId, Value,
};
use myriad_world::executor::{Books, State};
use myriad_world::plan::{
    Index, Output, Queue, Reduction, Repeat, Resize, Scan, Size, Sort, SortSource, Step, Table,
    WORLD_TABLE,
};
use proptest::prelude::*;

fn derived(columns: usize) -> Table {
    Table { is_derived: true, ..table(false, 0, columns) }
}

fn at(table: TableId, column: u32) -> ColumnRef {
    ColumnRef { table, column: ColumnId(column) }
}

fn load(builder: &mut Builder, column: u32) -> Value {
    builder.emit(Op::Load(ColumnId(column)))
}

fn store(builder: &mut Builder, column: u32, value: Value) {
    builder.emit(Op::Store { column: ColumnId(column), value });
}

fn entities(words: impl IntoIterator<Item = Vec<u32>>, rows: usize) -> Vec<Cow<'static, [u32]>> {
    let ids = [(0..rows as u32).collect(), vec![1; rows]];
    ids.into_iter().chain(words).map(Cow::from).collect()
}

fn state(tables: Vec<Vec<Cow<'static, [u32]>>>) -> State<'static> {
    let mut rows: Vec<u32> =
        tables.iter().map(|table| table.first().map_or(0, |column| column.len() as u32)).collect();
    rows[WORLD_TABLE.index()] = 1;
    let books = Books { slots: rows[1..].iter().sum(), rows, free: 0 };
    State { tick: 0, books, tables, free: Vec::new().into() }
}

/// Sorts the first kind, and with `several` also the second and the first again. The starts are
/// state, and the sorted rows are published.
fn sort(keys: [Vec<u32>; 2], buckets: u32, shift: u32, several: bool) {
    let (starts, sorted) = (TableId(3), TableId(4));
    let source = |table, key, columns: [u32; 2]| SortSource {
        table,
        key: ColumnId(key),
        columns: columns.map(ColumnId).into(),
    };
    let mut sources =
        vec![source(FIRST, 2, [0, 3]), source(SECOND, 2, [1, 0]), source(FIRST, 3, [2, 0])];
    sources.truncate(if several { 3 } else { 1 });
    let size = Size::Rows(sources.iter().map(|source| source.table).collect());
    let columns = vec![ColumnId(1), ColumnId(0)];
    let tick = vec![
        Step::Resize(Resize { table: sorted, size }),
        Step::Sort(Sort {
            needed_every: 1,
            sources,
            target: sorted,
            columns,
            starts: at(starts, 0),
            shift: Some(1),
        }),
        pass(sorted, |builder| {
            let record = [0, 1].map(|column| load(builder, column)).into();
            builder.emit(Op::Push { queue: QueueId(0), record });
        }),
        Step::Publish(QueueId(0)),
    ];
    let tables = [table(true, 4, 0), table(true, 4, 0), table(false, 1, 0), derived(2)];
    let queue = Queue { source: sorted, words: 2, bound: Bound::AtMost(1) };
    let sorted_rows = if several { 2 * keys[0].len() + keys[1].len() } else { keys[0].len() };
    let [first, second] = keys.map(|keys| {
        let (rows, reversed) = (keys.len(), keys.iter().rev().copied().collect());
        entities([keys, reversed], rows)
    });
    let old_starts = vec![vec![7; buckets as usize + 1].into()];
    let state = state(vec![Vec::new(), first, second, old_starts, Vec::new()]);
    let receipts = run(plan(tables, vec![queue], tick), vec![0, shift, 0, 0, 0], &state, 1);
    assert_eq!(receipts[0].births as usize, sorted_rows);
}

/// Sums `terms`, and the counts of an index of them.
fn scan(terms: Vec<u32>, cells: u32) {
    let scan = |table, [terms, low, high]: [u32; 3]| {
        let [terms, low, high] = [terms, low, high].map(ColumnId);
        Step::Scan(Scan { table, terms, low, high })
    };
    let index = Index { members: FIRST, cell: ColumnId(4), count: at(SECOND, 2), ranking: None };
    let tick = vec![Step::Index(index), scan(SECOND, [2, 0, 1]), scan(FIRST, [2, 2, 3])];
    let (rows, cell_of) = (terms.len(), terms.iter().map(|term| term % cells).collect());
    let first = entities([terms, vec![7; rows], cell_of], rows);
    let state = state(vec![Vec::new(), first, vec![vec![7; cells as usize].into(); 2]]);
    run(plan([table(true, 5, 0), table(false, 2, 1)], Vec::new(), tick), vec![0; 5], &state, 2);
}

/// Each tick halves the entities' words until the largest is below a limit, with an event for each
/// odd one, and then refills them through a table of slots. The world stops after `last` ticks.
fn rounds(words: Vec<u32>, last: u32) -> usize {
    let (stop, largest, again, by_slot) = (0, 1, 2, SECOND);
    let halve = pass(FIRST, |builder| {
        let word = load(builder, 2);
        let bit = builder.with_word(Binary::And, word, 1);
        let is_odd = builder.word_to_bool(bit);
        let rows = builder.emit(Op::Input(Input::Rows(by_slot)));
        builder.when(is_odd, |builder| {
            builder.emit(Op::Push { queue: QueueId(0), record: [word, rows].into() })
        });
        let half = builder.with_word(Binary::ShiftRight, word, 1);
        store(builder, 2, half);
    });
    let mut find_largest = pass(FIRST, |builder| {
        let value = load(builder, 2);
        builder.emit(Op::Output { slot: 0, value });
    });
    if let Step::Pass(pass) = &mut find_largest {
        pass.outputs.push(Output { reduction: Reduction::MaxWord, column: ColumnId(largest) });
    }
    let decide = pass(WORLD_TABLE, |builder| {
        let largest = load(builder, largest);
        let excess = builder.with_word(Binary::ShiftRight, largest, 28);
        store(builder, again, excess);
        let [tick, last] = [Input::Tick, Input::Constant(0)].map(|at| builder.emit(Op::Input(at)));
        let finished = builder.with_word(Binary::Add, tick, 1);
        let is_last = builder.binary(Binary::Equal, finished, last);
        let is_last = builder.bool_to_word(is_last);
        store(builder, stop, is_last);
    });
    let clear = pass(by_slot, |builder| {
        let largest = builder.emit(Op::Input(Input::World(ColumnId(largest))));
        store(builder, 0, largest);
    });
    let deposit = pass(FIRST, |builder| {
        let (slot, value) = (load(builder, 0), load(builder, 2));
        let row = builder.with_word(Binary::ShiftRight, slot, 1);
        builder.emit(Op::Scatter { combine: Combine::Add, target: at(by_slot, 0), row, value });
    });
    let refill = pass(FIRST, |builder| {
        let row = load(builder, 0);
        let word = builder.emit(Op::Gather { source: at(by_slot, 0), row });
        let word = builder.with_word(Binary::Mul, word, 0x9e37_79b1);
        store(builder, 2, word);
    });
    let tick = vec![
        Step::Resize(Resize { table: by_slot, size: Size::Slots }),
        halve,
        Step::Publish(QueueId(0)),
        find_largest,
        decide,
        Step::Repeat(Repeat { length: 4, again: ColumnId(again) }),
        clear,
        deposit,
        refill,
    ];
    let queue = Queue { source: FIRST, words: 2, bound: Bound::AtMost(1) };
    let mut plan = plan([table(true, 3, 0), derived(1)], vec![queue], tick);
    plan.tables[WORLD_TABLE.index()] = table(false, 1, 2);
    (plan.stop, plan.readings) = (Some(ColumnId(stop)), vec![ColumnId(largest)]);
    let rows = words.len();
    let state = state(vec![vec![vec![0].into()], entities([words], rows), Vec::new()]);
    let receipts = run(plan, vec![last, 0, 0, 0, 0], &state, 4);
    receipts.iter().skip(1).step_by(2).filter(|repeat| repeat.rows == 0).count()
}

proptest! {
    #![proptest_config(config(64))]

    #[test]
    fn sorts_match(
        rows in [rows(), rows()],
        buckets in prop_oneof![1..4u32, 1..300u32, 16_000..65_000u32],
        shift in prop_oneof![Just(0), 0..=16u32],
        several: bool,
        seed: u32,
    ) {
        let key = |row: u32| (scramble(row ^ seed) >> 2) % (buckets << shift);
        sort(rows.map(|rows| (rows..2 * rows).map(key).collect()), buckets, shift, several);
    }

    #[test]
    fn scans_match(rows in rows(), cells in prop_oneof![1..12u32, 1..3000u32], seed: u32) {
        scan((0..rows).map(|row| scramble(row ^ seed)).collect(), cells);
    }

    #[test]
    fn loops_and_events_match_until_the_world_stops(rows in rows(), last in 1..6u32, seed: u32) {
        let ticks = rounds((0..rows).map(|row| scramble(row ^ seed)).collect(), last);
        prop_assert_eq!(ticks, last.min(4) as usize);
    }
}

#[test]
fn large_sorts_match() {
    let keys = |rows: u32, key: fn(u32) -> u32| [(0..rows).map(key).collect(), Vec::new()];
    sort(keys(300_000, |row| row / 8 + scramble(row) % 3), 37_503, 0, false);
    sort(keys(100_000, scramble), 1 << 16, 16, true);
    // More buckets than stay in the cache: nearly in order, and then in none.
    sort(keys(100_000, |row| 3 * row + scramble(row) % 700), 300_700, 0, false);
    sort(keys(100_000, |row| scramble(row) % 150_000), 150_000, 0, false);
    sort(keys(1_000_000, |_| 77), 100, 0, false);
}

#[test]
fn a_large_scan_matches() {
    scan((0..200_000).map(scramble).collect(), 70_000);
}
