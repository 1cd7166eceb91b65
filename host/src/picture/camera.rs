//! From the world to pixels: pan and zoom on a plane, and an orbit in three dimensions.

use myriad::glam::{Mat3, Mat4, Vec2, Vec3, Vec4, vec2, vec3};
use myriad::scene::Scene;

/// How far the eye is from a world of radius 1 at the first zoom.
const DISTANCE: f32 = 3.0;
const ZOOMS: std::ops::RangeInclusive<f32> = 0.05..=100_000.0;

/// The box that holds all that is shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub low: Vec3,
    pub high: Vec3,
    pub is_3d: bool,
    /// Whether the axes are unrelated fields, so that each has a scale of its own.
    pub is_plot: bool,
}

impl Bounds {
    pub fn sides(&self) -> Vec3 {
        self.high - self.low
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// What it looks at, as shares of the bounds.
    pub target: Vec3,
    pub zoom: f32,
    /// Yaw and pitch, in radians.
    pub turn: Vec2,
}

impl Default for Camera {
    fn default() -> Self {
        Self { target: Vec3::splat(0.5), zoom: 1.0, turn: vec2(0.5, 0.35) }
    }
}

/// A camera, for certain bounds and a picture of a certain size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lens {
    pub matrix: Mat4,
    pub pixels: Vec2,
    /// The pixels in a unit of the first axis, at the target.
    pub scale: f32,
    /// About how many pixels the bounds would cover, were the picture large enough.
    pub covered: f32,
    /// The steps in the world that go one pixel right, and one down.
    steps: [Vec3; 2],
    target: Vec3,
}

impl Camera {
    /// Where a scene begins.
    pub fn of(scene: &Scene) -> Self {
        Self { zoom: scene.zoom.unwrap_or(1.0), ..Self::default() }
    }

    pub fn lens(&self, bounds: &Bounds, pixels: Vec2) -> Lens {
        let (sides, target) = (bounds.sides(), bounds.low + self.target * bounds.sides());
        // `to_eye` turns an offset from the target into pixels, with `z` towards the eye.
        let (to_eye, depth) = if bounds.is_3d {
            let shape = if bounds.is_plot { sides.recip() } else { Vec3::ONE };
            let radius = 0.5 * pixels.min_element() * self.zoom;
            let scale = shape * 2.0 * radius / (sides * shape).length();
            let turn = Mat3::from_rotation_x(self.turn.y) * Mat3::from_rotation_y(-self.turn.x);
            (turn * Mat3::from_diagonal(scale), Some(DISTANCE * 0.5 * pixels.min_element()))
        } else {
            let fit = pixels / sides.truncate();
            let scale = if bounds.is_plot { 0.84 * fit } else { Vec2::splat(fit.min_element()) };
            (Mat3::from_diagonal((scale * self.zoom).extend(1.0)), None)
        };
        // `w` is 1 at the target and 0 at the eye. Depth is 0 a twentieth of the way from there, and tends to 1.
        let (nearing, near) = (depth.map_or(0.0, f32::recip), 0.05);
        let projection = Mat4::from_cols(
            Vec4::X * 2.0 / pixels.x,
            Vec4::Y * 2.0 / pixels.y,
            Vec4::new(0.0, 0.0, -nearing, -nearing),
            Vec4::new(0.0, 0.0, 1.0 - near, 1.0),
        );
        let spans = [0, 1, 2].map(|axis| to_eye.col(axis) * sides[axis]);
        let face = |a: usize, b: usize| spans[a].cross(spans[b]).z.abs();
        // Its columns are at right angles, so this is its inverse, with no determinant to overflow.
        let back = |step: Vec3| {
            Vec3::from(
                [0, 1, 2].map(|at| to_eye.col(at).dot(step) / to_eye.col(at).length_squared()),
            )
        };
        Lens {
            matrix: projection * Mat4::from_mat3(to_eye) * Mat4::from_translation(-target),
            pixels,
            scale: to_eye.x_axis.length(),
            covered: face(0, 1) + face(1, 2) + face(0, 2),
            steps: [back(Vec3::X), back(-Vec3::Y)],
            target,
        }
    }

    pub fn look_at(&mut self, bounds: &Bounds, place: Vec3) {
        self.target = (place - bounds.low) / bounds.sides();
    }

    /// Moves the picture by so many pixels.
    pub fn pan(&mut self, bounds: &Bounds, pixels: Vec2, by: Vec2) {
        self.look_at(bounds, self.lens(bounds, pixels).place_at(pixels / 2.0 - by));
    }

    /// Zooms so that what is at one pixel stays there.
    pub fn zoom_at(&mut self, bounds: &Bounds, pixels: Vec2, at: Vec2, factor: f32) {
        self.pan(bounds, pixels, pixels / 2.0 - at);
        self.zoom = (self.zoom * factor).clamp(*ZOOMS.start(), *ZOOMS.end());
        self.pan(bounds, pixels, at - pixels / 2.0);
    }

    pub fn orbit(&mut self, by: Vec2) {
        self.turn = vec2(self.turn.x - by.x, (self.turn.y + by.y).clamp(-1.55, 1.55));
    }
}

impl Lens {
    /// From the top left. `None` for a place behind the eye.
    pub fn pixel_of(&self, place: Vec3) -> Option<Vec2> {
        let clip = self.matrix * place.extend(1.0);
        (clip.z >= 0.0).then(|| (vec2(clip.x, -clip.y) / clip.w * 0.5 + 0.5) * self.pixels)
    }

    /// The place at a pixel, as far away as the target.
    pub fn place_at(&self, pixel: Vec2) -> Vec3 {
        let off = pixel - self.pixels / 2.0;
        self.target + off.x * self.steps[0] + off.y * self.steps[1]
    }
}

impl Default for Bounds {
    fn default() -> Self {
        Self { low: Vec3::ZERO, high: vec3(1.0, 1.0, 1.0), is_3d: false, is_plot: false }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_under_the_pointer_stays_there_through_a_zoom_and_follows_a_pan() {
        let mut random = fastrand::Rng::with_seed(1);
        for case in 0..200 {
            let mut vector = |most: f32| Vec3::from([(); 3].map(|()| (0.1 + random.f32()) * most));
            let (low, pixels, at) =
                (vector(-50.0), vector(900.0).truncate(), vector(90.0).truncate());
            let bounds = Bounds {
                low,
                high: low + vector(300.0),
                is_3d: case % 2 == 0,
                is_plot: case % 3 == 0,
            };
            let mut camera = Camera::default();
            camera.orbit(vector(1.0).truncate());
            let place = camera.lens(&bounds, pixels).place_at(at);
            camera.zoom_at(&bounds, pixels, at, vector(5.0).x);
            camera.pan(&bounds, pixels, vec2(30.0, -20.0));
            let now = camera.lens(&bounds, pixels).pixel_of(place).unwrap();
            assert!(now.distance(at + vec2(30.0, -20.0)) < 0.1, "{case}: {now} and {at}");
        }
    }

    #[test]
    fn north_is_up_and_a_map_keeps_its_shape() {
        let bounds = Bounds { high: vec3(20.0, 10.0, 1.0), ..Bounds::default() };
        let lens = Camera::default().lens(&bounds, vec2(400.0, 400.0));
        let corners = [Vec3::ZERO, bounds.high].map(|place| lens.pixel_of(place).unwrap().round());
        assert_eq!(corners, [vec2(0.0, 300.0), vec2(400.0, 100.0)]);
        assert_eq!((lens.scale, lens.covered), (20.0, 80_000.0));
    }
}
