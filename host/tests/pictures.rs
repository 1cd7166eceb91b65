//! `render`, `replay`, `view` and `completions`, as a script would use them.

mod common;

use std::fs;
use std::io::{BufReader, Write};
use std::path::Path;

use common::*;
use serde_json::json;

/// Whether there is anything to draw with. Without it a test is skipped, loudly; in CI it fails.
fn can_draw() -> bool {
    let has_adapter = !myriad::adapters().is_empty();
    if !has_adapter {
        assert!(std::env::var_os("CI").is_none(), "CI needs a Vulkan driver");
        writeln!(std::io::stderr(), "\n*** SKIPPED: there is no adapter to draw with ***\n")
            .expect("stderr is open");
    }
    has_adapter
}

fn folder_with(manifest: &str, code: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("model.toml"), manifest).unwrap();
    fs::write(folder.path().join("model.wgsl"), code).unwrap();
    folder
}

/// Each frame of a PNG, as rows of pixels.
fn frames(path: &Path) -> Vec<Vec<Vec<[u8; 3]>>> {
    let mut png =
        png::Decoder::new(BufReader::new(fs::File::open(path).unwrap())).read_info().unwrap();
    let count = png.info().animation_control.map_or(1, |own| own.num_frames);
    let mut bytes = vec![0; png.output_buffer_size().unwrap()];
    let frame = |_| {
        let line = png.next_frame(&mut bytes).unwrap().line_size;
        bytes.chunks(line).map(|row| row.as_chunks().0.to_vec()).collect()
    };
    (0..count).map(frame).collect()
}

const WALK: &str = "grids.field = { size = [4, 2], edges = 'wrap', components = ['Soil'], init = 'number', position = 'Walker.cell' }
    kinds.Cow = { components = ['Walker'], count = 1 }
    systems = [{ name = 'walk' }]
    view.layers.field.palette = ['#000000', '#ff0000']
    view.layers.Cow = { color = '#00ff00', size = 0.5 }";
const WALK_CODE: &str = "struct Walker { cell: vec2i }
    struct Soil { depth: i32 }
    fn number(soil: ptr<function, Soil>) { soil.depth = 85 * cell().x * cell().y - 7; }
    fn walk(walker: ptr<function, Walker>) { walker.cell.x += 1; }";

#[test]
fn frames_show_cells_and_entities_where_they_are_from_either_device() {
    if !can_draw() {
        return;
    }
    let folder = folder_with(WALK, WALK_CODE);
    let here = folder.path();
    let digest = &lines(here, "run . --ticks 3 --device reference --json")[0]["digest"];
    for device in ["reference", "gpu"] {
        let said = succeeds(
            here,
            &format!("render . --ticks 3 --size 80x40 --device {device} --out {device}"),
        );
        assert!(
            said.contains(digest.as_str().unwrap())
                && fs::read_dir(here.join(device)).unwrap().count() == 4
        );
        for tick in 0..4 {
            let picture = frames(&here.join(format!("{device}/00000{tick}.png"))).remove(0);
            assert_eq!(
                [0, 1, 2, 3].map(|x| picture[10][20 * x + 10]),
                [0, 85, 170, 255].map(|red| [red, 0, 0])
            );
            assert_eq!(
                [0, 1, 2, 3].map(|x| picture[30][20 * x + 10]),
                [0, 1, 2, 3].map(|x| [0, if x == tick { 255 } else { 0 }, 0])
            );
        }
    }
    succeeds(here, "render . --ticks 3 --every 2 --size 80x40 --device reference --out walk.png");
    let stills = [0, 2, 3].map(|tick| frames(&here.join(format!("gpu/00000{tick}.png"))).remove(0));
    assert_eq!(frames(&here.join("walk.png")), stills);
    for (options, code) in [
        ("--out gpu", "E_IO"),
        ("--out walk.png", "E_IO"),
        ("--out a.gif", "E_USAGE"),
        ("--out a --size 0x9", "E_LIMIT"),
        ("--out a --size big", "E_USAGE"),
    ] {
        fails(here, &format!("render . --ticks 3 --device reference {options}"), code);
    }
}

