//! The neighbour loop. Cells that follow each other along the first axis are one run of the
//! sorted members, so a search in 3D is nine runs.

use myriad_kernel::ir::{Binary, ColumnRef, FaultKind, Op, Unary, Value};
use myriad_kernel::{Emitter, Result, Run, Scalar, Variable, Walk};

use super::constants;
use super::listing::Showing;
use super::row::Row;
use super::spaces::{Geometry, IndexColumns};
use super::views::View;
use crate::model::manifest::Edges;
use crate::plan::SLOT_COLUMN;

struct Search {
    geometry: Geometry,
    index: IndexColumns,
    shift: Value,
    showing: Showing,
    /// The first words of the loop's variable: the centre as it was given, and the radius.
    asked: Vec<Value>,
    centre: Vec<Value>,
    radius: Value,
    /// The searcher's slot and the column of the members', if it is one of them.
    own_slot: Option<(Value, ColumnRef)>,
    /// For each axis, the cells within reach: see `span_bounded`.
    spans: Vec<Vec<Value>>,
    /// On a torus, whether the shorter way to some cell within reach may cross an edge.
    may_wrap: Value,
    /// Which stretch of the first axis comes next, and which cell of each of the others.
    steps: Vec<Variable>,
}

impl Row<'_, '_> {
    pub(super) fn search(
        &mut self,
        emitter: &mut Emitter,
        at: usize,
        variable: &[Value],
    ) -> Result<Box<dyn Walk>> {
        self.uses.views.insert(View::Space(at));
        let (space, geometry) =
            (&self.planner.model.schema.spaces[at], self.planner.geometry(emitter, at));
        let asked = variable[..=space.size.len()].to_vec();
        let (radius, centre) = asked.split_last().expect("it has a radius");
        refuse_senseless(emitter, &geometry, centre, *radius);
        let centre = geometry.resolve(emitter, centre)?;
        let span = if space.edges == Edges::Wrap { "span_wrapped" } else { "span_bounded" };
        let spans =
            geometry.cell(emitter, &centre)?.into_iter().zip(&geometry.axes).map(|(cell, axis)| {
                let reach = match geometry.is_lattice {
                    true => emitter.binary(Binary::Min, *radius, axis.cells),
                    false => {
                        // A faulting row runs on, and must stay within the index.
                        let size = emitter.with_word(Binary::And, *radius, 0x7fff_ffff);
                        emitter
                            .call_scalar("space_reach", &[size, axis.cells_per_unit, axis.cells])?
                    }
                };
                emitter.call_library(span, &[cell, reach, axis.cells])
            });
        let spans = spans.collect::<Result<Vec<_>>>()?;
        let may_wrap = may_wrap(emitter, &geometry, &spans);
        let zero = emitter.word(0);
        Ok(Box::new(Search {
            index: self.planner.index_columns(at),
            shift: constants::read(emitter, self.planner.constants.shift(at)),
            showing: self.planner.showing(space.sorted, &space.members),
            own_slot: space.members.contains(&self.table).then(|| {
                (
                    emitter.emit(Op::Load(SLOT_COLUMN)),
                    self.planner.shared_scratch(space.sorted, "id"),
                )
            }),
            steps: space.size.iter().map(|_| emitter.variable(zero)).collect(),
            radius: *radius,
            geometry,
            centre,
            spans,
            may_wrap,
            asked,
        }))
    }
}

fn refuse_senseless(emitter: &mut Emitter, geometry: &Geometry, centre: &[Value], radius: Value) {
    let zero = emitter.word(0);
    let is_senseless = if geometry.is_lattice {
        emitter.binary(Binary::LessSigned, radius, zero)
    } else {
        let is_a_radius = emitter.binary(Binary::FloatLessEqual, zero, radius);
        centre.iter().fold(emitter.unary(Unary::Not, is_a_radius), |any, along| {
            let is_nowhere = emitter.unary(Unary::NotFinite, *along);
            emitter.binary(Binary::Either, any, is_nowhere)
        })
    };
    emitter.fault_if(is_senseless, FaultKind::Argument, Value::FALSE);
}

fn may_wrap(emitter: &mut Emitter, geometry: &Geometry, spans: &[Vec<Value>]) -> Value {
    /// With this many cells out of reach, all within reach are well under half a lap away.
    const SPARE_CELLS: u32 = 4;
    spans.iter().zip(&geometry.axes).fold(Value::FALSE, |any, (span, axis)| {
        let is_split = emitter.word_to_bool(span[3]);
        let needed = emitter.with_word(Binary::Add, span[1], SPARE_CELLS);
        let is_tight = emitter.binary(Binary::Less, axis.cells, needed);
        let along = emitter.binary(Binary::Either, is_split, is_tight);
        emitter.binary(Binary::Either, any, along)
    })
}

