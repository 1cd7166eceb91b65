//! Builds one dispatch's WGSL together with its arguments, so that the two cannot disagree.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use myriad_shaders::engine;
use myriad_world::plan::WORLD_TABLE;

use crate::stage::{BAND_BINDING, CLOCK_BINDING, FIRST_SLAB_BINDING, LANES, MOST_BANDS, Stage};
use crate::storage::{Array, Clock, Layout, PoolField, PoolId, SCAN_BLOCK, WorldField};

/// A uniform's structs are aligned to this many words.
const STRUCT_WORDS: usize = 4;

/// A [`Stage`] under construction. Whatever growth changes goes into the arguments and not the
/// text, except which slabs an array lies in.
pub struct Shader<'l> {
    pub layout: &'l Layout,
    name: &'static str,
    /// The members of `args` that are structs or arrays: each declaration, and its words.
    records: Vec<(String, Vec<u32>)>,
    numbers: Vec<(String, u32)>,
    structs: BTreeMap<&'static str, String>,
    arrays: BTreeMap<String, Array>,
    atomic_arrays: BTreeSet<String>,
    code: String,
}

impl<'l> Shader<'l> {
    /// A shader with `common.wgsl`, which also needs the numbers `step` and `steps`.
    pub fn new(layout: &'l Layout, name: &'static str) -> Self {
        let mut shader = Self {
            layout,
            name,
            records: Vec::new(),
            numbers: Vec::new(),
            structs: BTreeMap::new(),
            arrays: BTreeMap::new(),
            atomic_arrays: BTreeSet::new(),
            code: String::new(),
        };
        shader
            .constant("LANES", LANES)
            .constant("SCAN_BLOCK", SCAN_BLOCK)
            .constant("WORLD_TABLE", WORLD_TABLE.0)
            .constant("WORLD_FIELDS", WorldField::COUNT)
            .enumeration(WorldField::NAMES)
            .enumeration(PoolField::NAMES)
            .number("worlds", layout.worlds)
            .number("pools", layout.pools.len() as u32)
            .array("books", Array::Books)
            .array("owners", Array::Owners)
            .code(engine::COMMON)
            .declare("Clock", Clock::MEMBERS)
            .declare("Pool", POOL_MEMBERS);
        shader
    }

    pub fn code(&mut self, code: impl AsRef<str>) -> &mut Self {
        self.code += code.as_ref();
        self.code.push('\n');
        self
    }

    pub fn constant(&mut self, name: &str, value: u32) -> &mut Self {
        self.code(format!("const {name} = {value}u;"))
    }

    pub fn switch(&mut self, name: &str, is_on: bool) -> &mut Self {
        self.code(format!("const {name} = {is_on};"))
    }

    /// Constants that count from zero.
    pub fn enumeration(&mut self, names: &[&str]) -> &mut Self {
        (0..).zip(names).fold(self, |shader, (value, name)| shader.constant(name, value))
    }

    /// `args.name`, a word.
    pub fn number(&mut self, name: impl Display, value: u32) -> &mut Self {
        let name = name.to_string();
        if self.numbers.iter().all(|(known, _)| *known != name) {
            self.numbers.push((name, value));
        }
        self
    }

    /// `args.name`, a `Pool`.
    pub fn pool(&mut self, name: &str, pool: impl Into<PoolId>) -> &mut Self {
        let pool = pool.into();
        self.pool_with(name, pool, self.layout.pool(pool).rows_per_thread)
    }

    /// The same, for a pass whose threads take fewer rows than they might.
    pub fn pool_with(&mut self, name: &str, pool: PoolId, rows_per_thread: u32) -> &mut Self {
        let (chunks, first_chunk) = (self.layout.pool(pool), self.layout.first_chunk(pool));
        let [chunk_shift, thread_shift] = [chunks.rows, rows_per_thread].map(u32::ilog2);
        let mut words = vec![pool.0, first_chunk, chunk_shift, thread_shift, chunks.capacity()];
        words.resize(words.len().next_multiple_of(STRUCT_WORDS), 0);
        self.records.push((format!("{name}: Pool"), words));
        self
    }

