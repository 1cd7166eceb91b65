use std::path::Path;

use myriad_formats::{Crs, Georeference, Raster, RasterOptions, Sample, read_raster, write_raster};
use myriad_kernel::{Code, Result};
use png::{BitDepth, ColorType};
use proptest::prelude::*;

use crate::{assert_refused, file, seeded};

const ASCII: &str = "ncols 3\nnrows 2\nxllcorner 500000\nyllcorner 4100000.5\ncellsize 30
NODATA_value -1\n1 2 3.5\n4 -1 6\n";
const NONE: Option<f64> = None;

fn read(name: &str, contents: impl AsRef<[u8]>, options: &RasterOptions) -> Result<Raster> {
    let (_folder, path) = file(name, contents);
    read_raster(&path, options)
}

fn ascii(text: &str) -> Result<Raster> {
    read("land.asc", text, &RasterOptions::default())
}

fn cells(raster: &Raster) -> Vec<Option<f64>> {
    raster.cells.iter().map(|cell| Some(*cell).filter(|cell| !cell.is_nan())).collect()
}

#[test]
fn an_ascii_grid_has_its_southern_row_first_however_it_was_saved() {
    let forms = [
        ASCII.to_owned(),
        format!("\u{feff}{}", ASCII.replace('\n', "\r\n")),
        ASCII.to_uppercase().replace(' ', " \t ").replace('\n', " \n\n"),
        ASCII.replace('.', ","),
        ASCII.replace("3.5\n4", "3.5 4").replace("1 2", "1\n2"),
        ASCII.replace("llcorner 500000", "llcenter 500015").replace("cellsize 30", "dx 30\ndy 30"),
        ASCII.replace("NODATA_value -1\n", "").replace("-1", "-9999"),
        ASCII.replace("-1", "nan"),
        ASCII.replace("-1", "*"),
        ASCII.replace("value -1", "value -3.4e38").replace("-1", "-3.4028234663852886e+38"),
    ];
    for form in forms {
        let raster = ascii(&form).unwrap();
        assert_eq!(cells(&raster), [Some(4.0), NONE, Some(6.0), Some(1.0), Some(2.0), Some(3.5)]);
        let Georeference { west, south, north, cell, .. } = raster.georeference.unwrap();
        assert_eq!(
            (west, south, north, cell),
            (5e5, 4_100_000.5, 4_100_060.5, [30.0; 2]),
            "{form}"
        );
    }
}

#[test]
fn a_bad_ascii_grid_is_refused_with_its_cause() {
    for (from, to, code, cause) in [
        (" 6\n", "\n", Code::Input, "has only 5"),
        (" 6\n", " 6 7\n", Code::Input, "has more"),
        ("3.5", "x", Code::Input, "`x` in line 7"),
        ("cellsize 30\n", "", Code::Input, "no `cellsize`"),
        ("cellsize 30", "cellsize 0", Code::Input, "cells of 0 by 0"),
        ("ncols 3", "ncols 0", Code::Input, "no cells"),
        ("ncols 3", "ncols 4000000000", Code::Limit, "4000000000 by 2 cells"),
        ("ncols 3", "ncols 100000000", Code::Input, "has only 6"),
    ] {
        assert_refused(ascii(&ASCII.replace(from, to)), code, cause);
    }
    assert_refused(read("land.asc.gz", ASCII, &RasterOptions::default()), Code::Input, "gzip");
    assert_refused(read("land.jpg", ASCII, &RasterOptions::default()), Code::Usage, "not a raster");
}

/// A PNG of one row.
fn png(color: ColorType, depth: BitDepth, width: u32, extras: [&[u8]; 2], row: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, 1);
    encoder.set_color(color);
    encoder.set_depth(depth);
    if !extras[0].is_empty() {
        encoder.set_palette(extras[0]);
    }
    if !extras[1].is_empty() {
        encoder.set_trns(extras[1]);
    }
    encoder.write_header().unwrap().write_image_data(row).unwrap();
    bytes
}

