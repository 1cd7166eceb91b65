//! The picture of the world, and what the pointer does to it.

use std::sync::{Arc, Weak};

use eframe::egui::{
    self, Align2, Color32, FontId, PointerButton, Pos2, Rect, Response, Role, Sense, Stroke, Ui,
    WidgetInfo,
};
use eframe::egui_wgpu::RenderState;
use myriad::glam::{BVec3, Vec2, Vec3, vec2};
use myriad::{Result, wgpu};

use super::app::Desk;
use super::controls::short;
use super::messages::Order;
use crate::picture::{Camera, Frame, Lens, Painter, Stage};
use crate::terminal;

const FAINT: Color32 = Color32::from_gray(70);

pub struct Canvas {
    painter: Painter,
    screen: Option<RenderState>,
    texture: Option<egui::TextureId>,
    camera: Camera,
    /// Whether the camera keeps the selection in the middle.
    pub follows: bool,
    /// What the texture holds.
    drawn: Option<(Weak<Frame>, Lens)>,
    /// The model that the camera was set for.
    name: String,
    rect: Rect,
}

impl Canvas {
    pub fn new(stage: &Stage, screen: Option<RenderState>) -> Result<Self> {
        Ok(Self {
            painter: Painter::new(stage)?,
            screen,
            texture: None,
            camera: Camera::default(),
            follows: false,
            drawn: None,
            name: String::new(),
            rect: Rect::NOTHING,
        })
    }

