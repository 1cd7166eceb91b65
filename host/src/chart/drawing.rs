//! Draws a chart as SVG or PNG.

use std::error::Error;
use std::ops::Range;

use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::band::Bin;
use super::{Chart, Column, Scale};

type Drawn<T = ()> = Result<T, Box<dyn Error>>;
type Panel<'a, B> = ChartContext<'a, B, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
/// The lower and upper edge of a band at one bin.
type Ends = fn(&Bin) -> [f64; 2];

const FONT: &str = "sans-serif";
const PANEL_HEIGHT: u32 = 240;
const HEADING_HEIGHT: u32 = 64;
const LEGEND_ROW: u32 = 18;
/// A line with this few points shows each.
const MOST_MARKED: usize = 25;
/// A PNG has this many pixels to each unit, so that it prints well.
const PNG_ZOOM: u32 = 2;
/// Okabe and Ito's colours, which most colour-blind readers can tell apart, and three more.
const COLORS: [u32; 10] = [
    0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x000000, 0x882255, 0x999933,
    0x888888,
];

fn color(line: usize) -> RGBColor {
    let [_, red, green, blue] = COLORS[line % COLORS.len()].to_be_bytes();
    RGBColor(red, green, blue)
}

fn legend_height(chart: &Chart) -> u32 {
    let labelled =
        |column: &Column| column.lines.iter().filter(|line| !line.label.is_empty()).count();
    chart.columns.iter().map(labelled).max().unwrap_or(0) as u32 * LEGEND_ROW
}

fn size(chart: &Chart, metrics: &[&str], zoom: u32) -> (u32, u32) {
    let width = (440 * chart.columns.len() as u32).max(760);
    (
        zoom * width,
        zoom * (HEADING_HEIGHT + legend_height(chart) + PANEL_HEIGHT * metrics.len() as u32),
    )
}

pub fn svg(chart: &Chart, metrics: &[&str]) -> Drawn<Vec<u8>> {
    let mut text = String::new();
    let area = SVGBackend::with_string(&mut text, size(chart, metrics, 1)).into_drawing_area();
    Painter { zoom: 1 }.chart(area, chart, metrics)?;
    Ok(text.into_bytes())
}

pub fn png(chart: &Chart, metrics: &[&str]) -> Drawn<Vec<u8>> {
    let (width, height) = size(chart, metrics, PNG_ZOOM);
    let (mut pixels, mut bytes) = (vec![0; 3 * width as usize * height as usize], Vec::new());
    let area = BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area();
    Painter { zoom: PNG_ZOOM }.chart(area, chart, metrics)?;
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header()?.write_image_data(&pixels)?;
    Ok(bytes)
}

/// From the least to the greatest, and a little further.
fn padded(values: impl Iterator<Item = f64> + Clone, share: f64) -> Range<f64> {
    let [least, most] = [f64::min, f64::max].map(|pick| values.clone().reduce(pick).unwrap_or(0.0));
    // A span that is lost in the size of its values would give an axis no steps.
    let pad = if most - least > 1e-9 * most.abs() {
        (most - least) * share
    } else {
        most.abs().max(1.0) / 10.0
    };
    least - pad..most + pad
}

