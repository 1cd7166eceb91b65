// Enters each organism in the world's journal, once at its birth and once at its death.
// It needs `[resources.Journal]`.

// `identity` stays through every change of `form`.
struct EidosId { identity: Entity, form: u32 }
struct LineageHeadRef { parent: Entity, generations: u32 }
struct Journal { births: u32, deaths: u32 }

// It must run after the births of each tick, and before any death that follows them.
fn lineage_journal(eidos: ptr<function, EidosId>) {
    if eidos.identity != Entity() { return; }
    eidos.identity = id();
    add_Journal(Journal(1u, 0u));
}

fn head_of_child(head: LineageHeadRef) -> LineageHeadRef { return LineageHeadRef(id(), head.generations + 1u); }

fn end_life(eidos: EidosId) {
    add_Journal(Journal(0u, u32(eidos.identity != Entity())));
    despawn();
}
