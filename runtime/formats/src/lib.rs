//! The rasters and tables that Myriad reads and writes. Nothing here knows of models.
//!
//! ```
//! use myriad_formats::{TableOptions, Wanted, read_table};
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("deer.csv");
//! std::fs::write(&path, "Survey of May\r\n\r\nTag;Mass\r\nA;61,5\r\nB;NA\r\n")?;
//!
//! let table = read_table(&path, Wanted::All(&["mass"]), &TableOptions::default())?;
//! assert_eq!((table.number(0, 0)?, table.number(1, 0)?), (Some(61.5), None));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod files;
mod raster;
mod table;

pub use files::{
    NewFile, already_exists, check_spares_inputs, file_digest, is_same_file, read_text, unreadable,
    unwritable,
};
pub use raster::{
    Crs, Georeference, MOST_CELLS, Raster, RasterFormat, RasterOptions, Sample, read_raster,
    write_raster,
};
pub use table::{
    Cell, CellType, CsvRows, DecimalMark, MOST_TABLE_ROWS, Table, TableFormat, TableOptions,
    TableWriter, Wanted, pack_parquet, read_table, unpack_parquet,
};