/// A number with no more digits than a mark on an axis needs.
fn short(number: f64) -> String {
    let rounded: f64 = format!("{number:.9e}").parse().unwrap_or(number);
    if rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs()) {
        (rounded + 0.0).to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// Users' text without the characters that XML forbids.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

struct Painter {
    zoom: u32,
}

impl Painter {
    fn font(&self, size: u32) -> TextStyle<'static> {
        (FONT, size * self.zoom).into_font().color(&BLACK)
    }

    fn at(&self, x: u32, y: u32) -> (i32, i32) {
        ((x * self.zoom) as i32, (y * self.zoom) as i32)
    }

    fn chart<B: DrawingBackend<ErrorType: 'static>>(
        &self,
        whole: DrawingArea<B, Shift>,
        chart: &Chart,
        metrics: &[&str],
    ) -> Drawn {
        // The font comes with the program, as the nodes of a cluster may have none.
        plotters::style::register_font(FONT, FontStyle::Normal, epaint_default_fonts::UBUNTU_LIGHT)
            .map_err(|_| "the font is damaged")?;
        whole.fill(&WHITE)?;
        whole.draw_text(&printable(&chart.title), &self.font(22), self.at(20, 12))?;
        let bands =
            chart.columns.iter().flat_map(|column| &column.lines).flat_map(|line| &line.bands);
        if bands.flat_map(|band| band.bins()).any(|bin| bin.y.count > 1) {
            let key =
                "Line: the mean. Dark band: one standard deviation. Light band: least to greatest.";
            whole.draw_text(key, &self.font(14), self.at(20, 40))?;
        }
        let body = whole.split_vertically(HEADING_HEIGHT * self.zoom).1;
        for (area, column) in body.split_evenly((1, chart.columns.len())).iter().zip(&chart.columns)
        {
            let (legend, panels) = area.split_vertically(legend_height(chart) * self.zoom);
            for (row, line) in (0..).zip(&column.lines).filter(|(_, line)| !line.label.is_empty()) {
                let corners =
                    [self.at(84, row * LEGEND_ROW + 6), self.at(104, row * LEGEND_ROW + 10)];
                legend.draw(&Rectangle::new(corners, color(row as usize).filled()))?;
                legend.draw_text(
                    &printable(&line.label),
                    &self.font(15),
                    self.at(112, row * LEGEND_ROW),
                )?;
            }
            for (metric, panel) in panels.split_evenly((metrics.len(), 1)).iter().enumerate() {
                self.panel(panel, column, metric, metrics[metric])?;
            }
        }
        Ok(whole.present()?)
    }

    fn panel<B: DrawingBackend<ErrorType: 'static>>(
        &self,
        area: &DrawingArea<B, Shift>,
        column: &Column,
        metric: usize,
        name: &str,
    ) -> Drawn {
        let bins = column.lines.iter().flat_map(|line| line.bands[metric].bins());
        let names = if let Scale::Categories(names) = &column.scale { Some(names) } else { None };
        let across = match names {
            Some(names) => -0.5..names.len() as f64 - 0.5,
            None => padded(bins.clone().map(|bin| bin.x.mean), 0.02),
        };
        let up = padded(bins.flat_map(|bin| [bin.y.least, bin.y.most]), 0.05);
        let mut panel = ChartBuilder::on(area)
            .margin(10 * self.zoom)
            .margin_right(24 * self.zoom)
            .x_label_area_size(40 * self.zoom)
            .y_label_area_size(74 * self.zoom)
            .build_cartesian_2d(across, up)?;
        let label = |x: &f64| match &column.scale {
            Scale::Linear => short(*x),
            Scale::Logarithmic => short(format!("{:.1e}", 10f64.powf(*x)).parse().unwrap_or(0.0)),
            Scale::Categories(names) => {
                let name = names.get(x.round() as usize).filter(|_| (x - x.round()).abs() < 1e-6);
                name.map(|name| printable(name)).unwrap_or_default()
            }
        };
        panel
            .configure_mesh()
            .x_desc(printable(&column.label))
            .y_desc(printable(name))
            .x_labels(names.map_or(7, |names| names.len().min(12) + 1))
            .y_labels(6)
            .x_label_formatter(&label)
            .y_label_formatter(&|y| short(*y))
            .label_style(self.font(14))
            .axis_desc_style(self.font(16))
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.07))
            .draw()?;
        self.lines(&mut panel, column, metric)
    }

    fn lines<B: DrawingBackend<ErrorType: 'static>>(
        &self,
        panel: &mut Panel<B>,
        column: &Column,
        metric: usize,
    ) -> Drawn {
        // Nothing lies between two categories, so there the lines are points, side by side.
        let are_apart = matches!(column.scale, Scale::Categories(_));
        let (count, room) = (column.lines.len() as f64, if are_apart { 0.7 } else { 0.0 });
        let lines = || {
            column.lines.iter().enumerate().map(|(at, line)| {
                (color(at), room * ((at as f64 + 0.5) / count - 0.5), line.bands[metric].bins())
            })
        };
        let layers: [(f64, Ends); 2] =
            [(0.1, |bin| [bin.y.least, bin.y.most]), (0.25, |bin| bin.y.usual())];
        for (opacity, ends) in layers {
            for (color, shift, bins) in lines() {
                let (shade, edge) =
                    (color.mix(opacity), |bin: &Bin| ends(bin).map(|y| (bin.x.mean + shift, y)));
                if are_apart || bins.clone().count() == 1 {
                    let bar = |bin| PathElement::new(edge(bin), shade.stroke_width(10 * self.zoom));
                    panel.draw_series(bins.filter(|bin| bin.y.least < bin.y.most).map(bar))?;
                } else {
                    let lower = bins.clone().map(|bin| edge(bin)[0]);
                    let outline: Vec<_> = lower.chain(bins.rev().map(|bin| edge(bin)[1])).collect();
                    panel.draw_series([Polygon::new(outline, shade)])?;
                }
            }
        }
        for (color, shift, bins) in lines() {
            let means: Vec<_> = bins.map(|bin| (bin.x.mean + shift, bin.y.mean)).collect();
            if are_apart || means.len() <= MOST_MARKED {
                panel.draw_series(
                    means.iter().map(|at| Circle::new(*at, 3 * self.zoom, color.filled())),
                )?;
            }
            if !are_apart {
                panel.draw_series([PathElement::new(means, color.stroke_width(1 + self.zoom))])?;
            }
        }
        Ok(())
    }
}