    /// `args.name`, an array of structs of words, and `args.name_length`.
    pub fn list<const N: usize>(
        &mut self,
        name: &str,
        (kind, members): (&'static str, [&str; N]),
        items: &[[u32; N]],
    ) -> &mut Self {
        // Rounding the length up lets more lists share a pipeline.
        let (length, stride) =
            (items.len().next_power_of_two().max(4), N.next_multiple_of(STRUCT_WORDS));
        let mut words = vec![0; length * stride];
        for (item, words) in items.iter().zip(words.chunks_mut(stride)) {
            words[..N].copy_from_slice(item);
        }
        self.records.push((format!("{name}: array<{kind}, {length}>"), words));
        self.declare(kind, members).number(format!("{name}_length"), items.len() as u32)
    }

    fn declare<const N: usize>(&mut self, kind: &'static str, members: [&str; N]) -> &mut Self {
        let padding = (N..N.next_multiple_of(STRUCT_WORDS)).map(|at| format!("padding_{at}"));
        let members = members.map(str::to_owned).into_iter().chain(padding);
        self.structs.insert(kind, members.map(|member| format!("{member}: u32, ")).collect());
        self
    }

    /// The functions `name(i)` and `set_name(i, word)`.
    pub fn array(&mut self, name: impl Display, array: Array) -> &mut Self {
        self.arrays.insert(name.to_string(), array);
        self
    }

    /// Those, and `add_name`, `max_name`, `or_name` and `claim_name`, which writes only over a zero. Each
    /// takes the same arguments as `set_name`, and gives the word that was there.
    pub fn atomic_array(&mut self, name: impl Display, array: Array) -> &mut Self {
        self.atomic_arrays.insert(name.to_string());
        self.array(name, array)
    }

    /// An expression for one of a world's constants.
    pub fn world_constant(&mut self, number: u32, world: &str) -> String {
        self.array("constants", Array::Constants);
        format!("constants({number}u * args.worlds + {world})")
    }

    /// The stage that runs at least this many threads.
    pub fn stage(&mut self, threads: impl Into<u64>) -> Stage {
        let groups = threads.into().div_ceil(LANES.into());
        let across = groups.div_ceil(MOST_BANDS.into()).max(1);
        let (across, down) = (across as u32, groups.div_ceil(across));
        self.number("groups_across", across);
        let slabs = self.write_accessors();

        let mut source = String::new();
        for (kind, members) in &self.structs {
            source += &format!("struct {kind} {{ {members}}}\n");
        }
        source += "struct Args {\n";
        source.extend(self.records.iter().map(|(member, _)| format!("    {member},\n")));
        source.extend(self.numbers.iter().map(|(name, _)| format!("    {name}: u32,\n")));
        source += &format!(
            "}}\n\
             @group(0) @binding(0) var<uniform> args: Args;\n\
             @group(0) @binding({CLOCK_BINDING}) var<uniform> clock: Clock;\n\
             @group(0) @binding({BAND_BINDING}) var<uniform> first_band: vec4u;\n"
        );
        source += &self.code;

        let records = self.records.iter().flat_map(|(_, words)| words);
        let arguments =
            records.chain(self.numbers.iter().map(|(_, value)| value)).copied().collect();
        let groups = [across, down as u32, 1];
        Stage { name: self.name, source, arguments, slabs, groups, has_loops: false }
    }

    /// Binds the slabs that the arrays lie in, and only those. WGSL has no plain access to an atomic
    /// word, so one atomic array makes its whole slab atomic in this shader.
    fn write_accessors(&mut self) -> Vec<usize> {
        let (layout, arrays) = (self.layout, std::mem::take(&mut self.arrays));
        let atomic_slabs: BTreeSet<usize> =
            self.atomic_arrays.iter().flat_map(|name| layout.slabs_of(arrays[name])).collect();
        let mut bindings: Vec<usize> = Vec::new();
        for (name, array) in arrays {
            let mut slabs = Vec::new();
            for slab in layout.slabs_of(array) {
                let is_atomic = atomic_slabs.contains(&slab);
                if !bindings.contains(&slab) {
                    self.code(declare_slab(bindings.len(), is_atomic));
                    bindings.push(slab);
                }
                let number = bindings.iter().take_while(|bound| **bound != slab).count();
                slabs.push(BoundSlab { number, is_atomic });
            }
            self.number(format!("{name}_offset"), layout.home(array).offset as u32);
            let accessors =
                Accessors { name: &name, slabs, shift: layout.sizing.slab_words.ilog2() };
            self.code(accessors.plain());
            if self.atomic_arrays.contains(&name) {
                self.code(accessors.atomic());
            }
        }
        bindings
    }
}

const POOL_MEMBERS: [&str; 5] = ["index", "first_chunk", "chunk_shift", "thread_shift", "capacity"];

fn declare_slab(number: usize, is_atomic: bool) -> String {
    let binding = FIRST_SLAB_BINDING as usize + number;
    let word = if is_atomic { "atomic<u32>" } else { "u32" };
    format!("@group(0) @binding({binding}) var<storage, read_write> slab{number}: array<{word}>;")
}

struct BoundSlab {
    number: usize,
    is_atomic: bool,
}

/// Writes the functions through which a shader reaches one array.
struct Accessors<'n> {
    name: &'n str,
    slabs: Vec<BoundSlab>,
    /// The logarithm of a slab's words.
    shift: u32,
}

