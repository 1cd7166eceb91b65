//! Builds the fragments that the last plan cannot supply, a ready set at a time.

use std::sync::Arc;

use rayon::prelude::*;

use super::plan::{Built, Slots};
use super::{Adapter, Evidence, Fragment, Plan, Request, Unit};
use crate::blocks::Item;
use crate::limits::within;
use crate::topology::Frontier;
use crate::{Diagnostic, Diagnostics, Digest, Encoder, Limits, View};

pub(super) struct Build<'a, A> {
    pub adapter: &'a A,
    pub view: &'a View,
    pub limits: &'a Limits,
    pub request: &'a Request,
    pub context: Digest,
}

/// What became of one node.
enum Step<F> {
    Reused,
    Built(Arc<Built<F>>),
    Failed(Box<Diagnostic>),
    /// Something that it depends on has failed, or the compile is cancelled.
    Skipped,
}

impl<A: Adapter> Build<'_, A> {
    pub fn run(
        &self,
        last: Option<&Plan<A::Fragment>>,
        evidence: &mut Evidence,
    ) -> Result<Plan<A::Fragment>, Diagnostics> {
        let (mut slots, suspects) = self.inherit(last);
        // Where every node is a suspect, dependents need not be found.
        let follows_edges = suspects.len() < self.view.len();
        let mut frontier = Frontier::new(&self.view.frame.topology, suspects);
        let mut found = Vec::new();
        while let Some(ready) = frontier.next_ready_set() {
            let step = |at: &usize| self.step(*at, &slots);
            let steps: Vec<_> = if self.request.is_parallel && ready.len() > 1 {
                ready.par_iter().map(step).collect()
            } else {
                ready.iter().map(step).collect()
            };
            evidence.count_ready_set(
                steps.iter().filter(|step| matches!(step, Step::Built(_))).count(),
                steps.iter().filter(|step| matches!(step, Step::Failed(_))).count(),
            );
            self.request.cancellation.check()?;
            for (at, step) in ready.into_iter().zip(steps) {
                let slot = match step {
                    Step::Reused => continue,
                    Step::Built(built) => Some(built),
                    Step::Skipped => None,
                    Step::Failed(refusal) => {
                        found.push(*refusal);
                        None
                    }
                };
                if follows_edges && slot.digest() != slots[at].digest() {
                    frontier.add_dependents_of(at);
                }
                slots[at] = slot;
            }
        }
        Diagnostics::refuse(found)?;
        Ok(Plan { view: self.view.clone(), context: self.context, slots })
    }

    /// Each node's fragment in the last plan, and the nodes whose keys may not match it.
    fn inherit(&self, last: Option<&Plan<A::Fragment>>) -> (Slots<A::Fragment>, Vec<usize>) {
        let view = self.view;
        let everything = || (0..view.len()).collect();
        match last.filter(|last| last.context == self.context) {
            None => (view.nodes().map(|_| None).collect(), everything()),
            Some(last) if last.view.frame.shape == view.frame.shape => {
                let affected = last.view.entries.differences(&view.entries);
                let changed =
                    affected.filter(|&at| last.view.entries[at].own != view.entries[at].own);
                (last.slots.clone(), changed.collect())
            }
            Some(last) => {
                let pairs = view.paired_with(&last.view);
                (pairs.map(|(_, old)| last.slots[old?.at].clone()).collect(), everything())
            }
        }
    }

    fn step(&self, at: usize, slots: &Slots<A::Fragment>) -> Step<A::Fragment> {
        let node = self.view.at(at);
        let mut key = Encoder::new("myriad recipe key 1");
        key.digest(self.context).digest(node.digest());
        for link in &node.vertex().links {
            let Some(source) = &slots[link.source] else { return Step::Skipped };
            key.digest(source.digest);
        }
        let key = key.finish();
        if slots[at].as_ref().is_some_and(|old| old.key == key) {
            return Step::Reused;
        }
        let Request { audience, profile, cancellation, .. } = self.request;
        if cancellation.is_cancelled() {
            return Step::Skipped;
        }
        let unit = Unit { node, slots, profile, audience: *audience };
        let built = self.adapter.compile(unit).and_then(|fragment| {
            let mut bytes = Encoder::new("");
            fragment.encode(&mut bytes);
            let path = || format!("nodes.{}", node.id());
            within(bytes.0.len(), self.limits.fragment_bytes, "bytes in its fragment", path)?;
            Ok(Arc::new(Built { fragment, key, digest: bytes.finish() }))
        });
        built.map_or_else(|refusal| Step::Failed(refusal.into()), Step::Built)
    }
}
