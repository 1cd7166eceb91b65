//! The tables and fields that deposits and histograms add to a schema.

use myriad_kernel::{Code, Result, Scalar};

use super::builtins::{Builtin, Builtins, Recipient};
use super::manifest::{Edges, Manifest};
use super::schema::{Role, Schema};
use crate::plan::WORLD_TABLE;

const MOST_BINS: u32 = 1024;

/// The words in the total of a field of this type. None for a type that takes no deposits.
pub(crate) fn total_words(scalar: Scalar) -> usize {
    match scalar {
        Scalar::U32 | Scalar::I32 => 2,
        Scalar::F32 | Scalar::Fixed => 3,
        Scalar::Bool | Scalar::Entity => 0,
    }
}

/// Adds to the world's state a running total for each field whose deposits can fall off a grid.
pub(crate) fn reserve_lost_totals(schema: &mut Schema, builtins: &Builtins) {
    for builtin in builtins.values() {
        let Builtin::Add(Recipient::Cell(grid), component) = builtin else { continue };
        let fields = schema.components[component]
            .fields
            .iter()
            .filter(|_| schema.grids[*grid].edges == Edges::Open);
        for (field, word) in
            fields.flat_map(|field| (0..total_words(field.scalar)).map(move |word| (field, word)))
        {
            schema.tables[WORLD_TABLE.index()]
                .add_field(format!("lost {component}.{}[{word}]", field.path), Scalar::U32);
        }
    }
}

/// Checks each histogram's bins, and adds a table for its counts.
pub(crate) fn reserve_bins(manifest: &Manifest, schema: &mut Schema) -> Result<()> {
    for (at, (name, metric)) in manifest.metrics.iter().enumerate() {
        match (&metric.histogram, metric.range, metric.bins) {
            (None, None, None) => {}
            (Some(_), Some([low, high]), Some(bins @ 1..=MOST_BINS))
                if low < high && (high - low).is_finite() =>
            {
                schema.add_table(format!("bins of {name}"), Role::Bins(at, bins + 2));
            }
            _ => {
                let message = format!(
                    "a `histogram` goes with a rising `range` and from 1 to {MOST_BINS} `bins`"
                );
                return Err(manifest
                    .error(name, Code::Manifest, message)
                    .help("write `{ histogram = \"Energy.value\", range = [0, 20], bins = 10 }`"));
            }
        }
    }
    Ok(())
}
