//! Which file each input reads, and what was found there.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, PoisonError};

use myriad_formats::{Georeference, file_digest};
use myriad_kernel::{Code, Error, Result, Scalar};
use serde::{Deserialize, Serialize};

use super::words::Filled;
use super::{Input, rasters, tables};
use crate::model::declarations::Declarations;
use crate::model::manifest::Manifest;

/// The constants that a world has for each input: a word for each [`Measure`].
pub(crate) const WORDS_PER_INPUT: usize = Measure::ALL.len();

/// What was read for one input. A snapshot keeps this, and needs no more of the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InputFile {
    /// The input's name.
    pub name: String,
    /// The file.
    pub file: String,
    /// The BLAKE3 hash of the file's bytes.
    pub digest: String,
    /// A hash of the values that the model got, however the file was written.
    pub values: String,
    /// A raster's columns. A table has none.
    pub columns: u32,
    /// Its rows.
    pub rows: u32,
    /// How many cells of a raster's grid are inside.
    pub inside: u32,
    /// How many rows of a population were left out, as they lie outside its raster.
    pub skipped: u32,
    /// Where a raster's grid lies.
    pub georeference: Option<Georeference>,
}

/// A size of an input. The first four can be named in a manifest, as `habitat.columns`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Measure {
    Columns,
    Rows,
    Width,
    Height,
    CellsInside,
    CellWidth,
    CellHeight,
}

impl Measure {
    const ALL: [Self; 7] = [
        Self::Columns,
        Self::Rows,
        Self::Width,
        Self::Height,
        Self::CellsInside,
        Self::CellWidth,
        Self::CellHeight,
    ];

    /// The measure with this name, if a size of this type can have it.
    pub fn named(name: &str, scalar: Scalar) -> Option<Self> {
        let at = ["columns", "rows", "width", "height"].iter().position(|own| *own == name)?;
        Some(Self::ALL[at]).filter(|measure| measure.is_whole() || scalar == Scalar::F32)
    }

    fn is_whole(self) -> bool {
        matches!(self, Self::Columns | Self::Rows | Self::CellsInside)
    }

    pub fn of(self, file: &InputFile) -> f64 {
        let cell = file.georeference.as_ref().map_or([1.0; 2], |place| place.cell);
        match self {
            Self::Columns => file.columns.into(),
            Self::Rows => file.rows.into(),
            Self::Width => f64::from(file.columns) * cell[0],
            Self::Height => f64::from(file.rows) * cell[1],
            Self::CellsInside => file.inside.into(),
            Self::CellWidth => cell[0],
            Self::CellHeight => cell[1],
        }
    }
}

impl InputFile {
    /// Refuses a raster that has other cells than its grid.
    pub(crate) fn check_fits(&self, grid: &str, sides: &[u32]) -> Result<()> {
        let Self { file, columns, rows, inside, .. } = self;
        if sides == [*columns, *rows] && (1..=columns.saturating_mul(*rows)).contains(inside) {
            return Ok(());
        }
        let message = format!(
            "`{file}` has {columns} by {rows} cells, and the size of `{grid}` is {sides:?}"
        );
        Err(Error::new(Code::Input, message).help("remove `size`, to take it from the file"))
    }

    /// Its constants.
    pub(crate) fn words(&self) -> [u32; WORDS_PER_INPUT] {
        Measure::ALL.map(|measure| match measure.of(self) {
            value if measure.is_whole() => value as u32,
            value => myriad_kernel::ir::flush((value as f32).min(f32::MAX).to_bits()),
        })
    }
}

/// The file of one input.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Choice {
    pub name: String,
    pub file: PathBuf,
    /// What a snapshot says was read for this input.
    pub saved: Option<InputFile>,
    /// Whether the file is to be read. If not, the snapshot has its values.
    pub is_read: bool,
}

/// The files of all the inputs of a world, read when they are first needed. Cloning it is cheap.
#[derive(Clone, Default)]
pub(crate) struct Files(Option<Arc<Chosen>>);

struct Chosen {
    choices: Vec<Choice>,
    loaded: OnceLock<Result<Arc<Loaded>>>,
}

/// For each input, what it is and what it gives a world.
pub(crate) struct Loaded {
    pub files: Vec<InputFile>,
    pub data: Vec<Data>,
}

#[derive(Default)]
pub(crate) struct Data {
    pub columns: Vec<Filled>,
    /// For a raster, the cells that it has no value for.
    pub holes: Vec<u32>,
}

impl Files {
    fn new(choices: Vec<Choice>) -> Self {
        Self((!choices.is_empty()).then(|| Chosen { choices, loaded: OnceLock::new() }.into()))
    }

    /// The files that a manifest names, which are found from its own folder.
    pub fn defaults(manifest: &Manifest) -> Self {
        let choices = manifest.inputs.iter().map(|(name, input)| Choice {
            name: name.to_string(),
            file: Path::new(manifest.at(name).file.name()).with_file_name(input.file.get_ref()),
            saved: None,
            is_read: true,
        });
        Self::new(choices.collect())
    }

