//! What a model says about a component beside its fields.

use std::collections::BTreeMap;

use myriad_kernel::{Code, Error, Field, Layout, Result, Scalar};
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use super::manifest::{self, Manifest, Name};
use super::schema::{Role, Schema, TableSchema};
use super::values::{self, Complaint};

/// How a component may be changed once its entity has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WritePolicy {
    /// In place, or by a command.
    #[default]
    Direct,
    /// Only by a command, at a barrier.
    Command,
    /// Never. It is given at birth, and stays until death.
    Immutable,
    /// Only by admitting a receipt of the world's ledger. No entity is born with it.
    Ledger,
}

/// The widest audience that may be shown a component.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Visibility {
    /// Anybody.
    #[default]
    Public,
    /// Those who may see more detail.
    Refinement,
    /// Only the world's owner.
    Private,
}

/// Where a component's values live.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Storage {
    /// In columns, where kernels can reach them.
    #[default]
    Hot,
    /// In a map on the host, by ascending id.
    Sparse,
}

/// A component's metadata, as `[components.Name]` gives it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Metadata {
    /// The version of its fields, for migrations.
    pub version: u32,
    /// Where its values live.
    pub storage: Storage,
    /// How it may be changed.
    pub write: WritePolicy,
    /// Who may be shown it.
    pub visibility: Visibility,
    /// The dirty channels that a change of it marks.
    pub channels: Vec<String>,
    /// Whether it is only for show: no digest holds it, and no canonical system sees it.
    pub presentation: bool,
    /// Whether its changes are stamped even if no system asks for them.
    pub tracked: bool,
    /// The first values of fields, by path. The others are zero.
    pub default: Table,
    /// The least and the greatest value of fields, by path.
    pub range: Table,
}

impl Default for Metadata {
    fn default() -> Self {
        let (storage, write, visibility, channels, default, range) = Default::default();
        Self {
            version: 1,
            storage,
            write,
            visibility,
            channels,
            presentation: false,
            tracked: false,
            default,
            range,
        }
    }
}

impl Metadata {
    /// A dirty channel is read from the stamps of its components.
    pub(crate) fn is_tracked(&self) -> bool {
        self.tracked || !self.channels.is_empty()
    }

    /// Keeps a field, or each scalar of it, between two ends that it may reach. Either may be infinite.
    pub fn limit(&mut self, path: &str, least: f64, greatest: f64) {
        self.range.insert(path.into(), vec![least, greatest].into());
    }
}

/// What a component's metadata comes to, word by word.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rules {
    pub default: Vec<u32>,
    pub ranges: Vec<Range>,
}

/// The values that one field may take, with both ends included.
#[derive(Clone, Debug)]
pub(crate) struct Range {
    pub field: Field,
    pub ends: [u32; 2],
}

impl Range {
    #[inline]
    pub fn holds(&self, word: u32) -> bool {
        let [low, high] = self.ends;
        match self.field.scalar {
            Scalar::F32 => {
                (f32::from_bits(low)..=f32::from_bits(high)).contains(&f32::from_bits(word))
            }
            Scalar::I32 => (low as i32..=high as i32).contains(&(word as i32)),
            _ => (low..=high).contains(&word),
        }
    }

    /// The rule as a user reads it.
    pub fn describe(&self, component: &str) -> String {
        let [low, high] = self.ends.map(|end| self.field.scalar.show(&[end]));
        format!("`{component}.{}` must be from {low} to {high}", self.field.path)
    }
}

impl Rules {
    /// A field with no default starts at zero, or at the end of its range that is nearest to that.
    pub fn new(layout: &Layout, metadata: &Metadata) -> Result<Self> {
        let mut rules = Self { default: vec![0; layout.words()], ranges: Vec::new() };
        let refuse = |complaint: Complaint| {
            Error::new(Code::Manifest, format!("in the component `{}`, {complaint}", layout.name))
                .help("write `default = { value = 1 }` and `range = { value = [0, 10] }`")
        };
        rules.add_ranges(layout, "", &metadata.range).map_err(refuse)?;
        for range in rules.ranges.iter().filter(|range| !range.holds(0)) {
            let is_below_zero = range.field.scalar.number(&range.ends) < Some(0.0);
            rules.default[range.field.word] = range.ends[usize::from(is_below_zero)];
        }
        rules.default = rules.with_values(layout, &metadata.default).map_err(refuse)?;
        Ok(rules)
    }

    /// The default, with some fields set.
    pub fn with_values(&self, layout: &Layout, values: &Table) -> Result<Vec<u32>, Complaint> {
        let mut words = self.default.clone();
        values::assign(layout, &mut words, "", &Value::Table(values.clone()))?;
        match self.ranges.iter().find(|range| !range.holds(words[range.field.word])) {
            Some(range) => {
                Err(format!("{}, and its first value is not", range.describe(&layout.name)))
            }
            None => Ok(words),
        }
    }

