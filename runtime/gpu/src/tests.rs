//! What only the inside of the crate can provoke or see: failures of the device, and allocations.

use std::sync::Arc;

use myriad_kernel::Code;
use myriad_world::executor::{Backend, Room, Traffic};
use myriad_world::{Authority, Limits, Model, Start};
use proptest::prelude::*;

use crate::storage::{Array, Heap, Layout, Packing, Sizes, Sizing, peak_bytes};
use crate::support::{gpu, seeded, sized};
use crate::{Gpu, GpuOptions};

#[test]
fn a_lost_device_is_an_error_from_then_on() {
    gpu!();
    let own = Gpu::open(GpuOptions { allow_software: true, ..GpuOptions::default() }).unwrap();
    let model = Model::load("microbes").unwrap();
    let starts = vec![Start { seed: 1, parameters: model.parameters() }];
    let mut run = Authority::new(&model, Arc::new(own.clone()), starts, Limits::default()).unwrap();
    run.step(2).unwrap();
    own.device.raw.destroy();
    assert_eq!(run.step(2).unwrap_err().code(), Code::Device);
    assert_eq!(run.digests().unwrap_err().code(), Code::Device);
    assert_eq!(own.copy_bandwidth().unwrap_err().code(), Code::Device);
}

#[test]
fn a_refusal_by_wgpu_is_an_error_and_spares_the_device() {
    let device = gpu!().device;
    let refused =
        crate::device::pipelines::compile(&device, "broken", "fn main(", None).unwrap_err();
    assert_eq!(refused.code(), Code::Device);
    assert_eq!(device.buffer(16, wgpu::BufferUsages::STORAGE).unwrap().size(), 16);
}

#[test]
fn the_bytes_of_the_worlds_bound_their_heap_and_never_fall() {
    let plan = Model::load("wolf-sheep").unwrap().plan(true).clone();
    let size = || prop_oneof![0..40u32, 0..5000u32, 0..3_000_000u32];
    let rooms =
        (prop::collection::vec(size(), plan.tables.len()), size()).prop_map(|(mut rows, free)| {
            rows[0] = 1;
            Room { rows, records: vec![0; plan.queues.len()], free }
        });
    let chunks = prop::sample::select(vec![None, None, Some(1), Some(64), Some(1 << 14)]);
    let batches = (prop::collection::vec(rooms, 1..20), chunks, 16..29u32, 0..100u32);
    let outcome = seeded(500).run(&batches, |(rooms, chunk_rows, slab_shift, more)| {
        let sizing = Sizing { chunk_rows, slab_words: 1 << slab_shift };
        let sizes = Sizes::of_rooms(&plan, rooms.iter());
        let layout = Layout::new(plan.clone(), &sizes, sizing, Packing::ByPool).unwrap();
        let heap = layout.slabs.iter().sum::<u64>() - layout.home(Array::Log).words;
        let growing = 4 * (heap + heap.min(2 * sizing.slab_words));
        let claimed: u64 = rooms.iter().map(|room| peak_bytes(&plan, room, sizing)).sum();
        prop_assert!(growing <= claimed, "{growing} bytes, and {claimed} claimed");
        prop_assert!(layout.slabs.iter().all(|words| (1..=sizing.slab_words).contains(words)));

        let mut larger = rooms[0].clone();
        larger.rows[1 + more as usize % (plan.tables.len() - 1)] += more;
        prop_assert!(peak_bytes(&plan, &rooms[0], sizing) <= peak_bytes(&plan, &larger, sizing));
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn growth_replaces_only_the_slabs_of_the_books_and_of_the_pool_that_grew() {
    let (device, plan) = (gpu!().device, Model::load("wolf-sheep").unwrap().plan(true).clone());
    let layout = |free| {
        let (rows, records) = (vec![1000; plan.tables.len()], vec![0; plan.queues.len()]);
        let sizes = Sizes::of_rooms(&plan, [Room { rows, records, free }].iter());
        let sizing = Sizing { chunk_rows: None, slab_words: 1 << 20 };
        Layout::new(plan.clone(), &sizes, sizing, Packing::ByPool).unwrap()
    };
    let slabs = |heap: &Heap| {
        Vec::from_iter((0..heap.layout.slabs.len()).map(|slab| heap.slab(slab).clone()))
    };
    let mut heap = Heap::new(&device, layout(64)).unwrap();
    let before = slabs(&heap);
    heap.relocate(&device, &mut Traffic::default(), layout(1000)).unwrap();
    let replaced = (0..before.len()).filter(|slab| before[*slab] != slabs(&heap)[*slab]);
    let expected = [Array::Books, Array::FreeSlots].map(|array| heap.layout.home(array).slab);
    assert_eq!(Vec::from_iter(replaced), expected);
}

#[test]
fn a_backend_counts_the_padding_of_its_chunks() {
    let (gpu, model) = (gpu!(), Model::load("microbes").unwrap());
    let plan = model.plan(true);
    let room =
        Room { rows: vec![1; plan.tables.len()], records: vec![0; plan.queues.len()], free: 0 };
    let bytes = |rows| sized(&gpu, Some(rows), None).bytes(plan, &room);
    assert!(bytes(1 << 16) > 4 << 16 && bytes(32) < 1 << 14);
}
