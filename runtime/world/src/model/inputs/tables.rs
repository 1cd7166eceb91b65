//! Reads populations and time series.

use std::collections::HashMap;

use indexmap::IndexMap;
use myriad_formats::{Table, Wanted, read_table};
use myriad_kernel::ir::{ColumnId, ColumnRef, TableId};
use myriad_kernel::{Code, Error, Result, Scalar};

use super::bindings::{Binding, Reading};
use super::files::{Data, InputFile, Reader};
use super::words::{Filled, encode};
use super::{Columns, Input};

/// A file's columns: those of each binding in turn, and then the key or the time.
struct Sheet<'a> {
    input: usize,
    target: TableId,
    bindings: &'a [Binding],
    table: Table,
    /// The rows that are not left out.
    rows: Vec<usize>,
}

/// For each input that has keys, the founder of each key.
type Keys<'a> = HashMap<usize, HashMap<&'a str, u32>>;

pub(super) fn read(reader: &mut Reader) -> Result<()> {
    let mut sheets = Vec::new();
    for input in (0..reader.choices.len()).filter(|at| reader.choices[*at].is_read) {
        sheets.extend(open(reader, input).map_err(reader.blame(input))?);
    }
    // A link may be to a later input, or to a later row of its own.
    let mut keys = Keys::new();
    for sheet in
        sheets.iter().filter(|sheet| reader.model.manifest.inputs[sheet.input].key.is_some())
    {
        keys.insert(sheet.input, sheet.keys().map_err(reader.blame(sheet.input))?);
    }
    for sheet in &sheets {
        let columns =
            sheet.bindings().map(|(column, own)| sheet.convert(reader, &keys, own, column));
        let columns = columns.collect::<Result<Vec<_>>>().map_err(reader.blame(sheet.input))?;
        let columns = columns.into_iter().flatten().collect();
        reader.loaded.data[sheet.input] = Data { columns, holes: Vec::new() };
        reader.loaded.files[sheet.input] = InputFile {
            rows: sheet.rows.len() as u32,
            skipped: (sheet.table.rows() - sheet.rows.len()) as u32,
            ..InputFile::default()
        };
    }
    Ok(())
}

fn open<'a>(reader: &Reader<'a>, input: usize) -> Result<Option<Sheet<'a>>> {
    let path = &reader.choices[input].file;
    let sheet = |target, Columns { bindings, options }: &'a Columns, last: &Option<String>| {
        let names = bindings.iter().flat_map(|binding| &binding.columns).chain(last);
        let names: Vec<&str> = names.map(String::as_str).collect();
        let table = read_table(path, Wanted::All(&names), options)?;
        Result::<_>::Ok(Sheet { input, target, bindings, rows: (0..table.rows()).collect(), table })
    };
    Ok(Some(match &reader.model.inputs.all[input] {
        Input::Raster(_) => return Ok(None),
        Input::Population(population) => {
            let mut sheet = sheet(population.table, &population.columns, &population.key)?;
            if population.skips_outside {
                sheet.rows = sheet.rows_inside(reader)?;
            }
            sheet
        }
        Input::Series(series) => {
            let sheet = sheet(series.table, &series.columns, &series.time)?;
            if sheet.rows.is_empty() {
                return Err(Error::new(Code::Input, format!("`{}` has no rows", path.display()))
                    .help("a time series needs a row for the first tick"));
            }
            if series.time.is_some() {
                sheet.table.check_even_steps(sheet.last_column())?;
            }
            sheet
        }
    }))
}

