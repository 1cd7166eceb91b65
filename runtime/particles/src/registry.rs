//! The nodes that a particle recipe may use.

use myriad_recipe::{Arity, Constraint, Kind, Registry, Type};

const LARGEST: f64 = 1e9;
/// With a step of at most a second, one jet's loop of births stays within every driver's limit.
const HIGHEST_RATE: f64 = 10_000.0;
const SHORTEST_TIME: f64 = 1e-6;

/// The registry of the schema `particles`.
pub fn registry() -> Registry {
    let vector = || Type::Vector(3, -LARGEST..=LARGEST);
    let size = || Type::Number(0.0..=LARGEST);
    let seconds = || Type::Number(SHORTEST_TIME..=LARGEST);
    let rgba = || Type::Vector(4, 0.0..=1.0);
    let kinds = [
        Kind::new("scene")
            .optional("description", Type::Text, "")
            .optional("step", Type::Number(SHORTEST_TIME..=1.0), 1.0 / 64.0)
            .input("emitters", "particles", Arity::AtLeastOne),
        Kind::new("emitter")
            .parameter("rate", Type::Number(0.0..=HIGHEST_RATE))
            .optional("jets", Type::Integer(0..=1 << 30), 1)
            .optional("origin", vector(), [0.0; 3])
            .optional("radius", size(), 0.0)
            .optional("velocity", vector(), [0.0; 3])
            .optional("spread", size(), 0.0)
            .input("lifetime", "lifetime", Arity::One)
            .input("colour", "colour", Arity::Optional)
            .input("forces", "force", Arity::Any)
            .output("particles", "particles"),
        Kind::new("force")
            .optional("acceleration", vector(), [0.0; 3])
            .optional("drag", size(), 0.0)
            .optional("centre", vector(), [0.0; 3])
            .optional("pull", Type::Number(-LARGEST..=LARGEST), 0.0)
            .optional("swirl", vector(), [0.0; 3])
            .optional("jitter", size(), 0.0)
            .output("force", "force"),
        Kind::new("lifetime")
            .parameter("least", seconds())
            .parameter("most", seconds())
            .output("lifetime", "lifetime"),
        Kind::new("colour")
            .parameter("start", rgba())
            .parameter("end", rgba())
            .output("colour", "colour"),
    ];
    let one_scene = Constraint::Count { kind: "scene".into(), least: 1, most: 1 };
    Registry::new("particles", 1, kinds, [one_scene]).expect("the kinds are valid")
}