    /// Where a place in the world is in the window.
    pub fn point_of(&self, place: Vec3) -> Option<Pos2> {
        let (_, lens) = self.drawn.as_ref()?;
        let share = lens.pixel_of(place)? / lens.pixels;
        Some(self.rect.lerp_inside(egui::vec2(share.x, share.y)))
    }

    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk) {
        let (rect, response) =
            ui.allocate_exact_size(ui.available_size(), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "World"));
        let wanted =
            (vec2(rect.width(), rect.height()) * ui.pixels_per_point()).round().max(Vec2::ONE);
        let pixels = (wanted * Painter::shrinkage(wanted.as_uvec2())).floor().max(Vec2::ONE);
        let frame = desk.report.frame.clone();
        if std::mem::replace(&mut self.name, desk.report.name.clone()) != self.name {
            self.camera = Camera::of(&desk.report.scene);
        }
        self.rect = rect;
        self.steer(ui, &response, &frame, pixels);
        let selected = desk.report.selection.as_ref().and_then(|own| own.place);
        if let Some(place) = selected.filter(|_| self.follows) {
            self.camera.look_at(&frame.bounds, place);
        }
        let lens = self.camera.lens(&frame.bounds, pixels);
        if let Some(point) = response.interact_pointer_pos().filter(|_| response.clicked()) {
            desk.send(Order::Click {
                frame: frame.clone(),
                lens,
                at: self.in_pixels(point - rect.min, pixels),
            });
        }
        if let Err(error) = self.draw(&frame, lens) {
            desk.report.error = Some(terminal::as_plain_text(&error));
        }
        let painter = ui.painter_at(rect);
        if let Some(texture) = self.texture {
            painter.image(
                texture,
                rect,
                Rect::from_min_max(Pos2::ZERO, Pos2::new(1.0, 1.0)),
                Color32::WHITE,
            );
        }
        self.annotate(&painter, &frame, &lens);
        if let Some(point) = selected.and_then(|place| self.point_of(place)) {
            painter.circle_stroke(point, 11.0, Stroke::new(4.0, Color32::BLACK));
            painter.circle_stroke(point, 11.0, Stroke::new(2.0, Color32::WHITE));
        }
        let corner =
            Rect::from_min_size(rect.right_top() + egui::vec2(-48.0, 8.0), egui::vec2(40.0, 20.0));
        if self.camera != Camera::default() && ui.put(corner, egui::Button::new("Fit")).clicked() {
            (self.camera, self.follows) = (Camera::default(), false);
        }
    }

    fn in_pixels(&self, points: egui::Vec2, pixels: Vec2) -> Vec2 {
        vec2(points.x / self.rect.width(), points.y / self.rect.height()) * pixels
    }

    fn steer(&mut self, ui: &Ui, response: &Response, frame: &Frame, pixels: Vec2) {
        let (bounds, moved) = (&frame.bounds, response.drag_delta());
        if bounds.is_3d
            && response.dragged_by(PointerButton::Primary)
            && !ui.input(|input| input.modifiers.shift)
        {
            self.camera.orbit(vec2(moved.x, moved.y) / 150.0);
        } else if moved != egui::Vec2::ZERO {
            self.camera.pan(bounds, pixels, self.in_pixels(moved, pixels));
            self.follows = false;
        }
        let factor =
            ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta.y / 200.0).exp());
        if let Some(point) = response.hover_pos().filter(|_| factor != 1.0) {
            self.camera.zoom_at(
                bounds,
                pixels,
                self.in_pixels(point - self.rect.min, pixels),
                factor,
            );
        }
    }

    /// Draws only what differs from last time, so that the pointer can move about for free.
    fn draw(&mut self, frame: &Arc<Frame>, lens: Lens) -> Result<()> {
        let last = self.drawn.replace((Arc::downgrade(frame), lens));
        if last
            .is_some_and(|(own, own_lens)| own.as_ptr() == Arc::as_ptr(frame) && own_lens == lens)
        {
            return Ok(());
        }
        let view = self.painter.draw(frame, &lens)?;
        if let Some(RenderState { device, renderer, .. }) = &self.screen {
            let (mut renderer, filter) = (renderer.write(), wgpu::FilterMode::Linear);
            match self.texture {
                Some(texture) => {
                    renderer.update_egui_texture_from_wgpu_texture(device, &view, filter, texture)
                }
                None => {
                    self.texture = Some(renderer.register_native_texture(device, &view, filter))
                }
            }
        }
        Ok(())
    }

    /// The edges of the bounds, the axes of a plot, and which layers show density.
    fn annotate(&self, painter: &egui::Painter, frame: &Frame, lens: &Lens) {
        let bounds = &frame.bounds;
        let corner = |bits: u32| {
            Vec3::select(
                BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0),
                bounds.high,
                bounds.low,
            )
        };
        for (from, axis) in (0..8).flat_map(|from| [1, 2, 4].map(|axis| (from, axis))) {
            if from & axis == 0
                && (bounds.is_3d || (from | axis) < 4)
                && let [Some(start), Some(end)] =
                    [from, from | axis].map(|own| self.point_of(corner(own)))
            {
                painter.line_segment([start, end], Stroke::new(1.0, FAINT));
            }
        }
        let write = |at: Pos2, align: Align2, text: &str| {
            painter.text(at, align, text, FontId::proportional(12.0), Color32::LIGHT_GRAY)
        };
        if let Some(shown) = frame.layers.first().filter(|_| bounds.is_plot) {
            let fields = shown.layer.position.iter().map(|own| own.path.as_str());
            let names =
                (shown.layer.position.len() == 1).then_some("row").into_iter().chain(fields);
            for (axis, name) in names.enumerate() {
                let [Some(start), Some(end)] = [0, 1 << axis].map(|own| self.point_of(corner(own)))
                else {
                    continue;
                };
                let (away, align) = if axis == 1 {
                    (egui::vec2(-6.0, 0.0), Align2::RIGHT_CENTER)
                } else {
                    (egui::vec2(0.0, 6.0), Align2::CENTER_TOP)
                };
                write(start + away, align, &short(bounds.low[axis]));
                write(end + away, align, &short(bounds.high[axis]));
                if axis == 1 {
                    write(end - egui::vec2(0.0, 8.0), Align2::LEFT_BOTTOM, name)
                } else {
                    write(start.lerp(end, 0.5) + away, align, name)
                };
            }
        }
        let dense = Vec::from_iter(
            frame.layers.iter().filter(|own| own.is_dense(lens)).map(|own| own.layer.name.as_str()),
        );
        if !dense.is_empty() {
            let text = painter.layout_no_wrap(
                format!("density of {}", dense.join(", ")),
                FontId::proportional(12.0),
                Color32::LIGHT_GRAY,
            );
            let place = Align2::LEFT_BOTTOM
                .anchor_size(self.rect.left_bottom() + egui::vec2(10.0, -10.0), text.size());
            painter.rect_filled(place.expand(4.0), 3.0, Color32::from_black_alpha(200));
            painter.galley(place.min, text, Color32::LIGHT_GRAY);
        }
    }
}