#[test]
fn more_entities_than_pixels_show_as_density_also_past_one_block_of_rows() {
    if !can_draw() {
        return;
    }
    // The rows of the second block are all on the right, where they are a fifth as dense.
    let folder = folder_with(
        "spaces.plane = { size = [3, 1], edges = 'wrap', position = 'Dot.place', cell = 1, sort_every = 0 }
         kinds.Speck = { components = ['Dot'], count = 1258000, init = 'fall' }
         systems = [{ name = 'rest' }]
         view.layers.Speck.color = '#00ff00'",
        "struct Dot { place: vec2f }
         fn fall(speck: ptr<function, Dot>) { speck.place = vec2(rand() + select(0.0, 2.0, index() >= 1u << 20u), rand()); }
         fn rest(speck: ptr<function, Dot>) { speck.place.y = 1.0 - speck.place.y; }",
    );
    let pictures = ["cpu", "gpu"].map(|device| {
        succeeds(
            folder.path(),
            &format!("render . --ticks 0 --size 30x10 --device {device} --out {device}.png"),
        );
        frames(&folder.path().join(format!("{device}.png"))).remove(0)
    });
    let [dense, empty, thin] = [5, 15, 25].map(|x| pictures[0][5][x][1]);
    assert!(dense > 220 && (100..140).contains(&thin) && empty < 30, "{dense}, {empty}, {thin}");
    assert_eq!(pictures[0], pictures[1]);
}

#[test]
fn a_mistake_in_the_view_is_pointed_at() {
    for (view, code) in [
        ("view.layers.Caw.size = 1", "E_UNKNOWN_NAME"),
        ("view.layers.Cow.heading = 'Walker.cel'", "E_UNKNOWN_NAME"),
        ("view.layers.Cow.heading = 'Walker.cell.x'", "E_WGSL_TYPE"),
        ("view.layers.Cow.colour = 'red'", "E_UNKNOWN_KEY"),
        ("view.layers.field.range = [1, 1]", "E_MANIFEST"),
        ("view.plots = [['cows']]", "E_UNKNOWN_NAME"),
        ("view.sliders.pace = [0, 1]", "E_UNKNOWN_NAME"),
        ("view.zoom = 0", "E_MANIFEST"),
    ] {
        let plain = WALK.split("view.").next().unwrap();
        assert!(
            fails(folder_with(&format!("{plain}{view}"), WALK_CODE).path(), "check .", code)
                .contains("model.toml:4"),
            "{view}"
        );
    }
}

#[test]
fn a_journal_replays_and_one_that_has_been_changed_does_not() {
    let folder = tempfile::tempdir().unwrap();
    let (here, text) = (folder.path(), include_str!("../../tests/fixtures/format-1.journal.json"));
    let original: serde_json::Value = serde_json::from_str(text).unwrap();
    fs::write(here.join("saved.json"), format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    assert_eq!(
        lines(here, "replay saved.json --device reference --json --save end.myr")[0]["digest"],
        original["digests"][0]
    );
    assert_eq!(
        lines(here, "resume end.myr --ticks 0 --device reference --json")[0]["digest"],
        original["digests"][0]
    );
    for (pointer, value, code) in [
        ("/actions/0/change/set/value", json!("0.3"), "E_VERIFY"),
        ("/actions/0/change/set/name", json!("nothing"), "E_PARAMETER"),
        ("/actions/0/tick", json!(1000), "E_JOURNAL"),
        ("/myriad_journal", json!(2), "E_JOURNAL"),
        ("/origin", json!({"snapshot": {"file": "end.myr", "digests": []}}), "E_JOURNAL"),
    ] {
        let mut changed = original.clone();
        *changed.pointer_mut(pointer).unwrap() = value;
        fs::write(here.join("changed.json"), changed.to_string()).unwrap();
        fails(here, "replay changed.json --device reference", code);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn without_a_display_or_an_adapter_the_error_says_what_to_do() {
    let folder = tempfile::tempdir().unwrap();
    for (line, code, advice) in [
        ("view life", "E_NO_DISPLAY", "myriad render"),
        ("render life --out a", "E_NO_GPU", "mesa-vulkan-drivers"),
    ] {
        let mut command = command(folder.path(), line);
        ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"]
            .into_iter()
            .for_each(|name| _ = command.env_remove(name));
        let output = command
            .envs(["VK_ICD_FILENAMES", "VK_DRIVER_FILES"].map(|name| (name, "none.json")))
            .output()
            .unwrap();
        let errors = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(1)
                && errors.contains(code)
                && errors.contains(advice)
                && !errors.contains(".rs"),
            "{errors}"
        );
    }
}

#[test]
fn completions_know_the_commands_and_their_options() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = succeeds(Path::new("."), &format!("completions {shell}"));
        assert!(script.contains("sweep") && script.contains("checkpoint-every"), "{shell}");
    }
}
