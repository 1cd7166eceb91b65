//! What a component is, whether Rust, a model or a running program has defined it.

use std::any::Any;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use myriad_kernel::ir::flush;
use myriad_kernel::{
    Code, Error, Layout, Program, Result, Scalar, Source, SourceFile, with_deep_stack,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::value::{Sink, Structs, Value};
use super::{Entity, commands};
use crate::model::components::{Metadata, Rules, Storage, WritePolicy};
use crate::model::values;

/// Data that an entity can have. A resource, an event and interned content are components too, and
/// one without fields is a tag. Derive it: `docs/rust.md` lists the options.
pub trait Component: Clone + Send + Sync + 'static {
    #[doc(hidden)]
    const IS_SPARSE: bool;
    /// An array with an item for each word.
    #[doc(hidden)]
    type Words<T>: AsRef<[T]> + AsMut<[T]>;

    #[doc(hidden)]
    fn info() -> &'static TypeInfo;

    #[doc(hidden)]
    fn words<T>(each: impl FnMut() -> T) -> Self::Words<T>;

    #[doc(hidden)]
    fn from_words(_next: &mut impl FnMut() -> u32) -> Self {
        unreachable!("a sparse component has no words")
    }

    #[doc(hidden)]
    fn to_words(&self, _sink: &mut impl Sink) {}

    /// Its name, layout, WGSL and metadata.
    fn definition() -> Result<Arc<Definition>> {
        Self::info().definition()
    }
}

/// What the derive keeps for each type.
#[doc(hidden)]
#[derive(Debug)]
pub struct TypeInfo {
    pub(crate) name: &'static str,
    define: fn() -> Result<Definition>,
    definition: OnceLock<Result<Arc<Definition>>>,
    /// Counts the types in use from 1, so that a world finds its own label with no hashing.
    /// Zero until it has been defined.
    number: AtomicUsize,
}

impl TypeInfo {
    pub const fn new(name: &'static str, define: fn() -> Result<Definition>) -> Self {
        Self { name, define, definition: OnceLock::new(), number: AtomicUsize::new(0) }
    }

    #[inline]
    pub(crate) fn number(&self) -> usize {
        self.number.load(Ordering::Relaxed)
    }

    pub(crate) fn definition(&self) -> Result<Arc<Definition>> {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        let define = || {
            self.number.store(NEXT.fetch_add(1, Ordering::Relaxed), Ordering::Relaxed);
            (self.define)().map(Arc::new)
        };
        self.definition.get_or_init(define).clone()
    }
}

/// The value of a sparse component. A checkpoint shares it until it changes.
pub(crate) type Object = Arc<dyn Any + Send + Sync>;

/// Turns a sparse component into the bytes that digests, comparisons and snapshots use, and back.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Codec {
    pub encode: fn(&Object) -> postcard::Result<Vec<u8>>,
    pub decode: fn(&[u8]) -> postcard::Result<Object>,
}

impl Codec {
    fn of<T: Any + Send + Sync + Serialize + DeserializeOwned>() -> Self {
        Self {
            encode: |object| {
                postcard::to_allocvec(object.downcast_ref::<T>().expect("a label has one type"))
            },
            decode: |bytes| Ok(Arc::new(super::restoring::decode::<T>(bytes)?)),
        }
    }
}

/// A component's name, layout and metadata.
#[derive(Clone, Debug)]
pub struct Definition {
    pub(crate) layout: Layout,
    pub(crate) structs: Structs,
    pub(crate) metadata: Metadata,
    pub(crate) rules: Rules,
    /// For a sparse component. One that has a layout is kept as a `Vec<u32>`.
    pub(crate) codec: Option<Codec>,
}

impl Definition {
    /// Defines a component at run time: the struct `name` that `wgsl` declares. If `wgsl` is
    /// empty, it is a tag.
    pub fn new(name: &str, wgsl: &str, metadata: Metadata) -> Result<Arc<Self>> {
        let mut structs = Structs::default();
        structs.0.extend((!wgsl.trim().is_empty()).then(|| (name.into(), format!("{wgsl}\n"))));
        Self::of_layout(layout_of(name, &structs)?, structs, metadata).map(Arc::new)
    }

    pub(crate) fn of_layout(layout: Layout, structs: Structs, metadata: Metadata) -> Result<Self> {
        let codec = (metadata.storage == Storage::Sparse).then(Codec::of::<Vec<u32>>);
        Ok(Self { rules: Rules::new(&layout, &metadata)?, layout, structs, metadata, codec })
    }

    #[doc(hidden)]
    pub fn hot<T: Value>(mut metadata: Metadata, default: Option<T>) -> Result<Self> {
        let mut structs = Structs::default();
        let layout = layout_of(&T::wgsl(&mut structs), &structs)?;
        let mut probe = Probe::default();
        default.unwrap_or_else(|| T::read(&mut || 0)).write(&mut probe);
        for (word, limit) in probe.limits {
            let field =
                layout.fields.iter().find(|field| field.word == word).expect("a code is a field");
            metadata.limit(&field.path, 0.0, f64::from(limit - 1));
        }
        metadata.default = values::table_of(&layout, &probe.words);
        Self::of_layout(layout, structs, metadata)
    }

