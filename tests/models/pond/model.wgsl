struct Params { fish: u32, width: u32, height: u32, reach: f32, hunger: f32, last: u32 }
struct Season { days: u32, is_cold: bool }
struct Silt { grains: u32 }
struct Place { at: vec2f }
struct Body { energy: f32, friend_id: Entity }
struct Illness { since: u32 }
struct Splash { energy: f32 }

fn hatch(place: ptr<function, Place>, body: ptr<function, Body>) {
    place.at = vec2f(6.0 * rand(), 4.0 * rand());
    body.energy = 1.0 + 3.0 * rand();
}

fn swim(place: Place, body: ptr<function, Body>) {
    for (var near = water_near(params.reach); water_next(&near);) { body.friend_id = near.id; }
    add_Silt(vec2i(place.at) + vec2i(1, 0), Silt(1u));
}

fn live(place: Place, body: ptr<function, Body>) {
    body.energy += rand() - 0.7 / params.hunger;
    if body.energy < 0.0 || rand() < 0.2 { despawn(); return; }
    if rand() < 0.2 { insert_Illness(Illness(tick() + 1u)); }
    if rand() < 0.24 {
        emit_Splash(Splash(body.energy));
        spawn_Fish(Place(vec2f(6.0 * rand(), place.at.y)), Body(2.0, id()));
    }
}

fn turn(season: ptr<function, Season>) {
    season.days += 1u;
    season.is_cold = !season.is_cold;
    if season.days == params.last { stop(); }
}
