//! Writes the Rust source of a plan's library. Only numbers from the model reach it.

mod function;
mod landing;
mod ordinary;
mod queues;
mod reads;
mod relay;
mod search;
mod shortlist;
mod stages;
mod stencil;
mod sums;
mod sweep;
mod wide;

use std::collections::BTreeSet;
use std::mem::take;

use myriad_kernel::ir::{Bound, ColumnId, ColumnRef, QueueId, TableId};
use myriad_kernel::print::Rust;
use myriad_kernel::{Result, passes};
use myriad_world::plan::{Output, Pass, Plan, Step};

use crate::moves::Move;
use crate::{Lanes, prelude};
use function::{Function, Purpose};
pub use wide::{Mirrored, mirrored};

/// One function. Its name is a hash of its text, so tables and models that are alike share it.
pub struct Text {
    pub symbol: String,
    pub body: String,
    searches: bool,
}

/// The functions of a plan, and how to call them.
pub struct Generated {
    pub functions: Vec<Text>,
    /// For each of [`Plan::steps`] that is a pass, its functions.
    pub passes: Vec<Option<PassFunctions<Signature>>>,
    pub mirrors: Mirrored,
}

/// The functions of one pass.
pub struct PassFunctions<F> {
    /// Its first run, if it pushes to counted queues.
    pub counter: Option<F>,
    pub kernel: F,
    pub moves: Vec<Move>,
}

/// What a generated function expects.
pub struct Signature {
    pub symbol: String,
    pub bindings: Vec<Binding>,
    pub totals: Vec<Total>,
}

/// A column of words that a function uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Column(ColumnRef),
    /// The counts of an index that fit in a byte, four to a word.
    SmallCounts(ColumnRef),
    /// The list of a table's dead rows.
    Dead(TableId),
    /// One word of each record of a queue.
    Field(QueueId, usize),
    /// How many records each parent pushes to a counted queue.
    Tallies(QueueId),
    /// The [`Mirrored`] columns of a table, row by row.
    Mirror(TableId),
}

/// A number that a function leaves for each chunk.
#[derive(Clone, Copy, Debug)]
pub enum Total {
    /// Where the chunk's part of the list of the dead ends.
    Dead,
    /// Where its part of a queue ends; after a counting run, how long that part will be.
    Records(QueueId),
    /// Its part of a reduction.
    Output(Output),
}

pub fn generate(plan: &Plan, status: Option<ColumnId>) -> Result<Generated> {
    let mut texts = Vec::new();
    let mut functions = Vec::new();
    let (mirrors, none) = (mirrored(plan), Mirrored::new());
    // Where rows are worlds, those that have stopped must keep their words.
    let mut spent = if status.is_none() { plan.spent_columns(&plan.tick) } else { Vec::new() };
    for (position, step) in plan.steps().enumerate() {
        let Step::Pass(pass) = step else {
            functions.push(None);
            continue;
        };
        // The founders' columns are still being written.
        let usable = if position < plan.setup.len() { &none } else { &mirrors };
        let mut write = |purpose, kernel| {
            Function::new(plan, pass, &Rust::of(kernel), purpose, usable).write(&mut texts)
        };
        let mut kernel = passes::expand(&pass.kernel)?;
        let spent = position.checked_sub(plan.setup.len()).and_then(|at| spent.get_mut(at));
        let moves = Move::all_of(&kernel, spent.map(take).unwrap_or_default());
        passes::drop_stores(&mut kernel, |column| moves.iter().any(|own| own.to == column))?;
        let is_counted = |queue: QueueId| plan.queues[queue.index()].bound == Bound::Counted;
        let counts = kernel.pushes().into_iter().any(|(queue, _)| is_counted(queue));
        let counter = passes::counting(&kernel)?;
        // Fusion may fold a kernel's pushes to so few that it would need no counting on its own.
        let counter = counter.as_ref().unwrap_or(&kernel);
        functions.push(Some(PassFunctions {
            counter: counts.then(|| write(Purpose::Count, counter)),
            kernel: write(status.map_or(Purpose::Run, Purpose::RunWorlds), &kernel),
            moves,
        }));
    }
    Ok(Generated { functions: texts, passes: functions, mirrors })
}

/// The source of a library.
pub fn library_source(functions: &[&Text], lanes: Lanes) -> String {
    let module = |searches: bool| {
        let own = functions.iter().filter(|own| own.searches == searches);
        let text = String::from_iter(own.map(|own| {
            format!("#[unsafe(no_mangle)]\npub unsafe extern \"C\" fn {}{}", own.symbol, own.body)
        }));
        (!text.is_empty()).then(|| prelude::module(lanes, searches, &text))
    };
    [false, true].into_iter().filter_map(module).collect()
}

/// The columns in which indexes count.
pub fn count_columns(plan: &Plan) -> BTreeSet<ColumnRef> {
    plan.indexes().map(|index| index.count).collect()
}

fn start_columns(plan: &Plan) -> BTreeSet<ColumnRef> {
    let starts = |step: &Step| if let Step::Sort(sort) = step { Some(sort.starts) } else { None };
    plan.steps().filter_map(starts).collect()
}

/// Whether a pass runs over rows that stay in their places, and so mostly read their neighbours.
fn is_grid(plan: &Plan, pass: &Pass) -> bool {
    let table = plan.table(pass.table);
    !table.holds_entities && !table.is_derived
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::*;
    use crate::compiler::Compiler;

    /// Other tests can run only the lanes that this CPU has.
    #[test]
    fn every_sort_of_instruction_compiles_for_avx512() {
        let garden = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/models/garden");
        for model in [garden, "circles", "flocking"] {
            let model = myriad_world::Model::load(model).unwrap();
            let functions = generate(model.plan(true), None).unwrap().functions;
            let source = library_source(&Vec::from_iter(&functions), Lanes::Avx512);
            assert!(!source.contains("Scent"), "no text from a model reaches the source");
            let folder = tempfile::tempdir().unwrap();
            let library = Compiler::find(Lanes::Avx512).unwrap().compile(&source, folder.path());
            assert!(library.unwrap().is_file());
        }
    }
}
