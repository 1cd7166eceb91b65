//! A checkpoint and a journal bring back any committed tick: after a rejected one, on another
//! device, and on request.

use std::time::Duration;

use myriad::{Code, Device, Model, Options, Simulation, Tuning};
use myriad_tests::{cpu, model, open, open_all, own_gpu, reference, run_on, start_with};

use crate::saving::{pond, ponds};

fn checkpointing(ticks: u32) -> Options {
    let tuning =
        Tuning { lease_ticks: Some(2), checkpoint_ticks: Some(ticks), ..Tuning::default() };
    Options { tuning, ..Options::default() }
}

fn assert_alike(a: &mut Simulation, b: &mut Simulation) {
    let seen = |run: &mut Simulation| {
        let worlds = (0..run.starts().len()).map(|at| (run.stopped_after(at), run.entities(at)));
        (run.tick(), Vec::from_iter(worlds), run.starts().to_vec(), run.digests().unwrap())
    };
    assert_eq!(seen(a), seen(b));
}

#[test]
fn a_rejected_tick_leaves_the_last_good_one_and_a_change_lets_it_go_on() {
    let model = pond();
    let starts = ponds(&model);
    for runtime in open_all(&checkpointing(3)) {
        let (mut run, mut expected) =
            (run_on(&runtime, &model, &starts, 9), run_on(reference(), &model, &starts, 9));
        run.set_parameter("hunger", 0).unwrap();
        for _ in 0..2 {
            let error = run.step(5).unwrap_err();
            assert_eq!(error.code(), Code::NonFinite);
            assert!(error.message().starts_with("in tick 9 of seed 2"), "{error}");
        }
        assert_eq!(run.digests().unwrap(), expected.digests().unwrap());
        assert_eq!(run.set_parameter("width", 7).unwrap_err().code(), Code::Parameter);
        assert_eq!(run.step(1).unwrap_err().code(), Code::NonFinite);
        run.set_parameter("hunger", 1).unwrap();
        [&mut run, &mut expected].into_iter().for_each(|run| run.step(3).unwrap());
        assert_alike(&mut run, &mut expected);
    }
}

#[test]
fn any_mix_of_steps_changes_rewinds_and_moves_gives_the_straight_run() {
    let (model, mut dice) = (pond(), fastrand::Rng::with_seed(6));
    let (starts, runtimes) = (ponds(&model), open_all(&checkpointing(3)));
    let mut run = run_on(&runtimes[0], &model, &starts, 0);
    let mut changes: Vec<(u32, f32)> = Vec::new();
    for _ in 0..60 {
        match dice.u32(..6) {
            0 => {
                changes.push((run.tick(), 0.5 + dice.f32()));
                run.set_parameter("reach", changes[changes.len() - 1].1).unwrap();
            }
            1 => {
                run.rewind(dice.u32(run.tick() / 3..=run.tick())).unwrap();
                changes.retain(|(tick, _)| *tick <= run.tick());
            }
            2 => run.move_to(&runtimes[dice.usize(..runtimes.len())]).unwrap(),
            _ => run.step(dice.u32(..7)).unwrap(),
        }
        let mut straight = run_on(cpu(), &model, &starts, 0);
        for (tick, reach) in &changes {
            straight.step(tick - straight.tick()).unwrap();
            straight.set_parameter("reach", reach).unwrap();
        }
        straight.step(run.tick() - straight.tick()).unwrap();
        assert_alike(&mut run, &mut straight);
    }
    assert!(run.checkpoint_ticks().len() > 1 && changes.len() > 1, "{changes:?}");
}

#[test]
fn a_resumed_run_rewinds_as_far_as_its_snapshot_and_no_further() {
    let model = pond();
    let mut saved = run_on(cpu(), &model, &ponds(&model), 4);
    let mut run = cpu().resume(&saved.snapshot().unwrap()).unwrap();
    run.step(5).unwrap();
    for tick in [3, 10] {
        assert_eq!((run.rewind(tick).unwrap_err().code(), run.tick()), (Code::Usage, 9));
    }
    run.rewind(4).unwrap();
    assert_alike(&mut run, &mut saved);
}

