//! The toolbar, the timeline, and the sidebar of parameters and layers.

use eframe::egui::{
    self, Align, Color32, Layout, RichText, Role, Sense, SliderClamping, Ui, WidgetInfo, vec2,
};
use indicatif::HumanCount;
use myriad::Scalar;
use myriad::scene::{Control, Layer, Paint};

use super::app::Desk;
use super::messages::Order;
use crate::picture::palette_of;
use crate::terminal::counted;

/// The far end of the slider of speed, which stands for no limit.
const FASTEST: f64 = 2000.0;
const MARKER: Color32 = Color32::from_rgb(230, 159, 0);

#[derive(Default)]
pub struct Toolbar {
    /// As text, because a float cannot hold every seed.
    seed: String,
    run: u64,
}

impl Toolbar {
    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk) {
        if std::mem::replace(&mut self.run, desk.report.runs) != self.run {
            self.seed = desk.report.seed.to_string();
        }
        ui.add_space(4.0);
        ui.horizontal(|ui| {
            ui.heading(RichText::new(&desk.report.name).strong())
                .on_hover_text(&desk.report.description);
            ui.separator();
            let is_playing = desk.report.settings.is_playing;
            let play = egui::Button::new(if is_playing { "Pause" } else { "Play" })
                .min_size(vec2(64.0, 22.0));
            if ui.add(play.fill(ui.visuals().selection.bg_fill)).on_hover_text("Space").clicked() {
                desk.play(!is_playing);
            }
            if ui.button("Step").on_hover_text("Right arrow").clicked() {
                desk.send(Order::Step);
            }
            let mut speed = desk.report.settings.speed.unwrap_or(FASTEST);
            let slider = egui::Slider::new(&mut speed, 1.0..=FASTEST)
                .logarithmic(true)
                .text("Speed")
                .integer();
            let words = |speed: f64, _| {
                if speed < FASTEST { format!("{speed:.0}") } else { "fastest".into() }
            };
            if ui.add(slider.custom_formatter(words)).on_hover_text("Ticks in a second").changed() {
                desk.report.settings.speed = (speed < FASTEST).then_some(speed);
                desk.send(Order::Speed(desk.report.settings.speed));
            }
            ui.separator();
            let label = ui.label("Seed");
            ui.add(egui::TextEdit::singleline(&mut self.seed).desired_width(56.0))
                .labelled_by(label.id);
            let seed = self.seed.trim().parse();
            let reset = ui.add_enabled(seed.is_ok(), egui::Button::new("Reset"));
            let reset = reset.on_hover_text("Start again, with this seed and these parameters");
            if let (true, Ok(seed)) =
                (reset.on_disabled_hover_text("A seed is a whole number, from 0").clicked(), seed)
            {
                desk.send(Order::Reset { seed });
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| show_status(ui, desk));
        });
        ui.add_space(2.0);
    }
}

fn show_status(ui: &mut Ui, desk: &Desk) {
    let report = &desk.report;
    let mut parts = vec![format!("tick {}", HumanCount(report.tick.into()))];
    parts.extend((report.entities > 0).then(|| counted(report.entities, "entity", "entities")));
    let rate = report.ticks_per_second;
    parts.extend((rate > 0.0).then(|| format!("{rate:.*} ticks/s", usize::from(rate < 10.0))));
    parts.extend(report.has_ended.then(|| "stopped".into()));
    parts.extend(
        (!desk.is_settled() || report.settings.goal != report.tick).then(|| "working…".into()),
    );
    ui.add(egui::Label::new(parts.join("  ·  ")).truncate());
}

pub fn timeline(ui: &mut Ui, desk: &mut Desk) {
    let (branch, first) =
        (desk.report.branches[desk.report.branch].clone(), desk.report.first_tick);
    ui.add_space(4.0);
    ui.horizontal(|ui| {
        let mut chosen = desk.report.branch;
        if desk.report.branches.len() > 1 {
            let menu = egui::ComboBox::from_id_salt("branch")
                .selected_text(format!("Branch {}", chosen + 1));
            menu.show_ui(ui, |ui| {
                for (at, own) in desk.report.branches.iter().enumerate() {
                    let name = format!(
                        "Branch {}: ticks {} to {}",
                        at + 1,
                        own.fork.unwrap_or(first),
                        own.last_tick
                    );
                    ui.selectable_value(&mut chosen, at, name);
                }
            });
        }
        if chosen != desk.report.branch {
            desk.send(Order::Branch(chosen));
        }
        let (mut goal, last) = (desk.report.settings.goal, branch.last_tick.max(first));
        let width = (ui.available_width() - 150.0).max(40.0);
        ui.spacing_mut().slider_width = width;
        let slider = egui::Slider::new(&mut goal, first..=last.max(first.saturating_add(1)))
            .text("Timeline")
            .smart_aim(false);
        let slider = ui.add_enabled(
            last > first,
            slider.clamping(SliderClamping::Edits).update_while_editing(false),
        );
        if slider.changed() {
            desk.go_to(goal);
        }
        for action in &branch.actions {
            let share = action.tick.saturating_sub(first) as f32 / (last - first).max(1) as f32;
            ui.painter().circle_filled(
                slider.rect.left_top() + vec2(7.0 + share * (width - 14.0), 1.0),
                2.0,
                MARKER,
            );
        }
    });
    ui.horizontal(|ui| {
        ui.weak(&desk.report.device);
        ui.add(egui::Label::new(&desk.report.note).truncate());
    });
}

