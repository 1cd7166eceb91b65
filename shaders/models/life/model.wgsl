struct Params { size: u32, density: f32 }
struct Life { alive: bool }

// A random soup, or at density 0 the R-pentomino in the middle of the board.
fn sow(life: ptr<function, Life>) {
    let at = cell() - board_size() / 2;
    let pentomino = (at.x == 0 && abs(at.y) <= 1) || all(at == vec2(1, -1)) || all(at == vec2(-1, 0));
    life.alive = select(rand() < params.density, pentomino, params.density == 0.0);
}

fn generation(life: ptr<function, Life>) {
    var block = 0;
    for (var y = -1; y <= 1; y++) {
        for (var x = -1; x <= 1; x++) {
            block += i32(Life_at(cell() + vec2(x, y)).alive);
        }
    }
    // The block of nine includes the cell itself.
    life.alive = block == 3 || (block == 4 && life.alive);
}
