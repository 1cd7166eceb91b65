//! Writes a GeoTIFF of one band, compressed with Deflate.

use std::io::{Seek, Write};

use tiff::TiffResult;
use tiff::encoder::colortype::{ColorType, Gray32, Gray32Float, Gray64Float, GrayI32};
use tiff::encoder::{Compression, DeflateLevel, TiffEncoder, TiffValue};
use tiff::tags::Tag;

use super::{Raster, Sample};

pub(super) fn write(out: impl Write + Seek, raster: &Raster, sample: Sample) -> TiffResult<()> {
    let is_spare = |marker: f64| !raster.cells.contains(&marker);
    match sample {
        Sample::U32 if is_spare(u32::MAX.into()) => {
            write_as::<Gray32>(out, raster, u32::MAX.into(), |cell| cell as u32)
        }
        Sample::I32 if is_spare(i32::MIN.into()) => {
            write_as::<GrayI32>(out, raster, i32::MIN.into(), |cell| cell as i32)
        }
        Sample::F32 => write_as::<Gray32Float>(out, raster, f64::NAN, |cell| cell as f32),
        _ => write_as::<Gray64Float>(out, raster, f64::NAN, |cell| cell),
    }
}

fn write_as<C: ColorType>(
    out: impl Write + Seek,
    raster: &Raster,
    nodata: f64,
    narrow: fn(f64) -> C::Inner,
) -> TiffResult<()>
where
    [C::Inner]: TiffValue,
{
    let mut encoder =
        TiffEncoder::new(out)?.with_compression(Compression::Deflate(DeflateLevel::Fast));
    let mut image = encoder.new_image::<C>(raster.columns, raster.rows)?;
    let tags = image.encoder();
    tags.write_tag(Tag::GdalNodata, nodata.to_string().to_lowercase().as_str())?;
    if let Some(place) = &raster.georeference {
        tags.write_tag(Tag::ModelPixelScaleTag, &[place.cell[0], place.cell[1], 0.0][..])?;
        tags.write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, place.west, place.north, 0.0][..])?;
        if let Some(crs) = &place.crs {
            let (directory, doubles, text) = crs.tags();
            tags.write_tag(Tag::GeoKeyDirectoryTag, &directory[..])?;
            if !doubles.is_empty() {
                tags.write_tag(Tag::GeoDoubleParamsTag, doubles)?;
            }
            if !text.is_empty() {
                tags.write_tag(Tag::GeoAsciiParamsTag, text.as_str())?;
            }
        }
    }
    let cells = raster.rows_from_top().flatten();
    let cells = cells.map(|cell| narrow(if cell.is_nan() { nodata } else { *cell }));
    image.write_data(&cells.collect::<Vec<_>>())
}
