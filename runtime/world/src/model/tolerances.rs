//! How far two devices may disagree on a float after one tick of the `native` profile.

use std::collections::BTreeMap;

use myriad_kernel::{Code, Result, Scalar};
use toml::{Spanned, Value};

use super::manifest::{Manifest, Name};
use super::schema::Schema;
use super::values;

const BOUNDS: [&str; 3] = ["absolute", "relative", "ulps"];

/// Two floats agree if they are within any one of these.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tolerance {
    absolute: f64,
    relative: f64,
    ulps: f64,
}

/// By the path of the field, such as `Velocity.value.x`.
pub(crate) type Tolerances = BTreeMap<String, Tolerance>;

/// How many floats one must step to get from `a` to `b`.
pub(crate) fn ulps_between(a: f32, b: f32) -> u64 {
    let place = |float: f32| i64::from(float.abs().to_bits()) * if float < 0.0 { -1 } else { 1 };
    place(a).abs_diff(place(b))
}

impl Tolerance {
    pub fn allows(self, a: f32, b: f32) -> bool {
        let (gap, size) = ((f64::from(a) - f64::from(b)).abs(), f64::from(a.abs().max(b.abs())));
        gap <= self.absolute
            || gap <= self.relative * size
            || ulps_between(a, b) as f64 <= self.ulps
    }
}

pub(crate) fn read(manifest: &Manifest, schema: &Schema) -> Result<Tolerances> {
    let mut tolerances = Tolerances::new();
    for (path, value) in &manifest.tolerances {
        add(manifest, schema, path, value.get_ref(), &mut tolerances)?;
    }
    Ok(tolerances)
}

/// TOML makes nested tables of a dotted key, so a table is bounds only if it holds numbers.
fn add(
    manifest: &Manifest,
    schema: &Schema,
    path: &Name,
    value: &Value,
    tolerances: &mut Tolerances,
) -> Result<()> {
    let example = "write it as `Energy.value = { relative = 1e-5 }`, with any of `absolute`, `relative` and `ulps`";
    let refuse = |code, message: String| manifest.error(path, code, message).help(example);
    let table = value.as_table().ok_or_else(|| {
        refuse(Code::Manifest, format!("the tolerance of `{path}` is not a table"))
    })?;
    if table.values().any(Value::is_table) {
        return table.iter().try_for_each(|(name, inner)| {
            add(
                manifest,
                schema,
                &Spanned::new(path.span(), values::member_path(path.get_ref(), name)),
                inner,
                tolerances,
            )
        });
    }
    if let Some(key) = table.keys().find(|key| !BOUNDS.contains(&key.as_str())) {
        return Err(refuse(Code::UnknownKey, format!("a tolerance has no key `{key}`")));
    }
    let [absolute, relative, ulps] = BOUNDS.map(|key| {
        let bound = table.get(key).map_or(Some(0.0), values::number).filter(|bound| *bound >= 0.0);
        bound.ok_or_else(|| {
            refuse(Code::Manifest, format!("`{key}` must be a number, zero or more"))
        })
    });
    let tolerance = Tolerance { absolute: absolute?, relative: relative?, ulps: ulps? };
    let (layout, mut fields) = schema.member(manifest, path)?;
    fields.retain(|field| field.scalar == Scalar::F32);
    if fields.is_empty() {
        return Err(manifest
            .error(path, Code::Type, format!("`{path}` holds no `f32`"))
            .help("other types must agree exactly"));
    }
    tolerances
        .extend(fields.iter().map(|field| (format!("{}.{}", layout.name, field.path), tolerance)));
    Ok(())
}
