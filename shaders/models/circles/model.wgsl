struct Params { width: u32 }
struct Position { value: vec3f }

const RADIUS = 2.0;
const STRENGTH = 0.05;

fn scatter(position: ptr<function, Position>) { position.value = cube_random_place(); }

fn drift(position: ptr<function, Position>) {
    var total = vec3(0.0);
    var count = 0.0;
    for (var n = cube_near(RADIUS); cube_next(&n);) {
        let distance = sqrt(n.distance2);
        if distance > 0.0 && distance < RADIUS {
            total += n.offset * (STRENGTH * sin(distance * (-2.0 * 3.141 / RADIUS)) / distance);
            count += 1.0;
        }
    }
    position.value += total / max(count, 1.0);
}
