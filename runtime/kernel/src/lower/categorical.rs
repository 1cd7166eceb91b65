//! A weighted choice among any number of weights, which no one WGSL signature can take.

use super::Emitter;
use crate::Result;
use crate::ir::Value;

impl Emitter {
    /// Draws an index into `weights` from the open stream, each with a chance in proportion to its
    /// weight. A negative weight, or a total that is zero or not finite, rejects the tick.
    pub fn categorical(&mut self, weights: &[Value]) -> Result<Value> {
        let zero = self.word(0);
        let mut total = zero;
        for weight in weights {
            total = self.call_scalar("categorical_total", &[total, *weight])?;
        }
        let scale = self.call_scalar("categorical_scale", &[total])?;
        let mut edge = vec![zero, zero];
        let mut starts = Vec::new();
        for weight in weights {
            let next =
                self.call_library("categorical_edge", &[edge[0], edge[1], *weight, scale])?;
            starts.push(std::mem::replace(&mut edge, next));
        }
        let point = self.call_library("categorical_point", &edge)?;
        starts.iter().skip(1).try_fold(zero, |passed, start| {
            self.call_scalar("categorical_choice", &[&[passed], &start[..], &point].concat())
        })
    }
}
