//! Reads a GeoTIFF, with GDAL's ways to mark NODATA and to scale values.

use std::io::Cursor;
use std::path::Path;

use myriad_kernel::Result;
use tiff::decoder::{ChunkType, DecodingResult, Limits};
use tiff::tags::Tag;
use tiff::{TiffError, TiffResult, TiffUnsupportedError};

use super::georeference::rotated;
use super::sidecars::element_number;
use super::{
    Crs, Georeference, Raster, RasterOptions, USUAL_NODATA, check_size, choose_band, geokeys,
};
use crate::files::{self, LARGEST_FILE, decode, faulty};

type Decoder<'a> = tiff::decoder::Decoder<Cursor<&'a [u8]>>;

const FORMAT: &str = "GeoTIFF";
const GDAL_METADATA: Tag = Tag::Unknown(42112);
const PLANES_APART: u16 = 2;
/// The `NewSubfileType` of a mask at full resolution.
const MASK: u32 = 4;
/// Overviews and masks follow the image. There are never many.
const MOST_DIRECTORIES: usize = 64;

pub(super) fn read(path: &Path, options: &RasterOptions, mut missing: Vec<f64>) -> Result<Raster> {
    let mut bytes = files::read_bytes(path)?;
    show_plain_samples(&mut bytes);
    let (mut decoder, tags) = decode(path, FORMAT, || {
        let mut limits = Limits::default();
        limits.decoding_buffer_size = LARGEST_FILE as usize;
        limits.intermediate_buffer_size = bytes.len();
        let mut decoder = Decoder::new(Cursor::new(&bytes))?.with_limits(limits);
        Tags::read(&mut decoder).map(|tags| (decoder, tags))
    })?;
    let [columns, rows] = tags.size;
    check_size(path, columns.into(), rows.into())?;
    let band = choose_band(path, options.band, tags.samples - usize::from(tags.has_alpha))?;
    let placement = tags.placement(path)?;
    let cells = decode(path, FORMAT, || read_cells(&mut decoder, &tags, band).map_err(advise))?;

    let is_upside_down = placement.is_some_and(|(_, step)| step[1] > 0.0);
    let mut raster = match is_upside_down {
        true => Raster { columns, rows, cells, georeference: None },
        false => Raster::from_top(columns, rows, cells),
    };
    missing.extend(tags.nodata);
    raster.blank(&missing);
    if missing.is_empty() && options.missing.is_none() && raster.cells.contains(&USUAL_NODATA) {
        let help = "write `missing = [-9999]` if that means NODATA, or else `missing = []`";
        return Err(faulty(path, "has cells of -9999, and declares no NODATA", help));
    }
    let [scale, offset] = ["scale", "offset"].map(|role| tags.band_number(band, role));
    if scale.is_some() || offset.is_some() {
        let unscale = |cell: &mut f64| *cell = *cell * scale.unwrap_or(1.0) + offset.unwrap_or(0.0);
        raster.cells.iter_mut().for_each(unscale);
    }
    if let Some((corner, step)) = placement {
        let place = Georeference::from_corner(corner, step, rows);
        raster.georeference = Some(Georeference { crs: tags.crs, ..place }.checked(path)?);
    }
    Ok(raster)
}

fn advise(error: TiffError) -> String {
    match error {
        TiffError::UnsupportedError(TiffUnsupportedError::UnsupportedCompressionMethod(method)) => {
            format!("it is compressed with {method:?}, and only LZW, Deflate and PackBits are read")
        }
        other => other.to_string(),
    }
}