impl Sheet<'_> {
    /// Each binding, with its first column of the table.
    fn bindings(&self) -> impl Iterator<Item = (usize, &Binding)> {
        self.bindings.iter().scan(0, |next, binding| {
            Some((std::mem::replace(next, *next + binding.columns.len()), binding))
        })
    }

    fn last_column(&self) -> usize {
        self.table.names().len() - 1
    }

    fn keys(&self) -> Result<HashMap<&str, u32>> {
        let (table, column) = (&self.table, self.last_column());
        let mut founders = HashMap::with_capacity(self.rows.len());
        for (founder, row) in (0..).zip(&self.rows) {
            let help = "give each row a key of its own";
            if table.text(*row, column).is_empty() {
                return Err(table.error(*row, column, "is no key").help(help));
            }
            if let Some(other) = founders.insert(table.text(*row, column), founder) {
                let fault =
                    format!("is also the key in {}", table.place(self.rows[other as usize]));
                return Err(table.error(*row, column, fault).help(help));
            }
        }
        Ok(founders)
    }

    fn rows_inside(&self, reader: &Reader) -> Result<Vec<usize>> {
        let mut rows = self.rows.clone();
        for (column, binding) in self.bindings() {
            let Reading::Place { raster, .. } = binding.reading else { continue };
            let (map, mut kept) = (Map::of(reader, raster), Vec::new());
            for row in rows {
                kept.extend(map.find(self.coordinates(row, column)?).is_ok().then_some(row));
            }
            rows = kept;
        }
        Ok(rows)
    }

    fn coordinates(&self, row: usize, first: usize) -> Result<[f64; 2]> {
        let [x, y] = [first, first + 1].map(|column| {
            self.table.number(row, column)?.ok_or_else(|| {
                self.table
                    .error(row, column, "gives no place")
                    .help("fill it in, or remove the row")
            })
        });
        Ok([x?, y?])
    }

    fn convert(
        &self,
        reader: &Reader,
        keys: &Keys,
        binding: &Binding,
        column: usize,
    ) -> Result<Vec<Filled>> {
        let empty = binding.fields.iter().flat_map(|field| {
            let first = ColumnRef { table: self.target, column: ColumnId::new(field.word) };
            Filled::for_field(first, field.scalar, self.rows.len())
        });
        let mut columns: Vec<Filled> = empty.collect();
        let scalar = binding.fields[0].scalar;
        let read: Box<dyn Fn(usize) -> Result<Option<[u32; 2]>>> = match &binding.reading {
            Reading::Number => Box::new(|row| self.number(row, column, scalar)),
            Reading::Codes(codes) => Box::new(|row| self.code(row, column, codes)),
            Reading::Key(input) => {
                columns[0].rows_of = Some(*input);
                let (keys, name) = (&keys[input], &reader.choices[*input].name);
                Box::new(move |row| self.link(row, column, keys, name))
            }
            Reading::Place { raster, is_in_cells } => {
                let map = Map::of(reader, *raster);
                Box::new(move |row| self.place(row, column, &map, scalar, *is_in_cells).map(Some))
            }
        };
        for row in &self.rows {
            let words = read(*row)?;
            let words = words.as_ref().map(|words| &words[..]).or(binding.default.as_deref());
            let words = words.ok_or_else(|| {
                let (path, name) = (&binding.fields[0].path, &binding.columns[0]);
                let default = if matches!(binding.reading, Reading::Key(_)) { "\"nobody\"" } else { "..." };
                self.table.error(*row, column, "gives no value").help(format!(
                    "fill it in, or add `default = {default}` to the source of `{path}`, beside `column = {name:?}`"
                ))
            })?;
            columns.iter_mut().zip(words).for_each(|(column, word)| column.words.push(*word));
        }
        Ok(columns)
    }

    fn number(&self, row: usize, column: usize, scalar: Scalar) -> Result<Option<[u32; 2]>> {
        let table = &self.table;
        if scalar == Scalar::Bool && !table.is_missing(row, column) {
            let text = table.text(row, column);
            let is_one_of =
                |words: [&str; 4]| words.iter().any(|own| own.eq_ignore_ascii_case(text));
            let truths = [["false", "f", "no", "n"], ["true", "t", "yes", "y"]];
            if let Some(truth) = truths.into_iter().position(is_one_of) {
                return Ok(Some([truth as u32, 0]));
            }
        }
        let words = table.number(row, column)?.map(|number| encode(scalar, number)).transpose();
        words.map_err(|wanted| {
            table.error(row, column, format!("is not {wanted}")).help(
                "correct the cell, or change the field's type; list a marker such as -999 under `missing`",
            )
        })
    }

    /// A category may be called `none` or `NA`, so it is looked up before it can count as missing.
    fn code(
        &self,
        row: usize,
        column: usize,
        codes: &IndexMap<String, u32>,
    ) -> Result<Option<[u32; 2]>> {
        let text = self.table.text(row, column);
        let in_any_case = || {
            let lower = text.to_lowercase();
            let mut alike = codes.iter().filter(|(name, _)| name.to_lowercase() == lower);
            alike.next().filter(|_| alike.next().is_none()).map(|(_, code)| code)
        };
        match codes.get(text).or_else(in_any_case) {
            Some(code) => Ok(Some([*code, 0])),
            None if self.table.is_missing(row, column) => Ok(None),
            None => Err(self
                .table
                .error(row, column, "is not one of the `codes`")
                .suggest(text, codes.keys().map(String::as_str))),
        }
    }

    /// A founder's generation is 1.
    fn link(
        &self,
        row: usize,
        column: usize,
        keys: &HashMap<&str, u32>,
        input: &str,
    ) -> Result<Option<[u32; 2]>> {
        match keys.get(self.table.text(row, column)) {
            Some(founder) => Ok(Some([*founder, 1])),
            None if self.table.is_missing(row, column) => Ok(None),
            None => Err(self
                .table
                .error(row, column, format!("is not a key of `{input}`"))
                .help("keys must match exactly, and be of rows that were not skipped")),
        }
    }

    fn place(
        &self,
        row: usize,
        column: usize,
        map: &Map,
        scalar: Scalar,
        is_in_cells: bool,
    ) -> Result<[u32; 2]> {
        let [x, y] = self.coordinates(row, column)?;
        let (cell, offset) = map.find([x, y]).map_err(|fault| {
            let message = format!("{}: the place ({x}, {y}) {fault}", self.table.place(row));
            Error::new(Code::Input, message).help(
                "check that x comes first, and that both files use one coordinate system; \
                 `skip_outside = true` leaves such rows out",
            )
        })?;
        Ok([0, 1].map(|axis| {
            if scalar == Scalar::I32 {
                return cell[axis];
            }
            // Rounding must not carry a place over the far edge of its cell.
            let unit = if is_in_cells { map.cell[axis] } else { 1.0 };
            let far = f64::from(cell[axis] + 1) * (map.cell[axis] / unit);
            let along = ((offset[axis] / unit) as f32).min((far as f32).next_down());
            myriad_kernel::ir::flush(along.min(f32::MAX).to_bits())
        }))
    }
}

