//! Files become the state of a world: the same on every device, with north up, and with NODATA
//! and missing cells never a number by accident.

use std::fs;

use myriad::{Code, Error, Model, Simulation, Snapshot, Start};
use myriad_tests::{agree, devices, fails, metric, reference, run};
use tempfile::TempDir;

/// The north-east cell is NODATA. An f32 could not tell places this far out apart.
const LAND: &str = "ncols 3\nnrows 2\nxllcorner 30000000\nyllcorner 5000000\ncellsize 10
NODATA_value -9999\n1 2 -9999\n4 5 6\n";
const DEER: &str = "tag,east,north,sex,mass,mother
a,30000000.25,5000019.5,female,60.5,c
b,30000030,5000000,MALE,NA,
c,30000010,5000010,female,1e-40,NA
";

const MANIFEST: &str = r#"
[params]
wanderers = 0

[inputs.cover]
file = "land.asc"
into = "Land.cover"
nodata = "outside"

[inputs.deer]
file = "deer.csv"
into = "Deer"
key = "tag"
[inputs.deer.columns]
Place.cell = { map = ["east", "north"] }
Body.metres = { map = ["east", "north"] }
Body.sex = { column = "sex", codes = ["female", "male"] }
"Body.mass" = { column = "mass", default = 50 }
Body.mother = { column = "mother", key_of = "deer", default = "nobody" }

[grids.land]
edges = "open"
components = ["Land", "Dung"]
position = "Place.cell"
outside.Land.cover = 99
init = "mark"

[kinds.Deer]
components = ["Place", "Body"]
init = "look"

[kinds.Ant]
components = ["Anthill", "Place"]
count = "wanderers"
init = "scatter"

[[systems]]
name = "drop"

[metrics]
cells = { count = "land" }
cover = { mean = "Land.cover" }
dung = { sum = "Dung.heaps" }
lost = { lost = "Dung.heaps" }
"#;
const CODE: &str = "
struct Params { wanderers: u32 }
struct Land { cover: u32, is_marked: bool }
struct Dung { heaps: u32 }
struct Place { cell: vec2i }
struct Anthill { cell_size: f32 }
struct Body { metres: vec2f, sex: u32, mass: f32, mother: Entity, seen: vec2u, mothers_mass: f32 }

fn mark(land: ptr<function, Land>) { land.is_marked = true; }
fn scatter(place: ptr<function, Place>, hill: ptr<function, Anthill>) {
    place.cell = land_random_cell();
    hill.cell_size = land_cell_size().x;
}
fn look(place: Place, body: ptr<function, Body>) {
    body.seen = vec2(Land_at(place.cell).cover, Land_at(place.cell + vec2(1, 0)).cover);
}
fn drop(place: Place, body: ptr<function, Body>) {
    add_Dung(place.cell + vec2(1, 0), Dung(1u));
    if has_Deer(body.mother) { body.mothers_mass = 1.0 + Body_of(body.mother).metres.x; }
}";

/// A model in a folder with its files, after replacing some text in any of them.
fn folder(files: &[(&str, &str)], edits: &[(&str, &str)]) -> (TempDir, myriad::Result<Model>) {
    let folder = tempfile::tempdir().unwrap();
    assert!(edits.iter().all(|(from, _)| files.iter().any(|(_, text)| text.contains(from))));
    for (name, text) in files {
        let text = edits.iter().fold((*text).to_owned(), |text, (from, to)| text.replace(from, to));
        fs::write(folder.path().join(name), text).unwrap();
    }
    let model = Model::load(folder.path());
    (folder, model)
}

fn landscape(edits: &[(&str, &str)]) -> (TempDir, myriad::Result<Model>) {
    let files =
        [("model.toml", MANIFEST), ("model.wgsl", CODE), ("land.asc", LAND), ("deer.csv", DEER)];
    folder(&files, edits)
}

fn refusal((_folder, model): (TempDir, myriad::Result<Model>)) -> Error {
    model.and_then(|model| model.check(&model.parameters())).unwrap_err()
}

fn with(model: &Model, seed: u64, name: &str, value: impl ToString) -> Start {
    let mut start = model.start(seed);
    start.parameters.set(name, value).unwrap();
    start
}

#[test]
fn a_raster_and_a_population_line_up() {
    let (_folder, model) = landscape(&[]);
    let model = model.unwrap();
    let mut simulation = agree(devices(), &model, &[with(&model, 1, "wanderers", 7)], 1);
    let mut deer = |field| simulation.column(0, "Deer", field).unwrap();
    assert_eq!([deer("Place.cell.x"), deer("Place.cell.y")], [[0., 2., 1.], [1., 0., 1.]]);
    assert_eq!(deer("Body.metres.x"), [0.25, 30f32.next_down().into(), 10.0]);
    assert_eq!(deer("Body.metres.y"), [19.5, 0.0, 10.0]);
    assert_eq!([deer("Body.sex"), deer("Body.mass")], [[0., 1., 0.], [60.5, 50., 0.]]);
    assert_eq!(deer("Body.mothers_mass"), [11.0, 0.0, 0.0], "the ants have the first slots");
    assert_eq!([deer("Body.seen.x"), deer("Body.seen.y")], [[1., 6., 2.], [2., 99., 99.]]);
    assert_eq!(simulation.column(0, "Ant", "Anthill.cell_size").unwrap(), [10.0; 7]);
}

