//! Compiles graphs to plans, and keeps the last good plan of each audience. That plan is the whole
//! cache, so it is bounded, and a compile that publishes nothing leaves no trace in it.

mod adapter;
mod build;
mod evidence;
mod plan;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crate::{Audience, Code, Diagnostic, Diagnostics, Digest, Encoder, Graph};
pub use adapter::{Adapter, Fragment, Unit};
use build::Build;
pub use evidence::{Evidence, Outcome};
pub use plan::Plan;

/// What to compile for.
#[derive(Clone, Debug)]
pub struct Request {
    /// Whose view to compile.
    pub audience: Audience,
    /// The numeric profile, which the adapter interprets.
    pub profile: String,
    /// Whether ready sets are shared among the threads of rayon's current pool.
    pub is_parallel: bool,
    /// A way to stop it.
    pub cancellation: Cancellation,
}

impl Request {
    /// A parallel compile under the profile `strict`.
    pub fn new(audience: Audience) -> Self {
        let cancellation = Cancellation::default();
        Self { audience, profile: "strict".into(), is_parallel: true, cancellation }
    }
}

/// Stops a compile, from any thread. Its clones are the same switch.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    /// Fragments that have begun are finished, and no other begins.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether it has been cancelled.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    fn check(&self) -> Result<(), Diagnostic> {
        if self.is_cancelled() {
            let refusal = Diagnostic::new(Code::Cancelled, "", "the compile was cancelled");
            return Err(refusal.help("the last good plan stays"));
        }
        Ok(())
    }
}

/// The result of a compile that succeeded.
pub struct Published<A: Adapter> {
    /// The fragments.
    pub plan: Plan<A::Fragment>,
    /// What the adapter linked them to.
    pub output: A::Output,
}

/// Compiles one recipe again and again as it is edited.
pub struct Compiler<A: Adapter> {
    adapter: A,
    last_good: [Option<Arc<Published<A>>>; 3],
    evidence: [Option<Evidence>; 3],
}

impl<A: Adapter> Compiler<A> {
    /// A compiler with nothing cached.
    pub fn new(adapter: A) -> Self {
        Self { adapter, last_good: Default::default(), evidence: Default::default() }
    }

    /// Builds what has changed since this audience's last good plan, and publishes the new one.
    pub fn compile(
        &mut self,
        graph: &Graph,
        request: &Request,
    ) -> Result<Arc<Published<A>>, Diagnostics> {
        let mut evidence = Evidence::default();
        let attempt = self.attempt(graph, request, &mut evidence).map(Arc::new);
        match &attempt {
            Ok(published) => {
                evidence.outcome = Outcome::Published;
                evidence.plan = Some(published.plan.digest());
                evidence.reused = evidence.nodes - evidence.built;
                self.last_good[request.audience as usize] = Some(Arc::clone(published));
            }
            Err(found) if found[0].code == Code::Cancelled => evidence.outcome = Outcome::Cancelled,
            Err(_) => evidence.outcome = Outcome::Failed,
        }
        self.evidence[request.audience as usize] = Some(evidence);
        attempt
    }

    /// The last plan that was published for an audience.
    pub fn last_good(&self, audience: Audience) -> Option<&Arc<Published<A>>> {
        self.last_good[audience as usize].as_ref()
    }

    /// What the last compile for an audience did, however it ended.
    pub fn evidence(&self, audience: Audience) -> Option<&Evidence> {
        self.evidence[audience as usize].as_ref()
    }

    /// Its adapter.
    pub fn adapter(&self) -> &A {
        &self.adapter
    }

    fn attempt(
        &self,
        graph: &Graph,
        request: &Request,
        evidence: &mut Evidence,
    ) -> Result<Published<A>, Diagnostics> {
        let start = Instant::now();
        let view = graph.view(request.audience);
        let last = self.last_good(request.audience).map(|last| &last.plan);
        evidence.source = view.digest();
        evidence.nodes = view.len();
        evidence.change = last.map(|last| last.view.change_to(view));

        let context = self.context(graph, request);
        let build =
            Build { adapter: &self.adapter, view, limits: graph.limits(), request, context };
        let plan = build.run(last, evidence);
        evidence.build_time = start.elapsed();
        let plan = plan?;

        request.cancellation.check()?;
        let output = self.adapter.link(&plan);
        evidence.link_time = start.elapsed() - evidence.build_time;
        request.cancellation.check()?;
        Ok(Published { plan, output: output? })
    }

    /// The part of a cache key that all nodes share.
    fn context(&self, graph: &Graph, request: &Request) -> Digest {
        let (adapter, adapter_version) = self.adapter.identity();
        let mut encoder = Encoder::new("myriad recipe context 1");
        encoder.text(env!("CARGO_PKG_VERSION")).digest(graph.whole().frame.registry.digest());
        encoder.text(adapter).long(adapter_version.into());
        graph.limits().encode(&mut encoder);
        encoder.text(&request.profile).byte(request.audience as u8).finish()
    }
}