/// A grid, as something to find places on.
struct Map<'a> {
    file: &'a str,
    origin: [f64; 2],
    cell: [f64; 2],
    sides: [u32; 2],
    is_inside: Option<&'a [u32]>,
}

impl<'a> Map<'a> {
    fn of(reader: &'a Reader, raster: usize) -> Self {
        let Input::Raster(layer) = &reader.model.inputs.all[raster] else {
            unreachable!("a place is on a raster")
        };
        let grid = &reader.model.schema.grids[layer.grid];
        let mut columns = reader.loaded.data.iter().flat_map(|data| &data.columns);
        let is_inside = grid.mask.map(|mask| grid.column(mask.is_inside));
        let is_inside = columns.find(|filled| Some(filled.column) == is_inside);
        let frame = &reader.loaded.files[raster];
        let place = frame.georeference.as_ref();
        Self {
            file: &frame.file,
            origin: place.map_or([0.0; 2], |place| [place.west, place.south]),
            cell: place.map_or([1.0; 2], |place| place.cell),
            sides: [frame.columns, frame.rows],
            is_inside: is_inside.map(|filled| &filled.words[..]),
        }
    }

    /// The cell of a place and its offset from the origin, or else why it has none.
    fn find(&self, place: [f64; 2]) -> Result<([u32; 2], [f64; 2]), String> {
        let offset = [0, 1].map(|axis| place[axis] - self.origin[axis]);
        let [west, south] = self.origin;
        let [east, north] =
            [0, 1].map(|at| self.origin[at] + f64::from(self.sides[at]) * self.cell[at]);
        if !(west..=east).contains(&place[0]) || !(south..=north).contains(&place[1]) {
            let file = self.file;
            return Err(format!(
                "is outside `{file}`, which spans x {west} to {east} and y {south} to {north}"
            ));
        }
        let cell = [0, 1].map(|at| ((offset[at] / self.cell[at]) as u32).min(self.sides[at] - 1));
        match self.is_inside.map(|all| all[(cell[0] + self.sides[0] * cell[1]) as usize]) {
            Some(0) => Err("is on a NODATA cell".into()),
            _ => Ok((cell, offset)),
        }
    }
}