#[test]
fn a_world_reads_the_inputs_of_its_plugin_and_saves_them() {
    let (folder, model) = landscape(&[]);
    let (model, file) = (model.unwrap(), folder.path().join("world.snapshot"));
    let expected = run(&model, 3).digests().unwrap()[0];
    for runtime in devices() {
        let [mut world, mut restored] = [(); 2].map(|()| runtime.world(&model).unwrap());
        world.step(1).and_then(|()| world.save(&file)).unwrap();
        restored.load(&file).and_then(|_| restored.step(2)).unwrap();
        assert_eq!(restored.digest().unwrap(), expected);
        assert_eq!(world.set_parameter("cover", "other.asc").unwrap_err().code(), Code::Parameter);
    }
}

#[test]
fn nodata_can_be_outside() {
    let (_folder, model) = landscape(&[]);
    let model = model.unwrap();
    let mut simulation = agree(devices(), &model, &[with(&model, 1, "wanderers", 5000)], 2);
    let metrics = ["cells", "cover", "dung", "lost"].map(|name| metric(&mut simulation, name));
    assert_eq!(metrics, [5.0, 3.6, 2.0, 4.0]);
    assert_eq!(simulation.column(0, "land", "Land.is_marked").unwrap(), [1., 1., 1., 1., 1., 0.]);
    let [x, y] =
        ["x", "y"].map(|axis| simulation.column(0, "Ant", &format!("Place.cell.{axis}")).unwrap());
    let mut ants = [0.0; 6];
    x.iter().zip(&y).for_each(|(x, y)| ants[(x + 3.0 * y) as usize] += 1.0);
    assert_eq!(ants[5], 0.0);
    ants[..5].iter().for_each(|ants| myriad_tests::assert_chance(*ants, 5000.0, 0.2));
}

#[test]
fn nodata_can_take_a_fill() {
    let (_folder, model) = landscape(&[("nodata = \"outside\"", "nodata = 7")]);
    let cover = run(&model.unwrap(), 0).column(0, "land", "Land.cover").unwrap();
    assert_eq!(cover, [4., 5., 6., 1., 2., 7.]);
}

#[test]
fn worlds_of_one_batch_can_read_different_files() {
    let (folder, model) = landscape(&[]);
    let (model, wide) = (model.unwrap(), folder.path().join("wide.asc"));
    fs::write(&wide, LAND.replace("ncols 3", "ncols 4").replace("\n4 5 6", " 8\n4 5 6 9")).unwrap();
    let starts = [model.start(1), with(&model, 1, "cover", wide.display()), model.start(1)];
    let measurement = agree(devices(), &model, &starts, 1).measure().unwrap();
    assert_eq!([0, 1, 2].map(|world| measurement.get(world, "cells").unwrap()), [5.0, 7.0, 5.0]);
}

#[test]
fn places_outside_can_be_skipped_and_are_counted() {
    let edits =
        [("30000030,5000000", "30000025,5000015"), ("key = ", "skip_outside = true\nkey = ")];
    let (_folder, model) = landscape(&edits);
    let model = model.unwrap();
    let mut simulation = myriad_tests::run_on(reference(), &model, &[model.start(1)], 1);
    assert_eq!(simulation.column(0, "Deer", "Body.mothers_mass").unwrap(), [11.0, 0.0]);
    assert_eq!(model.inputs(&model.parameters()).unwrap()[1].skipped, 1);
}

#[test]
fn bad_data_is_refused_with_its_place() {
    for (edit, cause) in [
        (
            ("nodata = \"outside\"", ""),
            "land.asc`, row 1 from the top, column 3: this cell is NODATA",
        ),
        (("4 5 6", "4 5.5 6"), "row 2 from the top, column 2: 5.5 is not a whole number"),
        (
            ("edges = ", "size = [3, 3]\nedges = "),
            "has 3 by 2 cells, and the size of `land` is [3, 3]",
        ),
        ((", default = 50", ""), "deer.csv`, row 3, column `mass`: `NA` gives no value"),
        (("60.5", "1e39"), "row 2, column `mass`: `1e39` is not a finite number"),
        (("MALE", "mael"), "row 3, column `sex`: `mael` is not one of the `codes`"),
        (("60.5,c", "60.5,d"), "row 2, column `mother`: `d` is not a key of `deer`"),
        (("\nb,", "\na,"), "row 3, column `tag`: `a` is also the key in"),
        (("30000030,", "30000031,"), "row 3: the place (30000031, 5000000) is outside"),
        (("30000030,5000000", "30000025,5000015"), "is on a NODATA cell"),
    ] {
        let error = refusal(landscape(&[edit]));
        assert!(error.code() == Code::Input && error.message().contains(cause), "{error:?}");
    }
}

