// Passes that go through the rows, and leave a few words or a count for each pixel.

const THREADS = 64u;
const ROWS_PER_THREAD = 32u;
// How far from a mark a click may be, in pixels.
const REACH = 6.0;

// Zeros to begin with.
@group(0) @binding(2) var<storage, read_write> found: array<atomic<u32>>;

// Neighbouring threads take neighbouring rows.
fn row_at(thread: u32, turn: u32) -> u32 {
    return (thread / THREADS * ROWS_PER_THREAD + turn) * THREADS + thread % THREADS;
}

// The greatest of each coordinate and of the colour's number, as words that sort as floats do; then
// the same of their negatives.
@compute @workgroup_size(THREADS)
fn find_extremes(@builtin(global_invocation_id) thread: vec3u) {
    var greatest = array<vec4u, 2>();
    for (var turn = 0u; turn < ROWS_PER_THREAD; turn++) {
        let row = row_at(thread.x, turn);
        if row < block.rows && number(MASK, row, 1.0) != 0.0 {
            let bits = bitcast<vec4u>(vec4(position(row), number(COLOR, row, 0.0)));
            let sorted = select(bits | vec4(0x80000000u), ~bits, bits >= vec4(0x80000000u));
            let is_finite = (bits & vec4(0x7f800000u)) != vec4(0x7f800000u);
            greatest[0] = max(greatest[0], select(vec4u(), sorted, is_finite));
            greatest[1] = max(greatest[1], select(vec4u(), ~sorted, is_finite));
        }
    }
    for (var at = 0u; at < 8u; at++) {
        atomicMax(&found[at], greatest[at / 4u][at % 4u]);
    }
}

// The row that has the wanted id, plus one, and then its position.
@compute @workgroup_size(THREADS)
fn find_id(@builtin(global_invocation_id) thread: vec3u) {
    for (var turn = 0u; turn < ROWS_PER_THREAD; turn++) {
        let row = row_at(thread.x, turn);
        if row < block.rows && word(ID, row) == block.wanted.x && word(ID + 1u, row) == block.wanted.y {
            atomicStore(&found[0], row + 1u);
            for (var axis = 0u; axis < 3u; axis++) {
                atomicStore(&found[1u + axis], bitcast<u32>(position(row)[axis]));
            }
        }
    }
}

// The row that best fits a click, below twelve bits that say how well.
@compute @workgroup_size(THREADS)
fn find_nearest(@builtin(global_invocation_id) thread: vec3u) {
    for (var turn = 0u; turn < ROWS_PER_THREAD; turn++) {
        let row = row_at(thread.x, turn);
        if row >= block.rows || !is_shown(row) {
            continue;
        }
        let clip = block.matrix * vec4(position(row), 1.0);
        let radius = width(row, clip.w) / 2.0;
        let gap = distance(pixel_of(clip), block.cursor);
        if clip.z >= 0.0 && gap <= radius + REACH {
            // A hit beats a near miss. Of hits the foremost wins, and on a plane the most central.
            let hit = select(1.0 - gap / radius, 1.0 / (1.0 + clip.w), block.is_solid != 0u);
            let fit = select((radius - gap) / REACH, hit, gap <= radius);
            atomicMax(&found[0], (u32(2048.0 + 2046.0 * fit) << 20u) | row);
        }
    }
}

// Four words for each pixel: its rows, and the sums of their colours.
@compute @workgroup_size(THREADS)
fn count_by_pixel(@builtin(global_invocation_id) thread: vec3u) {
    for (var turn = 0u; turn < ROWS_PER_THREAD; turn++) {
        let row = row_at(thread.x, turn);
        if row >= block.rows || !is_shown(row) {
            continue;
        }
        let clip = block.matrix * vec4(position(row), 1.0);
        let pixel = pixel_of(clip);
        if clip.z >= 0.0 && all(pixel >= vec2(0.0)) && all(pixel < block.pixels) {
            let at = 4u * (u32(pixel.y) * u32(block.pixels.x) + u32(pixel.x));
            atomicAdd(&found[at], 1u);
            if block.paint != PLAIN {
                let own = vec3u(color(row).rgb * 255.0);
                atomicAdd(&found[at + 1u], own.r);
                atomicAdd(&found[at + 2u], own.g);
                atomicAdd(&found[at + 3u], own.b);
            }
        }
    }
}
