//! The bundled WGSL that a manifest asks for. It becomes part of the model's own text, so that a
//! snapshot goes on with what it began with.

use myriad_kernel::{Code, Result, SourceFile};
use myriad_shaders::PARTS;

use super::ModelFiles;
use super::manifest::Manifest;

/// The part that declares what a lineage needs.
const LINEAGE: &str = "pedigree";

impl ModelFiles {
    /// The same files, with each part that they include.
    pub(crate) fn with_includes(mut self) -> Result<Self> {
        let manifest = Manifest::parse([&self.manifest].into_iter().chain(&self.parts))?;
        let names = || PARTS.iter().map(|(name, _)| *name);
        if let Some(name) =
            manifest.include.iter().find(|name| !names().any(|own| own == name.get_ref()))
        {
            let error =
                manifest.error(name, Code::UnknownName, format!("there is no part `{name}`"));
            return Err(error.suggest(name.get_ref(), names().filter(|own| *own != LINEAGE)));
        }
        let is_wanted = |name: &str| {
            manifest.include.iter().any(|own| own.get_ref() == name)
                || name == LINEAGE && manifest.lineage
        };
        for (name, code) in PARTS.iter().filter(|(name, _)| is_wanted(name)) {
            let file = format!("(included) {name}.wgsl");
            if !self.code.iter().any(|own| own.name() == file) {
                self.code.push(SourceFile::new(file, code));
            }
        }
        Ok(self)
    }
}
