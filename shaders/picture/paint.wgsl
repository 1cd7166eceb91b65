// Draws marks, cells and density. Each pass makes quads, as strips of four vertices.

fn corner(vertex: u32) -> vec2f {
    return vec2f(vec2(vertex & 1u, vertex >> 1u));
}

struct Mark {
    @builtin(position) clip: vec4f,
    // In pixels from its middle, with `x` along its heading.
    @location(0) @interpolate(linear) offset: vec2f,
    @location(1) @interpolate(flat) color: vec4f,
    @location(2) @interpolate(flat) radius: f32,
}

@vertex
fn place_mark(@builtin(vertex_index) vertex: u32, @builtin(instance_index) row: u32) -> Mark {
    let middle = block.matrix * vec4(position(row), 1.0);
    let radius = select(0.0, width(row, middle.w) / 2.0, is_shown(row));
    let ahead = block.matrix * vec4(vector(HEADING, row), 0.0);
    let turned = (ahead.xy * middle.w - middle.xy * ahead.w) * block.pixels;
    let along = select(vec2(1.0, 0.0), normalize(turned), block.is_arrow != 0u && dot(turned, turned) > 0.0);
    let offset = (2.0 * corner(vertex) - 1.0) * (radius + 0.5 * sign(radius));
    let shift = (offset.x * along + offset.y * vec2(-along.y, along.x)) * 2.0 / block.pixels;
    return Mark(middle + vec4(shift * middle.w, 0.0, 0.0), offset, color(row), radius);
}

@fragment
fn fill_mark(mark: Mark) -> @location(0) vec4f {
    var outside = length(mark.offset) - mark.radius;
    var light = 1.0;
    if block.is_arrow != 0u && mark.radius > 2.0 {
        let half = vec2(mark.offset.x, abs(mark.offset.y));
        let flank = dot(half - vec2(mark.radius, 0.0), vec2(0.33, 0.94));
        let notch = dot(half + vec2(0.5 * mark.radius, 0.0), vec2(-0.85, -0.53));
        outside = max(flank, notch);
    } else if block.is_solid != 0u {
        let lit = length(mark.offset / mark.radius - vec2(-0.35, 0.35));
        light = 1.1 - 0.38 * lit * lit;
    }
    let cover = saturate(0.5 - outside);
    // A faint rim would hide what is behind it.
    if cover <= 0.3 * f32(block.is_solid) {
        discard;
    }
    return vec4(mark.color.rgb * light, mark.color.a * cover);
}

struct Sheet {
    @builtin(position) clip: vec4f,
    @location(0) place: vec2f,
}

@vertex
fn place_cells(@builtin(vertex_index) vertex: u32) -> Sheet {
    let place = corner(vertex) * vec2f(block.lattice.xy);
    return Sheet(block.matrix * vec4(place, 0.0, 1.0), place);
}

// A pixel that covers several cells is the mean of up to 4 by 4 of them.
@fragment
fn fill_cells(sheet: Sheet) -> @location(0) vec4f {
    let covered = fwidth(sheet.place);
    let samples = u32(clamp(ceil(max(covered.x, covered.y) - 0.01), 1.0, 4.0));
    var sum = vec4f();
    for (var at = 0u; at < samples * samples; at++) {
        let within = (vec2f(vec2(at % samples, at / samples)) + 0.5) / f32(samples) - 0.5;
        let cell = min(vec2u(max(sheet.place + within * covered, vec2(0.0))), block.lattice.xy - 1u);
        let row = cell.y * block.lattice.x + cell.x - block.first_row;
        if row < block.rows && is_shown(row) {
            sum += vec4(color(row).rgb, 1.0);
        }
    }
    if sum.a == 0.0 {
        discard;
    }
    return sum / sum.a;
}

@vertex
fn place_density(@builtin(vertex_index) vertex: u32) -> @builtin(position) vec4f {
    return vec4(2.0 * corner(vertex) - 1.0, 0.0, 1.0);
}

// Here `words` are the counts. A pixel has the mean colour of its rows, is fainter where they are
// few, and turns white where they are far more than usual.
@fragment
fn fill_density(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let at = 4u * (u32(pixel.y) * u32(block.pixels.x) + u32(pixel.x));
    let count = f32(words[at]);
    let sums = vec3f(vec3(words[at + 1u], words[at + 2u], words[at + 3u]));
    let mean = select(sums / (255.0 * max(count, 1.0)), block.color.rgb, block.paint == PLAIN);
    let share = count / max(block.crowding, 0.7);
    let glare = saturate(log2(max(share, 4.0) / 4.0) / 8.0);
    return vec4(mix(mean, vec3(1.0), glare), saturate(1.3 * share / (share + 1.0)));
}
