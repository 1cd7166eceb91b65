struct Params { size: u32, sheep: u32, wolves: u32, regrowth: u32, sheep_birth: f32, wolf_birth: f32 }

struct Position { cell: vec2i }
struct Energy { value: f32 }
// Whether the animal gives birth in this tick, if it lives.
struct Fertility { is_due: bool }
// Ticks until the grass is grown.
struct Grass { countdown: u32 }

const SHEEP_GAIN = 5u;
const WOLF_GAIN = 13u;

fn sow(grass: ptr<function, Grass>) {
    if rand() < 0.5 { grass.countdown = 1u + rand_below(params.regrowth); }
}

fn place(position: ptr<function, Position>, energy: ptr<function, Energy>, gain: u32) {
    position.cell = pasture_random_cell();
    energy.value = f32(1u + rand_below(2u * gain));
}

fn place_sheep(position: ptr<function, Position>, energy: ptr<function, Energy>) { place(position, energy, SHEEP_GAIN); }
fn place_wolf(position: ptr<function, Position>, energy: ptr<function, Energy>) { place(position, energy, WOLF_GAIN); }

fn walk(position: ptr<function, Position>, energy: ptr<function, Energy>) {
    // One of the nine cells of a 3 x 3 block, passing over the middle one.
    let draw = rand_below(8u);
    let spot = draw + u32(draw >= 4u);
    position.cell = pasture_cell(position.cell + vec2i(vec2(spot % 3u, spot / 3u)) - 1);
    energy.value -= 1.0;
}

// The animal dies if it has starved. Otherwise it may halve its energy for a birth.
fn gives_birth(energy: ptr<function, Energy>, fertility: Fertility) -> bool {
    if energy.value < 0.0 { despawn(); return false; }
    if fertility.is_due { energy.value *= 0.5; }
    return fertility.is_due;
}

// A system's first two draws cost as much as one, so each walk also draws for the birth.
fn sheep_walk(position: ptr<function, Position>, energy: ptr<function, Energy>, fertility: ptr<function, Fertility>) {
    walk(position, energy);
    fertility.is_due = rand() < params.sheep_birth;
    if Grass_at(position.cell).countdown == 0u { claim_graze(position.cell); }
}

fn sheep_feed(position: Position, energy: ptr<function, Energy>, fertility: Fertility) {
    if won_graze() { energy.value += f32(SHEEP_GAIN); }
    if gives_birth(energy, fertility) { spawn_Sheep(position, *energy, Fertility()); }
}

fn wolf_walk(position: ptr<function, Position>, energy: ptr<function, Energy>, fertility: ptr<function, Fertility>) {
    walk(position, energy);
    fertility.is_due = rand() < params.wolf_birth;
}

// In each cell the k-th wolf eats the k-th sheep.
fn wolf_feed(position: Position, energy: ptr<function, Energy>, fertility: Fertility) {
    if pasture_rank() < pasture_count_Sheep(position.cell) { energy.value += f32(WOLF_GAIN); }
    if gives_birth(energy, fertility) { spawn_Wolf(position, *energy, Fertility()); }
}

fn sheep_fall(position: Position) {
    if pasture_rank() < pasture_count_Wolf(position.cell) { despawn(); }
}

fn regrow(grass: ptr<function, Grass>) {
    if claimed_graze() { grass.countdown = params.regrowth; }
    if grass.countdown > 0u { grass.countdown -= 1u; }
}
