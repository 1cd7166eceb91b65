struct Params { size: u32, ants: u32, diffusion: f32, evaporation: f32 }
// The place is in units of cells, and the heading is a unit vector.
struct Body { place: vec2f, heading: vec2f }
struct Food { crumbs: i32 }
struct Scent { strength: f32 }
struct Nest { crumbs: u32 }

const CRUMBS_PER_CELL = 5;
const NEST_RADIUS = 2.0;
// Weaker scent than this goes unnoticed.
const FAINTEST = 0.01;
const PILES = array(vec2(0.8, 0.5), vec2(0.25, 0.25), vec2(0.15, 0.85));

fn nest() -> vec2f { return 0.5 * vec2f(ground_size()); }
fn cell_of(place: vec2f) -> vec2i { return vec2i(floor(place)); }

fn stock(food: ptr<function, Food>) {
    for (var pile = 0; pile < 3; pile++) {
        if distance(vec2f(cell()) / f32(params.size), PILES[pile]) < 0.05 { food.crumbs = CRUMBS_PER_CELL; }
    }
}

fn hatch(body: ptr<function, Body>) { *body = Body(nest(), rand_unit2()); }

fn turned(heading: vec2f, angle: f32) -> vec2f {
    return normalize(mat2x2(cos(angle), sin(angle), -sin(angle), cos(angle)) * heading);
}

// One step, with a wobble. An ant turns round at the edge of the ground.
fn walk(body: ptr<function, Body>) {
    body.heading = turned(body.heading, rand() - 0.5);
    if !ground_contains(cell_of(body.place + body.heading)) { body.heading = -body.heading; }
    body.place += body.heading;
}

fn sniff(body: Body, angle: f32) -> f32 { return Scent_at(cell_of(body.place + 2.0 * turned(body.heading, angle))).strength; }

fn search(body: ptr<function, Body>) {
    let left = sniff(*body, 0.7);
    let right = sniff(*body, -0.7);
    if max(left, right) > max(sniff(*body, 0.0), FAINTEST) { body.heading = turned(body.heading, select(-0.7, 0.7, left > right)); }
    walk(body);
    if Food_at(cell_of(body.place)).crumbs > 0 { claim_crumb(cell_of(body.place)); }
}

// One ant a tick gets a crumb from a cell, so none is taken twice.
fn pick_up(body: Body) {
    if won_crumb() {
        add_Food(cell_of(body.place), Food(-1));
        insert_Laden();
    }
}

fn carry(body: ptr<function, Body>) {
    let home = nest() - body.place;
    if length(home) < NEST_RADIUS {
        add_Nest(Nest(1u));
        remove_Laden();
        body.heading = -body.heading;
        return;
    }
    add_Scent(cell_of(body.place), Scent(1.0));
    body.heading = normalize(home);
    walk(body);
}

fn weather(scent: ptr<function, Scent>) {
    let around = Scent_at(cell() + vec2(-1, 0)).strength + Scent_at(cell() + vec2(1, 0)).strength
        + Scent_at(cell() + vec2(0, -1)).strength + Scent_at(cell() + vec2(0, 1)).strength;
    scent.strength = mix(scent.strength, 0.25 * around, params.diffusion) * (1.0 - params.evaporation);
}
