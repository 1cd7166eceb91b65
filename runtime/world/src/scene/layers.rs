//! Works out how one kind or grid is drawn, from what is written for it and from its fields.

use myriad_kernel::ir::{ColumnId, ColumnRef, TableId};
use myriad_kernel::{Code, Error, Field, Result, Scalar};
use toml::{Spanned, Value};

use super::{DISTINCT_COLORS, Layer, Paint, Shape, Source, checked_range};
use crate::model::manifest::Manifest;
use crate::model::schema::{Schema, TableSchema};
use crate::model::view;

const MOST_PALETTE_COLORS: usize = 256;

pub(super) struct Resolver<'m> {
    pub manifest: &'m Manifest,
    pub schema: &'m Schema,
    pub table: TableId,
}

impl Resolver<'_> {
    fn own(&self) -> &TableSchema {
        self.schema.table(self.table)
    }

    /// The numbers of its components.
    fn numbers(&self) -> impl Iterator<Item = Source> {
        let is_number = |field: &&Field| field.scalar != Scalar::Entity && field.path.contains('.');
        self.own().fields.iter().filter(is_number).map(|field| Source {
            path: field.path.clone(),
            column: ColumnRef {
                table: self.table,
                column: ColumnId::new(field.word + field.scalar.words() - 1),
            },
            scalar: if field.scalar == Scalar::Fixed { Scalar::I32 } else { field.scalar },
        })
    }

    fn within(&self, path: &str) -> Vec<Source> {
        self.numbers().filter(|own| myriad_kernel::is_within(&own.path, path)).collect()
    }

    /// The numbers at some paths, if there are as many as `wanted` allows.
    fn sources<T>(
        &self,
        written: &Spanned<T>,
        paths: &[&str],
        wanted: &[usize],
    ) -> Result<Vec<Source>> {
        let name = &self.own().name;
        if let Some(unknown) = paths.iter().find(|path| self.within(path).is_empty()) {
            let (error, known) = (
                format!("`{name}` has no number `{unknown}`"),
                Vec::from_iter(self.numbers().take(40)),
            );
            return Err(self
                .manifest
                .error(written, Code::UnknownName, error)
                .suggest(unknown, known.iter().map(|own| own.path.as_str())));
        }
        let found = Vec::from_iter(paths.iter().flat_map(|path| self.within(path)));
        if wanted.contains(&found.len()) {
            return Ok(found);
        }
        let counts = Vec::from_iter(wanted.iter().map(usize::to_string)).join(" or ");
        Err(self
            .manifest
            .error(written, Code::Type, format!("this is {} numbers", found.len()))
            .help(format!("name {counts}")))
    }

    /// The first vector of two or three whose name has one of some words.
    fn vector_like(&self, words: &[&str]) -> Option<Vec<Source>> {
        let stems = self.numbers().filter_map(|own| own.path.strip_suffix(".x").map(String::from));
        let named =
            stems.filter(|stem| words.iter().any(|word| stem.to_lowercase().contains(word)));
        named.map(|stem| self.within(&stem)).find(|found| matches!(found.len(), 2 | 3))
    }

    fn position(&self, written: Option<&Spanned<Value>>) -> Result<Vec<Source>> {
        if let Some(written) = written {
            let listed = written
                .get_ref()
                .as_array()
                .map_or(std::slice::from_ref(written.get_ref()), Vec::as_slice);
            let paths = Vec::from_iter(
                listed.iter().map(|path| path.as_str().unwrap_or("a field, in quotes")),
            );
            return if paths.is_empty() {
                Ok(Vec::new())
            } else {
                self.sources(written, &paths, &[1, 2, 3])
            };
        }
        let space = self.schema.spaces.iter().find(|space| space.members.contains(&self.table));
        let in_space = space.map(|space| {
            let (component, fields) = &space.position;
            fields
                .iter()
                .flat_map(|field| self.within(&format!("{component}.{}", field.path)))
                .collect()
        });
        let by_name = || self.vector_like(&["pos", "place", "cell", "loc", ".at"]);
        Ok(in_space.or_else(by_name).unwrap_or_else(|| self.numbers().take(2).collect()))
    }

    /// `None` for a grid that has nothing to show.
    fn paint(&self, written: &view::Layer, kinds_before: usize) -> Result<Option<Paint>> {
        let mut sources = match &written.color {
            Some(color) if color.get_ref().starts_with('#') => {
                return self.manifest.color(color).map(|own| Some(Paint::Plain(own)));
            }
            Some(path) => self.sources(path, &[path.get_ref()], &[1, 3, 4])?,
            None if self.own().holds_entities() => ["Colour", "Color"]
                .into_iter()
                .map(|name| self.within(name))
                .find(|own| matches!(own.len(), 3 | 4))
                .unwrap_or_default(),
            None => self.numbers().take(1).collect(),
        };
        if let Some(extra) = written.palette.get(MOST_PALETTE_COLORS) {
            return Err(self
                .manifest
                .error(
                    extra,
                    Code::Limit,
                    format!("a palette has at most {MOST_PALETTE_COLORS} colours"),
                )
                .help("use a `map`"));
        }
        Ok(match sources.len() {
            0 => self
                .own()
                .holds_entities()
                .then(|| Paint::Plain(DISTINCT_COLORS[kinds_before % DISTINCT_COLORS.len()])),
            1 => {
                let (source, range) = (
                    sources.remove(0),
                    written.range.as_ref().map(|range| checked_range(self.manifest, range)),
                );
                let range =
                    range.transpose()?.or((source.scalar == Scalar::Bool).then_some([0.0, 1.0]));
                let palette = written
                    .palette
                    .iter()
                    .map(|own| self.manifest.color(own))
                    .collect::<Result<_>>()?;
                Some(Paint::Scale { source, range, map: written.map, palette })
            }
            _ => Some(Paint::Channels(sources)),
        })
    }

    pub fn layer(&self, written: &view::Layer, kinds_before: usize) -> Result<Option<Layer>> {
        let Some(paint) = self.paint(written, kinds_before)? else { return Ok(None) };
        let is_grid = !self.own().holds_entities();
        let position = if is_grid { Vec::new() } else { self.position(written.position.as_ref())? };
        let heading = match &written.heading {
            Some(path) => self.sources(path, &[path.get_ref()], &[2, 3])?,
            None => self
                .vector_like(&["velocity", "heading", "direction"])
                .filter(|own| own.len() == 2 || written.shape == Some(Shape::Arrow))
                .unwrap_or_default(),
        };
        let (size, size_by) = match written.size.as_ref().map(|size| (size, size.get_ref())) {
            None => (None, None),
            Some((size, Value::String(path))) => {
                (Some(1.0), self.sources(size, &[path], &[1])?.pop())
            }
            Some((size, number)) => {
                let number = number
                    .as_float()
                    .or(number.as_integer().map(|own| own as f64))
                    .filter(|own| *own > 0.0);
                let unusable = || -> Error {
                    self.manifest
                        .error(size, Code::Manifest, "this is no size")
                        .help("give a number above 0, or a field")
                };
                (Some(number.ok_or_else(unusable)? as f32), None)
            }
        };
        let mask = self.own().is_inside.map(|column| ColumnRef { table: self.table, column });
        Ok(Some(Layer {
            name: self.own().name.clone(),
            table: self.table,
            is_grid,
            is_hidden: written.hidden,
            position,
            is_scattered: written.scatter,
            shape: written.shape.unwrap_or(if heading.is_empty() {
                Shape::Disc
            } else {
                Shape::Arrow
            }),
            paint,
            size: size.map(|size| size * written.scale.unwrap_or(1.0)),
            size_by,
            heading,
            shown_if: mask.map(|column| Source {
                path: "inside".into(),
                column,
                scalar: Scalar::Bool,
            }),
        }))
    }
}