fn swarm() -> Model {
    let manifest =
        "[kinds.A]\ncomponents = ['C']\ncount = 30\n[kinds.B]\ncomponents = ['D']\ncount = 3000
        [[systems]]\nname = 'breed'\n[[systems]]\nname = 'linger'";
    let code = "struct C { n: u32 }\nstruct D { n: u32 }
        fn breed(c: C) { if rand() < 0.5 { spawn_A(C(rand_u32())); } }
        fn linger(d: D) { if rand() < 0.001 { spawn_B(D(rand_u32())); } }";
    model(manifest, code)
}

#[test]
fn a_run_that_meets_the_memory_limit_can_be_read_and_goes_on_under_a_higher_one() {
    let model = swarm();
    let starts = [model.start(1), model.start(2)];
    for limit in (600..3000).step_by(150) {
        let options = Options { memory_limit: Some(limit << 10), ..checkpointing(1) };
        let runtime = open(&Options { device: Device::Cpu, ..options }).unwrap();
        let mut run = run_on(&runtime, &model, &starts, 0);
        assert_eq!(run.step(100).unwrap_err().code(), Code::MemoryLimit);
        let mut expected = run_on(cpu(), &model, &starts, run.tick());
        assert_alike(&mut run, &mut expected);
        run.move_to(cpu()).unwrap();
        [&mut run, &mut expected].into_iter().for_each(|run| run.step(2).unwrap());
        assert_alike(&mut run, &mut expected);
        assert_eq!(run.move_to(&runtime).unwrap_err().code(), Code::MemoryLimit);
        assert_alike(&mut run, &mut expected);
    }
}

#[test]
fn a_device_that_is_destroyed_in_mid_lease_loses_no_tick_and_repeats_none() {
    let Some(gpu) = own_gpu(checkpointing(5)) else { return };
    let (model, mut dice) = (pond(), fastrand::Rng::with_seed(1));
    let starts = ponds(&model);
    let (mut run, mut expected) =
        (run_on(&gpu, &model, &starts, 3), run_on(cpu(), &model, &starts, 3));
    let next = |run: &mut Simulation| {
        let measured = run.advance(1, true).unwrap().remove(0);
        let events = measured.events.iter().map(|event| (event.world, event.get("energy")));
        (measured.tick, measured.worlds.clone(), Vec::from_iter(events))
    };
    for _ in 0..3 {
        let (device, delay) = (run.runtime().clone(), Duration::from_micros(dice.u64(..20_000)));
        let saboteur = std::thread::spawn(move || {
            std::thread::sleep(delay);
            device.destroy_device();
        });
        let mut notices = Vec::new();
        while notices.is_empty() {
            assert_eq!(next(&mut run), next(&mut expected));
            notices = run.take_notices();
        }
        saboteur.join().unwrap();
        assert!(notices.len() == 1 && notices[0].ends_with("opened anew"), "{notices:?}");
        assert_alike(&mut run, &mut expected);
    }
}

#[test]
fn a_second_loss_at_one_tick_moves_to_the_cpu() {
    let Some(gpu) = own_gpu(Options::default()) else { return };
    let model = Model::load("microbes").unwrap();
    let starts = [start_with(&model, 1, &[("founders", 50.0)])];
    let (mut run, mut expected) =
        (run_on(&gpu, &model, &starts, 5), run_on(cpu(), &model, &starts, 5));
    for device in [Device::Gpu, Device::Cpu] {
        run.runtime().destroy_device();
        assert_alike(&mut run, &mut expected);
        assert_eq!((run.runtime().device(), run.take_notices().len()), (device, 1));
    }
}

#[test]
fn a_full_gpu_hands_over_to_the_cpu_unless_the_run_must_stay() {
    let tuning = Tuning { binding_limit: Some(4 << 10), ..Tuning::default() };
    let options = Options { tuning, ..Options::default() };
    let Some(gpu) = own_gpu(options.clone()) else { return };
    let model = Model::load("microbes").unwrap();
    let starts = [start_with(&model, 1, &[("founders", 1e5)])];
    let mut run = run_on(&gpu, &model, &starts, 2);
    assert_eq!((run.runtime().device(), run.take_notices().len()), (Device::Cpu, 2));
    assert_alike(&mut run, &mut run_on(cpu(), &model, &starts, 2));
    let staying = own_gpu(Options { stays_on_device: true, ..options }).unwrap();
    assert_eq!(staying.start(&model, starts).unwrap_err().code(), Code::DeviceMemory);
}
