//! Myriad's WGSL: the kernel library, the engine's GPU passes and the bundled models.

pub mod engine;

/// The kernel library. Its parts form one module, which is linked to a model in the kernel IR.
pub const LIBRARY: &[&str] = &[
    include_str!("../library/intrinsics.wgsl"),
    include_str!("../library/integers.wgsl"),
    include_str!("../library/floats.wgsl"),
    include_str!("../library/device.wgsl"),
    include_str!("../library/approximation.wgsl"),
    include_str!("../library/circular.wgsl"),
    include_str!("../library/inverse_circular.wgsl"),
    include_str!("../library/exponential.wgsl"),
    include_str!("../library/logarithm.wgsl"),
    include_str!("../library/power.wgsl"),
    include_str!("../library/hyperbolic.wgsl"),
    include_str!("../library/packing.wgsl"),
    include_str!("../library/fixed.wgsl"),
    include_str!("../library/random.wgsl"),
    include_str!("../library/continuous_draws.wgsl"),
    include_str!("../library/discrete_draws.wgsl"),
    include_str!("../library/categorical.wgsl"),
    include_str!("../library/weights.wgsl"),
    include_str!("../library/grid.wgsl"),
    include_str!("../library/space.wgsl"),
    include_str!("../library/tallies.wgsl"),
];

/// The passes that draw a world.
pub const PICTURE: &str = concat!(
    include_str!("../picture/rows.wgsl"),
    include_str!("../picture/probes.wgsl"),
    include_str!("../picture/paint.wgsl"),
);

/// A model that ships inside the program.
#[derive(Clone, Copy, Debug)]
pub struct BundledModel {
    /// The name that the command line takes.
    pub name: &'static str,
    /// Its `model.toml`.
    pub manifest: &'static str,
    /// Its `model.wgsl`.
    pub code: &'static str,
}

macro_rules! bundled {
    ($($name:literal),*) => {
        &[$(BundledModel {
            name: $name,
            manifest: include_str!(concat!("../models/", $name, "/model.toml")),
            code: include_str!(concat!("../models/", $name, "/model.wgsl")),
        }),*]
    };
}

/// The bundled models.
pub const MODELS: &[BundledModel] = bundled![
    "ants",
    "circles",
    "epidemic",
    "flocking",
    "forest-fire",
    "genesis",
    "life",
    "map-elites",
    "microbes",
    "reactions",
    "schelling",
    "sugarscape",
    "wolf-sheep",
    "wright-fisher"
];

macro_rules! parts {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../parts/", $name, ".wgsl")))),*] };
}

/// The WGSL that a model can include, by name.
pub const PARTS: &[(&str, &str)] = parts![
    "archive",
    "constructive_proposal",
    "cultural_transmission",
    "development_clock",
    "epigenetic_decay",
    "homeostasis",
    "learning",
    "lifecycle_transition",
    "lineage_journal",
    "pedigree",
    "projection_dirty",
    "reaction_candidates",
    "reaction_evaluation",
    "regulatory_signal",
    "resource_accounting",
    "role_evidence"
];

/// The bundled models that are compiled from recipes: each one's name, and its `recipe.toml`.
pub const RECIPES: &[(&str, &str)] =
    &[("particles", include_str!("../models/particles/recipe.toml"))];

/// The name of every bundled model.
pub fn bundled_names() -> impl Iterator<Item = &'static str> {
    MODELS.iter().map(|model| model.name).chain(RECIPES.iter().map(|(name, _)| *name))
}

/// The model that a device must run exactly before it may run the strict profile.
pub const SELF_TEST: BundledModel = BundledModel {
    name: "self-test",
    manifest: include_str!("../self-test/model.toml"),
    code: include_str!("../self-test/model.wgsl"),
};

/// The golden digest and the benchmark sizes of each bundled model, as TOML.
pub const TRIALS: &str = include_str!("../models/trials.toml");
