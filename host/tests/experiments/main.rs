//! From input files to tables, rasters and charts, through the command line.

#[path = "../common/mod.rs"]
mod common;
mod manual;
mod outputs;
mod recipes;
#[cfg(unix)]
mod slurm;
mod sweeps;
#[cfg(unix)]
mod tutorial;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use tempfile::{TempDir, tempdir};

const LAND: &str = "ncols 3\nnrows 2\nxllcorner 1000\nyllcorner 2000\ncellsize 10
NODATA_value -9999\n1 2 -9999\n4 5 6\n";
const MANIFEST: &str = r#"
events = ["Meal"]
[params]
bite = 1
[inputs.land]
file = "land.asc"
into = "Grass.height"
nodata = "outside"
[inputs.herd]
file = "herd.csv"
into = "Deer"
columns.Body.cell = { map = ["x", "y"] }
[grids.meadow]
edges = "open"
components = ["Grass"]
[kinds.Deer]
components = ["Body"]
[[systems]]
name = "eat"
[metrics]
eaten = { sum = "Body.eaten" }
"<b>&grass" = { sum = "Grass.height" }
"#;
const CODE: &str = "struct Params { bite: f32 }
struct Grass { height: i32 }
struct Body { cell: vec2i, eaten: f32 }
struct Meal { who: Entity, size: f32 }
fn eat(body: ptr<function, Body>) {
    let size = rand() * sqrt(params.bite);
    body.eaten += size;
    add_Grass(body.cell, Grass(-1));
    emit_Meal(Meal(id(), size));
}";

/// A folder that holds the model `deer`, which reads a raster and a population.
fn workspace() -> TempDir {
    let folder = tempdir().unwrap();
    let herd = "x,y\n1001,2011\n1029,2009\n";
    fs::create_dir(folder.path().join("deer")).unwrap();
    for (name, text) in
        [("model.toml", MANIFEST), ("model.wgsl", CODE), ("land.asc", LAND), ("herd.csv", herd)]
    {
        fs::write(folder.path().join("deer").join(name), text).unwrap();
    }
    folder
}

fn text(folder: &Path, name: &str) -> String {
    fs::read_to_string(folder.join(name)).unwrap()
}

fn rows(folder: &Path, name: &str) -> Vec<BTreeMap<String, String>> {
    csv::Reader::from_path(folder.join(name)).unwrap().deserialize().map(Result::unwrap).collect()
}

fn column(folder: &Path, name: &str, column: &str) -> Vec<String> {
    rows(folder, name).iter().map(|row| row[column].clone()).collect()
}
