struct Energy { value: f32 }
struct Age { ticks: u32 }

fn start(energy: ptr<function, Energy>) { energy.value = 1.0 + 4.0 * rand(); }

fn live(energy: ptr<function, Energy>) {
    energy.value += rand() - 0.4;
    let is_winter = tick() % 6u >= 4u;
    if rand() < select(0.1, 0.45, is_winter) { despawn(); }
    if !is_winter && rand() < 0.25 {
        for (var left = rand_below(4u); left > 0u; left--) {
            energy.value *= 0.7;
            spawn_Tadpole(*energy, Age(0u));
        }
    }
}

fn grow(age: ptr<function, Age>, energy: Energy) {
    age.ticks += 1u;
    if age.ticks > rand_below(5u) {
        despawn();
        spawn_Frog(energy);
    }
}
