//! Writes Parquet, a row group at a time.

use std::fs::File;
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;

use super::{Cell, CellType};

/// The cells that wait in memory for their row group.
const GROUP_CELLS: usize = 1 << 21;

pub(super) struct ParquetWriter {
    file: SerializedFileWriter<File>,
    columns: Vec<Column>,
    rows: usize,
}

struct Column {
    /// For each row, 1 if it has a value.
    levels: Vec<i16>,
    values: Values,
}

enum Values {
    Bools(Vec<bool>),
    Integers(Vec<i64>),
    Floats(Vec<f32>),
    Doubles(Vec<f64>),
    Texts(Vec<ByteArray>),
}

impl ParquetWriter {
    pub fn new(file: File, columns: &[(String, CellType)]) -> Result<Self> {
        let (mut fields, mut buffers) = (Vec::new(), Vec::new());
        for (name, cell_type) in columns {
            let (physical, logical, values) = match cell_type {
                CellType::Bool => (Physical::BOOLEAN, None, Values::Bools(Vec::new())),
                CellType::Integer => (Physical::INT64, None, Values::Integers(Vec::new())),
                CellType::Unsigned => {
                    let logical = LogicalType::integer(64, false);
                    (Physical::INT64, Some(logical), Values::Integers(Vec::new()))
                }
                CellType::Float => (Physical::FLOAT, None, Values::Floats(Vec::new())),
                CellType::Double => (Physical::DOUBLE, None, Values::Doubles(Vec::new())),
                CellType::Text => {
                    (Physical::BYTE_ARRAY, Some(LogicalType::String), Values::Texts(Vec::new()))
                }
            };
            let field = Type::primitive_type_builder(name, physical).with_logical_type(logical);
            fields.push(Arc::new(field.with_repetition(Repetition::OPTIONAL).build()?));
            buffers.push(Column { levels: Vec::new(), values });
        }
        let schema = Type::group_type_builder("schema").with_fields(fields).build()?;
        // An index of every page would have to stay in memory until the end.
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            // A column of ids or of measurements soon shows that a dictionary will not pay.
            .set_dictionary_page_size_limit(1 << 14)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true);
        let file = SerializedFileWriter::new(file, schema.into(), properties.build().into())?;
        Ok(Self { file, columns: buffers, rows: 0 })
    }

    pub fn write_row(&mut self, cells: &mut dyn Iterator<Item = Cell>) -> Result<()> {
        for column in &mut self.columns {
            let cell = cells.next();
            match (&mut column.values, cell) {
                (_, Some(Cell::Missing)) => {}
                (Values::Bools(all), Some(Cell::Bool(own))) => all.push(own),
                (Values::Integers(all), Some(Cell::Integer(own))) => all.push(own),
                (Values::Integers(all), Some(Cell::Unsigned(own))) => all.push(own as i64),
                (Values::Floats(all), Some(Cell::Float(own))) => all.push(own),
                (Values::Doubles(all), Some(Cell::Double(own))) => all.push(own),
                (Values::Texts(all), Some(Cell::Text(own))) => all.push(own.into()),
                _ => return Err(ParquetError::General(format!("{cell:?} is in the wrong column"))),
            }
            column.levels.push((cell != Some(Cell::Missing)).into());
        }
        self.rows += 1;
        if self.rows * self.columns.len() >= GROUP_CELLS { self.end_group() } else { Ok(()) }
    }

    fn end_group(&mut self) -> Result<()> {
        use std::mem::take;
        let mut group = self.file.next_row_group()?;
        for Column { levels, values } in &mut self.columns {
            let mut chunk = group.next_column()?.expect("the schema has each column");
            let levels = take(levels);
            let levels = Some(&levels[..]);
            match (chunk.untyped(), values) {
                (ColumnWriter::BoolColumnWriter(to), Values::Bools(all)) => {
                    to.write_batch(&take(all), levels, None)
                }
                (ColumnWriter::Int64ColumnWriter(to), Values::Integers(all)) => {
                    to.write_batch(&take(all), levels, None)
                }
                (ColumnWriter::FloatColumnWriter(to), Values::Floats(all)) => {
                    to.write_batch(&take(all), levels, None)
                }
                (ColumnWriter::DoubleColumnWriter(to), Values::Doubles(all)) => {
                    to.write_batch(&take(all), levels, None)
                }
                (ColumnWriter::ByteArrayColumnWriter(to), Values::Texts(all)) => {
                    to.write_batch(&take(all), levels, None)
                }
                _ => unreachable!("the schema was made from these columns"),
            }?;
            chunk.close()?;
        }
        self.rows = 0;
        group.close().map(drop)
    }

    pub fn finish(&mut self) -> Result<()> {
        if self.rows > 0 {
            self.end_group()?;
        }
        self.file.finish().map(drop)
    }
}
