//! The settings of a sweep: every combination of the levels of its factors.

use std::collections::HashSet;
use std::path::Path;

use myriad_formats::{CellType, TableOptions, Wanted, read_table};
use myriad_kernel::{Code, Error, Result, is_within};
use myriad_world::Parameters;
use serde::{Deserialize, Serialize};
use toml::Value;

use super::file::{DesignFile, Experiment, Hypercube, typed};

/// The most levels of one factor.
const MOST_LEVELS: usize = 1 << 20;

/// Parameters that change together. A list of values has one; a hypercube or a design has several.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Factor {
    /// The parameters or inputs.
    pub names: Vec<String>,
    /// For each level, a value for each name.
    pub levels: Vec<Vec<String>>,
}

impl Factor {
    pub(super) fn apply(&self, level: usize, parameters: &mut Parameters) -> Result<()> {
        let mut values = self.names.iter().zip(&self.levels[level]);
        values.try_for_each(|(name, value)| parameters.set(name, value))
    }
}

pub(super) fn twice(name: &str) -> Error {
    Error::new(Code::Usage, format!("`{name}` is set or varied twice")).help("give it once")
}

fn check_count(levels: f64, of: &str) -> Result<()> {
    match levels {
        0.0 => {
            Err(Error::new(Code::Usage, format!("{of} has no values")).help("give at least one"))
        }
        _ if levels <= MOST_LEVELS as f64 => Ok(()),
        _ => Err(Error::new(
            Code::Limit,
            format!("{of} has {levels} values, and the limit is {MOST_LEVELS}"),
        )
        .help("take fewer, or split the sweep")),
    }
}

pub(super) fn is_input(base: &Parameters, name: &str) -> bool {
    base.input_files().any(|(own, _)| own == name)
}

/// A value as a setting holds it: for an input, the path from where the user stands.
pub(super) fn resolved(base: &Parameters, name: &str, value: &str, folder: &Path) -> String {
    if is_input(base, name) { folder.join(value).display().to_string() } else { value.into() }
}

fn is_whole(base: &Parameters, name: &str) -> bool {
    base.cells().any(|(own, cell_type, _)| own == name && cell_type == CellType::Integer)
}

/// The factors of an experiment, with every value checked against the parameters.
pub(super) fn factors(experiment: &Experiment, base: &Parameters) -> Result<Vec<Factor>> {
    let lists = experiment
        .vary
        .iter()
        .map(|(name, levels)| list(name, levels, experiment.folder_of(name), base));
    let cube = experiment.hypercube.iter().map(|cube| hypercube(cube, experiment.seed, base));
    let rows = experiment.design.iter().map(|design| from_file(design, base));
    let factors: Vec<Factor> = lists.chain(cube).chain(rows).collect::<Result<_>>()?;
    // A vector that is set whole may have one of its parts varied, but no part has two factors.
    let varied: Vec<&String> = factors.iter().flat_map(|factor| &factor.names).collect();
    for (at, name) in varied.iter().enumerate() {
        let is_varied =
            varied[..at].iter().any(|other| is_within(name, other) || is_within(other, name));
        if is_varied || experiment.set.keys().any(|other| is_within(other, name)) {
            return Err(twice(name));
        }
    }
    Ok(factors)
}

const RANGES: &str =
    "write `FROM..TO:STEP`, going up, such as `0.1..0.5:0.1`; whole numbers need no step";

