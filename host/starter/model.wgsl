// Systems read these as `params.birth`. Their values are in model.toml.
struct Params { founders: u32, regrowth: f32, upkeep: f32, mortality: f32, birth: f32 }

// A component is a struct. Its fields start at zero, unless an input or an init sets them.
struct Habitat { forest: f32 }  // The share of the cell that is under trees
struct Grass { biomass: f32 }
struct Position { cell: vec2i }
struct Body { reserves: f32, is_female: bool }

// A system's signature is its query: it runs on every cell or entity that has these components.
// It reads those that it takes by value, and may write those that it takes by pointer.
fn sow(habitat: Habitat, grass: ptr<function, Grass>) {
    grass.biomass = 1.0 - habitat.forest;
}

fn release(position: ptr<function, Position>, body: ptr<function, Body>) {
    position.cell = land_random_cell();
    // The same seed gives the same draws on every GPU and CPU.
    *body = Body(2.0 + 4.0 * rand(), rand() < 0.5);
}

fn walk(position: ptr<function, Position>) {
    let next = position.cell + vec2i(vec2(rand_below(3u), rand_below(3u))) - 1;
    if land_contains(next) { position.cell = next; }
    claim_graze(position.cell);
}

fn feed(position: Position, body: ptr<function, Body>) {
    if won_graze() { body.reserves += Grass_at(position.cell).biomass; }
    body.reserves = min(body.reserves - params.upkeep, 8.0);
    // Births and deaths take effect once the system has run on everyone.
    if body.reserves < 0.0 || rand() < params.mortality { despawn(); return; }
    if body.is_female && body.reserves > 4.0 && rand() < params.birth {
        body.reserves -= 2.0;
        spawn_Deer(position, Body(2.0, rand() < 0.5));
    }
}

fn regrow(habitat: Habitat, grass: ptr<function, Grass>) {
    if claimed_graze() { grass.biomass = 0.0; }
    grass.biomass = min(grass.biomass + params.regrowth, 1.0 - habitat.forest);
}
