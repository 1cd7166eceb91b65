//! hecs's column serialisation through bincode, with integers at their full width, which is fastest.

use std::io::{Read, Write};

use bincode::Options;
use hecs::serialize::column::{self, DeserializeContext, SerializeContext};
use hecs::{Archetype, ColumnBatchBuilder, ColumnBatchType, World};
use serde::de::SeqAccess;
use serde::ser::SerializeTuple;

/// Each model that is saved has one kind, with four words beside its id.
pub type Row = [u32; 4];

struct Context;

impl SerializeContext for Context {
    fn component_count(&self, _: &Archetype) -> usize {
        1
    }

    fn serialize_component_ids<S: SerializeTuple>(
        &mut self,
        rows: &Archetype,
        mut out: S,
    ) -> Result<S::Ok, S::Error> {
        column::try_serialize_id::<Row, _, _>(rows, &0u8, &mut out)?;
        out.end()
    }

    fn serialize_components<S: SerializeTuple>(
        &mut self,
        rows: &Archetype,
        mut out: S,
    ) -> Result<S::Ok, S::Error> {
        column::try_serialize::<Row, _>(rows, &mut out)?;
        out.end()
    }
}

impl DeserializeContext for Context {
    fn deserialize_component_ids<'de, A: SeqAccess<'de>>(
        &mut self,
        mut ids: A,
    ) -> Result<ColumnBatchType, A::Error> {
        let mut batch = ColumnBatchType::new();
        while ids.next_element::<u8>()?.is_some() {
            batch.add::<Row>();
        }
        Ok(batch)
    }

    fn deserialize_components<'de, A: SeqAccess<'de>>(
        &mut self,
        entities: u32,
        mut columns: A,
        batch: &mut ColumnBatchBuilder,
    ) -> Result<(), A::Error> {
        column::deserialize_column::<Row, _>(entities, &mut columns, batch)
    }
}

fn options() -> impl Options {
    bincode::options().with_fixint_encoding()
}

pub fn write(world: &World, output: impl Write) -> bincode::Result<()> {
    column::serialize(world, &mut Context, &mut bincode::Serializer::new(output, options()))
}

pub fn read(input: impl Read) -> bincode::Result<World> {
    column::deserialize(&mut Context, &mut bincode::Deserializer::with_reader(input, options()))
}

pub fn from_bytes(bytes: &[u8]) -> bincode::Result<World> {
    column::deserialize(&mut Context, &mut bincode::Deserializer::from_slice(bytes, options()))
}
