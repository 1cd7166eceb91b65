struct Params { entities: u32 }
struct Position { value: vec2f }
struct Velocity { value: vec2f }

fn start(velocity: ptr<function, Velocity>) {
    velocity.value = 0.1 * vec2f(vec2(index() % 13u, index() % 17u));
}

fn advance(position: ptr<function, Position>, velocity: Velocity) {
    position.value += velocity.value;
}
