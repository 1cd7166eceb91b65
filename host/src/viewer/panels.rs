//! The panels beside the picture.

use bytesize::ByteSize;
use eframe::egui::{self, Color32, RichText, Ui};
use egui_plot::{GridInput, GridMark, Line, Plot, VLine};
use indicatif::HumanCount;
use myriad::scene::DISTINCT_COLORS;

use super::app::Desk;
use super::controls::short;
use super::messages::{Order, Panel, Report};

pub const WIDTH: f32 = 350.0;
/// So many other branches are drawn faintly behind the present one.
const MOST_FAINT_BRANCHES: usize = 4;

#[derive(Default)]
pub struct Panels {
    file: String,
    overwrite: bool,
}

impl Panels {
    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk, follows: &mut bool) {
        use Panel::{Files, Inspect, Plots, Schedule, Steward, Storage};
        ui.add_space(6.0);
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 1.0;
            ui.spacing_mut().button_padding.x = 5.0;
            for panel in [Plots, Inspect, Steward, Schedule, Storage, Files] {
                let is_offered = panel != Steward || desk.report.has_steward;
                if is_offered
                    && ui
                        .selectable_value(
                            &mut desk.report.settings.panel,
                            panel,
                            format!("{panel:?}"),
                        )
                        .changed()
                {
                    desk.send(Order::Panel(panel));
                }
            }
        });
        ui.separator();
        let (panel, height) = (desk.report.settings.panel, ui.available_height());
        let scroll =
            egui::ScrollArea::new([!matches!(panel, Plots | Files), true]).id_salt(panel as u8);
        scroll.auto_shrink(false).show(ui, |ui| match panel {
            Plots => plots(ui, &desk.report, height),
            Inspect => inspector(ui, &desk.report, follows),
            Schedule => schedule(ui, desk),
            Storage => storage(ui, &desk.report),
            Steward => {
                for sheet in &desk.report.sheets {
                    let heading = egui::CollapsingHeader::new(RichText::new(&sheet.title).strong());
                    heading
                        .default_open(true)
                        .show(ui, |ui| table(ui, &sheet.columns, sheet.rows.iter().cloned()));
                }
            }
            Files => self.files(ui, desk),
        });
    }

    fn files(&mut self, ui: &mut Ui, desk: &mut Desk) {
        let stem = format!("{}-{}", desk.report.name, desk.report.tick);
        let label = ui.label("File");
        ui.add(
            egui::TextEdit::singleline(&mut self.file)
                .hint_text(&stem)
                .desired_width(f32::INFINITY),
        )
        .labelled_by(label.id);
        let typed = self.file.trim();
        let path_with = |extension: &str| {
            let name = if typed.is_empty() { &stem } else { typed };
            let is_named = name.to_lowercase().ends_with(extension);
            if is_named { name.into() } else { format!("{name}{extension}").into() }
        };
        ui.horizontal_wrapped(|ui| {
            if ui
                .button("Save snapshot")
                .on_hover_text("The world as it is now, for `myriad resume`")
                .clicked()
            {
                desk.send(Order::SaveSnapshot {
                    path: path_with(".myr"),
                    overwrite: std::mem::take(&mut self.overwrite),
                });
            }
            if ui
                .button("Save journal")
                .on_hover_text("All that you did to get here, for `myriad replay`")
                .clicked()
            {
                desk.send(Order::SaveJournal {
                    path: path_with(".json"),
                    overwrite: std::mem::take(&mut self.overwrite),
                });
            }
            ui.checkbox(&mut self.overwrite, "Replace");
        });
        if ui.add_enabled(!typed.is_empty(), egui::Button::new("Open")).clicked() {
            let saved = [path_with(".myr"), path_with(".json")]
                .into_iter()
                .find(|own: &std::path::PathBuf| own.is_file());
            desk.send(Order::Open(saved.unwrap_or(typed.into())));
        }
        ui.weak("Open takes a model, a snapshot or a journal. So does dropping one on the window.");
        ui.separator();
        ui.strong("Digest");
        ui.monospace(desk.report.digest.as_deref().unwrap_or("shown while it is paused"));
    }
}

fn table(
    ui: &mut Ui,
    columns: &[impl AsRef<str>],
    rows: impl Iterator<Item = impl IntoIterator<Item = String>>,
) {
    egui::Grid::new(ui.next_auto_id()).striped(true).show(ui, |ui| {
        if !columns.is_empty() {
            columns.iter().for_each(|name| drop(ui.strong(name.as_ref())));
            ui.end_row();
        }
        for row in rows {
            row.into_iter().for_each(|cell| drop(ui.label(cell)));
            ui.end_row();
        }
    });
}

fn pairs<'p>(ui: &mut Ui, pairs: impl Iterator<Item = &'p (String, String)>) {
    table(ui, &[""; 0], pairs.cloned().map(<[String; 2]>::from));
}

/// Marks at steps of 1, 2 or 5 times a power of ten, with room for at least so many steps.
fn round_marks(axis: GridInput, steps: f64) -> Vec<GridMark> {
    let ((low, high), most) = (axis.bounds, (axis.bounds.1 - axis.bounds.0) / steps);
    let power = 10f64.powf(most.log10().floor());
    let step =
        [5.0, 2.0].map(|own| own * power).into_iter().find(|own| *own <= most).unwrap_or(power);
    let values = (0..20)
        .map(|at| ((low / step).ceil() + f64::from(at)) * step)
        .take_while(|own| *own <= high);
    // egui_plot fades the labels of small steps.
    values.map(|value| GridMark { value, step_size: step.max((high - low) / 3.0) }).collect()
}

