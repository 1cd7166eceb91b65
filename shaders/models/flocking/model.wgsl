struct Params { size: f32, birds: u32, sight: f32 }
struct Position { value: vec2f }
struct Velocity { value: vec2f }

const COHESION = 0.03;
const SEPARATION = 0.015;
const ALIGNMENT = 0.05;

fn launch(position: ptr<function, Position>, velocity: ptr<function, Velocity>) {
    position.value = sky_random_place();
    velocity.value = 2.0 * vec2(rand(), rand()) - 1.0;
}

fn fly(position: ptr<function, Position>, velocity: ptr<function, Velocity>) {
    var towards = vec2(0.0);
    var crowding = vec2(0.0);
    var along = vec2(0.0);
    var count = 0u;
    for (var n = sky_near(params.sight); sky_next(&n);) {
        towards += n.offset;
        along += n.Velocity.value;
        count++;
        if n.distance2 < 1.0 { crowding += n.offset; }
    }
    let wish = velocity.value + (COHESION * towards - SEPARATION * crowding + ALIGNMENT * along) / f32(max(count, 1u));
    let speed = length(wish);
    if speed > 0.0 { velocity.value = wish / speed; }
    position.value = sky_place(position.value + velocity.value);
}
