//! A copy that is made by exchanging two columns gives what the reference's copy gives.

mod common;

use common::models::compare;
use common::plans::{FIRST, config, pass, plan, rows, run, scramble, table};
use myriad_kernel::ir::{Binary, ColumnId, ColumnRef, Input, Op};
use myriad_world::Model;
use myriad_world::executor::{Books, State};
use myriad_world::plan::Step;
use proptest::prelude::*;

const COLUMNS: u32 = 4;

/// Each store's column and source, and whether it copies the source or gathers from it.
fn random_pass() -> impl Strategy<Value = Step> {
    let stores =
        prop::collection::btree_map(0..COLUMNS, (0..COLUMNS, prop::bool::weighted(0.7)), 1..3);
    stores.prop_map(|stores| {
        pass(FIRST, |builder| {
            let values = Vec::from_iter(stores.values().map(|(from, copies)| {
                let (column, row) = (ColumnId(*from), builder.emit(Op::Input(Input::Row)));
                if *copies || stores.contains_key(from) {
                    return builder.emit(Op::Load(column));
                }
                let half = builder.with_word(Binary::ShiftRight, row, 1);
                let other = builder
                    .emit(Op::Gather { source: ColumnRef { table: FIRST, column }, row: half });
                builder.binary(Binary::Add, other, row)
            }));
            for (column, value) in stores.keys().zip(values) {
                builder.emit(Op::Store { column: ColumnId(*column), value });
            }
        })
    })
}

proptest! {
    #![proptest_config(config(6))]

    #[test]
    fn any_copies_and_overwrites_match(tick in prop::collection::vec(random_pass(), 12), rows in rows()) {
        let column = |at: u32| Vec::from_iter((0..rows).map(|row| scramble(row * COLUMNS + at))).into();
        let books = Books { rows: vec![1, rows], ..Books::default() };
        let tables = vec![Vec::new(), (0..COLUMNS).map(column).collect()];
        let state = State { tick: 0, books, tables, free: Vec::new().into() };
        run(plan([table(false, COLUMNS as usize, 0)], Vec::new(), tick), vec![0; 5], &state, 3);
    }
}

#[test]
fn a_starting_view_survives_growth_and_unequal_worlds() {
    let manifest = r#"
        params = { founders = 1 }
        kinds.Thing = { components = ["Word"], count = "founders" }
        systems = [{ name = "copy" }, { name = "breed" }]
    "#;
    let code = "
        struct Params { founders: u32 }
        struct Word { bits: u32 }
        fn copy(word: ptr<function, Word>) { word.bits = Word_of(random_Thing()).bits * 3u + rand_below(99u); }
        fn breed(word: Word) { if word.bits % 2u == 0u { spawn_Thing(word); } }";
    let model = Model::from_text(manifest, code).unwrap();
    let worlds = [900.0, 1.0, 70.0, 900.0].map(|founders| [("founders", founders)]);
    compare(&model, &[&worlds[0]], 8);
    compare(&model, &worlds.each_ref().map(|world| &world[..]), 8);
}
