//! Models that are compiled from recipes.

use std::path::Path;

use myriad_kernel::{Code, Error, Result, SourceFile};
use myriad_recipe::{Diagnostic, Diagnostics};

use super::ModelFiles;

pub(super) const FILE_NAME: &str = "recipe.toml";

/// Its name tells even where it does not parse.
pub(super) fn is_recipe(file: &SourceFile) -> bool {
    file.name().ends_with(FILE_NAME)
        || file.text().parse::<toml::Table>().is_ok_and(|keys| keys.contains_key("recipe"))
}

/// `sparks`, for `sparks.recipe.toml` or `sparks/recipe.toml`.
pub(super) fn name_of(path: &Path) -> String {
    let whole = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let name = if whole.ends_with(FILE_NAME) {
        whole.parent().and_then(Path::file_name)
    } else {
        whole.file_prefix()
    };
    name.map_or("model".into(), |name| name.to_string_lossy().into_owned())
}

pub(super) fn compile(name: &str, file: &SourceFile) -> Result<ModelFiles> {
    let model = myriad_particles::compile(file.text()).map_err(|found| explain(file, &found))?;
    Ok(ModelFiles {
        name: name.into(),
        manifest: SourceFile::new("compiled.toml", &model.manifest),
        parts: Vec::new(),
        code: vec![SourceFile::new("compiled.wgsl", &model.code)],
    })
}

/// Points at the first mistake, and lists the others after its remedy.
fn explain(file: &SourceFile, found: &Diagnostics) -> Error {
    let place = |diagnostic: &Diagnostic| diagnostic.span.clone().map(|span| file.at(span));
    let line_starts = Vec::from_iter(file.text().match_indices('\n').map(|(at, _)| at + 1));
    let others = found[1..].iter().map(|other| match &other.span {
        Some(span) => {
            let line = line_starts.partition_point(|&start| start <= span.start) + 1;
            format!("\nalso, on line {line}, {other}")
        }
        None => format!("\nalso {other}"),
    });
    let first = &found[0];
    let message = Diagnostic { help: String::new(), ..first.clone() }.to_string();
    let help = first.help.clone() + &others.collect::<String>();
    let error = Error::new(Code::Recipe, message).at(place(first)).help(help);
    if first.code == myriad_recipe::Code::Syntax { error.blaming_look_alike() } else { error }
}
