// What `lineage = true` adds to a model. The runtime fills both in.
struct Pedigree { parent: Entity, mate: Entity, born: u32 }
struct LifeRecord { id: Entity, parent: Entity, mate: Entity, born: u32, kind: u32 }
