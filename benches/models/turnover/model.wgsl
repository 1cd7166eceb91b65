struct Params { entities: u32 }
struct Life { home: vec2f, age: u32, generation: u32 }

const SHARE = 0.1f;

fn start(life: ptr<function, Life>) { life.home = vec2(rand(), rand()); }

fn live(life: ptr<function, Life>) {
    life.age += 1u;
    let luck = rand();
    if luck < SHARE { despawn(); }
    if luck > 1.0 - SHARE { spawn_Creature(Life(life.home, 0u, life.generation + 1u)); }
}
