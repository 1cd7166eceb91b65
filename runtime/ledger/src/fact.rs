//! Facts, and how far each can be relied on.

use std::fmt;

/// What kind of claim a fact is. It is part of the fact's identity, so nothing can turn one kind
/// into another, and each kind takes its own right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Standing {
    /// It is so.
    Actual,
    /// It is expected to become so.
    Predicted,
    /// It was so in a trial.
    Simulated,
}

impl Standing {
    /// Each, in the order of its number.
    pub const ALL: [Self; 3] = [Self::Actual, Self::Predicted, Self::Simulated];
}

/// A claim about a subject. At most one holds for each topic, standing and subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fact<'f> {
    /// What is said of the subject, such as `owner`. Rights and fences go by topic.
    pub topic: &'f str,
    /// What kind of claim it is.
    pub standing: Standing,
    /// Whom it is about, such as an entity's bits.
    pub subject: u64,
    /// What is claimed.
    pub value: &'f [u8],
}

impl<'f> Fact<'f> {
    /// A claim that something is so.
    pub fn actual(topic: &'f str, subject: u64, value: &'f [u8]) -> Self {
        Self { topic, standing: Standing::Actual, subject, value }
    }

    /// A forecast.
    pub fn predicted(topic: &'f str, subject: u64, value: &'f [u8]) -> Self {
        Self { topic, standing: Standing::Predicted, subject, value }
    }

    /// The outcome of a trial.
    pub fn simulated(topic: &'f str, subject: u64, value: &'f [u8]) -> Self {
        Self { topic, standing: Standing::Simulated, subject, value }
    }
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["actual", "predicted", "simulated"][*self as usize])
    }
}

/// What a transaction does to one fact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change<'f> {
    /// The fact begins to hold.
    Asserted(Fact<'f>),
    /// The fact is retracted. Its assertion stays in the log.
    Tombstone(Fact<'f>),
}
