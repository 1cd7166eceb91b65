//! The manual's examples work. A fragment is given the least model that it can be part of.

use std::fs;
use std::path::Path;

use tempfile::{TempDir, tempdir};

use crate::common::{lines, succeeds};

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)).unwrap()
}

/// All the fenced blocks of a page that are in one language. One more must get a test too.
#[track_caller]
fn blocks<const N: usize>(page: &str, language: &str) -> [String; N] {
    let text = read(&format!("docs/{page}.md"));
    let fenced = text.split("```").skip(1).step_by(2);
    let own = fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
    Vec::from_iter(own.map(String::from)).try_into().unwrap()
}

fn folder_of(files: &[(&str, &str)]) -> TempDir {
    let folder = tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

/// The metric `seen` after three ticks.
#[track_caller]
fn seen_in(folder: &Path, manifest: &str, code: &str) -> f64 {
    fs::write(folder.join("model.toml"), manifest).unwrap();
    fs::write(folder.join("model.wgsl"), code).unwrap();
    let line = lines(folder, "run . --ticks 3 --device reference --json").remove(0);
    line["metrics"]["seen"].as_f64().unwrap()
}

#[track_caller]
fn seen(manifest: &str, code: &str) -> f64 {
    seen_in(folder_of(&[]).path(), manifest, code)
}

/// Runs each line, with the longest runs cut short. A window's model is drawn instead.
fn run_lines(folder: &Path, block: &str) {
    let shorter = [
        ("100000 ", "60 "),
        ("--ticks 2000", "--ticks 20"),
        ("--ticks 300", "--ticks 3"),
        ("--replicates 100", "--replicates 2"),
        ("--worlds 1000", "--worlds 10"),
        ("birds=1000000 --set size=7500", "birds=1000"),
        ("view ", "render --ticks 1 --overwrite --out window.png "),
    ];
    for line in block.lines() {
        let line = line.split(" #").next().unwrap().trim_end();
        let line = line.strip_prefix("myriad ").or(line.strip_prefix("cargo run --release -- "));
        let line = shorter.iter().fold(line.unwrap().to_owned(), |own, (a, b)| own.replace(a, b));
        succeeds(folder, &line);
    }
}

#[test]
fn the_commands_run() {
    for page in ["lineage", "outputs", "projections", "saving"] {
        run_lines(folder_of(&[]).path(), &blocks::<1>(page, "sh")[0]);
    }
    // The other two need a cluster and two GPUs.
    run_lines(folder_of(&[]).path(), &blocks::<3>("sweeps", "sh")[0]);
}

#[test]
fn the_commands_that_need_an_adapter_run() {
    if myriad::adapters().is_empty() && std::env::var_os("CI").is_none() {
        let notice = b"\n*** SKIPPED, NOT PASSED: there is no Vulkan driver ***\n";
        return std::io::Write::write_all(&mut std::io::stderr(), notice).unwrap();
    }
    let journal = read("tests/fixtures/format-1.journal.json");
    let folder = folder_of(&[("wolf-sheep-500.json", &journal)]);
    let readme = read("README.md").split("```").nth(1).unwrap().replacen("sh\n", "", 1);
    let ([parity], [viewing, replaying]) = (blocks("parity", "sh"), blocks("viewer", "sh"));
    [readme, parity, viewing, replaying].iter().for_each(|block| run_lines(folder.path(), block));
}

#[test]
fn the_models_run() {
    let ([manifest], [code]) = (blocks("models", "toml"), blocks("models", "wgsl"));
    assert!(seen(&format!("{manifest}seen = {{ count = 'Microbe' }}"), &code) > 1000.0);
    let readme = read("README.md");
    assert!(code.contains(readme.split("```wgsl\n").nth(1).unwrap().split("```").next().unwrap()));

    let ([manifest], [code]) = (blocks("genesis", "toml"), blocks("genesis", "wgsl"));
    assert_eq!(seen(&format!("{manifest}metrics.seen.count = 'Lizard'"), &code), 100.0);

    let [code] = blocks("numerics", "wgsl");
    let manifest = "resources.Clock = {}\nsystems = [{ name = 'advance' }]\nmetrics.seen.sum = 'Clock.seconds'";
    assert!((seen(manifest, &code) - 0.003).abs() < 1e-8);

    let [tolerances] = blocks("parity", "toml");
    let manifest = "kinds.Ball = { components = ['Velocity', 'Energy'], count = 2 }\nmetrics.seen.count = 'Ball'";
    let code = "struct Velocity { value: vec2f }\nstruct Energy { value: f32 }";
    assert_eq!(seen(&format!("{manifest}\n{tolerances}"), code), 2.0);

    let [view] = blocks("viewer", "toml");
    let [manifest, code] =
        ["toml", "wgsl"].map(|own| read(&format!("shaders/models/wolf-sheep/model.{own}")));
    let manifest = manifest.split("[view]").next().unwrap();
    assert!(seen(&format!("{manifest}[metrics.seen]\ncount = 'Wolf'\n{view}"), &code) > 0.0);
}

#[test]
fn the_loops_over_neighbours_and_links_run() {
    let [neighbours, links] = blocks("built-ins", "wgsl");
    let manifest = "params.sight = 2
        spaces.sky = { size = [9, 9], edges = 'wrap', position = 'Place.at', cell = 2 }
        networks.web = { from = 'Tie.a', to = 'Tie.b' }
        kinds.Bird = { components = ['Place', 'Velocity', 'Opinion'], count = 3, init = 'hatch' }
        kinds.Hawk = { components = ['Place', 'Velocity'], count = 1 }
        kinds.Bond = { components = ['Tie'], count = 1, init = 'bind' }
        systems = [{ name = 'look' }]
        metrics.seen.sum = 'Place.seen'";
    let code = format!(
        "struct Params {{ sight: f32 }}
        struct Place {{ at: vec2f, seen: f32 }}
        struct Velocity {{ value: vec2f }}
        struct Opinion {{ value: f32 }}
        struct Tie {{ a: Entity, b: Entity, strength: f32 }}
        fn hatch(velocity: ptr<function, Velocity>, opinion: ptr<function, Opinion>) {{
            velocity.value.x = 1.0;
            opinion.value = 10.0;
        }}
        fn bind(tie: ptr<function, Tie>) {{ *tie = Tie(nth_Bird(0u), nth_Bird(1u), 5.0); }}
        fn look(place: ptr<function, Place>, opinion: Opinion) {{
            var flee = vec2f(); var along = vec2f(); var pull = 0.0;
            {neighbours}{links}
            place.seen = flee.x + along.x + pull;
        }}"
    );
    assert_eq!(seen(manifest, &code), 3.0 * 2.0 + 2.0 * 50.0);
}

#[test]
fn the_inputs_are_read() {
    let [cover, herd, corridors, weather] = blocks("inputs", "toml");
    let folder = folder_of(&[
        ("cover.asc", crate::LAND),
        (
            "herd.csv",
            "tag,mass_kg,age,sex,mother,easting,northing,dx,dy\nA,50,,female,,1001,2011,1,0\nB,20,1,male,A,1011,2001,0,1\n",
        ),
        ("ponds.csv", "name,depth\nupper,1\nlower,2\n"),
        ("corridors.csv", "from,to\nupper,lower\n"),
        ("weather.csv", "date,rain_mm,t_mean\n2024-05-01,1,7\n2024-05-02,2,9\n2024-05-03,4,\n"),
    ]);
    let code = "struct Land { cover: f32 }
        struct Body { mass: f32, age: u32, sex: u32, mother: Entity }
        struct Place { cell: vec2i }
        struct Heading { way: vec2f }
        struct Water { depth: f32 }
        struct Tie { a: Entity, b: Entity }
        struct Weather { rain: f32, warmth: f32 }";
    let land = format!("metrics.seen.sum = 'Land.cover'\n{}", cover.replace(".tif", ".asc"));
    assert_eq!(seen_in(folder.path(), &land, code), 18.0);
    succeeds(folder.path(), "run . --ticks 0 --device reference --grid Land.cover=cover.tif");
    for (metric, expected) in [("Land.cover", 18.0), ("Body.age", 4.0), ("Weather.warmth", 8.0)] {
        let manifest = format!(
            "kinds.Deer.components = ['Body', 'Place', 'Heading']
            kinds.Pond.components = ['Water']
            kinds.Corridor.components = ['Tie']
            metrics.seen.sum = '{metric}'
            [inputs.ponds]
            file = 'ponds.csv'
            into = 'Pond'
            key = 'name'
            columns.Water.depth = 'depth'
            {cover}{herd}{corridors}{weather}"
        );
        assert_eq!(seen_in(folder.path(), &manifest, code), expected, "{metric}");
    }
}

#[test]
fn the_migration_runs() {
    let ([steps], [code]) = (blocks("saving", "toml"), blocks("saving", "wgsl"));
    let kind = "kinds.Bug = { components = ['Energy'], count = 1 }";
    let old =
        "struct Energy { value: f32 }\nfn eat(own: ptr<function, Energy>) { own.value += 1000.0; }";
    let manifest = format!("{kind}\nsystems = [{{ name = 'eat' }}]");
    let folder = folder_of(&[("model.toml", &manifest), ("model.wgsl", old)]);
    succeeds(folder.path(), "run . --ticks 1 --device reference --save old.myr");
    seen_in(folder.path(), &format!("{kind}\nmetrics.seen.sum = 'Energy.joules'\n{steps}"), &code);
    let line =
        &lines(folder.path(), "resume old.myr --model . --ticks 1 --device reference --json")[0];
    assert_eq!(line["metrics"]["seen"].as_f64().unwrap().round(), 4184.0);
}

#[test]
fn the_experiments_run() {
    let [hypercube, design] = blocks("sweeps", "toml");
    let folder = folder_of(&[
        ("cube.toml", &hypercube.replace("samples = 200", "samples = 2")),
        ("listed.toml", &format!("model = 'wolf-sheep'\nreplicates = 1\n{design}")),
        ("samples.txt", "0.2 10.4\n0.3 19.7\n"),
    ]);
    for (name, runs) in [("cube", 2 * 2 * 10), ("listed", 2)] {
        succeeds(folder.path(), &format!("sweep {name}.toml --ticks 2 --out {name}"));
        assert_eq!(crate::rows(folder.path(), &format!("{name}/runs.csv")).len(), runs);
    }
}
