struct Params { founders: u32, upkeep: f32, birth: f32 }
struct Energy { value: f32 }
struct Age { ticks: u32 }

fn start(energy: ptr<function, Energy>) { energy.value = 10.0 + 10.0 * rand(); }

fn live(energy: ptr<function, Energy>, age: ptr<function, Age>) {
    energy.value -= params.upkeep;
    age.ticks += 1u;
    if energy.value < 0.0 { despawn(); return; }
    if rand() < params.birth {
        energy.value *= 0.5;
        spawn_Microbe(*energy, Age(0u));   // arguments in the order of the kind's components
    }
}
