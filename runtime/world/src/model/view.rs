//! `[view]` as it is written.

use serde::Deserialize;
use toml::{Spanned, Value};

use super::manifest::{Name, Section};
use crate::scene::{ColorMap, Shape};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct View {
    pub layers: Section<Layer>,
    pub sliders: Option<Section<Spanned<[f64; 2]>>>,
    pub zoom: Option<Spanned<f32>>,
    pub plots: Option<Vec<Vec<Name>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Layer {
    /// One field, or a list of scalars.
    pub position: Option<Spanned<Value>>,
    pub shape: Option<Shape>,
    pub color: Option<Name>,
    pub range: Option<Spanned<[f32; 2]>>,
    pub map: ColorMap,
    pub palette: Vec<Name>,
    /// A number, or a field.
    pub size: Option<Spanned<Value>>,
    pub scale: Option<f32>,
    pub heading: Option<Name>,
    pub scatter: bool,
    pub hidden: bool,
}
