//! The part of a snapshot that says what the rest is, as TOML.

use std::collections::BTreeMap;

use myriad_kernel::ir::Profile;
use myriad_kernel::{Field, Layout, Result, Scalar, SourceFile};
use serde::{Deserialize, Serialize};

use super::{Migrated, SavedComponent, SavedTable, Snapshot, damaged};
use crate::MOST_WORLDS;
use crate::model::ModelFiles;
use crate::model::inputs::{Files, InputFile};

/// The path and the type of each scalar, in the order of the columns.
type Fields = Vec<(String, String)>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Header {
    name: String,
    tick: u32,
    pub worlds: usize,
    strict: bool,
    parameters: Struct,
    /// What the inputs read, for so many worlds in a row.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    inputs: Vec<(usize, Vec<InputFile>)>,
    components: BTreeMap<String, Component>,
    tables: Vec<Table>,
    migrations: Vec<Migrated>,
    pub sections: Vec<String>,
    manifests: Vec<Text>,
    code: Vec<Text>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Struct {
    name: String,
    fields: Fields,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Component {
    version: u32,
    fields: Fields,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    name: String,
    entities: bool,
    fields: Fields,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Text {
    name: String,
    text: String,
}

impl Header {
    pub fn of(snapshot: &Snapshot) -> Self {
        let text = |file: &SourceFile| Text { name: file.name().into(), text: file.text().into() };
        let component = |(name, saved): (&String, &SavedComponent)| {
            (name.clone(), Component { version: saved.version, fields: fields(&saved.layout) })
        };
        let table = |saved: &SavedTable| Table {
            name: saved.layout.name.clone(),
            entities: saved.holds_entities,
            fields: fields(&saved.layout),
        };
        let parameters = snapshot.worlds[0].start.parameters.layout();
        let ModelFiles { name, code, .. } = &snapshot.files;
        let alike = snapshot
            .worlds
            .chunk_by(|a, b| a.start.parameters.files() == b.start.parameters.files());
        let inputs = alike.map(|own| (own.len(), own[0].start.parameters.files().known().to_vec()));
        Self {
            inputs: inputs.filter(|(_, files)| !files.is_empty()).collect(),
            name: name.clone(),
            tick: snapshot.tick,
            worlds: snapshot.worlds.len(),
            strict: snapshot.profile == Profile::Strict,
            parameters: Struct { name: parameters.name.clone(), fields: fields(parameters) },
            components: snapshot.components.iter().map(component).collect(),
            tables: snapshot.tables.iter().map(table).collect(),
            migrations: snapshot.migrations.clone(),
            sections: snapshot.sections.keys().cloned().collect(),
            manifests: snapshot.manifests().map(text).collect(),
            code: code.iter().map(text).collect(),
        }
    }

    /// The inputs of each world in turn.
    pub fn inputs(&self) -> impl Iterator<Item = Files> {
        let each = |(worlds, files): &(usize, Vec<InputFile>)| {
            std::iter::repeat_n(Files::saved(files.clone()), *worlds)
        };
        self.inputs.iter().flat_map(each).chain(std::iter::repeat(Files::default()))
    }

    /// A snapshot that as yet has no worlds or sections, and the layout of its parameters.
    pub fn outline(&self) -> Result<(Snapshot<'static>, Layout)> {
        if !(1..=MOST_WORLDS).contains(&self.worlds) {
            return Err(damaged(format!("it claims {} worlds", self.worlds)));
        }
        let file = |text: &Text| SourceFile::new(&text.name, &text.text);
        let [manifest, parts @ ..] = &self.manifests[..] else {
            return Err(damaged("it has no manifest"));
        };
        let component = |(name, Component { version, fields }): (&String, &Component)| {
            Ok((name.clone(), SavedComponent { version: *version, layout: layout(name, fields)? }))
        };
        let table = |Table { name, entities, fields }: &Table| {
            Ok(SavedTable { layout: layout(name, fields)?, holds_entities: *entities })
        };
        let snapshot = Snapshot {
            files: ModelFiles {
                name: self.name.clone(),
                manifest: file(manifest),
                parts: parts.iter().map(file).collect(),
                code: self.code.iter().map(file).collect(),
            },
            profile: if self.strict { Profile::Strict } else { Profile::Native },
            components: self.components.iter().map(component).collect::<Result<_>>()?,
            tables: self.tables.iter().map(table).collect::<Result<_>>()?,
            tick: self.tick,
            worlds: Vec::new(),
            migrations: self.migrations.clone(),
            sections: BTreeMap::new(),
        };
        Ok((snapshot, layout(&self.parameters.name, &self.parameters.fields)?))
    }
}

fn fields(layout: &Layout) -> Fields {
    layout.fields.iter().map(|field| (field.path.clone(), field.scalar.name().into())).collect()
}

fn layout(name: &str, fields: &Fields) -> Result<Layout> {
    let mut layout = Layout { name: name.into(), fields: Vec::new() };
    for (path, written) in fields {
        let scalar = Scalar::ALL.into_iter().find(|scalar| scalar.name() == written);
        let scalar = scalar.ok_or_else(|| damaged(format!("there is no type `{written}`")))?;
        layout.fields.push(Field { path: path.clone(), scalar, word: layout.words() });
    }
    Ok(layout)
}
