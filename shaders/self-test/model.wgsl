// Results are stored as bits, so that infinities and NaN are compared and are no fault.

struct Operands { plain: vec3f, wild: vec2u }
struct Basic { sum: vec2u, product: vec2u, quotient: vec2u, root: vec2u }
struct Tempting { fused: u32, factored: u32, chained: u32, cancelled: u32, by_three: u32, itself: vec3u }
struct Open { to_float: vec2u, to_integer: vec2u, rounded: vec3u, extremes: vec2u, order: vec3<bool>, integers: vec4u }
struct Maths { circular: vec3u, growth: vec3u }

const EDGES = array(
    0u, 0x80000000u, 1u, 0x007fffffu, 0x0fffffffu, 0x10000000u, 0x3f000000u, 0x3f7fffffu,
    0x3f800000u, 0xbfc00000u, 0x4b000001u, 0x4f000000u, 0x7f7fffffu, 0x7f800000u, 0xff800000u, 0xffc00001u,
);

fn draw(operands: ptr<function, Operands>) {
    operands.plain = 8.0 * vec3(rand(), rand(), rand()) - 4.0;
    // Every pair of edge cases, and then any bits at all.
    let edges = vec2(EDGES[index() % 16u], EDGES[index() / 16u % 16u]);
    operands.wild = select(vec2(rand_u32(), rand_u32()), edges, index() < 256u);
}

fn basic(operands: Operands, out: ptr<function, Basic>) {
    let a = vec2(operands.plain.x, bitcast<f32>(operands.wild.x));
    let b = vec2(operands.plain.y, bitcast<f32>(operands.wild.y));
    *out = Basic(bitcast<vec2u>(a + b), bitcast<vec2u>(a * b), bitcast<vec2u>(a / b), bitcast<vec2u>(sqrt(a)));
}

fn tempting(operands: Operands, out: ptr<function, Tempting>) {
    let v = operands.plain;
    let w = bitcast<f32>(operands.wild.x);
    out.fused = bitcast<u32>(v.x * v.y + v.z);
    out.factored = bitcast<u32>(v.x * v.y + v.x * 0.3);
    out.chained = bitcast<u32>(v.x * 0.3 * 0.7);
    out.cancelled = bitcast<u32>(v.x + 4096.0 - 4096.0);
    out.by_three = bitcast<u32>(v.x / 3.0);
    out.itself = bitcast<vec3u>(vec3(w - w, w * 0.0, w / w));
}

fn open(operands: Operands, out: ptr<function, Open>) {
    let bits = operands.wild;
    let w = bitcast<vec2f>(bits);
    out.to_float = bitcast<vec2u>(vec2(f32(bits.x), f32(i32(bits.x))));
    out.to_integer = vec2(u32(w.x), u32(i32(w.x)));
    out.rounded = bitcast<vec3u>(vec3(floor(w.x), round(w.x), round(floor(8.0 * operands.plain.x) * 0.5)));
    out.extremes = bitcast<vec2u>(vec2(min(w.x, w.y), max(w.x, w.y)));
    out.order = vec3((w.x < w.y), (w.x >= w.y), w.x != w.y);
    out.integers = vec4(bits.x << bits.y, bits.x / bits.y, u32(i32(bits.x) % i32(bits.y)), firstLeadingBit(bits.x));
}

fn maths(operands: Operands, out: ptr<function, Maths>) {
    let v = operands.plain;
    out.circular = bitcast<vec3u>(vec3(sin(v.x), cos(bitcast<f32>(operands.wild.x)), atan2(v.x, v.y)));
    out.growth = bitcast<vec3u>(vec3(exp(20.0 * v.x), log(v.y), pow(abs(v.x), v.z)));
}