pub fn sidebar(ui: &mut Ui, desk: &mut Desk) {
    let scene = desk.report.scene.clone();
    ui.add_space(6.0);
    ui.weak(&desk.report.description);
    if !scene.layers.is_empty() {
        ui.separator();
        ui.strong("Layers");
    }
    scene.layers.iter().for_each(|own| layer(ui, desk, own));
    ui.separator();
    let (with, without): (Vec<_>, Vec<_>) =
        scene.controls.iter().enumerate().partition(|(_, own)| own.range.is_some());
    if with.is_empty() {
        without.into_iter().for_each(|(at, own)| control(ui, desk, at, own));
        return;
    }
    ui.strong("Parameters");
    with.into_iter().for_each(|(at, own)| control(ui, desk, at, own));
    if !without.is_empty() {
        ui.collapsing("More parameters", |ui| {
            without.into_iter().for_each(|(at, own)| control(ui, desk, at, own))
        });
    }
}

fn as_text(value: f64, scalar: Scalar) -> String {
    match scalar {
        Scalar::Bool => (value != 0.0).to_string(),
        Scalar::F32 => (value as f32).to_string(),
        Scalar::Fixed => value.to_string(),
        _ => (value.round() as i64).to_string(),
    }
}

fn control(ui: &mut Ui, desk: &mut Desk, at: usize, Control { path, scalar, range }: &Control) {
    let (value, scalar) = (&mut desk.report.settings.values[at], *scalar);
    let before = as_text(*value, scalar);
    ui.horizontal(|ui| {
        let label = ui.label(path);
        if desk.report.waiting.contains(path) {
            ui.colored_label(MARKER, "on reset")
                .on_hover_text("This shapes a new world, so it waits for Reset");
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if scalar == Scalar::Bool {
                let mut is_on = *value != 0.0;
                ui.checkbox(&mut is_on, "").labelled_by(label.id);
                return *value = f64::from(u8::from(is_on));
            }
            let step = if matches!(scalar, Scalar::F32 | Scalar::Fixed) {
                0.005 * value.abs().max(0.01)
            } else {
                0.2
            };
            let number = egui::DragValue::new(value).speed(step).update_while_editing(false);
            ui.add(number.custom_formatter(move |value, _| as_text(value, scalar)))
                .labelled_by(label.id);
        });
    });
    if let Some([low, high]) = range.filter(|_| scalar != Scalar::Bool) {
        ui.spacing_mut().slider_width = ui.available_width() - 2.0;
        let slider =
            egui::Slider::new(value, low..=high).show_value(false).clamping(SliderClamping::Edits);
        let response = ui.add(slider);
        response.widget_info(|| WidgetInfo::labeled(Role::Slider, true, format!("{path} slider")));
    }
    let after = as_text(*value, scalar);
    if after != before {
        desk.send(Order::Set { name: path.clone(), value: after });
    }
}

fn layer(ui: &mut Ui, desk: &mut Desk, layer: &Layer) {
    let frame = desk.report.frame.clone();
    let shown = frame.layers.iter().find(|own| own.layer.name == layer.name);
    ui.horizontal(|ui| {
        let mut is_shown = !layer.is_hidden;
        if ui.checkbox(&mut is_shown, &layer.name).changed() {
            desk.send(Order::Show { layer: layer.name.clone(), is_shown });
        }
        if let Paint::Plain([red, green, blue]) = layer.paint {
            let (rect, _) = ui.allocate_exact_size(vec2(12.0, 12.0), Sense::hover());
            ui.painter().circle_filled(rect.center(), 5.0, Color32::from_rgb(red, green, blue));
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            shown.map(|own| ui.weak(HumanCount(own.rows as u64).to_string()))
        });
    });
    let (Some(shown), Paint::Scale { source, map, palette, .. }) = (shown, &layer.paint) else {
        return;
    };
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 8.0), Sense::hover());
    let mut legend = egui::Mesh::default();
    for (step, [red, green, blue, _]) in palette_of(*map, palette).into_iter().enumerate() {
        let [left, right] =
            [step, step + 1].map(|at| rect.left() + rect.width() * at as f32 / 256.0);
        legend.add_colored_rect(
            egui::Rect::from_x_y_ranges(left..=right, rect.y_range()),
            Color32::from_rgb(red, green, blue),
        );
    }
    ui.painter().add(legend);
    let (under, _) = ui.allocate_exact_size(vec2(rect.width(), 12.0), Sense::hover());
    let [low, high] = shown.range.map(short);
    for (align, text) in [
        (egui::Align2::LEFT_CENTER, &low),
        (egui::Align2::CENTER_CENTER, &source.path),
        (egui::Align2::RIGHT_CENTER, &high),
    ] {
        ui.painter().text(
            align.pos_in_rect(&under),
            align,
            text,
            egui::FontId::proportional(10.5),
            ui.visuals().text_color(),
        );
    }
}

/// A number in few digits. A whole one of everyday size is exact.
pub fn short(number: impl Into<f64>) -> String {
    let number = number.into();
    match number.abs() {
        0.0 => "0".into(),
        1e4..1e10 => format!("{number:.0}"),
        0.001..1e4 => format!("{number:.3e}").parse().unwrap_or(number).to_string(),
        _ => format!("{number:.2e}"),
    }
}