impl Search {
    /// The first sorted row whose key is at least `key`.
    fn first_row(&self, emitter: &mut Emitter, key: Value) -> Value {
        let bucket = emitter.binary(Binary::ShiftRight, key, self.shift);
        let start = emitter.emit(Op::Gather { source: self.index.starts, row: bucket });
        // Only in a vast space does a bucket hold several cells.
        let is_vast = emitter.word_to_bool(self.shift);
        let within = emitter.when(is_vast, |builder| {
            let next = builder.with_word(Binary::Add, bucket, 1);
            let end = builder.emit(Op::Gather { source: self.index.starts, row: next });
            super::partition_point(builder, start, end, |builder, row| {
                let found = builder.emit(Op::Gather { source: self.index.key, row });
                builder.binary(Binary::Less, found, key)
            })
        });
        emitter.select(is_vast, within, start)
    }

    /// Counts the steps on like an odometer, and says whether they have come full circle.
    fn advance(&self, emitter: &mut Emitter) -> Value {
        let mut carry = Value::TRUE;
        for (axis, (step, span)) in self.steps.iter().zip(&self.spans).enumerate() {
            let count = match axis {
                0 if self.geometry.edges != Edges::Wrap => continue,
                0 => {
                    let second = emitter.with_word(Binary::Min, span[3], 1);
                    emitter.with_word(Binary::Add, second, 1)
                }
                _ => emitter.binary(Binary::Add, span[1], span[3]),
            };
            let (now, zero) = (emitter.get(*step), emitter.word(0));
            let next = emitter.with_word(Binary::Add, now, 1);
            let is_done = emitter.binary(Binary::Equal, next, count);
            let next = emitter.select(is_done, zero, next);
            let next = emitter.select(carry, next, now);
            emitter.set(*step, next);
            carry = emitter.binary(Binary::Both, carry, is_done);
        }
        carry
    }

    /// The squared length of an offset, and whether it is within the radius. On a grid that is a
    /// square, and elsewhere a ball.
    fn measure(&self, emitter: &mut Emitter, offset: &[Value]) -> Result<(Value, Value)> {
        if self.geometry.is_lattice {
            let (mut squares, mut is_near) = (emitter.word(0), Value::TRUE);
            for along in offset {
                let (square, size) = (
                    emitter.binary(Binary::Mul, *along, *along),
                    emitter.call_scalar("abs_i32", &[*along])?,
                );
                let is_far = emitter.binary(Binary::Less, self.radius, size);
                (squares, is_near) = (
                    emitter.binary(Binary::Add, squares, square),
                    emitter.select(is_far, Value::FALSE, is_near),
                );
            }
            return Ok((squares, is_near));
        }
        let squares: Vec<Value> =
            offset.iter().map(|along| emitter.multiply(*along, *along)).collect();
        let distance2 = squares
            .into_iter()
            .reduce(|sum, square| emitter.binary(Binary::FloatAdd, sum, square))
            .expect("a space has axes");
        // Neither is negative or NaN, so they order as their bits do.
        let radius2 = emitter.multiply(self.radius, self.radius);
        let is_far = emitter.binary(Binary::LessSigned, radius2, distance2);
        Ok((distance2, emitter.unary(Unary::Not, is_far)))
    }
}

impl Walk for Search {
    fn is_swept(&self) -> bool {
        true
    }

    fn next_run(&self, emitter: &mut Emitter) -> Result<Run> {
        let stretch = emitter.get(self.steps[0]);
        let is_second = emitter.word_to_bool(stretch);
        let [first, length] = [0, 1]
            .map(|word| emitter.select(is_second, self.spans[0][word + 2], self.spans[0][word]));
        let mut cell = vec![first];
        for (step, span) in self.steps.iter().zip(&self.spans).skip(1) {
            cell.push(
                emitter.call_scalar("span_cell", &[span, &[emitter.get(*step)][..]].concat())?,
            );
        }
        let key = self.geometry.key(emitter, &cell);
        let [start, end] =
            [key, emitter.binary(Binary::Add, key, length)].map(|key| self.first_row(emitter, key));
        Ok(Run { start, end, is_last: self.advance(emitter) })
    }

    fn visit(&self, emitter: &mut Emitter, row: Value) -> Result<(Value, Vec<Value>)> {
        let scalar = if self.geometry.is_lattice { Scalar::I32 } else { Scalar::F32 };
        let along = |source: &ColumnRef| {
            let word = emitter.emit(Op::Gather { source: *source, row });
            emitter.decode(scalar, word)
        };
        let place: Vec<Value> = self.index.place.iter().map(along).collect();
        let offset = self.geometry.offset(emitter, &self.centre, &place, self.may_wrap)?;
        let (distance2, mut is_found) = self.measure(emitter, &offset)?;
        if let Some((own, source)) = self.own_slot {
            let slot = emitter.emit(Op::Gather { source, row });
            let is_self = emitter.binary(Binary::Equal, slot, own);
            is_found = emitter.select(is_self, Value::FALSE, is_found);
        }
        let active = emitter.active;
        emitter.active = emitter.narrow(active, is_found);
        let shown = self.showing.read(emitter, row);
        emitter.active = active;
        Ok((is_found, [&self.asked[..], &offset, &[distance2], &shown].concat()))
    }
}
