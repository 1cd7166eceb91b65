//! Finds the first place where two states of one world differ.

use myriad_kernel::Scalar;
use myriad_kernel::ir::{Profile, TableId};
use serde::Serialize;

use crate::compiled::Model;
use crate::executor::State;
use crate::model::Start;
use crate::model::tolerances::ulps_between;

/// One thing on which two executors disagree.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    /// The entity, cell or table.
    pub entity: String,
    /// What about it differs: a field such as `Energy.value`, a metric, or a count.
    pub field: String,
    /// What each executor has.
    pub values: [String; 2],
    /// How many floats apart they are, if they are floats.
    pub ulps: Option<u64>,
}

impl Difference {
    /// A difference in something that a world has one of.
    pub fn of_world(field: impl Into<String>, values: [impl ToString; 2]) -> Self {
        Self {
            entity: "the world".into(),
            field: field.into(),
            values: values.map(|value| value.to_string()),
            ulps: None,
        }
    }
}

/// The first by table, row and field. Under `native`, floats within their tolerance agree.
pub(super) fn first(model: &Model, start: &Start, states: &[State; 2]) -> Option<Difference> {
    let rows = |table: usize| states.each_ref().map(|state| state.books.rows[table]);
    let tables = &model.plan(false).tables;
    // Once the counts differ, rows no longer stand for the same entities.
    if let Some(table) = (0..tables.len()).find(|table| rows(*table)[0] != rows(*table)[1]) {
        return Some(Difference::of_world(
            format!("the number of `{}`", tables[table].name),
            rows(table),
        ));
    }
    let [a, b] = states;
    (0..tables.len()).find_map(|table| in_table(model, start, states, TableId::new(table))).or_else(
        || {
            let allocator = |state: &State| {
                format!(
                    "{} slots, free list {}",
                    state.books.slots,
                    blake3::hash(bytemuck::cast_slice(&state.free))
                )
            };
            (a.books != b.books || a.free != b.free)
                .then(|| Difference::of_world("the ids to come", [a, b].map(allocator)))
        },
    )
}

fn in_table(
    model: &Model,
    start: &Start,
    states: &[State; 2],
    table: TableId,
) -> Option<Difference> {
    let columns = states.each_ref().map(|state| &state.tables[table.index()]);
    let firsts = model.fields(table).iter().filter_map(|field| {
        let tolerance = model
            .declarations()
            .tolerances
            .get(&field.path)
            .filter(|_| model.profile() == Profile::Native);
        let differs = |(a, b): (&u32, &u32)| {
            a != b
                && !tolerance
                    .is_some_and(|allowed| allowed.allows(f32::from_bits(*a), f32::from_bits(*b)))
        };
        let words = field.word..field.word + field.scalar.words();
        Some((
            words
                .filter_map(|word| {
                    columns[0][word].iter().zip(columns[1][word].iter()).position(differs)
                })
                .min()?,
            field,
        ))
    });
    let (row, field) = firsts.min_by_key(|(row, _)| *row)?;
    let words = columns.map(|columns| {
        columns[field.word..][..field.scalar.words()]
            .iter()
            .map(|column| column[row])
            .collect::<Vec<u32>>()
    });
    let id = [0, 1].map(|word| columns[0].get(word).map_or(0, |column| column[row]));
    Some(Difference {
        entity: model.describe_row(start, table, row as u32, id),
        field: field.path.clone(),
        ulps: (field.scalar == Scalar::F32)
            .then(|| ulps_between(f32::from_bits(words[0][0]), f32::from_bits(words[1][0]))),
        values: words.map(|words| field.scalar.show(&words)),
    })
}
