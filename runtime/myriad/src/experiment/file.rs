//! What an experiment asks for, and the TOML file that can say so.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use myriad_formats::{DecimalMark, TableFormat};
use myriad_kernel::{Code, Error, Result, SourceFile};
use myriad_world::{read_source, toml_error};
use serde::Deserialize;
use toml::Value;

/// The runs to make. Paths and values are as a user would type them.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Experiment {
    /// A bundled model's name, or a model's folder.
    pub model: Option<PathBuf>,
    /// A snapshot that every run goes on from, with the model that it holds.
    pub from: Option<PathBuf>,
    /// How many ticks each run lasts, unless it stops.
    pub ticks: u32,
    /// How many runs each setting has.
    pub replicates: u32,
    /// What the seeds of the runs, and a hypercube, are drawn from.
    pub seed: u64,
    /// Whether the settings share their seeds, replicate by replicate.
    pub paired: bool,
    /// The ticks between rows of the table of metrics. Without it there is no such table.
    pub every: Option<NonZeroU32>,
    /// Whether there is a table of events.
    pub events: bool,
    /// Conditions on the metrics, any of which ends a run, such as `wolves == 0`.
    #[serde(deserialize_with = "one_or_more")]
    pub stop: Vec<String>,
    /// The format of the tables. `runs.csv` is written in any case.
    pub format: TableFormat,
    pub(super) set: IndexMap<String, Value>,
    pub(super) vary: IndexMap<String, Value>,
    pub(super) hypercube: Option<Hypercube>,
    pub(super) design: Option<DesignFile>,
    /// The experiment's file, and the settings that it gives, whose paths start from its folder.
    #[serde(skip)]
    written: Option<(PathBuf, Vec<String>)>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Hypercube {
    pub samples: NonZeroU32,
    #[serde(default)]
    pub ranges: IndexMap<String, Value>,
    #[serde(default)]
    pub log_ranges: IndexMap<String, Value>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DesignFile {
    pub file: PathBuf,
    pub names: Option<Vec<String>>,
    #[serde(default)]
    pub round: bool,
    pub decimal: Option<DecimalMark>,
}

impl Default for Experiment {
    fn default() -> Self {
        let (model, from, paired, every, events, stop, set, vary, hypercube, design, written) =
            Default::default();
        let (ticks, replicates, seed, format) = (100, 1, 1, TableFormat::Csv);
        Self {
            model,
            from,
            ticks,
            replicates,
            seed,
            paired,
            every,
            events,
            stop,
            format,
            set,
            vary,
            hypercube,
            design,
            written,
        }
    }
}

fn one_or_more<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    match Value::deserialize(from)? {
        Value::String(one) => Ok(vec![one]),
        more => more.try_into().map_err(serde::de::Error::custom),
    }
}

/// `wind.x = 1` is a table within a table to TOML, and one name to us.
fn flatten(section: &mut IndexMap<String, Value>) {
    for (name, value) in std::mem::take(section) {
        match value {
            Value::Table(members) => {
                let members =
                    members.into_iter().map(|(own, value)| (format!("{name}.{own}"), value));
                let mut members = members.collect();
                flatten(&mut members);
                section.extend(members);
            }
            value => drop(section.insert(name, value)),
        }
    }
}

/// A value as it would be typed after `--set NAME=`.
pub(super) fn typed(value: &Value) -> String {
    match value {
        Value::String(text) => text.trim().into(),
        Value::Array(items) => items.iter().map(typed).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

fn split<'a>(setting: &'a str, form: &str) -> Result<(&'a str, Value)> {
    let (name, value) = setting.split_once('=').ok_or_else(|| {
        Error::new(Code::Usage, format!("the setting `{setting}` gives no value"))
            .help(format!("write `{form}`"))
    })?;
    Ok((name.trim(), value.into()))
}

impl Experiment {
    /// One run of a model as it stands.
    pub fn of_model(model: impl Into<PathBuf>) -> Self {
        Self { model: Some(model.into()), ..Self::default() }
    }

    /// Reads an experiment's file. Anything else is taken for a model.
    pub fn find(path: &Path) -> Result<Self> {
        let is_toml = path.extension().is_some_and(|own| own.eq_ignore_ascii_case("toml"));
        if !is_toml || path.file_name().is_some_and(|name| name == "model.toml") {
            return Ok(Self::of_model(path));
        }
        let file = read_source(path)?;
        let keys: toml::Table = parse(&file)?;
        if ["systems", "kinds", "grids", "recipe"].iter().any(|key| keys.contains_key(*key)) {
            return Ok(Self::of_model(path));
        }
        let mut own: Self = parse(&file)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let is_bundled =
            |model: &PathBuf| myriad_shaders::bundled_names().any(|name| model.as_os_str() == name);
        let model = own.model.as_mut().filter(|model| !is_bundled(model));
        for path in [model, own.from.as_mut(), own.design.as_mut().map(|own| &mut own.file)] {
            path.into_iter().for_each(|path| *path = folder.join(&*path));
        }
        let ranges =
            own.hypercube.iter_mut().flat_map(|own| [&mut own.ranges, &mut own.log_ranges]);
        [&mut own.set, &mut own.vary].into_iter().chain(ranges).for_each(flatten);
        own.written =
            Some((folder.into(), own.set.keys().chain(own.vary.keys()).cloned().collect()));
        Ok(own)
    }

    /// Sets a parameter or an input in every run, from text of the form `NAME=VALUE`.
    pub fn set(&mut self, setting: &str) -> Result<()> {
        let (name, value) = split(setting, "NAME=VALUE")?;
        self.replace_written(name);
        self.set.insert(name.into(), value);
        Ok(())
    }

    /// Adds a factor, from text of the form `NAME=A,B,C` or `NAME=FROM..TO:STEP`.
    pub fn vary(&mut self, setting: &str) -> Result<()> {
        let (name, levels) = split(setting, "NAME=A,B,C` or `NAME=FROM..TO:STEP")?;
        self.replace_written(name);
        match self.vary.insert(name.into(), levels) {
            None => Ok(()),
            Some(_) => Err(super::design::twice(name)),
        }
    }

    /// What is typed takes the place of what the file says.
    fn replace_written(&mut self, name: &str) {
        if let Some((_, names)) =
            self.written.as_mut().filter(|(_, names)| names.iter().any(|own| own == name))
        {
            names.retain(|own| own != name);
            self.set.shift_remove(name);
            self.vary.shift_remove(name);
        }
    }

    /// Whether it has more than one setting, or may have.
    pub fn varies(&self) -> bool {
        !self.vary.is_empty() || self.hypercube.is_some() || self.design.is_some()
    }

    /// The folder that the files which are given for an input start from.
    pub(super) fn folder_of(&self, name: &str) -> &Path {
        let written =
            self.written.as_ref().filter(|(_, names)| names.iter().any(|own| own == name));
        written.map_or(Path::new(""), |(folder, _)| folder)
    }
}

fn parse<T: serde::de::DeserializeOwned>(file: &SourceFile) -> Result<T> {
    toml::from_str(file.text()).map_err(|error| toml_error(file, &error))
}
