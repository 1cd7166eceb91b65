//! The peers that Myriad is measured against: its bundled models, written for other runtimes.

pub mod wolf_sheep;
