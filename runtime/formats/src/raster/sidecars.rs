//! The small files that GIS programs keep beside a raster: world files, `.prj` and `.aux.xml`.

use std::path::{Path, PathBuf};

use myriad_kernel::Result;

use super::georeference::rotated;
use super::{Crs, Georeference, Raster, RasterFormat};
use crate::files::{self, NewFile, faulty, too_large};

/// A GeoTIFF key counts its text in 16 bits.
const LONGEST_WKT: usize = 60_000;

fn beside(path: &Path, extension: &str) -> PathBuf {
    files::without_gz(path).with_extension(extension)
}

fn auxiliary(path: &Path) -> PathBuf {
    path.with_added_extension("aux.xml")
}

/// The first of these files that is there, with its text.
fn find(path: &Path, extensions: &[&str]) -> Result<Option<(PathBuf, String)>> {
    let spellings = extensions.iter().flat_map(|own| [own.to_lowercase(), own.to_uppercase()]);
    let found = spellings.map(|extension| beside(path, &extension)).find(|path| path.is_file());
    found.map(|path| files::read_text(&path).map(|text| (path, text))).transpose()
}

/// The NODATA value that GDAL or ArcGIS has noted for a band.
pub(super) fn nodata(path: &Path, band: usize) -> Result<Option<f64>> {
    if !auxiliary(path).is_file() {
        return Ok(None);
    }
    let text = files::read_text(&auxiliary(path))?;
    let mut bands = text.split("<PAMRasterBand ");
    let own = bands.find(|own| own.starts_with(&format!("band=\"{band}\"")));
    Ok(own.and_then(|own| element_number(own.split_once("<NoDataValue")?.1)))
}

/// The number in an XML element, from somewhere inside its opening tag.
pub(super) fn element_number(rest: &str) -> Option<f64> {
    rest.split_once('>')?.1.split('<').next()?.trim().parse().ok()
}

/// Fills in what the raster's own file has not said.
pub(super) fn add_georeference(path: &Path, raster: &mut Raster) -> Result<()> {
    if raster.georeference.is_none() {
        let is_png = RasterFormat::of(path)? == RasterFormat::Png;
        let names = if is_png { ["pgw", "pngw", "wld"] } else { ["tfw", "tifw", "wld"] };
        if let Some((path, text)) = find(path, &names)? {
            raster.georeference = Some(read_world_file(&path, &text, raster.rows)?);
        }
    }
    if let Some(Georeference { crs: crs @ None, .. }) = &mut raster.georeference
        && let Some((path, text)) = find(path, &["prj"])?
    {
        if text.len() > LONGEST_WKT {
            return Err(too_large(&path, format!("{} bytes", text.len()), LONGEST_WKT));
        }
        *crs = Some(Crs::Wkt(text.trim().into())).filter(|_| !text.trim().is_empty());
    }
    Ok(())
}

/// A world file gives the steps, and the centre of the north-west cell.
fn read_world_file(path: &Path, text: &str, rows: u32) -> Result<Georeference> {
    let numbers = text.split_whitespace().map(|word| word.replace(',', ".").parse().ok());
    match numbers.collect::<Option<Vec<f64>>>().as_deref() {
        Some(&[east, 0.0, 0.0, north, x, y]) if north < 0.0 => {
            let corner = [x - east / 2.0, y - north / 2.0];
            Georeference::from_corner(corner, [east, north], rows).checked(path)
        }
        Some([_, _, _, _, _, _]) => Err(rotated(path)),
        _ => Err(faulty(path, "is not a world file", "it must hold six numbers, one on each line")),
    }
}

pub(super) fn write(
    path: &Path,
    format: RasterFormat,
    raster: &Raster,
    overwrite: bool,
) -> Result<()> {
    let Some(place) = raster.georeference.as_ref().filter(|_| format != RasterFormat::GeoTiff)
    else {
        return Ok(());
    };
    // Rasters of one name in two formats share a `.prj`.
    let write = |path: PathBuf, text: String| match std::fs::read_to_string(&path) {
        Ok(old) if old.trim() == text => Ok(()),
        _ => NewFile::write(&path, format!("{text}\n").as_bytes(), overwrite),
    };
    if format == RasterFormat::Png {
        let [width, height] = place.cell;
        let (x, y) = (place.west + width / 2.0, place.north - height / 2.0);
        write(beside(path, "pgw"), format!("{width}\n0\n0\n-{height}\n{x}\n{y}"))?;
    }
    let Some(wkt) = place.crs.as_ref().and_then(Crs::wkt) else { return Ok(()) };
    // GDAL looks for no `.prj` beside a PNG.
    if format == RasterFormat::Png {
        let escaped = wkt.replace('&', "&amp;").replace('<', "&lt;");
        write(auxiliary(path), format!("<PAMDataset><SRS>{escaped}</SRS></PAMDataset>"))?;
    }
    write(beside(path, "prj"), wkt.into())
}
