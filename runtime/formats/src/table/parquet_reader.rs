//! Reads Parquet. Its values become text, so that they mean just what they would in a CSV file.

use std::path::Path;

use myriad_kernel::Result;
use parquet::basic::{LogicalType, Repetition, TimeUnit};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::types::Type;

use super::numbers::{DecimalMark, Notation};
use super::{MOST_TABLE_ROWS, Table, Wanted};
use crate::files::{self, LARGEST_FILE, decode, faulty, too_large};

const FORMAT: &str = "Parquet";

pub(super) fn read(path: &Path, wanted: Wanted) -> Result<Table> {
    let file = files::open(path)?;
    let reader = decode(path, FORMAT, || SerializedFileReader::new(file))?;
    let groups = reader.metadata().row_groups();
    let rows: i128 = groups.iter().map(|group| i128::from(group.num_rows())).sum();
    if rows > MOST_TABLE_ROWS as i128 {
        return Err(too_large(path, format!("{rows} rows"), MOST_TABLE_ROWS));
    }
    if let Some(group) = groups.iter().find(|group| group.total_byte_size() > LARGEST_FILE as i64) {
        let size = format!("a row group of {} bytes", group.total_byte_size());
        return Err(too_large(path, size, LARGEST_FILE));
    }
    let schema = reader.metadata().file_metadata().schema();
    let fields = schema.get_fields();
    // pandas keeps an index that has no name in a column of this one.
    let name = |field: &Type| field.name().replace("__index_level_0__", "");
    let header: Vec<String> = fields.iter().map(|field| name(field)).collect();
    let columns = wanted.locate(path, &header)?;
    let is_nested = |at: &&usize| {
        fields[**at].is_group()
            || fields[**at].get_basic_info().repetition() == Repetition::REPEATED
    };
    if let Some(nested) = columns.iter().find(is_nested) {
        let fault = format!("has lists or structs in the column `{}`", header[*nested]);
        return Err(faulty(path, fault, "give each value a column of its own"));
    }

    let mut distinct = columns.clone();
    distinct.sort_unstable();
    distinct.dedup();
    let mut records = decode(path, FORMAT, || {
        let chosen = distinct.iter().map(|at| fields[*at].clone()).collect();
        let projection = Type::group_type_builder(schema.name()).with_fields(chosen).build()?;
        reader.get_row_iter(Some(projection))
    })?;
    let mut table = Table::new(path, columns.iter().map(|at| header[*at].clone()).collect());
    table.notation = Notation::Declared(DecimalMark::Point);
    while let Some(record) = decode(path, FORMAT, || records.next().transpose())? {
        let values = record.into_columns();
        for column in &columns {
            let at = distinct.binary_search(column).expect("it was projected");
            push(&mut table, &values[at].1, &fields[*column])?;
        }
    }
    Ok(table)
}

fn push(table: &mut Table, value: &Field, column: &Type) -> Result<()> {
    let is_in_nanoseconds = matches!(
        column.get_basic_info().logical_type_ref(),
        Some(LogicalType::Timestamp(time)) if time.unit == TimeUnit::NANOS
    );
    match value {
        Field::Null => table.push(""),
        Field::Str(text) => table.push(text.trim()),
        Field::Bytes(bytes) => table.push(String::from_utf8_lossy(bytes.data()).trim()),
        // A key of 7 in a column with gaps is a float to pandas, and must still match 7.
        Field::Float(float) => table.push(f64::from(*float)),
        Field::Double(double) => table.push(double),
        Field::Long(time) if is_in_nanoseconds => table.push(Field::TimestampMicros(time / 1000)),
        other => table.push(other),
    }
}