/// Marks every image as plain grey samples. The decoder refuses a palette and a mask, and inverts
/// white-is-zero, but a land cover's classes are its raw samples whatever colours they have.
fn show_plain_samples(bytes: &mut [u8]) -> Option<()> {
    const PHOTOMETRIC_SHORT: [u64; 2] = [262, 3];
    const LAST_PLAIN_KIND: u64 = 4;
    let is_big_endian = bytes.starts_with(b"MM");
    let number = |bytes: &[u8], at: usize, size: usize| {
        let own = bytes.get(at..)?.get(..size)?.iter();
        let join = |high: u64, low: &u8| high << 8 | u64::from(*low);
        Some(if is_big_endian { own.fold(0, join) } else { own.rfold(0, join) })
    };
    // BigTIFF has wider offsets and counts.
    let (offset, count) = if number(bytes, 2, 2)? == 43 { (8, 8) } else { (4, 2) };
    let mut at = offset;
    for _ in 0..MOST_DIRECTORIES {
        at = number(bytes, at, offset).filter(|directory| *directory != 0)? as usize;
        let entries = number(bytes, at, count)?;
        at += count;
        for _ in 0..entries {
            let value = at + 4 + offset;
            if [number(bytes, at, 2)?, number(bytes, at + 2, 2)?] == PHOTOMETRIC_SHORT
                && number(bytes, value, 2)? <= LAST_PLAIN_KIND
            {
                bytes[value + usize::from(is_big_endian)] = 1;
            }
            at = value + offset;
        }
    }
    Some(())
}

/// What the first image says of itself.
struct Tags {
    size: [u32; 2],
    samples: usize,
    has_alpha: bool,
    nodata: Option<f64>,
    metadata: String,
    scale: Vec<f64>,
    tie_points: Vec<f64>,
    matrix: Vec<f64>,
    crs: Option<Crs>,
    is_of_centres: bool,
}

impl Tags {
    fn read(decoder: &mut Decoder) -> TiffResult<Self> {
        let [scale, tie_points, matrix, doubles] = [
            Tag::ModelPixelScaleTag,
            Tag::ModelTiepointTag,
            Tag::ModelTransformationTag,
            Tag::GeoDoubleParamsTag,
        ]
        .map(|tag| decoder.find_tag(tag)?.map_or(Ok(Vec::new()), |value| value.into_f64_vec()));
        let [nodata, metadata, text] = [Tag::GdalNodata, GDAL_METADATA, Tag::GeoAsciiParamsTag]
            .map(|tag| decoder.find_tag(tag)?.map_or(Ok(String::new()), |own| own.into_string()));
        let mut directory = decoder.find_tag_unsigned_vec(Tag::GeoKeyDirectoryTag)?;
        let is_of_centres = directory.as_deref_mut().is_some_and(geokeys::take_pixel_is_point);
        let (doubles, text) = (doubles?, text?);
        let extras: Option<Vec<u16>> = decoder.find_tag_unsigned_vec(Tag::ExtraSamples)?;
        Ok(Self {
            size: decoder.dimensions()?.into(),
            samples: samples(decoder)?,
            has_alpha: matches!(extras.as_deref(), Some([.., 1 | 2])),
            nodata: nodata?.trim().replace(',', ".").parse().ok(),
            metadata: metadata?,
            scale: scale?,
            tie_points: tie_points?,
            matrix: matrix?,
            crs: directory.map(|directory| Crs::GeoKeys { directory, doubles, text }),
            is_of_centres,
        })
    }

    /// The corner of the first cell, and the change in x and y along a row and down a column.
    fn placement(&self, path: &Path) -> Result<Option<([f64; 2], [f64; 2])>> {
        let (corner, step) = match (&self.scale[..], &self.tie_points[..], &self.matrix[..]) {
            (&[width, height, ..], &[column, row, _, x, y, ..], _) => {
                // GDAL takes a negative height for a mistake of sign, and so must those who follow it.
                ([x - column * width, y + row * height.abs()], [width, -height.abs()])
            }
            (_, _, &[east, 0.0, _, x, 0.0, north, _, y, ..]) => ([x, y], [east, north]),
            (_, [], []) => return Ok(None),
            _ => return Err(rotated(path)),
        };
        let back = if self.is_of_centres { 0.5 } else { 0.0 };
        Ok(Some(([0, 1].map(|axis| corner[axis] - back * step[axis]), step)))
    }

    /// GDAL's `scale` or `offset` of a band.
    fn band_number(&self, band: usize, role: &str) -> Option<f64> {
        let marks = [format!("sample=\"{band}\""), format!("role=\"{role}\"")];
        let mut items = self.metadata.split("<Item");
        element_number(items.find(|item| marks.iter().all(|mark| item.contains(mark)))?)
    }
}

