//! Barriers and indexes give what the reference gives, from any state and with no room to spare.

mod common;

use common::plans::{FIRST, SECOND, config, pass, plan, rows, run, scramble, table};
use myriad_kernel::ir::{Binary, Bound, Builder, ColumnId, ColumnRef, Input, Op, QueueId, Value};
use myriad_world::executor::{Books, State};
use myriad_world::plan::{Barrier, Change, Index, NO_CELL, Plan, Queue, Ranking, Step};
use proptest::prelude::*;

/// Two kinds that die and breed at random, through every sort of queue. The first has a word of
/// state and a word of carried scratch, and the second has only ids. Constants 0 and 1 are their
/// chances of death in 256, and the others are the chance of each push to each queue.
fn turnover() -> Plan {
    let (word, scratch) = (ColumnId(2), ColumnId(3));
    let draw = |builder: &mut Builder, salt: u32| {
        let [slot, tick] =
            [Op::Load(ColumnId(0)), Op::Input(Input::Tick)].map(|op| builder.emit(op));
        let [slot, tick] = [(slot, 0x9e37_79b1), (tick, 0x7feb_352d)]
            .map(|(value, odd)| builder.with_word(Binary::Mul, value, odd));
        let sum = builder.binary(Binary::Xor, slot, tick);
        builder.with_word(Binary::Mul, sum, scramble(salt + 1) | 1)
    };
    let maybe = |builder: &mut Builder, chance: u32, salt: u32, effect: &dyn Fn(Value) -> Op| {
        let drawn = draw(builder, 8 * chance + salt);
        let byte = builder.with_word(Binary::ShiftRight, drawn, 24);
        let chance = builder.emit(Op::Input(Input::Constant(chance)));
        let lucky = builder.binary(Binary::Less, byte, chance);
        builder.when(lucky, |builder| builder.emit(effect(drawn)));
    };
    let push = |queue| move |word| Op::Push { queue: QueueId(queue), record: [word].into() };
    let first = pass(FIRST, |builder| {
        maybe(builder, 0, 0, &|_| Op::Despawn);
        maybe(builder, 2, 0, &push(0));
        for salt in 0..2 {
            maybe(builder, 3, salt, &push(1));
            maybe(builder, 3, salt + 2, &|_| Op::Push { queue: QueueId(2), record: [].into() });
        }
        let value = draw(builder, 99);
        builder.emit(Op::Store { column: scratch, value });
    });
    let second = pass(SECOND, |builder| {
        maybe(builder, 1, 0, &|_| Op::Despawn);
        (0..5).for_each(|salt| maybe(builder, 4, salt, &push(3)));
    });
    let change = |table, queues: &[u32], carried: &[ColumnId]| Change {
        table,
        has_deaths: true,
        queues: queues.iter().copied().map(QueueId).collect(),
        carried: carried.into(),
    };
    let changes = vec![change(FIRST, &[0, 1, 3], &[scratch]), change(SECOND, &[2], &[])];
    let show_scratch = pass(FIRST, |builder| {
        let [a, b] = [word, scratch].map(|column| builder.emit(Op::Load(column)));
        let value = builder.binary(Binary::Add, a, b);
        builder.emit(Op::Store { column: word, value });
    });
    let queues = [
        (FIRST, 1, Bound::AtMost(1)),
        (FIRST, 1, Bound::AtMost(2)),
        (FIRST, 0, Bound::AtMost(2)),
        (SECOND, 1, Bound::Counted),
    ];
    plan(
        [table(true, 3, 1), table(true, 2, 0)],
        queues.map(|(source, words, bound)| Queue { source, words, bound }).into(),
        vec![first, second, Step::Barrier(Barrier { changes }), show_scratch],
    )
}

/// A population in which a third of the slots are at or next to their last generation.
fn population(rows: [u32; 2], free: u32) -> State<'static> {
    let generation = |slot: u32| [u32::MAX, u32::MAX - 1, 1, 2, 3, 4][scramble(slot) as usize % 6];
    let ids = |slots: std::ops::Range<u32>| {
        vec![slots.clone().collect(), slots.map(generation).collect()]
    };
    let alive = rows[0] + rows[1];
    let mut first = ids(0..rows[0]);
    first.push((0..rows[0]).map(scramble).collect());
    State {
        tick: 0,
        books: Books { rows: vec![1, rows[0], rows[1]], slots: alive + free, free },
        tables: vec![Vec::new(), first, ids(rows[0]..alive)],
        free: (alive..alive + free).map(|slot| [slot, generation(slot)]).collect(),
    }
}

/// Ranks members whose cells are given, in a grid of `cells`. The results end up as state.
fn index(cell_of: Vec<u32>, cells: u32, ranked: bool) {
    let ranking = ranked.then_some(Ranking { lot: ColumnId(3), rank: ColumnId(4), rival: None });
    let count = ColumnRef { table: SECOND, column: ColumnId(1) };
    let index = Step::Index(Index { members: FIRST, cell: ColumnId(2), count, ranking });
    let show_counts = pass(SECOND, |builder| {
        let value = builder.emit(Op::Load(count.column));
        builder.emit(Op::Store { column: ColumnId(0), value });
    });
    let rows = cell_of.len() as u32;
    let column = |word: fn(u32) -> u32| (0..rows).map(word).collect();
    let members =
        vec![column(|row| row), column(|_| 1), cell_of.into(), column(scramble), column(|_| 7)];
    let state = State {
        tick: 0,
        books: Books { rows: vec![1, rows, cells], slots: rows, free: 0 },
        tables: vec![Vec::new(), members, vec![vec![7; cells as usize].into()]],
        free: Vec::new().into(),
    };
    run(
        plan([table(true, 5, 0), table(false, 1, 1)], Vec::new(), vec![index, show_counts]),
        vec![0; 5],
        &state,
        2,
    );
}

fn chance() -> impl Strategy<Value = u32> {
    prop_oneof![Just(0), Just(256), 0..8u32, 0..256u32]
}

proptest! {
    #![proptest_config(config(96))]

    #[test]
    fn barriers_match(
        rows in [rows(), rows()],
        free in rows(),
        chances in proptest::array::uniform5(chance()),
    ) {
        run(turnover(), chances.into(), &population(rows, free), 3);
    }

    #[test]
    fn indexes_match(
        members in rows(),
        cells in prop_oneof![1..40u32, 1..3000u32, 16_000..70_000u32],
        crowded in chance(),
        outside in 0..64u32,
        ranked in proptest::bool::weighted(0.8),
        seed: u32,
    ) {
        let draws = |row: u32| (scramble(row ^ seed) >> 24, scramble(scramble(row) ^ seed) >> 8);
        let cell = |row: u32| match draws(row) {
            (draw, _) if draw < outside => NO_CELL,
            (draw, place) if draw < crowded => cells - 1 - place % cells.min(9),
            (_, place) => place % cells,
        };
        index((0..members).map(cell).collect(), cells, ranked);
    }
}

#[test]
fn large_barriers_match_and_retire_slots() {
    for chances in [[200, 30, 10, 5, 5], [130, 250, 256, 60, 120]] {
        let receipts = run(turnover(), chances.into(), &population([150_000, 70_001], 40_000), 2);
        assert!(receipts.iter().all(|receipt| receipt.retired > 0 && receipt.births > 0));
    }
}

#[test]
fn a_million_members_of_one_cell_are_ranked() {
    index(vec![77; 1_000_000], 100, true);
}

#[test]
fn a_large_sparse_index_matches() {
    index((0..300_000).map(|row| scramble(row) % 2_100_003).collect(), 2_100_003, true);
}
