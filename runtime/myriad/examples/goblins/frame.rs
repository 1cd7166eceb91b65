//! Ten goblins walk, four imps stand in lava, and a nearly dead orc burns.

use std::sync::{Arc, Mutex};

use myriad::Result;
use myriad::prelude::*;

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Position(pub Vec2);

#[derive(Component, Clone, Copy)]
pub struct Velocity(pub Vec2);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Health(pub f32);

#[derive(Component, Clone, Copy)]
pub struct Burning {
    pub damage: f32,
}

#[derive(Component, Clone, Copy)]
pub struct Loot {
    pub gold: u32,
}

#[derive(Component, Clone, Copy)]
pub struct InLava;

#[derive(Component, Clone, Copy)]
pub struct Smoke;

/// Ignite and Burn again. The structs come from the Rust above.
const FIRE: &str = "
    fn ignite() { insert_Burning(Burning(2.0 + rand())); }
    fn burn(health: ptr<function, Health>, burning: Burning) { health.value -= burning.damage; }
";

/// The ways in which the frame can be written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub is_wgsl: bool,
    /// Whether the imps catch fire only at the end of the tick.
    pub defers: bool,
}

/// What the observers have seen, in order.
pub type Log = Arc<Mutex<Vec<String>>>;

fn fire(style: Style) -> Plugin {
    let (plugin, ignite, burn) = if style.is_wgsl {
        (Plugin::new("fire").wgsl(FIRE), System::wgsl("ignite"), System::wgsl("burn"))
    } else {
        let ignite = System::each::<()>("ignite", |(), row| {
            let damage = 2.0 + row.rand();
            row.insert(Burning { damage });
        });
        let burn = System::each::<(&mut Health, &Burning)>("burn", |(health, burning), _| {
            health.0 -= burning.damage
        });
        (Plugin::new("fire"), ignite.edits::<Burning>(), burn)
    };
    let ignite = ignite.with::<InLava>().without::<Burning>().order(1);
    plugin.with(if style.defers { ignite.deferred() } else { ignite }).with(burn.order(2))
}

/// Its changes apply at once, so the loot is there as soon as the orc is gone.
fn reap(world: &mut World) -> Result<()> {
    let mut dead = Vec::new();
    world.query::<(Entity, &Health, &Position)>().each(|(entity, health, position)| {
        dead.extend((health.0 <= 0.0).then_some((entity, *position)));
    })?;
    for (entity, position) in dead {
        world.despawn(entity)?;
        world.spawn((position, Loot { gold: 7 }))?;
    }
    Ok(())
}

fn watchers(log: &Log) -> Plugin {
    let note = |what: &'static str| {
        let log = log.clone();
        move |entity: Entity| -> Result<()> {
            log.lock().expect("no observer panics").push(format!("{entity} {what}"));
            Ok(())
        }
    };
    let (burns, smokes, dies) = (note("burns"), note("smokes"), note("dies"));
    Plugin::new("watchers")
        .with(Observer::on_add::<Burning>("kindle", move |trigger| {
            let entity = trigger.entity();
            trigger.commands().insert(entity, Smoke);
            burns(entity)
        }))
        .with(Observer::on_add::<Smoke>("cough", move |trigger| smokes(trigger.entity())))
        .with(Observer::on_remove::<Health>("mourn", move |trigger| dies(trigger.entity())))
}

/// The world before its first tick.
pub fn world(runtime: &Runtime, style: Style, log: &Log) -> Result<World> {
    let walk = System::each::<(&mut Position, &Velocity)>("walk", |(position, velocity), _| {
        position.0 += velocity.0
    });
    let mut world = runtime.world(
        Plugin::new("dungeon")
            .with(Kind::new("Goblin", (Position::default(), Velocity(Vec2::X), Health(10.0))))
            .with(Kind::new("Imp", (Position::default(), Health(20.0), InLava)))
            .with(Kind::new("Orc", (Position::default(), Health(30.0))))
            .with(walk)
            .with(fire(style))
            .with(System::immediate("reap", reap).order(3))
            .with(watchers(log)),
    )?;
    for (kind, count) in [("Goblin", 10), ("Imp", 4)] {
        for at in 0..count {
            world.spawn_kind(kind, Position(Vec2::new(0.0, at as f32)))?;
        }
    }
    world.spawn_kind("Orc", (Health(1.0), Burning { damage: 2.0 }))?;
    Ok(world)
}
