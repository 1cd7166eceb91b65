//! Myriad, with its defaults: ticks can be rejected, and floats are checked.

use myriad::ecs::Query;
use myriad::prelude::*;

use crate::{Heat, Position, Subject, Velocity, body, moved};

pub struct Ours {
    world: World,
    has_system: bool,
}

#[inline]
fn advance<const IS_LIMITED: bool>(x: &mut [f32], y: &mut [f32], [dx, dy]: [&[f32]; 2]) {
    for ((x, y), (dx, dy)) in x.iter_mut().zip(y).zip(dx.iter().zip(dy)) {
        [*x, *y] = moved::<IS_LIMITED>(Vec2::new(*x, *y), Vec2::new(*dx, *dy)).into();
    }
}

fn sweep<const IS_LIMITED: bool>(query: Query<(&mut Position, &Velocity)>) -> myriad::Result<()> {
    query.chunks(|(position, velocity)| {
        let [x, y] = position.0;
        advance::<IS_LIMITED>(x, y, velocity.0);
    })
}

impl Subject for Ours {
    type Id = Entity;

    fn new(runtime: &Runtime) -> Self {
        Self { world: World::new(runtime).expect("it is empty"), has_system: false }
    }

    fn spawn_all(&mut self, count: usize) -> Vec<Entity> {
        self.world.spawn_batch((0..count).map(body)).expect("the values are finite")
    }

    #[inline]
    fn spawn(&mut self, at: usize) -> Entity {
        self.world.spawn(body(at)).expect("the values are finite")
    }

    fn spawn_by_command(&mut self, count: usize) -> Vec<Entity> {
        let mut commands = Commands::new("bench");
        (0..count).for_each(|at| _ = commands.spawn(body(at)));
        self.world.apply(commands).expect("the values are finite").spawned
    }

    fn move_each(&mut self) {
        let query = self.world.query::<(&mut Position, &Velocity)>();
        query.each(|(own, speed)| own.0 = moved::<false>(own.0, speed.0)).expect("they are finite");
    }

    fn despawn_all(&mut self, ids: &[Entity]) {
        self.world.despawn_batch(ids).expect("they live");
    }

    fn heat_all(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|id| self.world.insert(*id, Heat(1.0)).expect("it lives"));
    }

    fn cool_all(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|id| _ = self.world.remove::<Heat>(*id).expect("it lives"));
    }

    #[inline]
    fn get(&mut self, id: Entity) -> Position {
        self.world.get(id).expect("it lives")
    }

    #[inline]
    fn set(&mut self, id: Entity, position: Position) {
        self.world.set(id, position).expect("it lives");
    }

    fn sweep<const IS_LIMITED: bool>(&mut self, times: usize) {
        (0..times)
            .for_each(|_| sweep::<IS_LIMITED>(self.world.query()).expect("the values are finite"));
    }

    fn tick<const IS_LIMITED: bool>(&mut self, times: usize) {
        if !std::mem::replace(&mut self.has_system, true) {
            let system = System::new("advance", |context| sweep::<IS_LIMITED>(context.query()));
            self.world.add(system.writes::<Position>().reads::<Velocity>()).expect("it is valid");
        }
        (0..times).for_each(|_| self.world.step(1).expect("the values are finite"));
    }
}
