//! PNG: grey levels, the indexes of a palette, or painted colours.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};
use std::path::Path;

use myriad_kernel::Result;
use png::{BitDepth, ColorType, Decoder, Encoder, EncodingError, Info};

use super::{Raster, RasterOptions, check_size, choose_band};
use crate::files::{self, decode, faulty};

/// In a palette that is written, the transparent entry.
const NODATA_INDEX: u8 = u8::MAX;

/// One of the samples in bytes that are filled from the highest bit, with 16 bits at most.
pub(super) fn packed_sample(bytes: &[u8], at: usize, bits: usize) -> u16 {
    if bits == 16 {
        return u16::from_be_bytes([bytes[2 * at], bytes[2 * at + 1]]);
    }
    u16::from(bytes[at * bits / 8]) >> (8 - bits - at * bits % 8) & ((1 << bits) - 1)
}

#[derive(Clone, Copy)]
struct Pixel {
    /// Its place in the palette, if there is one.
    index: Option<u16>,
    color: [u16; 3],
    is_transparent: bool,
}

impl Pixel {
    fn new(info: &Info, line: &[u8], column: usize) -> Self {
        let bits = info.bit_depth as usize;
        let sample = |at| packed_sample(line, column * info.color_type.samples() + at, bits);
        let key = info.trns.as_deref().unwrap_or_default();
        // The decoder keeps a colour key in bytes, unless the samples are wider.
        let is_key = |samples: usize| {
            key.len() * 8 >= samples * bits.max(8)
                && (0..samples).all(|at| packed_sample(key, at, bits.max(8)) == sample(at))
        };
        let (index, color, is_transparent) = match info.color_type {
            ColorType::Grayscale => (None, [sample(0); 3], is_key(1)),
            ColorType::GrayscaleAlpha => (None, [sample(0); 3], sample(1) == 0),
            ColorType::Rgb => (None, [0, 1, 2].map(sample), is_key(3)),
            ColorType::Rgba => (None, [0, 1, 2].map(sample), sample(3) == 0),
            ColorType::Indexed => {
                let (at, palette) = (usize::from(sample(0)), info.palette.as_deref());
                let entry = palette.unwrap_or_default().as_chunks::<3>().0.get(at);
                let color = entry.copied().unwrap_or_default().map(u16::from);
                (Some(sample(0)), color, key.get(at) == Some(&0))
            }
        };
        Self { index, color, is_transparent }
    }

    fn is_grey(self) -> bool {
        self.color == [self.color[0]; 3]
    }

    /// Its colour in 8 bits a channel.
    fn paint(self, info: &Info) -> [u8; 3] {
        let most = if self.index.is_some() { 255 } else { (1 << info.bit_depth as u32) - 1 };
        self.color.map(|channel| (u32::from(channel) * 255 / most) as u8)
    }
}

pub(super) fn read(path: &Path, options: &RasterOptions, missing: &[f64]) -> Result<Raster> {
    let bytes = files::read_bytes(path)?;
    let mut decoder = Decoder::new(Cursor::new(&bytes));
    let (columns, rows) = decode(path, "PNG", || decoder.read_header_info().map(Info::size))?;
    check_size(path, columns.into(), rows.into())?;
    let mut reader = decode(path, "PNG", || decoder.read_info())?;
    let mut samples = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = decode(path, "PNG", || reader.next_frame(&mut samples))?;
    let info = reader.info();
    if (frame.width, frame.height) != (columns, rows) {
        return Err(faulty(path, "is an animation", "export one frame of it"));
    }
    let pixels = || {
        let lines = samples.chunks(frame.line_size);
        lines.flat_map(|line| (0..columns as usize).map(|column| Pixel::new(info, line, column)))
    };
    let shown = || pixels().filter(|pixel| !pixel.is_transparent);
    let cells = |value: &dyn Fn(Pixel) -> f64| -> Vec<f64> {
        pixels().map(|pixel| if pixel.is_transparent { f64::NAN } else { value(pixel) }).collect()
    };
    let cells = if !options.colors.is_empty() {
        let colors: BTreeMap<[u8; 3], f64> = options.colors.iter().copied().collect();
        let mut paints = shown().map(|pixel| pixel.paint(info));
        if let Some([red, green, blue]) = paints.find(|paint| !colors.contains_key(paint)) {
            let fault = format!("has the colour #{red:02x}{green:02x}{blue:02x}");
            return Err(faulty(path, fault, "add it to `colors`, or paint without soft edges"));
        }
        cells(&|pixel| colors[&pixel.paint(info)])
    } else if options.band.is_some() {
        let band = choose_band(path, options.band, 3)?;
        cells(&|pixel| pixel.color[band].into())
    } else {
        match (info.color_type == ColorType::Indexed, shown().all(Pixel::is_grey)) {
            // Optimisers store grey levels in a palette, where GIS programs store classes.
            (true, true) if shown().any(|pixel| pixel.index != Some(pixel.color[0])) => {
                let help = "write `band = 1` for the grey levels, or give each a value in `colors`";
                return Err(faulty(path, "has a palette of greys, which may be classes", help));
            }
            (false, false) => {
                let help = "write `colors = { \"#228b22\" = 1, ... }`, or choose a `band`";
                return Err(faulty(path, "is in colour, and a cell is one number", help));
            }
            _ => cells(&|pixel| pixel.index.unwrap_or(pixel.color[0]).into()),
        }
    };
    let mut raster = Raster::from_top(columns, rows, cells);
    raster.blank(missing);
    Ok(raster)
}

/// A picture, from dark for the least cell to bright for the greatest. Small whole numbers are
/// also kept exactly, as the indexes of its palette.
pub(super) fn write(out: impl Write, raster: &Raster) -> Result<(), EncodingError> {
    let [least, most] =
        [f64::min, f64::max].map(|pick| raster.cells.iter().copied().fold(f64::NAN, pick));
    let shade = |cell: f64| {
        let share = if most > least { (cell - least) / (most - least) } else { 0.0 };
        colorous::VIRIDIS.eval_continuous(share.clamp(0.0, 1.0)).as_array()
    };
    let is_index = |cell: &f64| cell.fract() == 0.0 && (0.0..NODATA_INDEX.into()).contains(cell);
    let cells = raster.rows_from_top().flatten();
    let mut encoder = Encoder::new(out, raster.columns, raster.rows);
    encoder.set_depth(BitDepth::Eight);
    encoder.add_text_chunk("Comment".into(), format!("viridis from {least} to {most}"))?;
    let samples: Vec<u8> = if raster.cells.iter().all(|cell| cell.is_nan() || is_index(cell)) {
        encoder.set_color(ColorType::Indexed);
        encoder.set_palette(Vec::from_iter((0..=u8::MAX).flat_map(|index| shade(index.into()))));
        let opacity = |index| if index == NODATA_INDEX { 0 } else { u8::MAX };
        encoder.set_trns(Vec::from_iter((0..=u8::MAX).map(opacity)));
        cells.map(|cell| if cell.is_nan() { NODATA_INDEX } else { *cell as u8 }).collect()
    } else {
        encoder.set_color(ColorType::Rgba);
        let pixel = |cell: &f64| match cell.is_nan() {
            true => [0; 4],
            false => {
                let [red, green, blue] = shade(*cell);
                [red, green, blue, u8::MAX]
            }
        };
        cells.flat_map(pixel).collect()
    };
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&samples)?;
    writer.finish()
}
