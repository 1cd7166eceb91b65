//! The types that a hot component's fields can have.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use bytemuck::Pod;

use super::Entity;

/// A type that is so many words, each in a column of its own. Derive it.
pub trait Value: Copy + Send + Sync + 'static {
    /// How many words.
    const WORDS: usize;
    /// Its columns in some rows: a slice for each scalar, laid out like the type itself.
    type Columns<M: Access>;

    /// Its type in WGSL, once all that that needs is declared in `structs`.
    fn wgsl(structs: &mut Structs) -> String;

    /// The value of the next words.
    fn read(next: &mut impl FnMut() -> u32) -> Self;

    /// Gives its words, in order.
    fn write(&self, sink: &mut impl Sink);

    /// Its columns, from those of its words in order.
    fn columns<M: Access>(source: &mut impl FnMut() -> M::Slice<u32>) -> Self::Columns<M>;
}

/// Takes the words of a [`Value`].
pub trait Sink {
    /// Takes a word of any type.
    fn word(&mut self, word: u32);

    /// Takes an integer, or a `bool` as 0 or 1.
    #[inline]
    fn integer(&mut self, integer: u32) {
        self.word(integer);
    }

    /// Takes a float.
    #[inline]
    fn float(&mut self, float: f32) {
        self.word(float.to_bits());
    }

    /// Takes an id.
    #[inline]
    fn entity(&mut self, entity: Entity) {
        self.word(entity.slot);
        self.word(entity.generation);
    }

    /// Takes a word that is always below `limit`.
    #[inline]
    fn code(&mut self, code: u32, _limit: u32) {
        self.integer(code);
    }
}

impl<F: FnMut(u32)> Sink for F {
    #[inline]
    fn word(&mut self, word: u32) {
        self(word);
    }
}

/// Whether columns are lent to read ([`Shared`]) or to write ([`Unique`]).
pub trait Access {
    /// One column.
    type Slice<T: 'static>;

    /// A column of words as one of another scalar.
    fn cast<T: Pod>(words: Self::Slice<u32>) -> Self::Slice<T>;
}

/// Columns to read.
pub struct Shared<'a>(PhantomData<&'a ()>);

/// Columns to write.
pub struct Unique<'a>(PhantomData<&'a ()>);

impl<'a> Access for Shared<'a> {
    type Slice<T: 'static> = &'a [T];

    #[inline]
    fn cast<T: Pod>(words: &'a [u32]) -> &'a [T] {
        bytemuck::cast_slice(words)
    }
}

impl<'a> Access for Unique<'a> {
    type Slice<T: 'static> = &'a mut [T];

    #[inline]
    fn cast<T: Pod>(words: &'a mut [u32]) -> &'a mut [T] {
        bytemuck::cast_slice_mut(words)
    }
}

/// The WGSL declarations that some types need, by name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Structs(pub(crate) BTreeMap<String, String>);

impl Structs {
    /// Declares a struct from the name and the type of each field, and returns its name. One
    /// with no fields is a tag, and WGSL has no declaration for that.
    pub fn declare(&mut self, name: &str, fields: &[(&str, String)]) -> String {
        let fields: Vec<_> =
            fields.iter().map(|(name, ty)| format!("{}: {ty}", Self::field_name(name))).collect();
        if !fields.is_empty() {
            self.add(name, format!("struct {name} {{ {} }}\n", fields.join(", ")));
        }
        name.into()
    }

    /// Declares an enum as a `u32` with a constant for each variant, and returns its name.
    pub fn enumerate(&mut self, name: &str, variants: &[&str]) -> String {
        let constants = variants
            .iter()
            .enumerate()
            .map(|(code, variant)| format!("const {name}_{variant} = {code}u;\n"));
        self.add(name, format!("alias {name} = u32;\n{}", constants.collect::<String>()));
        name.into()
    }

    /// What WGSL calls a field: its name in Rust, with `_` after a word that WGSL reserves.
    pub fn field_name(name: &str) -> String {
        if myriad_kernel::is_reserved(name) { format!("{name}_") } else { name.into() }
    }

    /// Two different declarations of one name are both kept, and the compiler refuses them.
    pub(crate) fn add(&mut self, name: &str, text: String) {
        let own = self.0.entry(name.into()).or_default();
        if !own.contains(&text) {
            own.push_str(&text);
        }
    }
}

macro_rules! scalars {
    ($($ty:ident in $column:ident: |$word:ident| $read:expr, |$own:ident, $sink:ident| $write:expr;)*) => {$(
        impl Value for $ty {
            const WORDS: usize = 1;
            type Columns<M: Access> = M::Slice<$column>;

            fn wgsl(_: &mut Structs) -> String {
                stringify!($ty).into()
            }

            #[inline]
            fn read(next: &mut impl FnMut() -> u32) -> Self {
                let $word = next();
                $read
            }

            #[inline]
            fn write(&self, $sink: &mut impl Sink) {
                let $own = *self;
                $write;
            }

            #[inline]
            fn columns<M: Access>(source: &mut impl FnMut() -> M::Slice<u32>) -> Self::Columns<M> {
                M::cast::<$column>(source())
            }
        }
    )*};
}

scalars! {
    u32 in u32: |word| word, |own, sink| sink.integer(own);
    i32 in i32: |word| word as i32, |own, sink| sink.integer(own as u32);
    f32 in f32: |word| f32::from_bits(word), |own, sink| sink.float(own);
    bool in u32: |word| word != 0, |own, sink| sink.integer(own.into());
}

impl<T: Value, const N: usize> Value for [T; N] {
    const WORDS: usize = N * T::WORDS;
    type Columns<M: Access> = [T::Columns<M>; N];

