struct Params { candidates: u32, niches: u32, spread: f32 }

const QUADS = 25u;
const DIMENSIONS = f32(4u * QUADS);
const BOUND = 5.12;
const OPTIMUM = 0.4 * BOUND;

struct Solution { x: array<vec4f, QUADS> }

// Box and Muller's method gives two for the price of one.
fn two_normals() -> vec2f { return sqrt(-2.0 * log((f32(rand_u32() >> 9u) + 0.5) * 0x1p-23f)) * rand_unit2(); }

fn propose(solution: ptr<function, Solution>, verdict: ptr<function, Verdict>) {
    let elite = random_Elite();
    *solution = Solution();
    if elite != Entity() { *solution = Solution_of(elite); }
    var squares = vec4(0.0);
    var measures = vec2(0.0);
    for (var quad = 0u; quad < QUADS; quad++) {
        let x = solution.x[quad] + params.spread * vec4(two_normals(), two_normals());
        solution.x[quad] = x;
        squares += (x - OPTIMUM) * (x - OPTIMUM);
        let clipped = select(x, BOUND / x, abs(x) > vec4(BOUND));
        // The middle of x falls inside a quad.
        let halves = vec2(clipped.x + clipped.y, clipped.z + clipped.w);
        let is_first = vec2(2u * quad, 2u * quad + 1u) < vec2(QUADS);
        let first = select(vec2(0.0), halves, is_first);
        let second = select(halves, vec2(0.0), is_first);
        measures += vec2(first.x + first.y, second.x + second.y);
    }
    let worst = DIMENSIONS * (BOUND + OPTIMUM) * (BOUND + OPTIMUM);
    let place = (measures / (DIMENSIONS * BOUND) + 0.5) * f32(params.niches);
    *verdict = Verdict(archive_cell(vec2i(floor(place))), 100.0 * (1.0 - dot(squares, vec4(1.0)) / worst), 1u, 0u);
}