#[test]
fn rasters_of_one_grid_must_line_up() {
    let second = "[inputs.dung]\nfile = \"dung.asc\"\ninto = \"Dung.heaps\"\n[grids.land]";
    let with_dung = |dung: &str| {
        let (folder, model) = landscape(&[("[grids.land]", second)]);
        fs::write(folder.path().join("dung.asc"), dung).unwrap();
        model.and_then(|model| model.check(&model.parameters()))
    };
    with_dung(&LAND.replace("30000000", "30000000.0001")).unwrap();
    assert!(
        with_dung(&LAND.replace("30000000", "30000005"))
            .unwrap_err()
            .message()
            .contains("same grid")
    );
    assert!(with_dung(&LAND.replace("4 5", "-9999 5")).unwrap_err().message().contains("NODATA"));
}

#[test]
fn a_mistake_in_an_input_is_explained_at_its_line() {
    for (edit, code, cause) in [
        (("into = \"Deer\"", "into = \"Dear\""), Code::UnknownName, "`Dear` is not a kind"),
        (("Land.cover\"\nnodata", "Land\"\nnodata"), Code::Type, "not one number"),
        (
            (
                "edges = \"open\"\ncomponents = [\"Land\", \"Dung\"]\nposition = \"Place.cell\"\noutside.Land.cover = 99",
                "edges = \"wrap\"\ncomponents = [\"Land\", \"Dung\"]",
            ),
            Code::Manifest,
            "no outside",
        ),
        (("key = \"tag\"", "band = 1"), Code::UnknownKey, "no `band`"),
        (("key = \"tag\"", ""), Code::Manifest, "no population `deer` with keys"),
        (("Body.sex", "Body.sx"), Code::UnknownName, "no field `Body.sx`"),
        (("{ map = [\"east\", \"north\"] }", "\"east\""), Code::Manifest, "takes 2 columns"),
        (("default = 50", "defalt = 50"), Code::Manifest, "defalt"),
        (("init = \"look\"", "count = 3"), Code::Manifest, "one founder for each row"),
        (("inputs.cover", "inputs.wanderers"), Code::DuplicateName, "listed twice"),
        (("land.asc", "lost.asc"), Code::Io, "lost.asc"),
    ] {
        let error = refusal(landscape(&[edit]));
        assert!(error.code() == code && error.message().contains(cause), "{error:?}");
        assert!(error.location().is_some() && error.remedy().is_some(), "{error:?}");
    }
}

#[test]
fn an_edge_list_links_the_entities_of_another_file() {
    let manifest = r#"
        [inputs.ties]
        file = "ties.csv"
        into = "Link"
        columns.Tie.a = { column = "from", key_of = "ponds" }
        columns.Tie.b = { column = "to", key_of = "ponds" }
        [inputs.ponds]
        file = "ponds.csv"
        into = "Pond"
        key = "name"
        columns = { Water.area = "area" }
        [kinds]
        Pond.components = ["Water"]
        Link.components = ["Tie"]
        [networks.web]
        from = "Tie.a"
        to = "Tie.b"
        [[systems]]
        name = "survey"
    "#;
    let code = "struct Water { area: u32, near: u32 } struct Tie { a: Entity, b: Entity }
        fn survey(water: ptr<function, Water>) {
            for (var link = web_links(); web_next(&link);) { water.near += Water_of(link.other).area; }
        }";
    let (ponds, ties) = ("name,area\nMill,1\nÉtang,10\n7,100\n", "from,to\n7,Mill\nMill,Étang\n");
    let files =
        [("model.toml", manifest), ("model.wgsl", code), ("ponds.csv", ponds), ("ties.csv", ties)];
    let (_folder, model) = folder(&files, &[]);
    assert_eq!(run(&model.unwrap(), 1).column(0, "Pond", "Water.near").unwrap(), [110.0, 1.0, 1.0]);

    let (_folder, one_ended) = folder(&files, &[("columns.Tie.b", "# columns.Tie.b")]);
    assert!(one_ended.unwrap_err().to_string().contains("only one end"));
}

