//! What runs were made from: enough to make them again, and to know if anything has changed.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use myriad_formats::{file_digest, unreadable};
use myriad_kernel::ir::Profile;
use myriad_kernel::{Code, Error, Result, SourceFile};
use myriad_world::{Model, ModelFiles, Parameters};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(super) const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The version, the model's whole text, the parameters, and the digest of each file that was read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    pub(super) myriad: String,
    profile: String,
    parameters: IndexMap<String, Value>,
    /// The file of each input, unless its values come from the snapshot.
    inputs: IndexMap<String, String>,
    pub(super) snapshot: Option<String>,
    /// Each file, by the path that the user gave.
    files: IndexMap<String, FileRecord>,
    model: ModelRecord,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct FileRecord {
    /// From the folder of the record, so that both can move together.
    path: PathBuf,
    blake3: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct ModelRecord {
    name: String,
    digest: String,
    /// The name and the text of each file: the manifest, and then the WGSL.
    text: Vec<(String, String)>,
}

/// A hash of the texts, each after its length.
fn digest_of(files: &[(String, String)]) -> String {
    let mut hasher = blake3::Hasher::new();
    for (_, text) in files {
        hasher.update(&(text.len() as u32).to_le_bytes()).update(text.as_bytes());
    }
    hasher.finalize().to_string()
}

/// The folder that a record is in, which may not exist yet, with its links resolved.
fn whole(folder: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(Path::new(".").join(folder));
    let absolute = absolute.map_err(|error| unreadable(folder, &error))?;
    let known = absolute.ancestors().find_map(|own| Some((own.canonicalize().ok()?, own)));
    Ok(known.map_or(absolute.clone(), |(real, own)| {
        real.join(absolute.strip_prefix(own).expect("it is an ancestor"))
    }))
}

impl Provenance {
    /// For a record in `folder`, of runs that begin afresh or from a snapshot's file.
    pub fn new(
        folder: &Path,
        model: &Model,
        parameters: &Parameters,
        snapshot: Option<&Path>,
    ) -> Result<Self> {
        let ModelFiles { name, manifest, parts, code } = model.files();
        if !parts.is_empty() {
            return Err(Error::new(Code::Usage, "a world of several plugins cannot be recorded")
                .help("only the program that made it can repeat it"));
        }
        let text = [manifest].into_iter().chain(code).map(|file| {
            let name = Path::new(file.name()).file_name().unwrap_or_default();
            (name.to_string_lossy().into_owned(), file.text().to_owned())
        });
        let text: Vec<_> = text.collect();
        let entries = parameters.entries().map(|(name, value)| {
            (name.to_owned(), value.parse().expect("a number or truth value is JSON"))
        });
        let inputs = parameters
            .files_to_read()
            .map(|(name, file)| (name.into(), file.display().to_string()));
        let mut own = Self {
            myriad: VERSION.into(),
            profile: if model.profile() == Profile::Strict { "strict" } else { "native" }.into(),
            parameters: entries.collect(),
            inputs: inputs.collect(),
            snapshot: snapshot.map(|path| path.display().to_string()),
            files: IndexMap::new(),
            model: ModelRecord { name: name.clone(), digest: digest_of(&text), text },
        };
        let files: Vec<String> = own.inputs.values().chain(&own.snapshot).cloned().collect();
        files.iter().try_for_each(|file| own.add_file(folder, file))?;
        Ok(own)
    }

    pub(super) fn add_file(&mut self, folder: &Path, file: &str) -> Result<()> {
        if !self.files.contains_key(file) {
            let (given, blake3) = (Path::new(file), file_digest(file.as_ref())?);
            // A link keeps its own name, which says its format and finds the files beside it.
            let real =
                whole(given.parent().unwrap_or(given))?.join(given.file_name().unwrap_or_default());
            let path = pathdiff::diff_paths(&real, whole(folder)?);
            // Every system reads `/`.
            let portable = |own: &str| own.replace(std::path::MAIN_SEPARATOR, "/").into();
            let path = path.map_or(real, |own| own.to_str().map(portable).unwrap_or(own));
            self.files.insert(file.into(), FileRecord { path, blake3 });
        }
        Ok(())
    }

    /// Where a file is, for a record in `folder`.
    pub(super) fn locate(&self, folder: &Path, file: &str) -> PathBuf {
        folder.join(self.files.get(file).map_or(Path::new(file), |own| &own.path))
    }

    /// Looks for files in other places. Each setting is an input's name or `snapshot`, `=`, and a path.
    pub fn relocate(&mut self, settings: &[String]) -> Result<()> {
        for setting in settings {
            let (name, path) = setting.split_once('=').unwrap_or((setting, ""));
            let file =
                self.inputs.get(name).or(self.snapshot.as_ref().filter(|_| name == "snapshot"));
            let Some(record) = self.files.get_mut(file.map_or(name, String::as_str)) else {
                let known = self.inputs.keys().chain(self.files.keys()).map(String::as_str);
                return Err(Error::new(Code::Usage, format!("no file was read as `{name}`"))
                    .suggest(name, known));
            };
            record.path =
                std::path::absolute(path).map_err(|error| unreadable(path.as_ref(), &error))?;
        }
        Ok(())
    }

    /// Refuses files that are not as they were.
    pub(super) fn check_files(&self, folder: &Path) -> Result<()> {
        for (file, FileRecord { blake3, .. }) in &self.files {
            let path = self.locate(folder, file);
            let help = "put back the file that was used; `verify --file NAME=PATH` looks elsewhere";
            if file_digest(&path).map_err(|error| error.help(help))? != *blake3 {
                let message = format!("`{}` has changed since it was recorded", path.display());
                return Err(Error::new(Code::Verify, message).help(help));
            }
        }
        Ok(())
    }

    pub(super) fn model(&self) -> Result<Model> {
        let ModelRecord { name, digest, text } = &self.model;
        let mut files = text.iter().map(|(name, text)| SourceFile::new(name, text));
        let Some(manifest) = files.next().filter(|_| digest_of(text) == *digest) else {
            return Err(Error::new(Code::Verify, "the recorded model does not have its digest")
                .help("the record was edited; use the original"));
        };
        let model = Model::from_files(ModelFiles {
            name: name.clone(),
            manifest,
            parts: Vec::new(),
            code: files.collect(),
        })?;
        let profile = if self.profile == "native" { Profile::Native } else { Profile::Strict };
        if model.profile() == profile { Ok(model) } else { model.with_profile(profile) }
    }

    /// Gives `parameters` the recorded values. `place` says where a file is to be found.
    pub(super) fn apply(
        &self,
        parameters: &mut Parameters,
        place: impl Fn(&str) -> PathBuf,
    ) -> Result<()> {
        self.parameters.iter().try_for_each(|(name, value)| parameters.set(name, value))?;
        self.inputs.iter().try_for_each(|(name, file)| parameters.set(name, place(file).display()))
    }

    pub(super) fn has_text_of(&self, files: &ModelFiles) -> bool {
        let texts = [&files.manifest].into_iter().chain(&files.code).map(SourceFile::text);
        texts.eq(self.model.text.iter().map(|(_, text)| text))
    }

    pub(super) fn reads(&self, input: &str) -> bool {
        self.inputs.contains_key(input)
    }
}

pub(super) fn read_record<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let refusal = |error: &dyn std::fmt::Display| {
        let message = format!("`{}` is not a record of a run or a sweep: {error}", path.display());
        Error::new(Code::Input, message)
            .help("give a file that `--manifest` wrote, or a sweep's folder")
    };
    let not_text =
        |error: Error| if error.code() == Code::Input { refusal(&"it is not text") } else { error };
    serde_json::from_str(&myriad_formats::read_text(path).map_err(not_text)?)
        .map_err(|error| refusal(&error))
}
