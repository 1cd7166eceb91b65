//! Turns a table that was written as CSV into Parquet, and back, with every cell as it was.

use std::path::Path;

use myriad_kernel::Result;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;

use super::{Cell, CellType, TableFormat, TableWriter};
use crate::files::{NewFile, decode, faulty, unreadable};

/// Writes as Parquet the rows of a CSV file that has these columns, in place of any older file.
pub fn pack_parquet(rows: &Path, packed: &Path, columns: &[(String, CellType)]) -> Result<()> {
    let mut reader = csv::Reader::from_path(rows).map_err(|error| unreadable(rows, &error))?;
    let (new, mut record) = (NewFile::create(packed)?, csv::StringRecord::new());
    let mut writer = TableWriter::new(packed, new.file()?, columns)?;
    while reader.read_record(&mut record).map_err(|error| unreadable(rows, &error))? {
        let cells = columns.iter().zip(&record).map(|((_, own), text)| own.parse(text));
        let cells: Option<Vec<Cell>> = cells.collect();
        writer.write_row(cells.ok_or_else(|| faulty(rows, "has been changed", "remove it"))?)?;
    }
    writer.finish()?;
    new.keep(true)
}

/// Writes as CSV the rows of a Parquet file that has these columns.
pub fn unpack_parquet(packed: &Path, rows: &Path, columns: &[(String, CellType)]) -> Result<()> {
    let file = std::fs::File::open(packed).map_err(|error| unreadable(packed, &error))?;
    let reader = decode(packed, "Parquet", || SerializedFileReader::new(file))?;
    let mut records = decode(packed, "Parquet", || reader.get_row_iter(None))?;
    let new = NewFile::create(rows)?;
    let mut writer = TableWriter::of_format(TableFormat::Csv, rows, new.file()?, columns)?;
    while let Some(record) = decode(packed, "Parquet", || records.next().transpose())? {
        writer.write_row(record.get_column_iter().map(|(_, value)| match value {
            Field::Bool(truth) => Cell::Bool(*truth),
            Field::Long(integer) => Cell::Integer(*integer),
            Field::ULong(unsigned) => Cell::Unsigned(*unsigned),
            Field::Float(float) => Cell::Float(*float),
            Field::Double(double) => Cell::Double(*double),
            Field::Str(text) => Cell::Text(text),
            _ => Cell::Missing,
        }))?;
    }
    writer.finish()?;
    new.keep(false)
}
