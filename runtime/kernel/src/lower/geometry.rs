//! Lowers what takes vectors and matrices whole. Sums run from the first element to the last.

use naga::MathFunction;

use super::{Emitter, Frame};
use crate::front::Numeric;
use crate::ir::{Binary, Unary, Value};
use crate::{Result, Scalar};

impl Emitter {
    fn dot(&mut self, a: &[Value], b: &[Value]) -> Value {
        let products: Vec<Value> = a.iter().zip(b).map(|(a, b)| self.multiply(*a, *b)).collect();
        self.sum(Binary::FloatAdd, products)
    }

    fn sum(&mut self, add: Binary, terms: Vec<Value>) -> Value {
        terms
            .into_iter()
            .reduce(|sum, term| self.binary(add, sum, term))
            .expect("vectors are not empty")
    }

    fn each(&mut self, op: Binary, a: &[Value], b: &[Value]) -> Vec<Value> {
        a.iter().zip(b).map(|(a, b)| self.binary(op, *a, *b)).collect()
    }

    fn scaled(&mut self, factor: Value, vector: &[Value]) -> Vec<Value> {
        vector.iter().map(|element| self.multiply(factor, *element)).collect()
    }

    fn length(&mut self, vector: &[Value]) -> Value {
        if let [scalar] = vector {
            return self.with_word(Binary::And, *scalar, 0x7fff_ffff);
        }
        let square = self.dot(vector, vector);
        self.unary(Unary::Sqrt, square)
    }

    /// The product of column-major matrices that share a dimension of `inner`. A vector is a row on
    /// the left and a column on the right.
    pub(super) fn matrix_product(
        &mut self,
        left: &[Value],
        right: &[Value],
        inner: usize,
    ) -> Vec<Value> {
        let rows = transpose(left, left.len() / inner);
        let pairs =
            right.chunks(inner).flat_map(|column| rows.chunks(inner).map(move |row| (row, column)));
        pairs.map(|(row, column)| self.dot(row, column)).collect()
    }

    /// By cofactors of the first row.
    fn determinant(&mut self, matrix: &[Value], size: usize) -> Value {
        let mut total = matrix[0];
        for column in (0..size).filter(|_| size > 1) {
            let others = matrix.chunks(size).enumerate().filter(|(other, _)| *other != column);
            let minor: Vec<Value> = others.flat_map(|(_, other)| &other[1..]).copied().collect();
            let cofactor = self.determinant(&minor, size - 1);
            let term = self.multiply(matrix[column * size], cofactor);
            total = match column {
                0 => term,
                1 | 3 => self.binary(Binary::FloatSub, total, term),
                _ => self.binary(Binary::FloatAdd, total, term),
            };
        }
        total
    }

    fn refract(
        &mut self,
        incident: &[Value],
        normal: &[Value],
        ratio: Value,
    ) -> Result<Vec<Value>> {
        let cosine = self.dot(normal, incident);
        let &[blocked, along_normal] = &self.call_library("refraction", &[cosine, ratio])?[..]
        else {
            unreachable!("it gives two values")
        };
        let (along, across) = (self.scaled(ratio, incident), self.scaled(along_normal, normal));
        let zero = self.word(0);
        Ok(self
            .each(Binary::FloatSub, &along, &across)
            .into_iter()
            .map(|element| self.select(blocked, zero, element))
            .collect())
    }
}

fn transpose(matrix: &[Value], rows: usize) -> Vec<Value> {
    (0..rows).flat_map(|row| matrix[row..].iter().step_by(rows)).copied().collect()
}

impl Frame<'_, '_> {
    /// The result of `function`, if it is one that takes vectors or matrices whole.
    pub(super) fn geometric(
        &mut self,
        function: MathFunction,
        first: Numeric,
        arguments: &[Vec<Value>],
    ) -> Result<Option<Vec<Value>>> {
        use MathFunction::*;
        if !matches!(
            function,
            Dot | Cross
                | Length
                | Distance
                | Normalize
                | FaceForward
                | Reflect
                | Refract
                | Transpose
                | Determinant
        ) {
            return Ok(None);
        }
        if first.scalar.words() > 1 {
            return Err(self.undefined_for(first.scalar));
        }
        let emitter = &mut *self.emitter;
        Ok(Some(match (function, arguments) {
            (Dot, [a, b]) if first.scalar == Scalar::F32 => vec![emitter.dot(a, b)],
            (Dot, [a, b]) => {
                let products = emitter.each(Binary::Mul, a, b);
                vec![emitter.sum(Binary::Add, products)]
            }
            (Cross, _) => emitter.call_library("cross_product", &arguments.concat())?,
            (Length, [a]) => vec![emitter.length(a)],
            (Distance, [a, b]) => {
                let offset = emitter.each(Binary::FloatSub, a, b);
                vec![emitter.length(&offset)]
            }
            (Normalize, [a]) => {
                let length = emitter.length(a);
                a.iter().map(|element| emitter.divide(*element, length)).collect()
            }
            (FaceForward, [normal, incident, reference]) => {
                let facing = emitter.dot(incident, reference);
                let flip =
                    |element: &Value| emitter.call_scalar("face_forward", &[*element, facing]);
                normal.iter().map(flip).collect::<Result<_>>()?
            }
            (Reflect, [incident, normal]) => {
                let cosine = emitter.dot(normal, incident);
                let twice = emitter.binary(Binary::FloatAdd, cosine, cosine);
                let across = emitter.scaled(twice, normal);
                emitter.each(Binary::FloatSub, incident, &across)
            }
            (Refract, [incident, normal, ratio]) => emitter.refract(incident, normal, ratio[0])?,
            (Transpose, [matrix]) => transpose(matrix, first.rows),
            (Determinant, [matrix]) => vec![emitter.determinant(matrix, first.rows)],
            _ => unreachable!("naga checks the number of arguments"),
        }))
    }
}
