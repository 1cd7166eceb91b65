//! One node's share of a model.

use myriad_recipe::{Encoder, Fragment, Unit, Value};

/// One node's share of a model.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Piece {
    /// Keys at the top of the manifest.
    pub(crate) header: String,
    /// Lines of `[params]`.
    pub(crate) values: String,
    /// Whole tables of the manifest.
    pub(crate) tables: String,
    /// Fields of `struct Params`.
    pub(crate) fields: String,
    /// Functions.
    pub(crate) code: String,
}

impl Piece {
    /// Makes parameters of the model from those of a node. No key has an underscore, so no two
    /// nodes can come to one name.
    pub(crate) fn declare(&mut self, unit: &Unit<Self>, keys: &[&str]) {
        let id = unit.id();
        for (key, value) in unit.parameters().filter(|(key, _)| keys.contains(key)) {
            let wgsl_type = match value {
                Value::Integer(_) => "u32".into(),
                Value::Vector(numbers) => format!("vec{}f", numbers.len()),
                _ => "f32".into(),
            };
            self.values += &format!("{id}_{key} = {value}\n");
            self.fields += &format!("    {id}_{key}: {wgsl_type},\n");
        }
    }
}

impl Fragment for Piece {
    fn encode(&self, encoder: &mut Encoder) {
        let Self { header, values, tables, fields, code } = self;
        encoder.text(header).text(values).text(tables).text(fields).text(code);
    }
}