fn plots(ui: &mut Ui, report: &Report, height: f32) {
    let plots = &report.scene.plots;
    let is_plotted = |metric: usize| plots.iter().flatten().any(|own| *own == metric);
    let others = Vec::from_iter(
        report.metrics.iter().enumerate().filter(|(at, _)| !is_plotted(*at)).map(|(_, own)| own),
    );
    let room = (height - 24.0 * others.len().min(3) as f32) / plots.len().max(1) as f32 - 34.0;
    let faint = report
        .branches
        .iter()
        .enumerate()
        .rev()
        .filter(|(at, _)| *at != report.branch)
        .take(MOST_FAINT_BRANCHES);
    let branches = Vec::from_iter(
        faint.map(|(_, own)| (own, 0.25)).chain([(&report.branches[report.branch], 1.0)]),
    );
    for (at, plot) in plots.iter().enumerate() {
        let colors = DISTINCT_COLORS
            .into_iter()
            .cycle()
            .map(|[red, green, blue]| Color32::from_rgb(red, green, blue));
        let metrics = Vec::from_iter(
            plot.iter().filter_map(|metric| report.metrics.get(*metric)).zip(colors),
        );
        ui.horizontal_wrapped(|ui| {
            metrics.iter().for_each(|((name, value), color)| {
                drop(ui.colored_label(*color, format!("{name} {value}")))
            });
        });
        let area = Plot::new(("plot", at, report.runs))
            .height(room.clamp(110.0, 0.7 * ui.available_width().max(200.0)));
        let area = area
            .allow_scroll(false)
            .include_x(report.first_tick)
            .include_x(f64::from(report.first_tick) + 10.0);
        let area = area
            .x_grid_spacer(|axis| round_marks(axis, 3.0))
            .y_grid_spacer(|axis| round_marks(axis, 3.0));
        let area = area
            .y_axis_formatter(|mark, _| short(mark.value))
            .x_axis_formatter(|mark, _| short(mark.value));
        area.y_axis_min_width(34.0).grid_color(Color32::from_gray(60)).show(ui, |area| {
            for ((branch, strength), ((name, _), color)) in
                branches.iter().flat_map(|own| metrics.iter().map(move |metric| (own, metric)))
            {
                let points = branch.series.get(name).cloned().unwrap_or_default();
                area.line(
                    Line::new(name, points).color(color.gamma_multiply(*strength)).width(1.5),
                );
            }
            if report.tick < report.branches[report.branch].last_tick {
                area.vline(VLine::new("now", report.tick).color(Color32::GRAY));
            }
        });
    }
    pairs(ui, others.into_iter());
    if report.metrics.is_empty() {
        ui.weak("This model has no [metrics] to plot.");
    }
}

fn inspector(ui: &mut Ui, report: &Report, follows: &mut bool) {
    let Some(selection) = &report.selection else {
        ui.weak("Click an entity or a cell.");
        return;
    };
    ui.horizontal(|ui| {
        ui.strong(&selection.title);
        ui.checkbox(follows, "Follow");
    });
    if selection.place.is_none() {
        let last = if selection.fields.is_empty() { "" } else { " This is how it was last seen." };
        ui.weak(format!("It is not here at this tick.{last}"));
    }
    pairs(ui, selection.fields.iter());
}

fn schedule(ui: &mut Ui, desk: &mut Desk) {
    if ui
        .button("Time the passes")
        .on_hover_text("Runs ten ticks of a copy, with a clock on each step")
        .clicked()
    {
        desk.send(Order::TimePasses);
    }
    match desk.report.times.as_deref() {
        Some([]) => drop(ui.weak("This device cannot time its steps.")),
        Some(times) => {
            let all: f64 = times.iter().map(|own| own.seconds).sum();
            let rows = times.iter().map(|own| {
                [
                    format!("{:.3}", 1e3 * own.seconds),
                    format!("{:.0}%", 100.0 * own.seconds / all.max(1e-12)),
                    own.description.clone(),
                ]
            });
            table(ui, &["ms", "share", "step"], rows);
        }
        None => {}
    }
    ui.separator();
    ui.add(egui::Label::new(RichText::new(&desk.report.schedule).monospace().size(11.0)).extend());
}

fn storage(ui: &mut Ui, report: &Report) {
    let Some(stats) = &report.storage else { return };
    ui.label(format!(
        "{} of main memory, and {} on the GPU",
        ByteSize(stats.host_bytes),
        ByteSize(stats.device_bytes)
    ));
    let rows = stats.columns.iter().map(|own| {
        let (values, full) =
            (HumanCount(own.values).to_string(), format!("{:.0}%", 100.0 * own.occupancy));
        [
            own.table.clone().unwrap_or_default(),
            own.component.clone(),
            own.storage.into(),
            values,
            full,
        ]
    });
    table(ui, &["table", "component", "storage", "values", "full"], rows);
    stats
        .columns
        .iter()
        .filter_map(|own| own.advice.as_ref())
        .for_each(|advice| drop(ui.weak(advice)));
}