fn weather(options: &str) -> (TempDir, Model) {
    let manifest = r#"
        [inputs.weather]
        file = "weather.csv"
        into = "Weather"
        time = "day"
        columns = { rain = "rain", Weather.wind = ["east", "north"] }
        OPTIONS
        [resources]
        Weather = {}
        Log = { init = "note" }
        [[systems]]
        name = "note"
    "#;
    let code = "struct Weather { rain: u32, wind: vec2f } struct Log { digits: u32 }
        fn note(weather: Weather, log: ptr<function, Log>) { log.digits = 10u * log.digits + weather.rain; }";
    let series = "day,rain,east,north\n2024-02-28,1,0,0\n2024-02-29,2,0,0\n2024-03-01,3,0.5,-2\n";
    let files = [("model.toml", manifest), ("model.wgsl", code), ("weather.csv", series)];
    let (folder, model) = folder(&files, &[("OPTIONS", options)]);
    (folder, model.unwrap())
}

fn total(simulation: &mut Simulation, field: &str) -> f64 {
    simulation.column(0, "world", field).unwrap()[0]
}

#[test]
fn a_time_series_gives_each_tick_its_row() {
    // The first digit is what the init function saw.
    for (options, digits) in [
        ("every = 2", 111_223.0),
        ("after = \"repeat\"", 112_312.0),
        ("after = \"hold\"", 112_333.0),
    ] {
        let (_folder, model) = weather(options);
        assert_eq!(total(&mut run(&model, 5), "Log.digits"), digits);
    }
    let (_folder, model) = weather("");
    let mut simulation = myriad_tests::run_on(reference(), &model, &[model.start(1)], 3);
    assert_eq!(total(&mut simulation, "Weather.wind.y"), -2.0);
    let error = fails(&model, 4);
    assert!(error.code() == Code::Input && error.message().starts_with("in tick 3"), "{error:?}");
    model.check_series(&model.parameters(), 3).unwrap();
    assert_eq!(model.check_series(&model.parameters(), 4).unwrap_err().code(), Code::Input);
}

/// The snapshot of seed 1 after two ticks, by way of its bytes.
fn saved(model: &Model) -> Snapshot<'static> {
    let mut bytes = Vec::new();
    let mut simulation = myriad_tests::run_on(reference(), model, &[model.start(1)], 2);
    simulation.snapshot().unwrap().write_to(&mut bytes).unwrap();
    Snapshot::from_bytes(&bytes, u64::MAX).unwrap()
}

#[test]
fn a_snapshot_goes_on_without_the_files() {
    let (land, landscape) = landscape(&[]);
    for (folder, model) in [(land, landscape.unwrap()), weather("after = \"repeat\"")] {
        let whole = myriad_tests::run_on(reference(), &model, &[model.start(1)], 5).digests();
        let (snapshot, parameters) = (saved(&model), model.parameters());
        folder.close().unwrap();
        for runtime in devices() {
            let mut resumed = runtime.resume(&snapshot).unwrap();
            resumed.step(3).unwrap();
            assert_eq!(&resumed.digests().unwrap(), whole.as_ref().unwrap());
            let kept = resumed.model().inputs(resumed.starts().parameters(0));
            assert_eq!(kept.unwrap(), model.inputs(&parameters).unwrap());
        }
    }
}

/// Goes on from a snapshot with another file for an input.
fn fork(model: &Model, input: &str, name: &str, text: &str) -> myriad::Result<Simulation> {
    let (folder, snapshot) = (tempfile::tempdir().unwrap(), saved(model));
    fs::write(folder.path().join(name), text).unwrap();
    let mut start = snapshot.starts().remove(0);
    start.parameters.set(input, folder.path().join(name).display())?;
    reference().resume(&snapshot.fork(model, vec![start])?)
}

#[test]
fn a_fork_can_have_other_weather_or_other_land() {
    let (folder, model) = weather("");
    let wet = "day,rain,east,north\n1,9,0,0\n2,9,0,0\n3,8,0,0\n4,7,0,0\n";
    let mut simulation = fork(&model, "weather", "wet.csv", wet).unwrap();
    simulation.step(2).unwrap();
    assert_eq!(total(&mut simulation, "Log.digits"), 11_287.0);
    let live = simulation.set_parameter("weather", folder.path().join("weather.csv").display());
    assert_eq!(live.unwrap_err().code(), Code::Parameter);

    let (_folder, model) = landscape(&[]);
    let model = model.unwrap();
    let felled = |from, to| fork(&model, "cover", "felled.asc", &LAND.replace(from, to));
    let cover = felled("4 5 6", "0 0 6").unwrap().column(0, "land", "Land.cover").unwrap();
    assert_eq!(cover, [0., 0., 6., 1., 2., 0.]);
    assert_eq!(felled("4 5", "-9999 5").unwrap_err().code(), Code::Input);
    assert_eq!(felled("cellsize 10", "cellsize 20").unwrap_err().code(), Code::Input);
    assert_eq!(fork(&model, "deer", "deer.csv", DEER).unwrap_err().code(), Code::Parameter);
}
