//! Where a raster lies on the map.

use std::path::Path;

use myriad_kernel::Result;
use serde::{Deserialize, Serialize};

use crate::files::faulty;

/// Edges that differ by less than this part of a cell are the same, as text formats round them.
const ALIGNMENT: f64 = 1e-3;

/// The place and the cell size of a raster with north up, in map units.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Georeference {
    /// The western edge.
    pub west: f64,
    /// The southern edge.
    pub south: f64,
    /// The northern edge. Formats differ in which they give, and each is kept to the bit.
    pub north: f64,
    /// The width and the height of a cell.
    pub cell: [f64; 2],
    /// The coordinate reference system.
    pub crs: Option<Crs>,
}

/// A coordinate reference system, as its file gave it. Nothing is ever reprojected.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Crs {
    /// The text of a `.prj` file.
    Wkt(String),
    /// The three tags of a GeoTIFF's keys.
    GeoKeys {
        /// `GeoKeyDirectoryTag`.
        directory: Vec<u16>,
        /// `GeoDoubleParamsTag`.
        doubles: Vec<f64>,
        /// `GeoAsciiParamsTag`.
        text: String,
    },
}

impl Georeference {
    /// From the north-west corner, and the change in x and y from one column or row to the next.
    pub(super) fn from_corner(corner: [f64; 2], step: [f64; 2], rows: u32) -> Self {
        let far = corner[1] + step[1] * f64::from(rows);
        Self {
            west: corner[0],
            south: corner[1].min(far),
            north: corner[1].max(far),
            cell: [step[0], step[1].abs()],
            crs: None,
        }
    }

    pub(super) fn checked(self, path: &Path) -> Result<Self> {
        let is_finite = [self.west, self.south, self.north].iter().all(|edge| edge.is_finite());
        if is_finite && self.cell.iter().all(|side| side.is_finite() && *side > 0.0) {
            return Ok(self);
        }
        let fault = format!(
            "has cells of {} by {} from ({}, {})",
            self.cell[0], self.cell[1], self.west, self.south
        );
        Err(faulty(path, fault, "give it a finite origin and a cell size above zero"))
    }

    /// Whether so many columns and rows of both lie on the same cells.
    pub fn lines_up_with(&self, other: &Self, sides: [u32; 2]) -> bool {
        let shifts = [self.west - other.west, self.south - other.south];
        (0..2).all(|axis| {
            let drift = (self.cell[axis] - other.cell[axis]) * f64::from(sides[axis]);
            shifts[axis].abs().max((shifts[axis] + drift).abs()) <= ALIGNMENT * self.cell[axis]
        })
    }

    /// The words that follow "so many cells" in a message.
    pub fn describe(&self) -> String {
        let Self { west, south, cell: [width, height], .. } = self;
        let system = self.epsg().map(|code| format!(" in EPSG:{code}")).unwrap_or_default();
        format!(" of {width} by {height} from ({west}, {south}){system}")
    }

    /// The EPSG code of its system, if its file gave one.
    pub fn epsg(&self) -> Option<u16> {
        match &self.crs {
            Some(Crs::GeoKeys { directory, .. }) => super::geokeys::epsg(directory),
            _ => None,
        }
    }
}

pub(super) fn rotated(path: &Path) -> myriad_kernel::Error {
    faulty(path, "is rotated or warped, so north is not up", "resample it, as `gdalwarp` does")
}
