struct Params { per_kind: u32 }

struct Position { value: vec2f }
struct Velocity { value: vec2f }
struct Thrust { value: vec2f }
struct Health { points: i32 }
struct Damage { points: i32 }
struct Sprite { frame: u32 }

const STEP = 0.1f;
const TOP_SPEED = 8.0f;
const WALL = 50.0f;
const FULL_HEALTH = 100i;

// Whole numbers from -reach to reach, which differ from one entity to the next.
fn spread(reach: u32) -> vec2f {
    return vec2f(vec2(index(), index() / 3u) % (2u * reach + 1u)) - f32(reach);
}

fn start_drifter(position: ptr<function, Position>, velocity: ptr<function, Velocity>) {
    position.value = spread(50u);
    velocity.value = spread(9u);
}

fn start_missile(position: ptr<function, Position>, velocity: ptr<function, Velocity>, thrust: ptr<function, Thrust>) {
    start_drifter(position, velocity);
    thrust.value = spread(3u);
}

fn start_tower(position: ptr<function, Position>, health: ptr<function, Health>, damage: ptr<function, Damage>) {
    position.value = spread(50u);
    health.points = 1 + i32(index() % 100u);
    damage.points = i32(index() % 7u);
}

fn start_soldier(
    position: ptr<function, Position>,
    velocity: ptr<function, Velocity>,
    thrust: ptr<function, Thrust>,
    health: ptr<function, Health>,
    damage: ptr<function, Damage>,
) {
    start_missile(position, velocity, thrust);
    start_tower(position, health, damage);
}

fn accelerate(velocity: ptr<function, Velocity>, thrust: Thrust) {
    velocity.value += STEP * thrust.value;
}

fn limit_speed(velocity: ptr<function, Velocity>) {
    velocity.value = clamp(velocity.value, vec2(-TOP_SPEED), vec2(TOP_SPEED));
}

fn advance(position: ptr<function, Position>, velocity: Velocity) {
    position.value += STEP * velocity.value;
}

fn bounce(velocity: ptr<function, Velocity>, position: Position) {
    let leaving = (abs(position.value) > vec2(WALL)) & (position.value * velocity.value > vec2(0.0));
    velocity.value = select(velocity.value, -velocity.value, leaving);
}

fn wound(health: ptr<function, Health>, damage: Damage) {
    health.points -= damage.points;
}

fn revive(health: ptr<function, Health>) {
    if health.points <= 0 { health.points = FULL_HEALTH; }
}

fn pick_sprite(sprite: ptr<function, Sprite>, health: Health) {
    sprite.frame = u32(health.points > 25) + u32(health.points > 75);
}
