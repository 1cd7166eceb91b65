// Operations of the kernel IR that WGSL cannot spell. Lowering replaces each call, so the bodies
// are there only for naga.
//
// Arithmetic in the library follows the model's profile, as a model's own code does. Bitcasts do
// not: they neither flush nor canonicalise NaN. A function that makes a float from bits must not
// let out a subnormal, a negative zero or anything else below 2^-95, and may show NaN's bits to nobody.

// The upper half of the 64-bit product.
fn intrinsic_mul_high(a: u32, b: u32) -> u32 { return 0u; }

// A product without the flush, where a range argument shows the flush to be idle.
fn intrinsic_raw_product(a: f32, b: f32) -> f32 { return 0.0; }

// The device's own estimates. Only the corrections in device.wgsl may use them.
fn intrinsic_raw_quotient(a: f32, b: f32) -> f32 { return 0.0; }
fn intrinsic_raw_root(a: f32) -> f32 { return 0.0; }

// The same float, in a way that a driver cannot see through. Only device.wgsl needs it.
fn intrinsic_hide(a: f32) -> f32 { return 0.0; }

// Rounds towards zero. The argument must be within the range of i32.
fn intrinsic_truncate(a: f32) -> i32 { return 0; }

fn intrinsic_flush(a: f32) -> f32 { return 0.0; }
fn intrinsic_is_nan(a: f32) -> bool { return false; }
fn intrinsic_not_finite(a: f32) -> bool { return false; }

// Promises that the argument is finite and needs no flush, whatever the inputs and on every path.
fn intrinsic_assume_normal(a: f32) -> f32 { return 0.0; }

// Says that the first argument is `unit_from_bits` of the second, and gives it back.
fn intrinsic_note_fraction(a: f32, bits: vec2u) -> f32 { return 0.0; }

// Each rejects the tick where its argument is true.
fn intrinsic_refuse_argument(refused: bool) {}
fn intrinsic_refuse_draw(refused: bool) {}
fn intrinsic_refuse_fixed(refused: bool) {}