fn list(name: &str, written: &Value, folder: &Path, base: &Parameters) -> Result<Factor> {
    let items = match written {
        Value::Array(items) => items.iter().map(typed).collect(),
        other => split_items(&typed(other)),
    };
    let mut levels = Vec::new();
    for item in items {
        match item.split_once("..").filter(|_| !is_input(base, name)) {
            Some((from, rest)) => levels.extend(range(name, from, rest)?),
            None if item.contains(':') && !is_input(base, name) => {
                return Err(Error::new(
                    Code::Usage,
                    format!("`{item}` is not a range of `{name}`"),
                )
                .help(RANGES));
            }
            None => levels.push(resolved(base, name, &item, folder)),
        }
        check_count(levels.len() as f64, &format!("`{name}`"))?;
    }
    check_count(levels.len() as f64, &format!("`{name}`"))?;
    // Equal settings would get equal seeds, and their runs would pass for more replicates.
    let (mut seen, mut parameters) = (HashSet::new(), base.clone());
    for level in &levels {
        parameters.set(name, level)?;
        let values = parameters.entries().filter(|(own, _)| own.starts_with(name));
        let file = is_input(base, name).then_some(level);
        if !seen.insert((values.map(|(_, value)| value).collect::<Vec<_>>(), file)) {
            return Err(Error::new(Code::Usage, format!("`{name}` takes the value {level} twice"))
                .help(
                    "list each once, with a point for decimals; `replicates` repeats a setting",
                ));
        }
    }
    Ok(Factor {
        names: vec![name.into()],
        levels: levels.into_iter().map(|own| vec![own]).collect(),
    })
}

/// The items between commas. A vector keeps its own within brackets, as in `[1,0],[0,1]`.
fn split_items(text: &str) -> Vec<String> {
    let mut depth = 0;
    let items = text.split(|character| {
        depth += i32::from(character == '[') - i32::from(character == ']');
        character == ',' && depth == 0
    });
    items.map(|item| item.trim().to_owned()).collect()
}

/// `FROM..TO:STEP`, with both ends. `rest` is what follows the dots.
fn range(name: &str, from: &str, rest: &str) -> Result<Vec<String>> {
    let (to, step) = rest.split_once(':').map_or((rest, None), |(to, step)| (to, Some(step)));
    let number = |text: &str| text.trim().parse().ok().filter(|own: &f64| own.is_finite());
    let ends = number(from).zip(number(to)).filter(|(from, to)| from <= to);
    let are_whole = ends.is_some_and(|(from, to)| from.fract() == 0.0 && to.fract() == 0.0);
    let step = step.map_or(are_whole.then_some(1.0), number).filter(|step| *step > 0.0);
    let Some(((from, to), step)) = ends.zip(step) else {
        return Err(Error::new(
            Code::Usage,
            format!("`{from}..{rest}` is not a range of `{name}`"),
        )
        .help(RANGES));
    };
    let count = ((to - from) / step + 1e-9).floor() + 1.0;
    check_count(count, &format!("`{name}`"))?;
    // Sums of tenths are not tenths, nor is what should be zero.
    let decimals = (11.0 - from.abs().max(to.abs()).max(step).log10().floor()).max(0.0) as usize;
    let level = |at: usize| format!("{:.decimals$}", from + at as f64 * step);
    let shortest =
        |text: String| text.parse().map_or(text, |number: f64| (number + 0.0).to_string());
    Ok((0..count as usize).map(level).map(shortest).collect())
}

/// Each range is cut into as many strata as there are samples, and each stratum is drawn from once.
fn hypercube(cube: &Hypercube, seed: u64, base: &Parameters) -> Result<Factor> {
    let samples = cube.samples.get() as usize;
    let ranges = cube.ranges.iter().map(|own| (own, false));
    let ranges: Vec<_> = ranges.chain(cube.log_ranges.iter().map(|own| (own, true))).collect();
    check_count(if ranges.is_empty() { 0.0 } else { samples as f64 }, "the hypercube")?;
    let mut factor = Factor { names: Vec::new(), levels: vec![Vec::new(); samples] };
    for ((name, ends), is_log) in ranges {
        let ends: Option<[f64; 2]> = ends.clone().try_into().ok();
        let Some([low, high]) = ends.filter(|[low, high]| low < high && (!is_log || *low > 0.0))
        else {
            return Err(Error::new(Code::Manifest, format!("the range of `{name}` is not one"))
                .help("write `[LOW, HIGH]`, and in `log_ranges` keep both above zero"));
        };
        [low, high].into_iter().try_for_each(|end| base.clone().set(name, end))?;
        let mut hasher = blake3::Hasher::new_derive_key("myriad hypercube 1");
        let mut stream = hasher.update(&seed.to_le_bytes()).update(name.as_bytes()).finalize_xof();
        let mut draw = || {
            let mut bytes = [0; 8];
            stream.fill(&mut bytes);
            (u64::from_le_bytes(bytes) >> 11) as f64 / (1u64 << 53) as f64
        };
        let mut strata: Vec<usize> = (0..samples).collect();
        (1..samples)
            .rev()
            .for_each(|last| strata.swap(last, (draw() * (last + 1) as f64) as usize));
        // A whole number owns all that lies from it up to the next.
        let is_whole = is_whole(base, name);
        let top = high + f64::from(u8::from(is_whole));
        for (level, stratum) in factor.levels.iter_mut().zip(strata) {
            let share = (stratum as f64 + draw()) / samples as f64;
            let value =
                if is_log { low * libm::pow(top / low, share) } else { low + (top - low) * share };
            level.push(match is_whole {
                true => value.floor().clamp(low, high).to_string(),
                false => format!("{:?}", value.clamp(low, high) as f32),
            });
        }
        factor.names.push(name.clone());
    }
    Ok(factor)
}

