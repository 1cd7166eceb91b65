//! Says where two snapshots differ. Worlds are matched by position, tables and fields by name, and
//! entities by id, so that one death does not make every later row differ.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;
use myriad_kernel::{Field, Result, Scalar, SourceFile};
use serde::Serialize;

use super::{SavedTable, SavedWorld, Snapshot, saved_tables, tables_of};
use crate::compiled::Model;
use crate::model::tolerances::ulps_between;
use crate::plan::{GENERATION_COLUMN, SLOT_COLUMN};

const ABSENT: &str = "absent";

/// One respect in which two snapshots differ, over all their worlds.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Divergence {
    /// Such as `Sheep: Energy.value`, or `the tick`.
    pub what: String,
    /// How many rows, or else worlds, differ in it.
    pub count: u64,
    /// The seed of the first world that differs, in the first snapshot.
    pub seed: Option<u64>,
    /// The first entity or cell that differs.
    pub place: Option<String>,
    /// What each snapshot has there.
    pub values: [String; 2],
    /// How many floats apart those are, if they are floats.
    pub ulps: Option<u64>,
}

impl Snapshot<'_> {
    /// All the respects in which `other` differs. The names of the model's files do not count.
    pub fn diff(&self, other: &Snapshot) -> Result<Vec<Divergence>> {
        let sides = [self, other];
        sides.iter().try_for_each(|side| side.check_shape())?;
        // Only the model knows the shape of its grids. Without it, cells go by their rows.
        let model = self.model().ok().filter(|model| tables_of(model) == self.tables);
        let mut differ = Differ { sides, model, seed: None, found: IndexMap::new() };
        differ.outlines();
        let tables = differ.common_tables();
        for (a, b) in self.worlds.iter().zip(&other.worlds) {
            differ.worlds([a, b], &tables);
        }
        Ok(differ.found.into_values().collect())
    }
}

struct Differ<'a> {
    sides: [&'a Snapshot<'a>; 2],
    model: Option<Model>,
    /// That of the world which is being compared.
    seed: Option<u64>,
    found: IndexMap<String, Divergence>,
}

/// A table that both have, with the fields that both have, as each has them.
struct Common<'a> {
    at: [usize; 2],
    fields: Vec<[&'a Field; 2]>,
}

impl<'a> Differ<'a> {
    fn note(
        &mut self,
        what: String,
        count: usize,
        place: Option<String>,
        values: [String; 2],
    ) -> &mut Divergence {
        let first =
            Divergence { what: what.clone(), count: 0, seed: self.seed, place, values, ulps: None };
        let noted = self.found.entry(what).or_insert(first);
        noted.count += count as u64;
        noted
    }

    fn compare<T: PartialEq + ToString>(&mut self, what: &str, [a, b]: [T; 2]) {
        if a != b {
            self.note(what.into(), 1, None, [a.to_string(), b.to_string()]);
        }
    }

    /// Compares things that go by name, and that either may lack.
    fn compare_named(&mut self, sort: &str, lists: [Vec<(&str, String)>; 2]) {
        let lists = lists.map(IndexMap::<&str, String>::from_iter);
        for name in BTreeSet::from_iter(lists.iter().flat_map(IndexMap::keys)) {
            let values = lists.each_ref().map(|list| list.get(name).map_or(ABSENT, String::as_str));
            self.compare(&format!("{sort} `{name}`"), values);
        }
    }

