//! Drives the window as a user would, without a display.

use std::path::Path;
use std::time::{Duration, Instant};

use eframe::egui::accesskit::Role;
use eframe::egui::{self, Pos2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use myriad::glam::vec3;
use myriad::{Device, GpuOptions, Handles, Model, ModelFiles, Options, Runtime, Simulation};

use super::app::App;
use super::messages::{Panel, Report};
use super::session::{Gate, Session};
use crate::picture::Stage;
use crate::steering::{Journal, Opened, Steered};

struct Window(Harness<'static, Option<App>>);

impl Window {
    /// `None`, and a line that says so, where there is nothing to draw with.
    fn open(model: impl AsRef<Path>, device: Device) -> Option<Self> {
        let gpu = match Handles::open(&GpuOptions { allow_software: true, ..Default::default() }) {
            Ok(gpu) => gpu,
            Err(error) => {
                assert!(std::env::var_os("CI").is_none(), "{error}");
                eprintln!("skipped: {error}");
                return None;
            }
        };
        let stage = Stage::new(&gpu).unwrap();
        let options =
            Options { shared_gpu: Some(gpu), stewards: myriad_ecology::STEWARDS, ..device.into() };
        let runtime = Runtime::open(&options).unwrap();
        let opened = Opened::at(model.as_ref(), &runtime, None, &[]).unwrap();
        let session = Session::new(&stage, &runtime, &Gate::default(), opened).unwrap();
        let show =
            |ui: &mut egui::Ui, app: &mut Option<App>| app.iter_mut().for_each(|app| app.show(ui));
        let mut harness = Harness::builder().with_size([1280.0, 900.0]).build_ui_state(show, None);
        *harness.state_mut() = Some(App::new(&harness.ctx, session, &stage, None).unwrap());
        let mut window = Self(harness);
        window.settle();
        Some(window)
    }

    fn app(&self) -> &App {
        self.0.state().as_ref().unwrap()
    }

    fn report(&self) -> &Report {
        &self.app().desk.report
    }

    #[track_caller]
    fn until(&mut self, holds: impl Fn(&Report) -> bool) {
        let began = Instant::now();
        self.0.step();
        while !(self.app().desk.is_settled() && holds(self.report())) {
            assert!(
                began.elapsed() < Duration::from_secs(300),
                "stuck, with {:?}",
                self.report().error
            );
            std::thread::sleep(Duration::from_millis(5));
            self.0.step();
        }
        self.0.run_steps(2);
    }

    fn settle(&mut self) {
        self.until(|report| report.settings.is_playing || report.settings.goal == report.tick);
    }

    fn press(&mut self, label: &str) {
        self.0.get_by_label(label).click();
        self.settle();
    }

    fn slide(&mut self, label: &str, value: f64) {
        self.0.get_by_role_and_label(Role::Slider, label).set_value_accesskit(value);
        self.settle();
    }

    fn step(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.press("Step"));
    }

    fn click(&mut self, point: Pos2) {
        self.0.hover_at(point);
        self.0.drag_at(point);
        self.0.drop_at(point);
        self.settle();
    }

    fn digest(&mut self) -> String {
        self.press("Files");
        assert_eq!(self.report().error, None);
        self.report().digest.clone().unwrap()
    }

    fn name_file(&mut self, path: &Path) {
        self.press("Files");
        self.0.get_by_role_and_label(Role::TextInput, "File").focus();
        self.0.step();
        self.0.key_press_modifiers(egui::Modifiers::COMMAND, egui::Key::A);
        self.0.get_by_role_and_label(Role::TextInput, "File").type_text(path.to_str().unwrap());
        self.settle();
    }

    fn field(&self, path: &str) -> String {
        let fields = &self.report().selection.as_ref().unwrap().fields;
        fields.iter().find(|(own, _)| own == path).unwrap().1.clone()
    }
}

fn cpu() -> Runtime {
    Runtime::open(&Options { stewards: myriad_ecology::STEWARDS, ..Device::Cpu.into() }).unwrap()
}

fn headless(model: &str, ticks: u32) -> Simulation {
    let model = Model::load(model).unwrap();
    let mut simulation = cpu().start(&model, [model.start(1)]).unwrap();
    simulation.step(ticks).unwrap();
    simulation
}

fn digest_of(simulation: &mut Simulation) -> String {
    simulation.digests().unwrap()[0].to_string()
}

#[test]
fn a_run_that_is_played_at_any_speed_has_the_headless_digest() {
    for device in [Device::Cpu, Device::Gpu] {
        let Some(mut window) = Window::open("wolf-sheep", device) else { return };
        window.press("Play");
        window.until(|report| report.tick >= 5);
        window.slide("Speed", 2000.0);
        window.until(|report| report.tick >= 40);
        window.press("Pause");
        let mut expected = headless("wolf-sheep", window.report().tick);
        assert_eq!(window.digest(), digest_of(&mut expected), "{device}");
        let [tick, sheep] = *window.report().branches[0].series["sheep"].last().unwrap();
        assert_eq!(
            Some(sheep),
            headless("wolf-sheep", tick as u32).measure().unwrap().get(0, "sheep")
        );
    }
}

#[test]
fn a_slider_changes_the_run_from_its_tick_and_a_size_waits_for_a_reset() {
    let Some(mut window) = Window::open("wolf-sheep", Device::Cpu) else { return };
    window.step(3);
    window.slide("sheep_birth slider", 0.25);
    window.slide("size slider", 50.0);
    window.slide("wolves slider", 70.0);
    assert_eq!(window.0.query_all_by_label("on reset").count(), 2);
    window.step(2);
    let mut expected = headless("wolf-sheep", 3);
    expected.set_parameter("sheep_birth", 0.25).and_then(|()| expected.step(2)).unwrap();
    assert_eq!(window.digest(), digest_of(&mut expected));

    window.press("Reset");
    let mut start = expected.starts().get(0);
    ["size=50", "wolves=70"].iter().for_each(|own| start.parameters.assign(own).unwrap());
    assert_eq!(window.digest(), digest_of(&mut cpu().start(expected.model(), [start]).unwrap()));
    assert!(window.report().waiting.is_empty());
}

#[test]
fn the_timeline_rewinds_branches_and_replays_without_a_window() {
    let Some(mut window) = Window::open("wolf-sheep", Device::Cpu) else { return };
    window.step(4);
    window.slide("wolf_birth slider", 0.5);
    window.step(2);
    let first_end = window.digest();
    window.slide("Timeline", 2.0);
    assert_eq!(window.digest(), digest_of(&mut headless("wolf-sheep", 2)));
    window.slide("Timeline", 6.0);
    assert_eq!(window.digest(), first_end, "going forwards repeats what was done");

    window.slide("Timeline", 3.0);
    window.slide("sheep_birth slider", 0.125);
    window.step(3);
    let mut expected = headless("wolf-sheep", 3);
    expected.set_parameter("sheep_birth", 0.125).and_then(|()| expected.step(3)).unwrap();
    assert_eq!(window.digest(), digest_of(&mut expected));

    let folder = tempfile::tempdir().unwrap();
    window.name_file(&folder.path().join("by hand"));
    window.press("Save journal");
    let journal = Journal::read(&folder.path().join("by hand.json")).unwrap();
    let mut replay = Steered::replay(&cpu(), &journal).unwrap();
    replay.run_to(journal.tick, drop).unwrap();
    assert_eq!(digest_of(replay.simulation()), digest_of(&mut expected));

    window.0.get_by_role(Role::ComboBox).click();
    window.settle();
    window.press("Branch 1: ticks 0 to 6");
    assert_eq!(window.digest(), first_end);
}

#[test]
fn a_snapshot_is_saved_and_opened_and_replaces_nothing_unasked() {
    let Some(mut window) = Window::open("microbes", Device::Cpu) else { return };
    let folder = tempfile::tempdir().unwrap();
    window.step(2);
    window.name_file(&folder.path().join("two.myr"));
    window.press("Save snapshot");
    window.step(1);
    window.press("Save snapshot");
    assert!(window.0.query_by_label_contains("tick Replace").is_some());
    window.press("Open");
    assert_eq!((window.report().tick, window.report().first_tick), (2, 2));
    window.step(2);
    assert_eq!(window.digest(), digest_of(&mut headless("microbes", 4)));
}

const PARADE: [&str; 2] = [
    "params.pace = 1
     grids.field = { size = [12, 8], edges = 'wrap', components = ['Soil'], init = 'number', position = 'Walker.cell' }
     kinds.Marcher = { components = ['Walker'], count = 3, init = 'line_up' }
     systems = [{ name = 'march' }]",
    "struct Params { pace: i32 }
     struct Walker { cell: vec2i, age: u32 }
     struct Soil { depth: i32 }
     fn number(soil: ptr<function, Soil>) { soil.depth = 100 * cell().x + cell().y; }
     fn line_up(walker: ptr<function, Walker>) { walker.cell = vec2(1, 2 * i32(index()) + 1); }
     fn march(walker: ptr<function, Walker>) {
         walker.cell.x += params.pace;
         walker.age += 1u;
         if walker.cell.y == 1 || walker.age == 4u { despawn(); }
     }",
];

fn parade() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in ["model.toml", "model.wgsl"].into_iter().zip(PARADE) {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

#[test]
fn a_click_picks_an_entity_that_is_followed_as_rows_move_or_else_a_cell() {
    for device in [Device::Cpu, Device::Gpu] {
        let folder = parade();
        let Some(mut window) = Window::open(folder.path(), device) else { return };
        let point = |window: &Window, x: f32, y: f32| {
            window.app().canvas.point_of(vec3(x, y, 0.0)).unwrap()
        };
        window.click(point(&window, 7.5, 2.5));
        assert_eq!(window.field("Soil.depth"), "702");
        window.0.get_by_label("field at (7, 2)");

        window.click(point(&window, 1.5, 5.5));
        let id = window.field("id");
        window.press("Follow");
        window.step(2);
        assert_eq!(
            [window.field("id"), window.field("Walker.cell.x"), window.field("Walker.cell.y")],
            [&id, "3", "5"]
        );
        assert!(
            point(&window, 3.5, 5.5).distance(window.0.get_by_label("World").rect().center()) < 1.0
        );
        window.step(2);
        window.0.get_by_label_contains("It is not here at this tick");
        window.slide("Timeline", 1.0);
        assert_eq!(window.field("Walker.cell.x"), "2");
    }
}

#[test]
fn a_broken_edit_is_shown_while_the_old_model_runs_and_a_mended_one_takes_over() {
    let folder = parade();
    let Some(mut window) = Window::open(folder.path(), Device::Cpu) else { return };
    let edit = |new: &str| {
        std::fs::write(folder.path().join("model.wgsl"), PARADE[1].replace("params.pace;", new))
            .unwrap()
    };
    window.click(window.app().canvas.point_of(vec3(1.5, 3.5, 0.0)).unwrap());
    edit("params.pase;");
    window.until(|report| report.broken_edit.as_ref().is_some_and(|own| own.contains("pase")));
    window.0.get_by_label_contains("model.wgsl:7");
    window.step(1);
    assert_eq!(window.field("Walker.cell.x"), "2");
    edit("3 * params.pace;");
    window.until(|report| report.broken_edit.is_none());
    window.0.get_by_label("Reloaded at tick 1; changed: march");
    window.step(1);
    assert_eq!(window.field("Walker.cell.x"), "5");
}

#[test]
fn every_panel_of_every_bundled_model_shows_and_changes_nothing() {
    for ModelFiles { name, .. } in ModelFiles::bundled() {
        let Some(mut window) = Window::open(&name, Device::Cpu) else { return };
        window.step(1);
        for panel in ["Inspect", "Storage", "Schedule", "Time the passes", "Plots"] {
            window.press(panel);
            assert_eq!(window.report().error, None, "{name}, {panel}");
        }
        let report = window.report();
        assert!(
            Model::load(&name).unwrap().system_names().all(|own| report.schedule.contains(own))
                && report.times.as_ref().is_some_and(|own| !own.is_empty()),
            "{name}"
        );
        assert!(
            report.settings.panel == Panel::Plots
                && !report.metrics.is_empty()
                && report.storage.is_some()
        );
        if report.has_steward {
            window.press("Steward");
            ["Archive", "Lineage", "Roles", "Receipts"]
                .iter()
                .for_each(|title| _ = window.0.get_by_label(title));
        }
        assert_eq!(window.digest(), digest_of(&mut headless(&name, 1)), "{name}");
    }
}