fn samples(decoder: &mut Decoder) -> TiffResult<usize> {
    Ok(decoder.find_tag_unsigned(Tag::SamplesPerPixel)?.unwrap_or(1))
}

/// A band in the file's order, with NaN wherever an alpha band or a mask hides it.
fn read_cells(decoder: &mut Decoder, tags: &Tags, band: usize) -> TiffResult<Vec<f64>> {
    let mut cells = vec![0.0; tags.size[0] as usize * tags.size[1] as usize];
    read_band(decoder, band, tags.nodata.unwrap_or(0.0), &mut |cell, value| cells[cell] = value)?;
    let mut hide = |cell: usize, opacity: f64| {
        if opacity == 0.0 {
            cells[cell] = f64::NAN;
        }
    };
    if tags.has_alpha {
        read_band(decoder, tags.samples - 1, 0.0, &mut hide)?;
    }
    for _ in 1..MOST_DIRECTORIES {
        if !decoder.more_images() {
            break;
        }
        decoder.next_image()?;
        if decoder.find_tag_unsigned(Tag::NewSubfileType)? == Some(MASK)
            && decoder.dimensions()? == tags.size.into()
        {
            read_band(decoder, 0, 0.0, &mut hide)?;
        }
    }
    Ok(cells)
}

/// Gives `put` each cell of a band of the current image. GDAL leaves out a chunk that is all `fill`.
fn read_band(
    decoder: &mut Decoder,
    band: usize,
    fill: f64,
    put: &mut dyn FnMut(usize, f64),
) -> TiffResult<()> {
    let [width, height] = <[u32; 2]>::from(decoder.dimensions()?).map(|side| side as usize);
    let [wide, high] = <[u32; 2]>::from(decoder.chunk_dimensions()).map(|side| side as usize);
    let (across, down) = (width.div_ceil(wide), height.div_ceil(high));
    let (first_chunk, first_sample, stride) =
        match decoder.find_tag_unsigned(Tag::PlanarConfiguration)? {
            Some(PLANES_APART) => (band * across * down, 0, 1),
            _ => (0, band, samples(decoder)?),
        };
    let bits = usize::from(decoder.colortype()?.bit_depth());
    let sizes = decoder.get_tag_u64_vec(match decoder.get_chunk_type() {
        ChunkType::Strip => Tag::StripByteCounts,
        ChunkType::Tile => Tag::TileByteCounts,
    })?;
    for chunk in 0..across * down {
        let (left, top) = (chunk % across * wide, chunk / across * high);
        let (columns, rows) = (wide.min(width - left), high.min(height - top));
        let is_absent = sizes.get(first_chunk + chunk) == Some(&0);
        let samples = (!is_absent).then(|| decoder.read_chunk((first_chunk + chunk) as u32));
        let samples = samples.transpose()?;
        // A row of samples that are smaller than a byte ends on a whole byte.
        let row_samples = (columns * stride * bits).next_multiple_of(8) / bits;
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column)))
        {
            let at = row * row_samples + column * stride + first_sample;
            let value = samples.as_ref().map_or(fill, |samples| sample(samples, at, bits));
            put((top + row) * width + left + column, value);
        }
    }
    Ok(())
}

fn sample(samples: &DecodingResult, at: usize, bits: usize) -> f64 {
    match samples {
        DecodingResult::U8(bytes) => super::png::packed_sample(bytes, at, bits).into(),
        DecodingResult::U16(own) => own[at].into(),
        DecodingResult::U32(own) => own[at].into(),
        DecodingResult::U64(own) => own[at] as f64,
        DecodingResult::I8(own) => own[at].into(),
        DecodingResult::I16(own) => own[at].into(),
        DecodingResult::I32(own) => own[at].into(),
        DecodingResult::I64(own) => own[at] as f64,
        DecodingResult::F16(own) => own[at].into(),
        DecodingResult::F32(own) => own[at].into(),
        DecodingResult::F64(own) => own[at],
    }
}