    #[doc(hidden)]
    pub fn sparse<T: Any + Send + Sync + Serialize + DeserializeOwned>(
        name: &str,
        metadata: Metadata,
    ) -> Result<Self> {
        let (layout, metadata) = (
            layout_of(name, &Structs::default())?,
            Metadata { storage: Storage::Sparse, ..metadata },
        );
        Ok(Self {
            codec: Some(Codec::of::<T>()),
            ..Self::of_layout(layout, Structs::default(), metadata)?
        })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.layout.name
    }

    /// Its metadata.
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// The WGSL that declares it. It is empty for a tag, and for a component of a model's own.
    pub fn wgsl(&self) -> String {
        self.structs.0.values().map(String::as_str).collect()
    }

    /// The path of each scalar, such as `cell.x`.
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.layout.fields.iter().map(|field| field.path.as_str())
    }

    /// Gives a value the form that kernels count on, or says why it cannot be stored.
    pub(crate) fn admit(&self, words: &mut [u32], slots: u32) -> Result<()> {
        for field in &self.layout.fields {
            if field.scalar == Scalar::Entity {
                let id = Entity { slot: words[field.word], generation: words[field.word + 1] };
                if !id.is_among(slots) {
                    return Err(id.is_stale().prefixed(&format!(
                        "in `{}.{}`, ",
                        self.name(),
                        field.path
                    )));
                }
            }
            let word = &mut words[field.word];
            match field.scalar {
                Scalar::F32 if !f32::from_bits(*word).is_finite() => {
                    let message = format!(
                        "`{}.{}` would be {}",
                        self.name(),
                        field.path,
                        f32::from_bits(*word)
                    );
                    return Err(Error::new(Code::NonFinite, message)
                        .help("look for a division by zero, or an overflow"));
                }
                Scalar::F32 => *word = flush(*word),
                Scalar::Bool => *word = (*word != 0).into(),
                _ => {}
            }
        }
        let Some(range) =
            self.rules.ranges.iter().find(|range| !range.holds(words[range.field.word]))
        else {
            return Ok(());
        };
        let message = format!(
            "{}, and would be {}",
            range.describe(self.name()),
            range.field.scalar.show(&words[range.field.word..])
        );
        Err(Error::new(Code::InvalidValue, message).help("clamp the value, or widen its `range`"))
    }

    /// Whether only the ledger may give it, change it or take it away.
    pub(crate) fn is_owned(&self) -> bool {
        self.metadata.write == WritePolicy::Ledger
    }

    pub(crate) fn refuse_if_owned(&self) -> Result<()> {
        if !self.is_owned() {
            return Ok(());
        }
        Err(Error::new(Code::SystemAccess, format!("`{}` belongs to the ledger", self.name()))
            .help("commit a fact about the entity, and admit its receipt"))
    }

    /// Refuses a change after birth that its write policy forbids.
    pub(crate) fn check_write(&self, is_in_place: bool) -> Result<()> {
        self.refuse_if_owned()?;
        let (why, help) = match self.metadata.write {
            WritePolicy::Immutable => ("is immutable", "give it to an entity at birth"),
            WritePolicy::Command if is_in_place => {
                ("may be changed only by a command", "use `insert`, or the system's commands")
            }
            _ => return Ok(()),
        };
        Err(Error::new(Code::SystemAccess, format!("`{}` {why}", self.name())).help(help))
    }

    /// Whether the bits of two values differ.
    pub(crate) fn differ(&self, a: commands::Value, b: commands::Value) -> Result<bool> {
        match a.object.zip(b.object) {
            Some((a, b)) => Ok(!Arc::ptr_eq(a, b) && self.encode(a)? != self.encode(b)?),
            None => Ok(a.words != b.words),
        }
    }

    pub(crate) fn encode(&self, object: &Object) -> Result<Vec<u8>> {
        (self.codec.expect("it is sparse").encode)(object).map_err(|error| {
            Error::new(
                Code::InvalidValue,
                format!("a `{}` cannot be serialised: {error}", self.name()),
            )
            .help("give each of its lists and maps a known length")
        })
    }
}

/// Notes the words of a value, and which of them have a limit.
#[derive(Default)]
struct Probe {
    words: Vec<u32>,
    limits: Vec<(usize, u32)>,
}

impl Sink for Probe {
    fn word(&mut self, word: u32) {
        self.words.push(word);
    }

    fn code(&mut self, code: u32, limit: u32) {
        self.limits.push((self.words.len(), limit));
        self.words.push(code);
    }
}

/// The compiler lays a struct out, so that Rust and WGSL cannot disagree.
fn layout_of(name: &str, structs: &Structs) -> Result<Layout> {
    if !crate::model::is_identifier(name) {
        let error = Error::new(Code::Usage, format!("`{name}` cannot be the name of a component"));
        return Err(error.help("start with a letter, and use only letters, digits and `_`"));
    }
    if structs.0.is_empty() {
        return Ok(Layout { name: name.into(), fields: Vec::new() });
    }
    let file = SourceFile::new(
        format!("the WGSL of `{name}`"),
        &structs.0.values().map(String::as_str).collect::<String>(),
    );
    let program = with_deep_stack(|| Program::compile(Source::new(&[file])?))?;
    let missing = || {
        Error::new(Code::UnknownComponent, format!("the WGSL declares no struct `{name}`"))
            .suggest(name, program.struct_names())
    };
    program.layout(name).map(|(layout, _)| layout).ok_or_else(missing)
}
