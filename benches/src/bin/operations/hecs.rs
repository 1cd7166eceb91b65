//! `hecs`, through its batches and archetype columns.

use hecs::{ColumnBatchType, CommandBuffer, Entity, World};
use myriad::Runtime;

use crate::{Heat, Position, Subject, Velocity, body, moved};

/// Where there are two ways to do a thing, `IS_OTHER` picks one.
pub struct Hecs<const IS_OTHER: bool>(World);

impl<const IS_OTHER: bool> Subject for Hecs<IS_OTHER> {
    type Id = Entity;

    fn new(_: &Runtime) -> Self {
        Self(World::new())
    }

    fn spawn_all(&mut self, count: usize) -> Vec<Entity> {
        if !IS_OTHER {
            return self.0.spawn_batch((0..count).map(body)).collect();
        }
        let mut columns = ColumnBatchType::new();
        columns.add::<Position>().add::<Velocity>();
        let batch = columns.into_batch(count as u32);
        {
            let mut positions = batch.writer().expect("it was added");
            let mut velocities = batch.writer().expect("it was added");
            for (position, velocity) in (0..count).map(body) {
                let _ = (positions.push(position), velocities.push(velocity));
            }
        }
        self.0.spawn_column_batch(batch.build().expect("it is full")).collect()
    }

    #[inline]
    fn spawn(&mut self, at: usize) -> Entity {
        self.0.spawn(body(at))
    }

    fn spawn_by_command(&mut self, count: usize) -> Vec<Entity> {
        let (mut commands, ids) =
            (CommandBuffer::new(), Vec::from_iter(self.0.reserve_entities(count as u32)));
        ids.iter().enumerate().for_each(|(at, id)| commands.insert(*id, body(at)));
        commands.run_on(&mut self.0);
        ids
    }

    fn move_each(&mut self) {
        self.sweep::<false>(1);
    }

    fn despawn_all(&mut self, ids: &[Entity]) {
        let despawn = |id: &Entity| self.0.despawn(*id).expect("it lives");
        if IS_OTHER { ids.iter().rev().for_each(despawn) } else { ids.iter().for_each(despawn) }
    }

    fn heat_all(&mut self, ids: &[Entity]) {
        let insert = |id: &Entity| self.0.insert_one(*id, Heat(1.0)).expect("it lives");
        if IS_OTHER { ids.iter().rev().for_each(insert) } else { ids.iter().for_each(insert) }
    }

    fn cool_all(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|id| _ = self.0.remove_one::<Heat>(*id).expect("it lives"));
    }

    #[inline]
    fn get(&mut self, id: Entity) -> Position {
        if IS_OTHER {
            return *self.0.get::<&Position>(id).expect("it lives");
        }
        *self.0.query_one_mut::<&Position>(id).expect("it lives")
    }

    #[inline]
    fn set(&mut self, id: Entity, position: Position) {
        if IS_OTHER {
            return *self.0.get::<&mut Position>(id).expect("it lives") = position;
        }
        *self.0.query_one_mut::<&mut Position>(id).expect("it lives") = position;
    }

    fn sweep<const IS_LIMITED: bool>(&mut self, times: usize) {
        let advance =
            |(own, speed): (&mut Position, &Velocity)| own.0 = moved::<IS_LIMITED>(own.0, speed.0);
        for _ in 0..times {
            if !IS_OTHER {
                self.0.query_mut::<(&mut Position, &Velocity)>().into_iter().for_each(advance);
                continue;
            }
            for archetype in self.0.archetypes() {
                let columns = archetype.get::<&mut Position>().zip(archetype.get::<&Velocity>());
                if let Some((mut positions, velocities)) = columns {
                    positions.iter_mut().zip(velocities.iter()).for_each(advance);
                }
            }
        }
    }
}
