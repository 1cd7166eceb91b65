//! What passes between a window and its session.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use myriad::glam::{Vec2, Vec3};
use myriad::scene::Scene;
use myriad::stats::Stats;
use myriad::{Sheet, StepTime};

use super::branches::Branch;
use crate::picture::{Frame, Lens, Pick};

pub enum Order {
    Play(bool),
    Step,
    /// Ticks in a second. `None` is as many as can be.
    Speed(Option<f64>),
    GoTo(u32),
    Reset {
        seed: u64,
    },
    Set {
        name: String,
        value: String,
    },
    Branch(usize),
    Show {
        layer: String,
        is_shown: bool,
    },
    Click {
        frame: Arc<Frame>,
        lens: Lens,
        at: Vec2,
    },
    Panel(Panel),
    TimePasses,
    SaveSnapshot {
        path: PathBuf,
        overwrite: bool,
    },
    SaveJournal {
        path: PathBuf,
        overwrite: bool,
    },
    Open(PathBuf),
    DismissError,
}

/// A session gathers only what the open panel shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Panel {
    #[default]
    Plots,
    Inspect,
    Schedule,
    Storage,
    Steward,
    Files,
}

/// What the user sets. A window keeps its own until the session has caught up with its orders.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub is_playing: bool,
    pub speed: Option<f64>,
    /// The tick that it is at, or on its way to.
    pub goal: u32,
    /// The value of each of the scene's controls.
    pub values: Vec<f64>,
    pub panel: Panel,
}

#[derive(Clone)]
pub struct Selection {
    pub pick: Pick,
    pub title: String,
    /// `None` if it is not there at this tick.
    pub place: Option<Vec3>,
    pub fields: Vec<(String, String)>,
}

/// All that a window shows.
#[derive(Clone, Default)]
pub struct Report {
    pub orders_done: u64,
    /// How many runs have been opened or reset.
    pub runs: u64,
    pub settings: Settings,
    pub name: String,
    pub description: String,
    pub device: String,
    pub has_steward: bool,
    pub seed: u64,
    pub tick: u32,
    pub first_tick: u32,
    pub entities: u64,
    pub has_ended: bool,
    pub ticks_per_second: f64,
    pub scene: Scene,
    /// The parameters whose new values wait for a reset.
    pub waiting: Vec<String>,
    pub metrics: Vec<(String, String)>,
    pub branches: Vec<Arc<Branch>>,
    pub branch: usize,
    pub frame: Arc<Frame>,
    pub selection: Option<Selection>,
    /// Why the last order or tick failed.
    pub error: Option<String>,
    /// Why the files as they are now cannot run.
    pub broken_edit: Option<String>,
    /// The last thing that went well, or that the runtime had to say.
    pub note: String,
    pub schedule: String,
    pub times: Option<Vec<StepTime>>,
    pub storage: Option<Stats>,
    pub sheets: Vec<Sheet>,
    pub digest: Option<String>,
}

/// For each metric, its value at some ticks.
pub type Series = BTreeMap<String, Vec<[f64; 2]>>;