    /// Inputs whose values a snapshot holds.
    pub fn saved(files: Vec<InputFile>) -> Self {
        let choice = |saved: &InputFile| Choice {
            name: saved.name.clone(),
            file: saved.file.clone().into(),
            saved: Some(saved.clone()),
            is_read: false,
        };
        let choices: Vec<Choice> = files.iter().map(choice).collect();
        let loaded = Loaded { data: files.iter().map(|_| Data::default()).collect(), files };
        Self(
            (!choices.is_empty())
                .then(|| Chosen { choices, loaded: Ok(loaded.into()).into() }.into()),
        )
    }

    pub fn choices(&self) -> &[Choice] {
        self.0.as_ref().map_or(&[], |chosen| &chosen.choices)
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.choices().iter().position(|choice| choice.name == name)
    }

    pub fn choose(&mut self, input: usize, file: &str) {
        let mut choices = self.choices().to_vec();
        (choices[input].file, choices[input].is_read) = (file.into(), true);
        *self = Self::new(choices);
    }

    /// What the inputs are, once [`Files::load`] has succeeded.
    pub fn known(&self) -> &[InputFile] {
        let loaded = self.0.as_ref().and_then(|chosen| chosen.loaded.get()?.as_ref().ok());
        loaded.map_or(&[], |loaded| &loaded.files)
    }

    /// Reads the files, unless that has been done. `None` if the model has no inputs.
    pub fn load(&self, model: &Declarations) -> Result<Option<&Loaded>> {
        let names = self.choices().iter().map(|choice| &choice.name);
        if !names.eq(model.manifest.inputs.keys().map(|name| name.get_ref())) {
            return Err(Error::new(Code::Parameter, "these inputs belong to another model")
                .help("start from `model.parameters()`"));
        }
        let Some(Chosen { choices, loaded }) = self.0.as_deref() else { return Ok(None) };
        let loaded = loaded.get_or_init(|| {
            let mut recent = model.inputs.recent.lock().unwrap_or_else(PoisonError::into_inner);
            recent.retain(|(_, loaded)| loaded.strong_count() > 0);
            let same = recent.iter().filter(|(known, _)| known == choices);
            if let Some(loaded) = same.filter_map(|(_, loaded)| loaded.upgrade()).next() {
                return Ok(loaded);
            }
            let loaded = Arc::new(read(model, choices)?);
            recent.push((choices.clone(), Arc::downgrade(&loaded)));
            Ok(loaded)
        });
        loaded.as_deref().map(Some).map_err(Error::clone)
    }
}

impl PartialEq for Files {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.choices(), other.choices()) || self.choices() == other.choices()
    }
}

impl Eq for Files {}

impl std::fmt::Debug for Files {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_map().entries(self.choices().iter().map(|own| (&own.name, &own.file))).finish()
    }
}

/// Inputs as they are being read.
pub(super) struct Reader<'a> {
    pub model: &'a Declarations,
    pub choices: &'a [Choice],
    pub loaded: Loaded,
}

impl Reader<'_> {
    /// Points an error about an input's file at the input.
    pub fn blame(&self, input: usize) -> impl Fn(Error) -> Error + use<> {
        let manifest = &self.model.manifest;
        let place = manifest.inputs.keys().nth(input).map(|name| manifest.at(name));
        move |error| error.at(place.clone())
    }
}

fn read(model: &Declarations, choices: &[Choice]) -> Result<Loaded> {
    let files = choices.iter().map(|choice| choice.saved.clone().unwrap_or_default()).collect();
    let data = choices.iter().map(|_| Data::default()).collect();
    let mut reader = Reader { model, choices, loaded: Loaded { files, data } };
    for (at, (input, choice)) in model.inputs.all.iter().zip(choices).enumerate() {
        if matches!(input, Input::Population(_)) && choice.is_read && choice.saved.is_some() {
            let message = format!("`{}` gives the founders, and this run has begun", choice.name);
            let error = Error::new(Code::Parameter, message).help("start a new run to change it");
            return Err(reader.blame(at)(error));
        }
    }
    (0..model.schema.grids.len()).try_for_each(|grid| rasters::read(&mut reader, grid))?;
    tables::read(&mut reader)?;
    for (at, choice) in choices.iter().enumerate().filter(|(_, choice)| choice.is_read) {
        let blame = reader.blame(at);
        let (file, data) = (&mut reader.loaded.files[at], &reader.loaded.data[at]);
        (file.name, file.file) = (choice.name.clone(), choice.file.display().to_string());
        file.digest = file_digest(&choice.file).map_err(blame)?;
        let mut values = blake3::Hasher::new();
        values.update(bytemuck::cast_slice(&file.words()));
        for filled in &data.columns {
            values.update(bytemuck::cast_slice(&filled.words));
        }
        file.values = values.finalize().to_string();
    }
    Ok(reader.loaded)
}
