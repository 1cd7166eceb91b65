// What every pass of a picture knows of one block of a layer's rows.

const POSITION = 0u;
const COLOR = 3u;
const SIZE = 7u;
const HEADING = 8u;
const MASK = 11u;
const ID = 12u;
const ABSENT = 0xffffffffu;

const PLAIN = 0u;
const CHANNELS = 1u;
const SCALE = 2u;

// Where in its cell an entity is drawn.
const AS_GIVEN = 0u;
const SCATTERED = 2u;

struct Block {
    // From the world to clip space. `w` is 1 at the point that the camera looks at.
    matrix: mat4x4f,
    // For each column, where it starts in `words`, above two bits for its type.
    columns: array<vec4u, 4>,
    color: vec4f,
    // The sides of the lattice that the rows fill, or zeros if they have positions.
    lattice: vec3u,
    paint: u32,
    pixels: vec2f,
    cursor: vec2f,
    range: vec2f,
    wanted: vec2u,
    first_row: u32,
    rows: u32,
    // The width of a mark in pixels, where `w` is 1.
    width: f32,
    is_arrow: u32,
    is_solid: u32,
    spot: u32,
    // The entities in a pixel, were they spread evenly.
    crowding: f32,
    // Whether cells of the lowest value are left out, as they must be to see into a cube.
    hides_least: u32,
    palette: array<vec4u, 64>,
}

@group(0) @binding(0) var<uniform> block: Block;
@group(0) @binding(1) var<storage, read> words: array<u32>;

fn place_of(column: u32) -> u32 {
    return block.columns[column / 4u][column % 4u];
}

fn has(column: u32) -> bool {
    return place_of(column) != ABSENT;
}

fn word(column: u32, row: u32) -> u32 {
    return words[(place_of(column) >> 2u) + row];
}

fn number(column: u32, row: u32, otherwise: f32) -> f32 {
    if !has(column) {
        return otherwise;
    }
    let bits = word(column, row);
    let form = place_of(column) & 3u;
    return select(select(f32(bits), f32(bitcast<i32>(bits)), form == 1u), bitcast<f32>(bits), form == 2u);
}

fn vector(column: u32, row: u32) -> vec3f {
    return vec3(number(column, row, 0.0), number(column + 1u, row, 0.0), number(column + 2u, row, 0.0));
}

fn position(row: u32) -> vec3f {
    let index = block.first_row + row;
    let sides = block.lattice;
    if sides.x != 0u {
        return vec3f(vec3(index % sides.x, index / sides.x % sides.y, index / sides.x / sides.y)) + 0.5;
    }
    if !has(POSITION + 1u) {
        return vec3(f32(index), number(POSITION, row, 0.0), 0.0);
    }
    if block.spot == SCATTERED {
        // Irrational steps fill a cell evenly.
        let steps = word(ID, row) * vec3(0xd1b54a33u, 0xabc98389u, 0x8cb92ba7u);
        return vector(POSITION, row) + 0.1 + 0.8 * vec3f(steps >> vec3(8u)) * 0x1p-24f;
    }
    return vector(POSITION, row) + select(0.5, 0.0, block.spot == AS_GIVEN);
}

fn is_shown(row: u32) -> bool {
    return number(MASK, row, 1.0) != 0.0 && (block.hides_least == 0u || number(COLOR, row, 1.0) > block.range.x);
}

fn color(row: u32) -> vec4f {
    if block.paint == CHANNELS {
        return saturate(vec4(vector(COLOR, row), number(COLOR + 3u, row, 1.0)));
    }
    if block.paint == SCALE {
        let share = (number(COLOR, row, 0.0) - block.range.x) / max(block.range.y - block.range.x, 1e-30);
        let step = u32(saturate(share) * 255.0 + 0.5);
        return unpack4x8unorm(block.palette[step / 4u][step % 4u]);
    }
    return block.color;
}

// The width of a row's mark in pixels. None is too small to see.
fn width(row: u32, depth: f32) -> f32 {
    return max(abs(block.width * number(SIZE, row, 1.0)) / depth, 2.0);
}

// From the top left.
fn pixel_of(clip: vec4f) -> vec2f {
    return (clip.xy / clip.w * vec2(0.5, -0.5) + 0.5) * block.pixels;
}
