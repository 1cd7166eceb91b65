//! What someone did to a run by hand, as a file.

use std::path::{Path, PathBuf};

use myriad::formats::{NewFile, read_text};
use myriad::{Code, Error, Model, ModelFiles, Parameters, Result, SourceFile};
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Journal {
    #[serde(rename = "myriad_journal")]
    format: u32,
    pub origin: Origin,
    pub actions: Vec<Action>,
    /// Where it ended.
    pub tick: u32,
    /// Of each world there.
    pub digests: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub enum Origin {
    Founding { model: ModelText, seed: u64, set: Vec<String> },
    Snapshot { file: PathBuf, digests: Vec<String> },
}

/// A change, made when so many ticks had run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Action {
    pub tick: u32,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub enum Change {
    Set { name: String, value: String },
    Reload(ModelText),
}

/// Each file of a model, as its name and its text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelText {
    name: String,
    manifest: [String; 2],
    parts: Vec<[String; 2]>,
    code: Vec<[String; 2]>,
}

impl ModelText {
    pub fn of(files: &ModelFiles) -> Self {
        let pair = |file: &SourceFile| [file.name(), file.text()].map(String::from);
        let [parts, code] = [&files.parts, &files.code].map(|all| all.iter().map(pair).collect());
        Self { name: files.name.clone(), manifest: pair(&files.manifest), parts, code }
    }

    pub fn compile(&self) -> Result<Model> {
        let file = |[name, text]: &[String; 2]| SourceFile::new(name, text);
        let [parts, code] = [&self.parts, &self.code].map(|all| all.iter().map(file).collect());
        Model::from_files(ModelFiles {
            name: self.name.clone(),
            manifest: file(&self.manifest),
            parts,
            code,
        })
    }
}

/// A path that means the same from any folder.
pub fn anchored(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.into())
}

impl Origin {
    pub fn founding(model: &Model, seed: u64, parameters: &Parameters) -> Self {
        let inputs = parameters
            .input_files()
            .map(|(name, file)| (name, anchored(file).display().to_string()));
        let set = parameters.entries().chain(inputs).map(|(name, value)| format!("{name}={value}"));
        Self::Founding { model: ModelText::of(model.files()), seed, set: set.collect() }
    }
}

impl Journal {
    pub fn new(origin: Origin, actions: Vec<Action>, tick: u32, digests: Vec<String>) -> Self {
        Self { format: FORMAT, origin, actions, tick, digests }
    }

    pub fn is_named_so(path: &Path) -> bool {
        path.extension().is_some_and(|own| own.eq_ignore_ascii_case("json"))
    }

    pub fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            myriad_journal: u32,
        }
        let refusal = |why: &dyn std::fmt::Display| {
            Error::new(
                Code::Journal,
                format!("`{}` is no journal that can be replayed: {why}", path.display()),
            )
            .help("`myriad view` saves journals, under Files")
        };
        let text = read_text(path)?;
        let Head { myriad_journal: format } =
            serde_json::from_str(&text).map_err(|error| refusal(&error))?;
        if format != FORMAT {
            return Err(refusal(&format!(
                "its format is {format}, and this release reads {FORMAT}"
            ))
            .help("update Myriad"));
        }
        let journal: Self = serde_json::from_str(&text).map_err(|error| refusal(&error))?;
        let is_in_order =
            journal.actions.iter().map(|own| own.tick).chain([journal.tick]).is_sorted();
        if is_in_order { Ok(journal) } else { Err(refusal(&"its ticks are out of order")) }
    }

    pub fn write(&self, path: &Path, overwrite: bool) -> Result<()> {
        NewFile::write_json(path, self, overwrite)
    }
}