/// A level for each row of a table.
fn from_file(design: &DesignFile, base: &Parameters) -> Result<Factor> {
    let inputs = base.input_files().map(|(name, _)| name);
    let known: Vec<&str> = base.cells().map(|(name, ..)| name).chain(inputs).collect();
    let given: Option<Vec<&str>> =
        design.names.as_ref().map(|own| own.iter().map(String::as_str).collect());
    check_count(given.as_ref().map_or(1, Vec::len) as f64, "the design's `names`")?;
    let options = TableOptions { decimal: design.decimal, ..TableOptions::default() };
    let wanted = given.as_deref().map_or(Wanted::Beside(&known), Wanted::InOrder);
    let table = read_table(&design.file, wanted, &options).map_err(|error| match wanted {
        Wanted::Beside(_) if error.message().contains("has no column") => {
            error.help("give the file a header, or list its columns in order as `names = [...]`")
        }
        _ => error,
    })?;
    check_count(table.rows() as f64, &format!("`{}`", design.file.display()))?;
    let spelled = |name: &String| {
        let own = known.iter().find(|own| *own == name);
        let own = own
            .or_else(|| known.iter().find(|own| own.eq_ignore_ascii_case(&name.replace(' ', "_"))));
        own.map_or_else(|| name.clone(), |own| (*own).into())
    };
    let names: Vec<String> =
        design.names.clone().unwrap_or_else(|| table.names().iter().map(spelled).collect());
    if let Some(stray) = names.iter().find(|name| !known.contains(&name.as_str())) {
        let message =
            format!("the column `{stray}` of `{}` is no parameter", design.file.display());
        let error = Error::new(Code::Parameter, message).suggest(stray, known.iter().copied());
        let help = format!(
            "{}\n`names = [...]` picks the columns to use",
            error.remedy().unwrap_or_default()
        );
        return Err(error.help(help));
    }
    let folder = design.file.parent().unwrap_or(Path::new(""));
    let mut factor = Factor { names, levels: vec![Vec::new(); table.rows()] };
    for (column, name) in factor.names.iter().enumerate() {
        let cell_type = base.cells().find(|(own, ..)| own == name).map(|(_, own, _)| own);
        for (row, level) in factor.levels.iter_mut().enumerate() {
            let missing = || table.error(row, column, "gives no value").help("fill it in");
            let value = match cell_type {
                _ if table.is_missing(row, column) => return Err(missing()),
                None | Some(CellType::Bool) => {
                    resolved(base, name, table.text(row, column), folder)
                }
                Some(cell_type) => match table.number(row, column)?.ok_or_else(missing)? {
                    number if cell_type != CellType::Integer => format!("{number:?}"),
                    number if design.round || number.fract() == 0.0 => {
                        (number.round() + 0.0).to_string()
                    }
                    _ => {
                        let error = table.error(row, column, "is not a whole number");
                        return Err(error.help("`round = true` rounds such values to the nearest"));
                    }
                },
            };
            let in_row = |error: Error| error.prefixed(&format!("{}: ", table.place(row)));
            base.clone().set(name, &value).map_err(in_row)?;
            level.push(value);
        }
    }
    Ok(factor)
}
