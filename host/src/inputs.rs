//! What the program says of a model's input files.

use std::path::Path;

use myriad::InputFile;
use myriad::formats::{Georeference, file_digest};

use crate::terminal::{self, counted};

/// One line, for a user to check against what the file should hold.
pub fn describe(input: &InputFile) -> String {
    let InputFile { name, file, columns, rows, inside, skipped, georeference, .. } = input;
    let mut facts = vec![match columns {
        0 => counted((*rows).into(), "row", "rows"),
        _ => format!(
            "{columns} by {rows} cells{}",
            georeference.as_ref().map(Georeference::describe).unwrap_or_default()
        ),
    }];
    let outside = columns * rows - inside + skipped;
    facts.extend(
        (outside > 0)
            .then(|| format!("{outside} {}outside", if *skipped > 0 { "more " } else { "" })),
    );
    format!("  {name}: {file}, {}", facts.join(", "))
}

/// Rows are never left out in silence.
pub fn tell_skipped(inputs: &[InputFile]) {
    for InputFile { file, skipped, .. } in inputs.iter().filter(|input| input.skipped > 0) {
        let rows = counted((*skipped).into(), "row lies", "rows lie");
        terminal::notice(&format!("in `{file}`, {rows} outside the raster, and will be left out"));
    }
}

/// A resumed run goes on with the data in its snapshot, whatever `files` hold now.
pub fn tell_changed<'f>(inputs: &[InputFile], files: impl Iterator<Item = (&'f str, &'f Path)>) {
    for (name, path) in files {
        let Some(input) = inputs.iter().find(|own| own.name == name) else { continue };
        // A pipe could be waited on for ever, and a file that has gone is not needed.
        if path.is_file() && file_digest(path).is_ok_and(|digest| digest != input.digest) {
            let path = path.display();
            terminal::notice(&format!(
                "`{path}` differs from what the snapshot holds for `{name}`, and is not read; \
                 `--set {name}={path}` takes up a time series or a raster"
            ));
        }
    }
}
