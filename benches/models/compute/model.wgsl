struct Params { entities: u32 }
struct Walker { position: vec2f, heading: f32, energy: f32 }

fn start(walker: ptr<function, Walker>) {
    walker.heading = 6.2831855 * rand();
    walker.energy = 1.0;
}

fn walk(walker: ptr<function, Walker>) {
    walker.heading += rand() - 0.5;
    let direction = vec2(cos(walker.heading), sin(walker.heading));
    let speed = walker.energy / (1.0 + walker.energy);
    walker.position += speed * direction;
    walker.energy = 0.9 * walker.energy + 0.1 * exp(direction.y);
}
