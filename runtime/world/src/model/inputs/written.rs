//! `[inputs.name]` as it is written, and the sizes that it implies.

use std::num::NonZeroU32;

use myriad_formats::{DecimalMark, RasterOptions};
use myriad_kernel::{Code, Error, Result};
use serde::Deserialize;
use toml::{Spanned, Value};

use crate::model::manifest::{Manifest, Name, Root, Section};
use crate::model::values;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Written {
    pub file: Name,
    pub into: Name,
    pub missing: Option<Spanned<Vec<Value>>>,

    band: Option<usize>,
    #[serde(default)]
    colors: Section<f64>,
    pub nodata: Option<Spanned<Value>>,

    #[serde(default)]
    pub columns: Section<Value>,
    pub decimal: Option<DecimalMark>,
    pub key: Option<String>,
    pub skip_outside: Option<bool>,
    pub time: Option<String>,
    pub every: Option<NonZeroU32>,
    pub after: Option<After>,
}

/// What a time series does once its rows have run out.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum After {
    Error,
    Repeat,
    Hold,
}

impl Written {
    /// The grid whose cells it goes into, if it is a raster.
    pub fn grid(&self, root: &Root) -> Option<usize> {
        let component = self.into.get_ref().split('.').next()?;
        let mut grids = root.grids.values();
        grids.position(|grid| grid.components.iter().any(|own| own.get_ref() == component))
    }

    /// Refuses the keys that belong to another sort of input.
    pub fn allow(&self, manifest: &Manifest, sort: &str, keys: &[&str]) -> Result<()> {
        let given = [
            ("band", self.band.is_some()),
            ("colors", !self.colors.is_empty()),
            ("nodata", self.nodata.is_some()),
            ("columns", !self.columns.is_empty()),
            ("decimal", self.decimal.is_some()),
            ("key", self.key.is_some()),
            ("skip_outside", self.skip_outside.is_some()),
            ("time", self.time.is_some()),
            ("every", self.every.is_some()),
            ("after", self.after.is_some()),
        ];
        let Some((key, _)) = given.iter().find(|(key, is_given)| *is_given && !keys.contains(key))
        else {
            return Ok(());
        };
        let message = format!("what goes into `{}` is {sort}, which has no `{key}`", self.into);
        let help = format!("it takes `file`, `into`, `missing`, `{}`", keys.join("`, `"));
        Err(manifest.error(&self.into, Code::UnknownKey, message).help(help))
    }

    pub fn raster_options(&self, manifest: &Manifest) -> Result<RasterOptions> {
        let color = |(name, value): (&Name, &f64)| Ok((manifest.color(name)?, *value));
        let numbers = |list: &Spanned<Vec<Value>>| {
            list.get_ref().iter().map(values::number).collect::<Option<_>>().ok_or_else(|| {
                let error = manifest.error(list, Code::Manifest, "a raster's cells are numbers");
                error.help("write `missing = [-9999]`")
            })
        };
        Ok(RasterOptions {
            band: self.band,
            colors: self.colors.iter().map(color).collect::<Result<_>>()?,
            missing: self.missing.as_ref().map(numbers).transpose()?,
        })
    }
}

/// The `size` of a grid that has none written.
pub(crate) fn no_size() -> Spanned<Vec<Spanned<Value>>> {
    Spanned::new(0..0, Vec::new())
}

/// Gives a grid without a size that of its first raster, and a kind the rows of its table.
pub(crate) fn imply_sizes(places: &Manifest, root: &mut Root) -> Result<()> {
    for at in 0..root.inputs.len() {
        let (name, input) = root.inputs.get_index(at).expect("it is in range");
        let measure = |of| Spanned::new(name.span(), Value::from(format!("{name}.{of}")));
        if let Some(kind) = root.kinds.get_mut(&input.into) {
            if let Some(count) = kind.count.replace(measure("rows")) {
                let message = format!("`{}` has one founder for each row of `{name}`", input.into);
                return Err(Error::new(Code::Manifest, message)
                    .at(places.at(&count))
                    .help("remove this: a kind has a `count`, or one input"));
            }
        } else if let Some(grid) = input.grid(root).filter(|at| root.grids[*at].size == no_size()) {
            root.grids[grid].size =
                Spanned::new(name.span(), ["columns", "rows"].map(measure).into());
        }
    }
    match root.grids.iter().find(|(_, grid)| grid.size.span().is_empty()) {
        None => Ok(()),
        Some((name, _)) => {
            Err(Error::new(Code::Manifest, format!("the grid `{name}` has no size"))
                .at(places.at(name))
                .help("write `size = [100, 100]`, or read a raster into a field of its cells"))
        }
    }
}