    fn add_ranges(
        &mut self,
        layout: &Layout,
        within: &str,
        ranges: &Table,
    ) -> Result<(), Complaint> {
        for (name, range) in ranges {
            let path = values::member_path(within, name);
            if let Value::Table(members) = range {
                self.add_ranges(layout, &path, members)?;
                continue;
            }
            let Some([low, high]) = range.as_array().map(Vec::as_slice) else {
                return Err(format!("the range of `{path}` must be a list of two numbers"));
            };
            let fields: Vec<&Field> = layout.member(&path).collect();
            if fields.is_empty() {
                return Err(format!("there is no field `{path}`"));
            }
            for field in fields {
                let range =
                    Range { field: field.clone(), ends: [end(field, low)?, end(field, high)?] };
                if !range.holds(range.ends[0]) {
                    return Err(format!("the range of `{path}` ends before it begins"));
                }
                self.ranges.push(range);
            }
        }
        Ok(())
    }
}

/// One end of a range. An infinity stands for the end of the field's type.
fn end(field: &Field, written: &Value) -> Result<u32, Complaint> {
    let (least, greatest) = match field.scalar {
        Scalar::U32 => (0.0, u32::MAX.into()),
        Scalar::I32 => (i32::MIN.into(), i32::MAX.into()),
        Scalar::F32 => (f32::MIN.into(), f32::MAX.into()),
        other => {
            return Err(format!("`{}` is `{}`, which can have no range", field.path, other.name()));
        }
    };
    let infinite = written.as_float().filter(|number| number.is_infinite());
    let end = infinite.map_or(written.clone(), |number| number.clamp(least, greatest).into());
    let words = values::scalar_words(field.scalar, &end);
    words
        .map(|words| words[0])
        .map_err(|complaint| format!("an end of the range of `{}` {complaint}", field.path))
}

impl Schema {
    pub(super) fn add_rules(&mut self, manifest: &Manifest) -> Result<()> {
        for (name, metadata) in &manifest.components {
            if metadata.version == 0 {
                let error = manifest.error(name, Code::Manifest, "versions begin at 1");
                return Err(error.help("in a migration, 0 stands for a component that was absent"));
            }
            let is_held = self.tables.iter().any(|table| {
                table.labels.contains(name.get_ref()) || table.name == *name.get_ref()
            });
            if metadata.storage == Storage::Sparse && is_held {
                let message = format!("`{name}` is sparse, so no kind, grid or kernel can have it");
                return Err(manifest
                    .error(name, Code::SystemAccess, message)
                    .help("make it hot, or use it only from Rust"));
            }
            if metadata.storage == Storage::Hot && !is_held && manifest.hosting.is_none() {
                self.check_label(manifest, name)?;
            }
        }
        for (name, layout) in &self.components {
            let at =
                manifest.components.get_key_value(name.as_str()).map(|(name, _)| manifest.at(name));
            let rules =
                Rules::new(layout, manifest.metadata(name)).map_err(|error| error.at(at))?;
            self.rules.insert(name.clone(), rules);
            let given = manifest.hosting.as_ref().and_then(|hosting| hosting.resources.get(name));
            self.resources.extend(
                given
                    .filter(|words| words.len() == layout.words())
                    .map(|words| (name.clone(), words.clone())),
            );
        }
        Ok(())
    }

    /// What a kind's `values` make of its components.
    pub(super) fn prefab(
        &self,
        manifest: &Manifest,
        kind: &manifest::Kind,
    ) -> Result<BTreeMap<String, Vec<u32>>> {
        let of_component = |(name, values): (&Name, &Table)| {
            if !kind.components.contains(name) {
                let error = manifest.error(
                    name,
                    Code::UnknownComponent,
                    format!("this kind has no component `{name}`"),
                );
                return Err(error.suggest(
                    name.get_ref(),
                    kind.components.iter().map(|own| own.get_ref().as_str()),
                ));
            }
            let words =
                self.rules[name.get_ref()].with_values(&self.components[name.get_ref()], values);
            let refuse = |complaint| {
                manifest
                    .error(name, Code::Manifest, complaint)
                    .help(format!("write `values.{name}.field = 1`"))
            };
            Ok((name.to_string(), words.map_err(refuse)?))
        };
        kind.values.iter().map(of_component).collect()
    }

    /// What a row of a table has for a component, until something sets it.
    pub fn first_value(&self, table: &TableSchema, component: &str) -> &[u32] {
        let own = if let Role::Kind(kind) = table.role {
            self.kinds[kind].values.get(component)
        } else {
            self.resources.get(component)
        };
        own.unwrap_or(&self.rules[component].default)
    }
}