    fn outlines(&mut self) {
        let sides = self.sides;
        self.compare("the tick", sides.map(|side| side.tick));
        self.compare("the number of worlds", sides.map(|side| side.worlds.len()));
        self.compare("the profile", sides.map(|side| format!("{:?}", side.profile).to_lowercase()));
        self.texts("the manifest", sides.map(|side| side.manifests().collect()));
        self.texts("the WGSL", sides.map(|side| side.files.code.iter().collect()));
        let versions = |side: &'a Snapshot| {
            side.components.iter().map(|(name, own)| (&**name, own.version.to_string())).collect()
        };
        self.compare_named("the version of", sides.map(versions));
        self.compare("the number of migrations", sides.map(|side| side.migrations.len()));
        let sections = |side: &'a Snapshot| {
            side.sections.iter().map(|(name, bytes)| (&**name, fingerprint(bytes))).collect()
        };
        self.compare_named("the section", sides.map(sections));
    }

    fn texts(&mut self, what: &str, files: [Vec<&SourceFile>; 2]) {
        let lines = |files: Vec<&'_ SourceFile>| -> Vec<String> {
            files.iter().flat_map(|file| file.text().lines()).map(Into::into).collect()
        };
        let [a, b] = files.map(lines);
        if let Some(line) = (0..a.len().max(b.len())).find(|line| a.get(*line) != b.get(*line)) {
            let values = [a, b]
                .map(|all| all.get(line).map_or(ABSENT.into(), |own| format!("`{}`", own.trim())));
            self.note(what.into(), 1, Some(format!("line {}", line + 1)), values);
        }
    }

    fn common_tables(&mut self) -> Vec<Common<'a>> {
        let tables = self.sides.map(|side| &side.tables);
        let sorts = |tables: &'a Vec<SavedTable>| {
            let sort = |table: &SavedTable| if table.holds_entities { "a kind" } else { "a table" };
            tables.iter().map(|table| (&*table.layout.name, sort(table).into())).collect()
        };
        self.compare_named("the table", tables.map(sorts));
        let mut common = Vec::new();
        for (at, own) in tables[0].iter().enumerate() {
            let Some(other) = self.sides[1].table_like(at, own) else { continue };
            let both = [own, &tables[1][other]];
            let types = |table: &'a SavedTable| {
                table
                    .layout
                    .fields
                    .iter()
                    .map(|own| (&*own.path, own.scalar.name().into()))
                    .collect()
            };
            self.compare_named(&format!("{}: the type of", own.layout.name), both.map(types));
            let pair = |own: &'a Field| {
                Some([own, both[1].field(&own.path).filter(|other| other.scalar == own.scalar)?])
            };
            common.push(Common {
                at: [at, other],
                fields: own.layout.fields.iter().filter_map(pair).collect(),
            });
        }
        common
    }

    fn worlds(&mut self, worlds: [&'a SavedWorld; 2], tables: &[Common]) {
        let [a, b] = worlds;
        self.seed = Some(a.start.seed);
        self.compare("the seed", worlds.map(|world| world.start.seed));
        if a.start.parameters != b.start.parameters {
            let entries = worlds.map(|world| world.start.parameters.entries().collect());
            self.compare_named("the parameter", entries);
            let inputs = |world: &'a SavedWorld| {
                let files = world.start.parameters.files().known().iter();
                files
                    .map(|file| (&*file.name, format!("values of hash {:.16}", file.values)))
                    .collect()
            };
            self.compare_named("the input", worlds.map(inputs));
        }
        self.compare("the digest", worlds.map(|world| world.digest));
        tables.iter().for_each(|table| self.rows(worlds, table));
        self.compare("the slots ever taken", worlds.map(|world| world.state.books.slots));
        if a.state.free != b.state.free {
            let free = |world: &SavedWorld| fingerprint(bytemuck::cast_slice(&world.state.free));
            self.compare("the free ids", worlds.map(free));
        }
    }

    fn rows(&mut self, worlds: [&SavedWorld; 2], Common { at, fields }: &Common) {
        let name = &self.sides[0].tables[at[0]].layout.name;
        let columns = [0, 1].map(|side| &worlds[side].state.tables[at[side]]);
        let rows = [0, 1].map(|side| worlds[side].state.books.rows[at[side]] as usize);
        self.compare(&format!("{name}: the number of rows"), rows);
        let pairs =
            match ids(self.sides[0], worlds[0], at[0]).zip(ids(self.sides[1], worlds[1], at[1])) {
                Some((a, b)) if a != b => self.pair_entities(name, [a, b]),
                _ => (0..rows[0].min(rows[1])).map(|row| [row; 2]).collect(),
            };
        for field in fields {
            let words = |rows: &[usize; 2], side: usize| {
                let (own, row) = (&columns[side][field[side].word..], rows[side]);
                [own[0][row], own[field[side].scalar.words() - 1][row]]
            };
            let mut unlike = pairs.iter().filter(|rows| words(rows, 0) != words(rows, 1));
            let Some(first) = unlike.next() else { continue };
            let ([a, b], Field { path, scalar, .. }) =
                ([0, 1].map(|side| words(first, side)), field[0]);
            let (what, count) = (format!("{name}: {path}"), 1 + unlike.count());
            let place = self.describe(worlds[0], at[0], first[0]);
            let noted = self.note(what, count, place, [a, b].map(|words| scalar.show(&words)));
            if *scalar == Scalar::F32 && noted.count == count as u64 {
                noted.ulps = Some(ulps_between(f32::from_bits(a[0]), f32::from_bits(b[0])));
            }
        }
    }

    /// The rows on each side of the entities that both have. Notes the others.
    fn pair_entities(&mut self, name: &str, ids: [Vec<[u32; 2]>; 2]) -> Vec<[usize; 2]> {
        let rows = ids.each_ref().map(|ids| HashMap::<_, _>::from_iter(ids.iter().zip(0..)));
        let shown = |id: &[u32; 2]| Some(format!("{name} {}", Scalar::Entity.show(id)));
        for (side, which) in ["first", "second"].into_iter().enumerate() {
            let mut lone = ids[side].iter().filter(|id| !rows[1 - side].contains_key(id));
            if let Some(first) = lone.next() {
                let values = [0, 1].map(|own| if own == side { "alive" } else { ABSENT }.into());
                self.note(
                    format!("{name}: only in the {which}"),
                    1 + lone.count(),
                    shown(first),
                    values,
                );
            }
        }
        let paired = ids[0].iter().zip(0..).filter_map(|(id, row)| Some([row, *rows[1].get(id)?]));
        let pairs: Vec<[usize; 2]> = paired.collect();
        let mut moved = pairs.iter().filter(|[a, b]| a != b);
        if let Some(first) = moved.next() {
            let (place, values) = (shown(&ids[0][first[0]]), first.map(|row| row.to_string()));
            self.note(format!("{name}: the row"), 1 + moved.count(), place, values);
        }
        pairs
    }

    fn describe(&self, world: &SavedWorld, table: usize, row: usize) -> Option<String> {
        let columns = &world.state.tables[table];
        let id = [0, 1].map(|word| columns.get(word).map_or(0, |column| column[row]));
        let model =
            self.model.as_ref().filter(|model| model.check(&world.start.parameters).is_ok());
        (table > 0).then(|| {
            match model.zip(model.and_then(|own| saved_tables(own.plan(false)).nth(table))) {
                Some((model, table)) => model.describe_row(&world.start, table, row as u32, id),
                None => format!("row {row}"),
            }
        })
    }
}

fn ids(snapshot: &Snapshot, world: &SavedWorld, table: usize) -> Option<Vec<[u32; 2]>> {
    let columns =
        Some(&world.state.tables[table]).filter(|_| snapshot.tables[table].holds_entities)?;
    let (slots, generations) =
        (columns.get(SLOT_COLUMN.index())?, columns.get(GENERATION_COLUMN.index())?);
    Some(
        slots
            .iter()
            .zip(generations.iter())
            .map(|(slot, generation)| [*slot, *generation])
            .collect(),
    )
}

fn fingerprint(bytes: &[u8]) -> String {
    format!("{} bytes, hash {}", bytes.len(), &blake3::hash(bytes).to_hex()[..16])
}
