//! Turns values that users write into the words of a struct.

use myriad_kernel::ir::{SMALLEST_STRICT_FLOAT, flush};
use myriad_kernel::{Field, Layout, Scalar};
use toml::Value;

/// What is wrong with a value, as the end of a sentence.
pub(crate) type Complaint = String;

/// Sets the member of `layout` at `path`, and returns the fields that were set. A list fills a
/// vector, matrix or array in order; a table sets members by name.
pub(crate) fn assign<'l>(
    layout: &'l Layout,
    words: &mut [u32],
    path: &str,
    value: &Value,
) -> Result<Vec<&'l Field>, Complaint> {
    if let Value::Table(members) = value {
        let set = members
            .iter()
            .map(|(name, value)| assign(layout, words, &member_path(path, name), value));
        return Ok(set.collect::<Result<Vec<_>, _>>()?.concat());
    }
    let fields: Vec<&Field> = if path.is_empty() {
        layout.fields.iter().collect()
    } else {
        layout.member(path).collect()
    };
    let items = leaves(value);
    match fields.len() {
        0 => return Err(format!("`{}` has no field `{path}`", layout.name)),
        wanted if wanted != items.len() => {
            let wanted =
                if wanted == 1 { "one value".into() } else { format!("a list of {wanted} values") };
            return Err(format!("`{path}` takes {wanted}, and this has {}", items.len()));
        }
        _ => {}
    }
    for (field, item) in fields.iter().zip(items) {
        let own = scalar_words(field.scalar, item)
            .map_err(|complaint| format!("`{}` {complaint}", field.path))?;
        words[field.word..][..own.len()].copy_from_slice(&own);
    }
    Ok(fields)
}

pub(crate) fn member_path(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}

fn leaves(value: &Value) -> Vec<&Value> {
    match value {
        Value::Array(items) => items.iter().flat_map(leaves).collect(),
        leaf => vec![leaf],
    }
}

/// A value as it is typed on a command line: a number or truth value, or several with commas.
pub(crate) fn parse(text: &str) -> Value {
    let item = |text: &str| {
        let text = text.trim_matches(|c: char| c.is_whitespace() || c == '[' || c == ']');
        let number = text.replace('_', "").parse().map(Value::Float);
        number
            .or(text.to_lowercase().parse().map(Value::Boolean))
            .unwrap_or_else(|_| Value::String(text.into()))
    };
    Value::Array(text.split(',').map(item).collect())
}

/// Every 32-bit integer is exact in an f64, so one path serves integers and floats.
pub(crate) fn number(value: &Value) -> Option<f64> {
    value.as_float().or(value.as_integer().map(|integer| integer as f64))
}

pub(crate) fn scalar_words(scalar: Scalar, value: &Value) -> Result<Vec<u32>, Complaint> {
    let shown = number(value).map_or_else(
        || value.to_string(),
        |number| format!("{number:?}").trim_end_matches(".0").to_owned(),
    );
    let must_be = |wanted: &str| format!("must be {wanted}, and this is {shown}");
    let whole = |low: f64, high: f64| {
        let fits =
            number(value).filter(|number| number.fract() == 0.0 && (low..=high).contains(number));
        fits.map(|number| vec![number as i64 as u32])
            .ok_or_else(|| must_be(&format!("a whole number from {low} to {high}")))
    };
    match scalar {
        Scalar::Bool => {
            value.as_bool().map(|truth| vec![truth.into()]).ok_or_else(|| must_be("true or false"))
        }
        Scalar::U32 => whole(0.0, u32::MAX.into()),
        Scalar::I32 => whole(i32::MIN.into(), i32::MAX.into()),
        Scalar::F32 => match number(value).filter(|number| (*number as f32).is_finite()) {
            Some(number) if number == 0.0 || flush((number as f32).to_bits()) != 0 => {
                Ok(vec![flush((number as f32).to_bits())])
            }
            Some(_) => Err(must_be(&format!("zero or at least {SMALLEST_STRICT_FLOAT:e} in size"))),
            None => Err(must_be("a number that fits an f32")),
        },
        Scalar::Fixed => number(value)
            .and_then(Scalar::fixed_words)
            .map(Vec::from)
            .ok_or_else(|| must_be("a number within the range of an i32")),
        Scalar::Entity => Err("is an `Entity`, which only a system can set".into()),
    }
}

/// The numbers of a struct that are not zero, by path, as [`assign`] takes them.
pub(crate) fn table_of(layout: &Layout, words: &[u32]) -> toml::Table {
    let entry = |field: &Field| {
        let number = field.scalar.number(&words[field.word..]).filter(|number| *number != 0.0)?;
        Some((
            field.path.clone(),
            if field.scalar == Scalar::Bool { true.into() } else { number.into() },
        ))
    };
    layout.fields.iter().filter_map(entry).collect()
}