#[test]
fn a_png_gives_levels_classes_or_painted_values() {
    use {BitDepth::*, ColorType::*};
    let plain = RasterOptions::default();
    let band = RasterOptions { band: Some(2), ..plain.clone() };
    let painted =
        RasterOptions { colors: vec![([0, 128, 0], 7.0), ([9, 9, 9], 2.5)], ..plain.clone() };
    let of = |bytes: &[u8], options| read("map.png", bytes, options).map(|raster| cells(&raster));

    let wide = png(Grayscale, Sixteen, 2, [&[], &[0, 5]], &[1, 2, 0, 5]);
    assert_eq!(of(&wide, &plain).unwrap(), [Some(258.0), NONE]);
    let narrow = png(Grayscale, Two, 3, [&[], &[0, 2]], &[0b1110_0100]);
    assert_eq!(of(&narrow, &plain).unwrap(), [Some(3.0), NONE, Some(1.0)]);

    let classes = png(Indexed, Four, 2, [&[9, 9, 9, 0, 128, 0], &[]], &[0x10]);
    assert_eq!(of(&classes, &plain).unwrap(), [Some(1.0), Some(0.0)]);
    assert_eq!(of(&classes, &painted).unwrap(), [Some(7.0), Some(2.5)]);
    let greys = png(Indexed, Eight, 1, [&[9, 9, 9], &[]], &[0]);
    assert_refused(of(&greys, &plain), Code::Input, "palette of greys");
    assert_eq!(of(&greys, &band).unwrap(), [Some(9.0)]);

    let colours = png(Rgba, Eight, 2, [&[], &[]], &[0, 128, 0, 255, 1, 2, 3, 0]);
    assert_refused(of(&colours, &plain), Code::Input, "in colour");
    assert_eq!(of(&colours, &painted).unwrap(), [Some(7.0), NONE]);
    assert_eq!(of(&colours, &band).unwrap(), [Some(128.0), NONE]);
    let blurred = png(Rgb, Eight, 1, [&[], &[]], &[0, 127, 0]);
    assert_refused(of(&blurred, &painted), Code::Input, "#007f00");
}

fn write_and_read(path: &Path, raster: &Raster, sample: Sample) -> Raster {
    write_raster(path, raster, sample, false).unwrap();
    read_raster(path, &RasterOptions::default()).unwrap()
}

#[test]
fn a_raster_is_not_overwritten_unasked() {
    let ((_folder, path), raster) = (file("land.tif", "results"), ascii(ASCII).unwrap());
    assert_refused(write_raster(&path, &raster, Sample::F32, false), Code::Io, "already exists");
    assert_eq!(std::fs::read(&path).unwrap(), b"results");
    write_raster(&path, &raster, Sample::F32, true).unwrap();
    assert_eq!(std::fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
}

fn any_raster() -> impl Strategy<Value = (Raster, Sample)> {
    let of = |sample, cell: BoxedStrategy<f64>| {
        (1..6u32, 1..6u32, -1e7..1e7f64, 1e-3..1e3f64).prop_flat_map(
            move |(columns, rows, edge, side)| {
                let cell = prop_oneof![4 => cell.clone(), 1 => Just(f64::NAN)];
                prop::collection::vec(cell, (columns * rows) as usize).prop_map(move |cells| {
                    let (north, crs) =
                        (edge + side * f64::from(rows), Some(Crs::Wkt("LOCAL_CS[\"a\"]".into())));
                    let place = Georeference {
                        west: -edge,
                        south: edge,
                        north,
                        cell: [side * 2.0, side],
                        crs,
                    };
                    (Raster { columns, rows, cells, georeference: Some(place) }, sample)
                })
            },
        )
    };
    prop_oneof![
        of(Sample::U32, (0..255u32).prop_map(f64::from).boxed()),
        of(Sample::U32, (u32::MAX - 3..).prop_map(f64::from).boxed()),
        of(
            Sample::I32,
            prop_oneof![Just(-9999), Just(i32::MIN), any::<i32>()].prop_map(f64::from).boxed()
        ),
        of(Sample::F32, (-1e30..1e30f32).prop_map(f64::from).boxed()),
        of(Sample::F64, (-1e9..1e9).boxed()),
    ]
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn each_format_gives_back_the_cells_and_their_place((raster, sample) in any_raster()) {
        let folder = tempfile::tempdir().unwrap();
        let is_small = raster.cells.iter().all(|cell| cell.is_nan() || (0.0..255.0).contains(cell));
        for name in ["a.tif", "a.asc", "a.asc.gz"].into_iter().chain(is_small.then_some("a.png")) {
            let mut back = write_and_read(&folder.path().join(name), &raster, sample);
            if sample == Sample::F32 {
                back.cells.iter_mut().for_each(|cell| *cell = (*cell as f32).into());
            }
            prop_assert_eq!((back.columns, cells(&back)), (raster.columns, cells(&raster)), "{}", name);
            let (own, wanted) = (back.georeference.unwrap(), raster.georeference.as_ref().unwrap());
            prop_assert!(own.lines_up_with(wanted, [1000; 2]) && own.crs.is_some(), "{:?}", own);
        }
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_damaged_raster_is_read_or_refused(
        name in prop::sample::select(&["a.tif", "a.png", "a.asc.gz"][..]),
        at: prop::sample::Index,
        byte: Option<u8>,
    ) {
        let (_folder, path) = file(name, "");
        write_raster(&path, &ascii(ASCII).unwrap(), Sample::F32, true).unwrap();
        let mut bytes = std::fs::read(&path).unwrap();
        let at = at.index(bytes.len());
        match byte {
            Some(byte) => bytes[at] = byte,
            None => bytes.truncate(at),
        }
        match read(name, bytes, &RasterOptions { band: Some(1), ..RasterOptions::default() }) {
            Ok(raster) => prop_assert_eq!(raster.cells.len() as u32, raster.columns * raster.rows),
            Err(error) => prop_assert!(matches!(error.code(), Code::Input | Code::Limit)),
        }
    }
}