    fn wgsl(structs: &mut Structs) -> String {
        format!("array<{}, {N}>", T::wgsl(structs))
    }

    #[inline]
    fn read(next: &mut impl FnMut() -> u32) -> Self {
        std::array::from_fn(|_| T::read(next))
    }

    #[inline]
    fn write(&self, sink: &mut impl Sink) {
        self.iter().for_each(|item| item.write(sink));
    }

    #[inline]
    fn columns<M: Access>(source: &mut impl FnMut() -> M::Slice<u32>) -> Self::Columns<M> {
        std::array::from_fn(|_| T::columns::<M>(source))
    }
}

impl Value for Entity {
    const WORDS: usize = 2;
    /// The slots, and the generations.
    type Columns<M: Access> = [M::Slice<u32>; 2];

    fn wgsl(_: &mut Structs) -> String {
        "Entity".into()
    }

    #[inline]
    fn read(next: &mut impl FnMut() -> u32) -> Self {
        Self { slot: next(), generation: next() }
    }

    #[inline]
    fn write(&self, sink: &mut impl Sink) {
        sink.entity(*self);
    }

    #[inline]
    fn columns<M: Access>(source: &mut impl FnMut() -> M::Slice<u32>) -> Self::Columns<M> {
        [source(), source()]
    }
}

/// A number with 32 whole and 32 fractional bits, as `Fixed` is in WGSL.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fixed {
    /// The number times 2^32.
    pub bits: i64,
}

impl Fixed {
    /// The nearest to `value`, if that is in range.
    pub fn from_f64(value: f64) -> Option<Self> {
        myriad_kernel::Scalar::fixed_words(value).map(Self::from_halves)
    }

    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        self.bits as f64 / 2f64.powi(32)
    }

    fn from_halves([low, high]: [u32; 2]) -> Self {
        Self { bits: i64::from(high) << 32 | i64::from(low) }
    }
}

/// Types that are stored as an array of something simpler, and whose columns are that array's.
macro_rules! arrays {
    ($($ty:ty as $array:ty, $wgsl:literal: $from:expr, $to:expr;)*) => {$(
        impl Value for $ty {
            const WORDS: usize = <$array>::WORDS;
            type Columns<M: Access> = <$array as Value>::Columns<M>;

            fn wgsl(_: &mut Structs) -> String {
                $wgsl.into()
            }

            #[inline]
            fn read(next: &mut impl FnMut() -> u32) -> Self {
                let from: fn($array) -> Self = $from;
                from(Value::read(next))
            }

            #[inline]
            fn write(&self, sink: &mut impl Sink) {
                let to: fn(Self) -> $array = $to;
                to(*self).write(sink);
            }

            #[inline]
            fn columns<M: Access>(source: &mut impl FnMut() -> M::Slice<u32>) -> Self::Columns<M> {
                <$array>::columns::<M>(source)
            }
        }
    )*};
}

arrays! {
    Fixed as [u32; 2], "Fixed": Fixed::from_halves, |number| [number.bits as u32, (number.bits >> 32) as u32];
    glam::Vec2 as [f32; 2], "vec2f": Into::into, Into::into;
    glam::Vec3 as [f32; 3], "vec3f": Into::into, Into::into;
    glam::Vec3A as [f32; 3], "vec3f": Into::into, Into::into;
    glam::Vec4 as [f32; 4], "vec4f": Into::into, Into::into;
    glam::Quat as [f32; 4], "vec4f": glam::Quat::from_array, Into::into;
    glam::IVec2 as [i32; 2], "vec2i": Into::into, Into::into;
    glam::IVec3 as [i32; 3], "vec3i": Into::into, Into::into;
    glam::IVec4 as [i32; 4], "vec4i": Into::into, Into::into;
    glam::UVec2 as [u32; 2], "vec2u": Into::into, Into::into;
    glam::UVec3 as [u32; 3], "vec3u": Into::into, Into::into;
    glam::UVec4 as [u32; 4], "vec4u": Into::into, Into::into;
    glam::Mat2 as [[f32; 2]; 2], "mat2x2f": |all| glam::Mat2::from_cols_array_2d(&all), |own| own.to_cols_array_2d();
    glam::Mat3 as [[f32; 3]; 3], "mat3x3f": |all| glam::Mat3::from_cols_array_2d(&all), |own| own.to_cols_array_2d();
    glam::Mat4 as [[f32; 4]; 4], "mat4x4f": |all| glam::Mat4::from_cols_array_2d(&all), |own| own.to_cols_array_2d();
}
