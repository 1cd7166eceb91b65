//! A snapshot holds all that a run is: resumed on any executor, it gives the bits of the run that
//! was never interrupted.

use myriad::{Code, Digest, Model, Runtime, Simulation, Snapshot, Start, Trial};
use myriad_tests::{cpu, devices, model, reference, run_on, start_with};

pub fn bytes_of(snapshot: &Snapshot) -> Vec<u8> {
    let mut bytes = Vec::new();
    snapshot.write_to(&mut bytes).unwrap();
    bytes
}

fn through_a_file(simulation: &mut Simulation) -> Snapshot<'static> {
    Snapshot::from_bytes(&bytes_of(&simulation.snapshot().unwrap()), u64::MAX).unwrap()
}

/// All that a user can see of the worlds, at this tick and at each of the next.
fn course(simulation: &mut Simulation, ticks: u32) -> Vec<(Vec<Digest>, String)> {
    let look = |tick| {
        simulation.step(u32::from(tick > 0)).unwrap();
        let stops =
            Vec::from_iter((0..simulation.starts().len()).map(|w| simulation.stopped_after(w)));
        let seen = (simulation.tick(), stops, simulation.measure().unwrap().worlds);
        (simulation.digests().unwrap(), format!("{seen:?}"))
    };
    (0..=ticks).map(look).collect()
}

/// Every executor writes one file at each tick, so resuming that on each covers every pair.
fn assert_resumes_anywhere(model: &Model, starts: &[Start], ticks: u32) {
    let expected = course(&mut run_on(cpu(), model, starts, 0), ticks);
    let mut runs = Vec::from_iter(devices().iter().map(|on| run_on(on, model, starts, 0)));
    for tick in 0..ticks {
        let files = Vec::from_iter(runs.iter_mut().map(|run| bytes_of(&run.snapshot().unwrap())));
        assert!(files.iter().all(|file| *file == files[0]), "{model:?} at tick {tick}");
        let saved = Snapshot::from_bytes(&files[0], u64::MAX).unwrap();
        let own = saved.model().unwrap();
        for runtime in devices() {
            let later = course(&mut runtime.resume_model(&own, &saved).unwrap(), ticks - tick);
            assert_eq!(later, expected[tick as usize..], "{model:?} on {}", runtime.device());
        }
        runs.iter_mut().for_each(|run| run.step(1).unwrap());
    }
}

#[test]
fn each_bundled_model_resumes_from_any_tick_on_any_executor() {
    for trial in Trial::all().unwrap() {
        assert_resumes_anywhere(&trial.model, &trial.golden_starts().unwrap(), 4);
    }
}

/// A model with a state of every sort: free ids, references, optional components, a grid with lost
/// deposits, a space, a resource, and worlds that stop.
pub fn pond() -> Model {
    model(include_str!("../models/pond/model.toml"), include_str!("../models/pond/model.wgsl"))
}

pub fn ponds(model: &Model) -> Vec<Start> {
    let lasts = [3.0, 100.0, 5.0].into_iter().zip(1..);
    lasts.map(|(last, seed)| start_with(model, seed, &[("last", last)])).collect()
}

#[test]
fn a_batch_resumes_with_its_own_parameters_and_its_stopped_worlds() {
    let model = pond();
    assert_resumes_anywhere(&model, &ponds(&model), 7);
    let saved = run_on(cpu(), &model, &ponds(&model), 4).snapshot().unwrap();
    assert_eq!([0, 1, 2].map(|world| saved.stopped_after(world)), [Some(3), None, None]);
    assert!(saved.worlds[1].state.books.free > 0);
}

#[test]
fn the_next_ids_are_those_of_the_unsaved_world_and_loading_twice_gives_one_digest() {
    let model = pond();
    let mut unsaved = run_on(reference(), &model, &[model.start(1)], 6);
    let (saved, before) = (through_a_file(&mut unsaved), unsaved.ids(0, "Fish").unwrap());
    unsaved.step(1).unwrap();
    let after = unsaved.ids(0, "Fish").unwrap();
    assert!(after.iter().any(|id| !before.contains(id) && id >> 32 > 1), "a slot is used again");
    for runtime in devices().iter().flat_map(|runtime| [runtime, runtime]) {
        let mut resumed = runtime.resume(&saved).unwrap();
        resumed.step(1).unwrap();
        assert_eq!(resumed.ids(0, "Fish").unwrap(), after);
        assert_eq!(resumed.digests().unwrap(), unsaved.digests().unwrap());
    }
}

/// The files never change: a release that cannot resume them has broken its users' saves.
#[test]
fn a_file_of_each_format_goes_on_as_its_model_does_from_the_start() {
    let files: [&[u8]; 2] = [
        include_bytes!("../fixtures/format-1.snapshot"),
        include_bytes!("../fixtures/format-2.snapshot"),
    ];
    for saved in files.map(|bytes| Snapshot::from_bytes(bytes, 1 << 20).unwrap()) {
        assert_eq!((saved.tick, saved.worlds.len(), saved.sections.len()), (4, 2, 1));
        let expected =
            course(&mut run_on(reference(), &saved.model().unwrap(), &saved.starts(), 4), 3);
        assert_eq!(course(&mut cpu().resume(&saved).unwrap(), 3), expected);
    }
}

