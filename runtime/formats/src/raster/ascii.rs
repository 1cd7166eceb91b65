//! ESRI ASCII grids.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use myriad_kernel::{Error, Result};

use super::{Georeference, Raster, RasterOptions, Sample, USUAL_NODATA, check_size, choose_band};
use crate::files::{self, faulty};
use crate::table::{excerpt, means_missing};

/// `dx` and `dy` are GDAL's, for cells that are not square.
const KEYS: [&str; 10] = [
    "ncols",
    "nrows",
    "xllcorner",
    "yllcorner",
    "xllcenter",
    "yllcenter",
    "cellsize",
    "dx",
    "dy",
    "nodata_value",
];
const HEADER_HELP: &str =
    "it begins with lines for `ncols`, `nrows`, `xllcorner`, `yllcorner` and `cellsize`";

/// Spaces part the cells and there are no thousands marks, so a comma can only be a decimal one.
fn number(word: &str) -> Option<f64> {
    word.parse().or_else(|_| word.replace(',', ".").parse()).ok()
}

struct Header<'a> {
    path: &'a Path,
    words: BTreeMap<&'static str, &'a str>,
}

impl Header<'_> {
    fn number(&self, key: &str) -> Result<f64> {
        let word = self.words.get(key);
        let word = word.ok_or_else(|| self.fault(format!("has no `{key}` in its header")))?;
        number(word).ok_or_else(|| self.fault(format!("has `{}` as its `{key}`", excerpt(word))))
    }

    fn fault(&self, fault: String) -> Error {
        faulty(self.path, fault, HEADER_HELP)
    }

    fn count(&self, key: &str) -> Result<u64> {
        match self.number(key)? {
            count if count >= 0.0 && count.fract() == 0.0 => Ok(count as u64),
            count => Err(self.fault(format!("has {count} as its `{key}`"))),
        }
    }

    fn georeference(&self, rows: u32) -> Result<Georeference> {
        let side = |key| self.number(if self.words.contains_key(key) { key } else { "cellsize" });
        let cell = [side("dx")?, side("dy")?];
        let edge = |corner, centre, side: f64| match self.words.contains_key(centre) {
            true => self.number(centre).map(|centre| centre - side / 2.0),
            false => self.number(corner),
        };
        let corner =
            [edge("xllcorner", "xllcenter", cell[0])?, edge("yllcorner", "yllcenter", cell[1])?];
        Georeference { cell, ..Georeference::from_corner(corner, cell, rows) }.checked(self.path)
    }
}

pub(super) fn read(path: &Path, options: &RasterOptions, mut missing: Vec<f64>) -> Result<Raster> {
    choose_band(path, options.band, 1)?;
    let text = files::read_text(path)?;
    let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()).peekable();
    let mut header = Header { path, words: BTreeMap::new() };
    while let Some((_, line)) = lines.peek() {
        let (first, rest) = line.trim().split_once(char::is_whitespace).unwrap_or((line, ""));
        let Some(key) = KEYS.iter().find(|key| key.eq_ignore_ascii_case(first)) else { break };
        if header.words.insert(key, rest.trim()).is_some() {
            return Err(header.fault(format!("has `{key}` twice")));
        }
        lines.next();
    }
    let (columns, rows) = (header.count("ncols")?, header.count("nrows")?);
    let size = check_size(path, columns, rows)?;
    let georeference = Some(header.georeference(rows as u32)?);
    let marker = header.words.get("nodata_value").copied();
    missing.extend(marker.map_or(options.missing.is_none().then_some(USUAL_NODATA), number));

    // The text is the measure of what to allocate: a header can claim anything.
    let mut cells = Vec::with_capacity(size.min(text.len() / 2 + 1));
    for (line_number, line) in lines {
        for word in line.split_whitespace() {
            let blank = (Some(word) == marker || means_missing(word)).then_some(f64::NAN);
            cells.push(number(word).or(blank).ok_or_else(|| {
                let fault = format!("has `{}` in line {line_number}", excerpt(word));
                faulty(path, fault, "each cell is a number or the `NODATA_value`")
            })?);
        }
        if cells.len() > size {
            break;
        }
    }
    if cells.len() != size {
        let found =
            if cells.len() < size { format!("only {}", cells.len()) } else { "more".into() };
        let fault = format!("should have {columns} by {rows} cells, and has {found}");
        return Err(faulty(path, fault, "check `ncols` and `nrows`, and that the file is whole"));
    }
    let mut raster =
        Raster { georeference, ..Raster::from_top(columns as u32, rows as u32, cells) };
    raster.blank(&missing);
    Ok(raster)
}

pub(super) fn write(
    out: &mut impl Write,
    raster: &Raster,
    sample: Sample,
    gzip: bool,
) -> io::Result<()> {
    if !gzip {
        return write_text(out, raster, sample);
    }
    let mut packed = BufWriter::new(GzEncoder::new(out, Compression::default()));
    write_text(&mut packed, raster, sample)?;
    packed.into_inner().map_err(io::IntoInnerError::into_error)?.finish().map(drop)
}

fn write_text(out: &mut dyn Write, raster: &Raster, sample: Sample) -> io::Result<()> {
    let unplaced = Georeference::from_corner([0.0; 2], [1.0; 2], raster.rows);
    let Georeference { west, south, cell, .. } = raster.georeference.as_ref().unwrap_or(&unplaced);
    writeln!(out, "ncols {}\nnrows {}", raster.columns, raster.rows)?;
    writeln!(out, "xllcorner {west}\nyllcorner {south}")?;
    match cell {
        [width, height] if width == height => writeln!(out, "cellsize {width}")?,
        [width, height] => writeln!(out, "dx {width}\ndy {height}")?,
    }
    // Readers take -9999 for NODATA unless they are told of another, which no cell may equal.
    let nodata = match raster.cells.contains(&USUAL_NODATA) {
        true => (2.0 * raster.cells.iter().copied().fold(0.0, f64::min)).floor(),
        false => USUAL_NODATA,
    };
    writeln!(out, "NODATA_value {nodata}")?;
    for row in raster.rows_from_top() {
        for (column, cell) in row.iter().enumerate() {
            let space = if column == 0 { "" } else { " " };
            match sample {
                _ if cell.is_nan() => write!(out, "{space}{nodata}")?,
                Sample::U32 | Sample::I32 => write!(out, "{space}{cell}")?,
                Sample::F32 => write!(out, "{space}{:?}", *cell as f32)?,
                Sample::F64 => write!(out, "{space}{cell:?}")?,
            }
        }
        writeln!(out)?;
    }
    Ok(())
}
