//! Reads the rasters of a grid, and finds which of its cells are inside.

use std::path::Path;

use myriad_formats::{Georeference, Raster, read_raster};
use myriad_kernel::{Code, Error, Result};

use super::files::{Data, InputFile, Reader};
use super::words::{Filled, encode};
use super::{Input, Nodata, RasterInput};

pub(super) fn read(reader: &mut Reader, grid: usize) -> Result<()> {
    let inputs = reader.model.inputs.all.iter().enumerate();
    let layers: Vec<(usize, &RasterInput)> = inputs
        .filter_map(|(at, input)| match input {
            Input::Raster(raster) if raster.grid == grid => Some((at, raster)),
            _ => None,
        })
        .collect();
    // The grid as it is known so far: from a snapshot, or from the rasters before this one.
    let mut frame = layers.first().and_then(|(at, _)| reader.choices[*at].saved.clone());
    let is_resumed = frame.is_some();
    for (at, layer) in layers.iter().filter(|(at, _)| reader.choices[*at].is_read) {
        let path = &reader.choices[*at].file;
        let mut read = || {
            let raster = read_raster(path, &layer.options)?;
            line_up(&mut frame, path, &raster)?;
            convert(path, &raster, layer)
        };
        reader.loaded.data[*at] = read().map_err(reader.blame(*at))?;
    }
    let Some(mut frame) = frame else { return Ok(()) };
    if !is_resumed {
        frame.inside = mask(reader, &layers, &frame)?;
    }
    for (at, _) in layers.iter().filter(|(at, _)| reader.choices[*at].is_read) {
        reader.loaded.files[*at] = frame.clone();
    }
    Ok(())
}

fn line_up(frame: &mut Option<InputFile>, path: &Path, raster: &Raster) -> Result<()> {
    let Raster { columns, rows, georeference, .. } = raster;
    let file = path.display().to_string();
    let frame = frame.get_or_insert(InputFile {
        file,
        columns: *columns,
        rows: *rows,
        ..Default::default()
    });
    let is_aligned = match (&frame.georeference, georeference) {
        (Some(known), Some(own)) => {
            let codes = known.epsg().zip(own.epsg());
            known.lines_up_with(own, [*columns, *rows]) && codes.is_none_or(|(a, b)| a == b)
        }
        _ => true,
    };
    if !is_aligned || (frame.columns, frame.rows) != (*columns, *rows) {
        let message = format!(
            "`{}` has {}, and `{}` on the same grid has {}",
            path.display(),
            describe(*columns, *rows, georeference.as_ref()),
            frame.file,
            describe(frame.columns, frame.rows, frame.georeference.as_ref()),
        );
        return Err(Error::new(Code::Input, message)
            .help("resample one to the cells of the other, as `gdalwarp` does"));
    }
    match (&mut frame.georeference, georeference) {
        (Some(Georeference { crs: crs @ None, .. }), Some(own)) => crs.clone_from(&own.crs),
        (known @ None, own) => known.clone_from(own),
        _ => {}
    }
    Ok(())
}

fn describe(columns: u32, rows: u32, place: Option<&Georeference>) -> String {
    format!("{columns} by {rows} cells{}", place.map(Georeference::describe).unwrap_or_default())
}

/// A cell as the file has it, which is with the northern row first.
pub(super) fn locate(path: &Path, [columns, rows]: [u32; 2], cell: u32) -> String {
    let (row, column) = (rows - cell / columns, cell % columns + 1);
    format!("`{}`, row {row} from the top, column {column}", path.display())
}

fn convert(path: &Path, raster: &Raster, layer: &RasterInput) -> Result<Data> {
    let scalar = layer.field.scalar;
    let mut columns = Filled::for_field(layer.column, scalar, raster.cells.len());
    let mut holes = Vec::new();
    for (cell, value) in (0..).zip(&raster.cells) {
        let encoded;
        let words: &[u32] = match &layer.nodata {
            Nodata::Fill(fill) if value.is_nan() => fill,
            _ if value.is_nan() => {
                holes.push(cell);
                &[0; 2]
            }
            _ => {
                encoded = encode(scalar, *value).map_err(|wanted| {
                    let place = locate(path, [raster.columns, raster.rows], cell);
                    let message = format!("{place}: {value} is not {wanted}");
                    Error::new(Code::Input, message).help(format!(
                        "change the type of `{}`; or, if that value means NODATA, list it under `missing`",
                        layer.field.path
                    ))
                })?;
                &encoded
            }
        };
        columns.iter_mut().zip(words).for_each(|(column, word)| column.words.push(*word));
    }
    Ok(Data { columns, holes })
}

/// Refuses a raster that has no value for a cell which is inside.
pub(crate) fn check_holes(
    path: &Path,
    sides: [u32; 2],
    holes: &[u32],
    is_inside: Option<&[u32]>,
) -> Result<()> {
    let mut stray =
        holes.iter().filter(|cell| is_inside.is_none_or(|all| all[**cell as usize] != 0));
    let Some(first) = stray.next() else { return Ok(()) };
    let message = format!(
        "{}: this cell is NODATA, as are {} more, and the model has no value for them",
        locate(path, sides, *first),
        stray.count()
    );
    Err(Error::new(Code::Input, message).help(
        "give them one, as `nodata = 0`; or leave them out from the start, with `nodata = \"outside\"`",
    ))
}

/// Adds the grid's mask, if it has one, to its first raster. Returns how many cells are inside.
fn mask(reader: &mut Reader, layers: &[(usize, &RasterInput)], frame: &InputFile) -> Result<u32> {
    let ((first, layer), cells) = (layers[0], frame.columns * frame.rows);
    let grid = &reader.model.schema.grids[layer.grid];
    let mut is_inside = grid.mask.map(|_| vec![1; cells as usize]);
    for (at, _) in layers.iter().filter(|(_, layer)| matches!(layer.nodata, Nodata::Outside)) {
        let is_inside = is_inside.as_mut().expect("such a raster gives its grid a mask");
        reader.loaded.data[*at].holes.iter().for_each(|cell| is_inside[*cell as usize] = 0);
    }
    for (at, _) in layers {
        let (path, holes) = (&reader.choices[*at].file, &reader.loaded.data[*at].holes);
        check_holes(path, [frame.columns, frame.rows], holes, is_inside.as_deref())
            .map_err(reader.blame(*at))?;
    }
    let Some((mask, is_inside)) = grid.mask.zip(is_inside) else { return Ok(cells) };
    let mut nth_inside: Vec<u32> = (0..cells).filter(|at| is_inside[*at as usize] != 0).collect();
    let inside = nth_inside.len() as u32;
    if inside == 0 {
        let message = format!("every cell of the grid `{}` is NODATA", grid.name);
        let error = Error::new(Code::Input, message).help("check the files, `band` and `missing`");
        return Err(reader.blame(first)(error));
    }
    nth_inside.resize(cells as usize, 0);
    let filled = |(column, words)| Filled { column: grid.column(column), words, rows_of: None };
    let columns = [(mask.is_inside, is_inside), (mask.nth_inside, nth_inside)].map(filled);
    reader.loaded.data[first].columns.extend(columns);
    Ok(inside)
}
