//! Grids of numbers that may lie on a map.

mod ascii;
mod geokeys;
mod georeference;
mod png;
mod sidecars;
mod tiff_reader;
mod tiff_writer;

use std::io::{BufWriter, Write};
use std::path::Path;

use myriad_kernel::{Code, Error, Result};

use crate::files::{self, NewFile, faulty, too_large, unwritable};
pub use georeference::{Crs, Georeference};

/// The most cells in a raster that is read.
pub const MOST_CELLS: u64 = 1 << 28;
/// What most programs write for NODATA, and the default of ESRI ASCII.
const USUAL_NODATA: f64 = -9999.0;
/// GIS programs mark NODATA with a float near the largest, and do not always declare it exactly.
const NODATA_SIZE: f64 = 3.39e38;

/// One band of a raster.
#[derive(Clone, Debug)]
pub struct Raster {
    /// The cells from west to east.
    pub columns: u32,
    /// The cells from south to north.
    pub rows: u32,
    /// Row after row, **from the south**. NODATA is NaN.
    pub cells: Vec<f64>,
    /// Where it lies, if that is known.
    pub georeference: Option<Georeference>,
}

/// What to read of a raster.
#[derive(Clone, Debug, Default)]
pub struct RasterOptions {
    /// Which band, from 1. A file with several needs it.
    pub band: Option<usize>,
    /// The value for each colour of a painted PNG.
    pub colors: Vec<([u8; 3], f64)>,
    /// Values that mean NODATA, beside those that the file declares.
    pub missing: Option<Vec<f64>>,
}

/// The type that holds every cell of a raster that is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Sample {
    U32,
    I32,
    F32,
    F64,
}

/// A format of rasters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RasterFormat {
    /// ESRI ASCII: `.asc` or `.txt`, and either with `.gz`.
    Ascii,
    /// `.tif` or `.tiff`.
    GeoTiff,
    /// `.png`.
    Png,
}

impl RasterFormat {
    /// The format that a file's name stands for.
    pub fn of(path: &Path) -> Result<Self> {
        match (files::extension(path).as_str(), files::is_gzipped(path)) {
            ("asc" | "txt", _) => Ok(Self::Ascii),
            ("tif" | "tiff", false) => Ok(Self::GeoTiff),
            ("png", false) => Ok(Self::Png),
            _ => Err(Error::new(Code::Usage, format!("`{}` is not a raster", path.display()))
                .help("a raster's name ends in `.tif`, `.asc`, `.asc.gz` or `.png`")),
        }
    }
}

/// Reads one band of a raster, with the georeference that it or the files beside it give.
pub fn read_raster(path: &Path, options: &RasterOptions) -> Result<Raster> {
    let format = RasterFormat::of(path)?;
    if format != RasterFormat::Png && !options.colors.is_empty() {
        return Err(faulty(path, "is not a PNG, so it has no colours", "remove `colors`"));
    }
    let mut missing = options.missing.clone().unwrap_or_default();
    missing.extend(sidecars::nodata(path, options.band.unwrap_or(1))?);
    let mut raster = match format {
        RasterFormat::Ascii => ascii::read(path, options, missing)?,
        RasterFormat::GeoTiff => tiff_reader::read(path, options, missing)?,
        RasterFormat::Png => png::read(path, options, &missing)?,
    };
    sidecars::add_georeference(path, &mut raster)?;
    Ok(raster)
}

/// Writes a raster, and beside it what its format cannot say of its georeference.
pub fn write_raster(path: &Path, raster: &Raster, sample: Sample, overwrite: bool) -> Result<()> {
    let (format, new) = (RasterFormat::of(path)?, NewFile::create(path)?);
    let mut out = BufWriter::new(new.file()?);
    let written: Result<(), Box<dyn std::error::Error>> = match format {
        RasterFormat::Ascii => {
            ascii::write(&mut out, raster, sample, files::is_gzipped(path)).map_err(Into::into)
        }
        RasterFormat::GeoTiff => tiff_writer::write(&mut out, raster, sample).map_err(Into::into),
        RasterFormat::Png => png::write(&mut out, raster).map_err(Into::into),
    };
    written.and_then(|()| Ok(out.flush()?)).map_err(|error| unwritable(path, &error))?;
    new.keep(overwrite)?;
    sidecars::write(path, format, raster, overwrite)
}

impl Raster {
    /// From the cells as files have them, with the northern row first.
    fn from_top(columns: u32, rows: u32, mut cells: Vec<f64>) -> Self {
        cells.reverse();
        cells.chunks_mut(columns as usize).for_each(<[f64]>::reverse);
        Self { columns, rows, cells, georeference: None }
    }

    fn rows_from_top(&self) -> impl Iterator<Item = &[f64]> {
        self.cells.chunks(self.columns as usize).rev()
    }

    /// Makes NODATA of the cells that have one of these values.
    fn blank(&mut self, missing: &[f64]) {
        // A float's NODATA is often declared with more digits than the cells have, or fewer.
        let is_marker = |cell: f64, marker: f64| {
            cell == marker
                || (marker.fract() != 0.0 || marker.abs() > 5e9) && cell as f32 == marker as f32
        };
        for cell in &mut self.cells {
            let is_vast = cell.is_finite() && cell.abs() >= NODATA_SIZE;
            if is_vast || missing.iter().any(|marker| is_marker(*cell, *marker)) {
                *cell = f64::NAN;
            }
        }
    }
}

/// Refuses a size that no raster may have, before anything is allocated for it.
fn check_size(path: &Path, columns: u64, rows: u64) -> Result<usize> {
    match columns.saturating_mul(rows) {
        0 => Err(faulty(path, "has no cells", "check that it is the right file")),
        cells @ ..=MOST_CELLS => Ok(cells as usize),
        _ => Err(too_large(path, format!("{columns} by {rows} cells"), MOST_CELLS)),
    }
}

/// The band to read, from 0.
fn choose_band(path: &Path, wanted: Option<usize>, bands: usize) -> Result<usize> {
    match wanted {
        None if bands == 1 => Ok(0),
        Some(band) if (1..=bands).contains(&band) => Ok(band - 1),
        _ => {
            let has = if bands == 1 { "has one band".into() } else { format!("has {bands} bands") };
            Err(faulty(path, has, format!("give `band` a number from 1 to {bands}")))
        }
    }
}
