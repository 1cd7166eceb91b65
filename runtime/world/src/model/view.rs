//! `[view]` as it is written.

use myriad_kernel::{Code, Result};
use serde::Deserialize;
use toml::{Spanned, Value};

use super::manifest::{Manifest, Name, Section};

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

/// The mark of an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    /// A dot of two pixels at any zoom.
    Point,
    /// A disc.
    Disc,
    /// An arrow along its heading.
    Arrow,
}

/// Colours that rise evenly in lightness, also for the colour-blind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ColorMap {
    /// Purple to yellow.
    #[default]
    Viridis,
    /// Blue to yellow.
    Cividis,
    /// Black through red to white.
    Magma,
    /// Blue through red to yellow.
    Plasma,
}

impl Manifest {
    /// The colour that a name such as `#e69f00` stands for.
    pub fn color(&self, text: &Name) -> Result<[u8; 3]> {
        let digits = text
            .get_ref()
            .strip_prefix('#')
            .filter(|own| own.len() == 6 && own.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let [_, color @ ..] = digits
            .and_then(|digits| u32::from_str_radix(digits, 16).ok())
            .ok_or_else(|| {
                self.error(text, Code::Manifest, format!("`{text}` is no colour"))
                    .help("write red, green and blue in hexadecimal, as `\"#e69f00\"`")
            })?
            .to_be_bytes();
        Ok(color)
    }
}
