//! Lays the window out.

use eframe::egui::{self, Color32, Key, Modifiers, RichText, Ui};
use eframe::egui_wgpu::RenderState;
use myriad::Result;

use super::canvas::Canvas;
use super::controls::{self, Toolbar};
use super::messages::{Order, Report};
use super::panels::{self, Panels};
use super::session::{Remote, Session};
use crate::picture::{BACKGROUND, Stage};

const ALARM: Color32 = Color32::from_rgb(255, 150, 130);

/// The latest report, and the way to answer it.
pub struct Desk {
    pub report: Report,
    remote: Remote,
}

impl Desk {
    pub fn send(&mut self, order: Order) {
        self.remote.send(order);
    }

    /// Whether every order has been carried out.
    pub fn is_settled(&self) -> bool {
        self.report.runs > 0 && self.report.orders_done == self.remote.orders_sent
    }

    fn refresh(&mut self) {
        if let Some(report) = self.remote.take_report() {
            let old = std::mem::replace(&mut self.report, report);
            // A slider must not jump back to a value that it has left.
            if !self.is_settled()
                && old.runs == self.report.runs
                && old.scene.controls == self.report.scene.controls
            {
                self.report.settings = old.settings;
            }
        }
        if self.remote.has_ended() {
            self.report.error = Some(
                "The simulation has crashed; the terminal says where. Please report it.".into(),
            );
        }
    }

    pub fn play(&mut self, is_playing: bool) {
        self.report.settings.is_playing = is_playing;
        self.send(Order::Play(is_playing));
    }

    pub fn go_to(&mut self, tick: u32) {
        (self.report.settings.goal, self.report.settings.is_playing) = (tick, false);
        self.send(Order::GoTo(tick));
    }
}

pub struct App {
    pub desk: Desk,
    pub canvas: Canvas,
    toolbar: Toolbar,
    panels: Panels,
}

impl App {
    /// Without a `screen` the picture is drawn, and not shown.
    pub fn new(
        context: &egui::Context,
        session: Session,
        stage: &Stage,
        screen: Option<RenderState>,
    ) -> Result<Self> {
        context.set_theme(egui::Theme::Dark);
        context.all_styles_mut(|style| {
            style.visuals.panel_fill = Color32::from_rgb(24, 28, 36);
            style.visuals.extreme_bg_color = background();
            style.visuals.slider_trailing_fill = true;
            style.visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(195);
            style.spacing.item_spacing = egui::vec2(8.0, 5.0);
        });
        let (canvas, context) = (Canvas::new(stage, screen)?, context.clone());
        let desk = Desk {
            report: Report::default(),
            remote: session.spawn(move || context.request_repaint())?,
        };
        Ok(Self { desk, canvas, toolbar: Toolbar::default(), panels: Panels::default() })
    }

    pub fn show(&mut self, ui: &mut Ui) {
        let Self { desk, canvas, toolbar, panels } = self;
        desk.refresh();
        if desk.report.runs == 0 {
            return;
        }
        take_keys_and_files(ui, desk);
        egui::Panel::top("toolbar").show(ui, |ui| toolbar.show(ui, desk));
        egui::Panel::bottom("timeline").show(ui, |ui| controls::timeline(ui, desk));
        if desk.report.error.is_some() || desk.report.broken_edit.is_some() {
            egui::Panel::bottom("errors").show(ui, |ui| show_errors(ui, desk));
        }
        egui::Panel::left("controls").default_size(230.0).size_range(170.0..=420.0).show(
            ui,
            |ui| {
                egui::ScrollArea::vertical().show(ui, |ui| controls::sidebar(ui, desk));
            },
        );
        if desk.report.scene.layers.is_empty() {
            egui::CentralPanel::default().show(ui, |ui| panels.show(ui, desk, &mut canvas.follows));
            return;
        }
        let right =
            egui::Panel::right("panels").default_size(panels::WIDTH).min_size(panels::WIDTH);
        right.show(ui, |ui| panels.show(ui, desk, &mut canvas.follows));
        egui::CentralPanel::default()
            .frame(egui::Frame::NONE.fill(background()))
            .show(ui, |ui| canvas.show(ui, desk));
    }
}

fn background() -> Color32 {
    Color32::from_rgb(BACKGROUND[0], BACKGROUND[1], BACKGROUND[2])
}

fn take_keys_and_files(ui: &Ui, desk: &mut Desk) {
    let is_free = ui.memory(|memory| memory.focused().is_none());
    let pressed = |key| is_free && ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
    if pressed(Key::Space) {
        desk.play(!desk.report.settings.is_playing);
    } else if pressed(Key::ArrowRight) {
        desk.send(Order::Step);
    } else if pressed(Key::ArrowLeft) {
        desk.go_to(desk.report.settings.goal.saturating_sub(1));
    }
    if let Some(path) =
        ui.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned()))
    {
        desk.send(Order::Open(path));
    }
}

fn show_errors(ui: &mut Ui, desk: &mut Desk) {
    let verbatim = |ui: &mut Ui, text: &str| {
        let scroll = egui::ScrollArea::both()
            .id_salt(text)
            .max_height(220.0)
            .min_scrolled_height(220.0)
            .auto_shrink([false, true]);
        scroll.show(ui, |ui| {
            ui.add(
                egui::Label::new(RichText::new(text.trim_end()).monospace().color(ALARM)).extend(),
            )
        });
    };
    if let Some(text) = &desk.report.broken_edit {
        ui.strong("The edit has not been taken up. The model runs on as it was.");
        verbatim(ui, text);
    }
    if let Some(text) = desk.report.error.clone() {
        verbatim(ui, &text);
        if ui.button("Dismiss").clicked() {
            desk.send(Order::DismissError);
        }
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.show(ui);
    }
}
