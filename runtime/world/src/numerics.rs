//! Runs a model briefly, to find amounts that its floats lose.

use std::fmt;
use std::sync::Arc;

use myriad_kernel::{Location, Result};

use crate::authority::{Authority, Limits};
use crate::compiled::Model;
use crate::executor::Backend;
use crate::model::Start;
use crate::planner::{Loss, Variant};

/// A place in a model where amounts vanished.
#[derive(Clone, Debug)]
pub struct Finding {
    /// How they vanished.
    pub loss: Loss,
    /// The system, or the field that was deposited into.
    pub subject: String,
    /// The code that lost them.
    pub location: Option<Location>,
    /// How often that happened.
    pub losses: u64,
    /// How often that code ran.
    pub chances: u64,
}

impl Finding {
    /// What a modeller can do about it.
    pub fn remedy(&self) -> &'static str {
        match self.loss {
            Loss::Absorbed => "if the small terms matter, keep this clock or stock as `Fixed`",
            Loss::Flushed => "if such values matter, work in larger units or with logarithms",
            Loss::RoundedToZero => "if such amounts matter, lower the `resolution`",
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(f, "{location}: ")?;
        }
        let what = match self.loss {
            Loss::Absorbed => "an addition was wholly absorbed in",
            Loss::Flushed => "a value was flushed to zero in",
            Loss::RoundedToZero => "a deposit was rounded to zero on its way to",
        };
        write!(f, "{what} `{}`, {} times in {}", self.subject, self.losses, self.chances)
    }
}

/// The places that lose an amount within `ticks`, the most often first.
pub fn check_numerics(
    model: &Model,
    backend: Arc<dyn Backend>,
    start: Start,
    ticks: u32,
    limits: Limits,
) -> Result<Vec<Finding>> {
    let watched = model.replanned(Variant { watches_numerics: true, ..model.variant() })?;
    let mut authority = Authority::new(&watched, backend, vec![start], limits)?;
    authority.step(ticks)?;
    let counts: Vec<u64> = authority.measure()?.worlds[0]
        .iter()
        .filter_map(|count| count.number())
        .map(|count| count as u64)
        .collect();
    let findings = watched.sites().iter().zip(counts.chunks(2)).map(|(site, counts)| Finding {
        loss: site.loss,
        subject: site.subject.clone(),
        location: site.location.clone(),
        losses: counts[1],
        chances: counts[0],
    });
    let mut findings: Vec<Finding> = findings.filter(|finding| finding.losses > 0).collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.losses));
    Ok(findings)
}