#[test]
fn a_state_of_many_frames_and_sections_of_any_length_come_back() {
    let model = Model::load("microbes").unwrap();
    let start = start_with(&model, 1, &[("founders", 400_003.0)]);
    let mut simulation = run_on(cpu(), &model, &[start], 1);
    let mut dice = fastrand::Rng::with_seed(1);
    let noise = |length| (format!("{length}"), (0..length).map(|_| dice.u8(..)).collect());
    let sections = [0, 1, 1 << 20, (1 << 20) + 1].map(noise).into();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("large");
    simulation.save_with(&path, &sections).unwrap();

    let saved = cpu().load(&path).unwrap();
    assert!(
        saved
            .sections
            .iter()
            .map(|(name, bytes)| (name, &**bytes))
            .eq(sections.iter().map(|(name, bytes)| (name, &**bytes)))
    );
    assert_eq!(course(&mut cpu().resume(&saved).unwrap(), 1), course(&mut simulation, 1));
    let rows = path.metadata().unwrap().len() - (2 << 20);
    assert!(rows < simulation.entities(0) * 16 / 2, "{rows} bytes");
}

fn fork(runtime: &Runtime, saved: &Snapshot, starts: &[Start]) -> myriad::Result<Simulation> {
    let model = saved.model()?;
    runtime.resume_model(&model, &saved.fork(&model, starts.to_vec())?)
}

#[test]
fn one_world_forks_into_scenarios_that_each_give_what_they_would_alone() {
    let model = pond();
    let mut burn_in = run_on(cpu(), &model, &[model.start(1)], 3);
    let saved = through_a_file(&mut burn_in);
    // The founders and the reach decide the size of the space's index, which is rebuilt.
    let changed = start_with(&model, 1, &[("fish", 5000.0), ("reach", 0.3)]);
    let starts = [model.start(1), model.start(2), changed];
    let alone = starts.clone().map(|start| {
        burn_in.rewind(3).unwrap();
        burn_in.set_starts(&[start]).unwrap();
        burn_in.step(4).unwrap();
        burn_in.digests().unwrap()[0]
    });
    assert_eq!(alone[0], run_on(cpu(), &model, &starts[..1], 7).digests().unwrap()[0]);
    assert!(alone[0] != alone[1] && alone[0] != alone[2]);
    for runtime in devices() {
        let mut forks = fork(runtime, &saved, &starts).unwrap();
        forks.step(4).unwrap();
        assert_eq!(forks.digests().unwrap(), alone);
    }
}

#[test]
fn a_fork_cannot_reshape_a_grid_or_recount_a_batch() {
    let model = pond();
    let saved = run_on(cpu(), &model, &[model.start(1), model.start(2)], 1).snapshot().unwrap();
    let turned = start_with(&model, 1, &[("width", 4.0), ("height", 6.0)]);
    let error = fork(cpu(), &saved, &[turned.clone(), turned]).unwrap_err();
    assert!(error.code() == Code::Parameter && error.message().contains("`bed`"), "{error:?}");
    assert_eq!(fork(cpu(), &saved, &ponds(&model)).unwrap_err().code(), Code::Usage);
}

#[test]
fn a_diff_matches_entities_by_id_and_names_the_first_place() {
    let model = pond();
    let first = run_on(cpu(), &model, &[model.start(1)], 2).snapshot().unwrap();
    assert_eq!(first.diff(&first).unwrap(), []);
    let mut second = first.clone();
    let [_, bed, fish] = &mut second.worlds[0].state.tables[..] else { panic!() };
    bed[0].to_mut()[8] += 1;
    let (dead, moved) = ([0, 1].map(|word| fish[word][0]), fish[0].len() - 1);
    fish.iter_mut().for_each(|column| _ = column.to_mut().swap_remove(0));
    second.worlds[0].state.books.rows[2] -= 1;
    second.worlds[0].start.parameters.set("hunger", 2).unwrap();

    let found = first.diff(&second).unwrap();
    let whats = Vec::from_iter(found.iter().map(|own| (&*own.what, own.count)));
    let expected = [
        "the parameter `hunger`",
        "bed: Silt.grains",
        "Fish: the number of rows",
        "Fish: only in the first",
        "Fish: the row",
    ];
    assert_eq!(whats, expected.map(|what| (what, 1)));
    assert_eq!(found[1].place.as_deref(), Some("cell (2, 1) of `bed`"));
    assert_eq!(found[3].place, Some(format!("Fish {}v{}", dead[0], dead[1])));
    assert_eq!(found[4].values, [moved.to_string(), "0".into()]);
}
