//! What holds in every state that a run can leave. Executors rely on it, so a snapshot must show it.

use std::borrow::Cow;

use myriad_kernel::ir::{Profile, flush};
use myriad_kernel::{Field, Scalar};
use rayon::prelude::*;

use super::{SavedTable, Snapshot};
use crate::executor::State;
use crate::model::Parameters;
use crate::model::schema::flag_name;
use crate::plan::{GENERATION_COLUMN, MOST_ROWS, SLOT_COLUMN};

/// A smaller table is not worth sharing among threads.
const SHARED_ROWS: usize = 1 << 14;

/// What is wrong, as the end of a sentence.
type Verdict = Result<(), String>;

/// `state` has the shape of the snapshot's tables, and those are a model's.
pub fn check_fields(snapshot: &Snapshot, state: &State) -> Verdict {
    if state.books.rows.iter().chain([&state.books.free]).any(|rows| *rows > MOST_ROWS) {
        return Err(format!("a table has more than {MOST_ROWS} rows"));
    }
    snapshot.tables.iter().zip(&state.tables).try_for_each(|(table, columns)| {
        let wrong = |field: &Field| {
            check_values(field, &columns[field.word..], snapshot.profile, state.books.slots)
                .and_then(|()| check_absences(table, field, columns))
                .err()
        };
        let found = if columns.first().is_some_and(|column| column.len() > SHARED_ROWS) {
            table.layout.fields.par_iter().find_map_first(wrong)
        } else {
            table.layout.fields.iter().find_map(wrong)
        };
        found.map_or(Ok(()), |why| Err(format!("{why} of `{}`", table.layout.name)))
    })
}

pub fn check_parameters(parameters: &Parameters) -> Verdict {
    parameters.layout().fields.iter().try_for_each(|field| {
        let words = &parameters.words()[field.word..][..field.scalar.words()];
        let columns = [words.first(), words.last()].map(|word| word.map(std::slice::from_ref));
        check_values(
            field,
            &columns.map(|word| word.unwrap_or_default().into()),
            Profile::Strict,
            0,
        )
        .map_err(|why| format!("{why} of the parameters"))
    })
}

/// `columns` begin with the field's own.
pub fn check_values(
    field: &Field,
    columns: &[Cow<[u32]>],
    profile: Profile,
    slots: u32,
) -> Verdict {
    let words = &*columns[0];
    let is_finite = |word: u32| f32::from_bits(word).is_finite();
    let wrong = match field.scalar {
        Scalar::Bool => first_not(words, |word| word <= 1),
        Scalar::F32 if profile == Profile::Native => first_not(words, is_finite),
        Scalar::F32 => first_not(words, |word| is_finite(word) & (flush(word) == word)),
        Scalar::Entity => words.iter().zip(&*columns[1]).position(|(slot, generation)| {
            if *generation == 0 { *slot != 0 } else { *slot >= slots }
        }),
        Scalar::U32 | Scalar::I32 | Scalar::Fixed => None,
    };
    wrong.map_or(Ok(()), |row| {
        let words = Vec::from_iter(columns[..field.scalar.words()].iter().map(|words| words[row]));
        let shown = if field.scalar == Scalar::Bool { Scalar::U32 } else { field.scalar };
        Err(format!("`{}` cannot be {}, as it is in row {row}", field.path, shown.show(&words)))
    })
}

/// Looks first without a branch, which the compiler can vectorise.
fn first_not(words: &[u32], is_valid: impl Fn(u32) -> bool) -> Option<usize> {
    let all = words.iter().fold(true, |all, word| all & is_valid(*word));
    if all { None } else { words.iter().position(|word| !is_valid(*word)) }
}

/// The columns of a component that a row lacks are zero.
fn check_absences(table: &SavedTable, field: &Field, columns: &[Cow<[u32]>]) -> Verdict {
    if columns[0].is_empty() || !table.holds_entities {
        return Ok(());
    }
    let component = field.path.split_once('.').map(|(component, _)| component);
    let Some(flag) = component.and_then(|name| table.field(&flag_name(name))) else {
        return Ok(());
    };
    let stray = columns[field.word..][..field.scalar.words()].iter().find_map(|words| {
        words.iter().zip(&*columns[flag.word]).position(|(word, has)| *has == 0 && *word != 0)
    });
    stray.map_or(Ok(()), |row| Err(format!("the absent `{}` has a value in row {row}", field.path)))
}

/// Each slot that has been issued is in one row, is once in the free list, or has retired.
pub fn check_ids(snapshot: &Snapshot, state: &State) -> Verdict {
    let slots = state.books.slots;
    // Pages of zeros cost nothing until they are touched, so a false count of slots is harmless.
    let mut is_taken = vec![0u64; slots.div_ceil(u64::BITS) as usize];
    let mut take = |[slot, generation]: [u32; 2]| {
        let bit = 1 << (slot % u64::BITS);
        match is_taken.get_mut((slot / u64::BITS) as usize) {
            Some(bits) if *bits & bit != 0 => Err(format!("two ids have the slot {slot}")),
            Some(bits) if slot < slots && generation != 0 => {
                *bits |= bit;
                Ok(())
            }
            _ => Err(format!("the id {slot}v{generation} was never issued")),
        }
    };
    for (_, columns) in snapshot.tables.iter().zip(&state.tables).filter(|(t, _)| t.holds_entities)
    {
        let [own, generations] = [SLOT_COLUMN, GENERATION_COLUMN].map(|at| &*columns[at.index()]);
        own.iter()
            .zip(generations)
            .try_for_each(|(slot, generation)| take([*slot, *generation]))?;
    }
    state.free.iter().copied().try_for_each(take)
}
