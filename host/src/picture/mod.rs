//! Draws a world. A [`Frame`] is a copy of the columns that its scene names, on the drawing device,
//! so that it can be drawn from any side while the world goes on.

mod block;
mod camera;
mod frame;
mod painter;
mod picking;
mod stage;

pub use camera::{Bounds, Camera, Lens};
pub use frame::{Frame, Photographer, Shown};
pub use painter::{BACKGROUND, Painter, palette_of};
pub use picking::Pick;
pub use stage::Stage;
