//! The contract: on any driver, at any chunk size, lease length and binding limit, alone or in a
//! batch, the GPU executor gives the reference executor's reports and states, bit for bit.

mod arithmetic;
mod barriers;
mod devices;
mod events;
mod faults;
mod indexes;
mod joins;
mod loops;
mod models;
mod plans;
mod reductions;
mod scale;
mod shortlists;
mod sorts;
mod support;
mod tallies;
mod traffic;
mod twin;

use myriad_gpu::{Gpu, GpuOptions};