impl Accessors<'_> {
    fn plain(&self) -> String {
        let name = self.name;
        let load = self.find(|word, is_atomic| match is_atomic {
            true => format!("found = atomicLoad(&{word});"),
            false => format!("found = {word};"),
        });
        let store = self.find(|word, is_atomic| match is_atomic {
            true => format!("atomicStore(&{word}, word);"),
            false => format!("{word} = word;"),
        });
        format!(
            "fn {name}(i: u32) -> u32 {{ var found: u32; {load} return found; }}\n\
             fn set_{name}(i: u32, word: u32) {{ {store} }}"
        )
    }

    fn atomic(&self) -> String {
        let name = self.name;
        let [add, max, or] = ["atomicAdd", "atomicMax", "atomicOr"]
            .map(|atomic| self.find(|word, _| format!("found = {atomic}(&{word}, word);")));
        // The exchange is weak: it may fail although it found a zero.
        let claim = self.find(|word, _| {
            format!(
                "loop {{ let swap = atomicCompareExchangeWeak(&{word}, 0u, word); \
                 found = swap.old_value; if swap.exchanged || found != 0u {{ break; }} }}"
            )
        });
        let function = |(verb, body)| {
            format!(
                "fn {verb}_{name}(i: u32, word: u32) -> u32 {{ var found: u32; {body} return found; }}\n"
            )
        };
        [("add", add), ("max", max), ("or", or), ("claim", claim)].map(function).concat()
    }

    /// Applies `statement` to word `i`, in whichever slab holds it.
    fn find(&self, statement: impl Fn(&str, bool) -> String) -> String {
        let Self { name, slabs, shift } = self;
        let position = format!("(args.{name}_offset + i)");
        let within = |slab: &BoundSlab, index: &str| {
            statement(&format!("slab{}[{index}]", slab.number), slab.is_atomic)
        };
        if let [only] = &slabs[..] {
            return within(only, &position);
        }
        let case = |(at, slab)| {
            let selector = if at == 0 { "default".to_owned() } else { format!("case {at}u") };
            format!(
                "{selector}: {{ {} }} ",
                within(slab, &format!("{position} & {}u", (1u64 << shift) - 1))
            )
        };
        format!(
            "switch {position} >> {shift}u {{ {}}}",
            slabs.iter().enumerate().map(case).collect::<String>()
        )
    }
}
