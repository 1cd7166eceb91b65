//! Finds a model's files.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use myriad_kernel::{Code, Error, Result, SourceFile, closest_name};
use myriad_shaders::{MODELS, RECIPES, bundled_names};

use super::recipes;
use myriad_formats::unreadable;

const MANIFEST_NAME: &str = "model.toml";
const LARGEST_FILE: u64 = 1 << 20;

/// The text of a model.
#[derive(Clone, Debug)]
pub struct ModelFiles {
    /// The name that it has unless its manifest gives one.
    pub name: String,
    /// Its `model.toml`.
    pub manifest: SourceFile,
    /// The manifests of further plugins, in a `World` that has several.
    pub parts: Vec<SourceFile>,
    /// Its WGSL files.
    pub code: Vec<SourceFile>,
}

impl ModelFiles {
    /// A model from the text of its two files.
    pub fn from_text(manifest: &str, code: &str) -> Self {
        Self {
            name: "model".into(),
            manifest: SourceFile::new(MANIFEST_NAME, manifest),
            parts: Vec::new(),
            code: vec![SourceFile::new("model.wgsl", code)],
        }
    }

    /// The bundled models.
    pub fn bundled() -> impl Iterator<Item = Self> {
        bundled_names().filter_map(|name| Self::bundled_as(name.as_ref()))
    }

    fn bundled_as(name: &Path) -> Option<Self> {
        let name = name.to_str()?;
        if let Some((_, text)) = RECIPES.iter().find(|(own, _)| *own == name) {
            let compiled = recipes::compile(name, &SourceFile::new(recipes::FILE_NAME, text));
            return Some(compiled.expect("the bundled recipes are valid"));
        }
        let model = MODELS.iter().find(|model| model.name == name)?;
        Some(Self { name: name.into(), ..Self::from_text(model.manifest, model.code) })
    }

    /// Reads a bundled model by its name, or a user's by its folder, its `model.toml` or its recipe.
    pub fn find(model: impl AsRef<Path>) -> Result<Self> {
        let path = model.as_ref();
        let bundled = Self::bundled_as(path);
        let mut in_folder =
            [MANIFEST_NAME, recipes::FILE_NAME].into_iter().map(|name| path.join(name));
        let in_folder = in_folder.find(|file| file.is_file()).unwrap_or_default();
        match bundled {
            // The user's own copy must not be passed over in silence, nor change what a name means.
            Some(bundled) if in_folder.is_file() => {
                let name = bundled.name;
                let message = format!("`{name}` is both a bundled model and a model's folder here");
                Err(Error::new(Code::Usage, message).help(format!(
                    "write `./{name}` for the folder, or run from elsewhere for the bundled model"
                )))
            }
            Some(bundled) => Ok(bundled),
            None if in_folder.is_file() => Self::read(&in_folder),
            None if path.is_file() && has_extension(path, "toml") => Self::read(path),
            None => Err(not_found(path)),
        }
    }

    fn read(manifest: &Path) -> Result<Self> {
        let text = read_text(manifest)?;
        if recipes::is_recipe(&text) {
            return recipes::compile(&recipes::name_of(manifest), &text);
        }
        let folder = manifest.parent().filter(|folder| !folder.as_os_str().is_empty());
        let listed = folder.unwrap_or(Path::new("."));
        let entries =
            fs::read_dir(listed).and_then(|entries| entries.collect::<io::Result<Vec<_>>>());
        let mut names: Vec<_> = entries
            .map_err(|error| unreadable(listed, &error))?
            .iter()
            .map(fs::DirEntry::file_name)
            .collect();
        // Editors and archives leave hidden files such as `._model.wgsl` beside the real ones.
        names.retain(|name| {
            has_extension(name.as_ref(), "wgsl") && !name.as_encoded_bytes().starts_with(b".")
        });
        names.sort();
        let code = names.iter().map(|name| read_text(&folder.unwrap_or(Path::new("")).join(name)));
        let code = code.collect::<Result<Vec<_>>>()?;
        if code.is_empty() {
            let message = format!("`{}` holds no WGSL file", listed.display());
            return Err(Error::new(Code::ModelNotFound, message)
                .help("put the components and systems in `model.wgsl`, beside `model.toml`; an experiment's file is for `myriad sweep`"));
        }
        let whole = listed.canonicalize().map_err(|error| unreadable(listed, &error))?;
        let name =
            whole.file_name().map_or("model".into(), |name| name.to_string_lossy().into_owned());
        Ok(Self { name, manifest: text, parts: Vec::new(), code })
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// Reads a file that a user has written by hand, such as a manifest.
pub fn read_text(path: &Path) -> Result<SourceFile> {
    let mut bytes = Vec::new();
    let read =
        fs::File::open(path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes));
    if read.map_err(|error| unreadable(path, &error))? as u64 > LARGEST_FILE {
        let message =
            format!("`{}` is larger than the limit of {LARGEST_FILE} bytes", path.display());
        return Err(Error::new(Code::Limit, message).help("move bulk data out of the model's text"));
    }
    // UTF-16 of plain letters is also valid UTF-8, full of zero bytes.
    match String::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => Ok(SourceFile::new(path.display().to_string(), &text)),
        _ => Err(Error::new(Code::Io, format!("`{}` is not UTF-8 text", path.display()))
            .help("save it with the encoding UTF-8")),
    }
}

fn not_found(path: &Path) -> Error {
    let shown = path.display().to_string();
    let message = match path.exists() {
        true if path.is_dir() => format!("the folder `{shown}` has no `{MANIFEST_NAME}`"),
        true => format!("`{shown}` is not a model's folder or its `{MANIFEST_NAME}`"),
        false => format!("there is no bundled model, folder or file named `{shown}`"),
    };
    let help = match closest_name(&shown, bundled_names()) {
        Some(closest) => format!("did you mean `{closest}`?"),
        None => format!(
            "give a folder that holds `{MANIFEST_NAME}`, or a name that `myriad models` lists"
        ),
    };
    Error::new(Code::ModelNotFound, message).help(help)
}
