//! `--plot`: a chart of the metrics, with bands across replicates.

mod band;
mod drawing;
mod sweeps;

use std::path::{Path, PathBuf};

use clap::Args;
use myriad::formats::{NewFile, unreadable, unwritable};
use myriad::{Code, Error, Model, Result};

pub use band::Band;
pub use sweeps::{check_sweep, of_sweep};

/// The most metrics in one chart.
const MOST_METRICS: usize = 12;

#[derive(Args)]
pub struct PlotArguments {
    /// Draw the metrics in this .png or .svg file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Draw only these [default: all but the bins of histograms]
    #[arg(long, value_name = "NAME", value_delimiter = ',', requires = "plot")]
    plot_metrics: Vec<String>,
}

/// A chart that is known to be possible.
pub struct Plot {
    pub path: PathBuf,
    is_svg: bool,
    /// The position and the name of each metric to draw.
    pub metrics: Vec<(usize, String)>,
}

/// A panel for each metric in each column.
pub struct Chart {
    pub title: String,
    pub columns: Vec<Column>,
}

/// What some panels have along their x axis, and which lines.
pub struct Column {
    pub label: String,
    pub scale: Scale,
    pub lines: Vec<Line>,
}

#[derive(Clone)]
pub enum Scale {
    Linear,
    /// An x is the base-10 logarithm of what it stands for.
    Logarithmic,
    /// An x is a position among these.
    Categories(Vec<String>),
}

pub struct Line {
    pub label: String,
    /// One for each metric that is drawn.
    pub bands: Vec<Band>,
}

/// What a title adds if some runs ended early: a line is then of the survivors alone.
pub fn of_the_ended(count: u64) -> String {
    if count == 0 {
        String::new()
    } else {
        format!("; {count} ended early, and count only until then")
    }
}

impl Line {
    pub fn new(label: String, metrics: &[(usize, String)]) -> Self {
        Self { label, bands: metrics.iter().map(|_| Band::default()).collect() }
    }

    /// Adds one run's values at `x`, to the bin `key`.
    pub fn add(
        &mut self,
        metrics: &[(usize, String)],
        (key, x): (u64, f64),
        value: impl Fn(usize) -> Option<f64>,
    ) {
        for (band, (metric, _)) in self.bands.iter_mut().zip(metrics) {
            value(*metric).into_iter().for_each(|y| band.add(key, x, y));
        }
    }
}

impl Column {
    pub fn over_time(lines: Vec<Line>) -> Self {
        Self { label: "tick".into(), scale: Scale::Linear, lines }
    }
}

impl PlotArguments {
    pub fn path(&self) -> Option<&Path> {
        self.plot.as_deref()
    }

    /// The same options, for a process that starts in another folder.
    pub fn as_options(&self) -> Result<Vec<String>> {
        let Some(path) = &self.plot else { return Ok(Vec::new()) };
        let whole = std::path::absolute(path).map_err(|error| unreadable(path, &error))?;
        let metrics = self.plot_metrics.iter().map(|name| format!("--plot-metrics={name}"));
        Ok([format!("--plot={}", whole.display())].into_iter().chain(metrics).collect())
    }

    /// Refuses a chart that could not be drawn.
    pub fn check(&self, model: &Model) -> Result<Option<Plot>> {
        let Some(path) = &self.plot else { return Ok(None) };
        let ends_in =
            |own: &str| path.extension().is_some_and(|given| given.eq_ignore_ascii_case(own));
        if !ends_in("png") && !ends_in("svg") {
            let message = format!("`{}` must end in `.png` or `.svg`", path.display());
            return Err(Error::new(Code::Usage, message).help("rename it"));
        }
        let known = || model.metric_names().map(String::from).enumerate();
        let find = |name: &String| {
            // A histogram's name stands for all its bins.
            let named = Vec::from_iter(
                known().filter(|(_, own)| own == name || own.starts_with(&format!("{name}["))),
            );
            (!named.is_empty()).then_some(named).ok_or_else(|| {
                Error::new(Code::UnknownName, format!("there is no metric `{name}`"))
                    .suggest(name, model.metric_names())
            })
        };
        let metrics: Vec<_> = match &self.plot_metrics[..] {
            [] => known().filter(|(_, name)| !name.ends_with(']')).collect(),
            names => names.iter().map(find).collect::<Result<Vec<_>>>()?.concat(),
        };
        if !(1..=MOST_METRICS).contains(&metrics.len()) {
            let message = format!(
                "a chart has from 1 to {MOST_METRICS} metrics, and this would have {}",
                metrics.len()
            );
            return Err(
                Error::new(Code::Limit, message).help("choose them with `--plot-metrics A,B`")
            );
        }
        Ok(Some(Plot { path: path.clone(), is_svg: ends_in("svg"), metrics }))
    }
}

impl Plot {
    pub fn draw(&self, chart: &Chart, overwrite: bool) -> Result<()> {
        let names: Vec<&str> = self.metrics.iter().map(|(_, name)| name.as_str()).collect();
        let bytes =
            if self.is_svg { drawing::svg(chart, &names) } else { drawing::png(chart, &names) };
        NewFile::write(
            &self.path,
            &bytes.map_err(|error| unwritable(&self.path, &error))?,
            overwrite,
        )
    }
}
