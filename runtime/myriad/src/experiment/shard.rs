//! A share of a sweep's runs.

use std::fmt;
use std::str::FromStr;

use myriad_kernel::{Code, Error, Result};

const MOST_SHARDS: u32 = 1 << 16;

/// One of so many equal shares of a sweep's runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shard {
    pub(super) count: u32,
    /// From 1.
    number: u32,
}

impl Shard {
    /// All the runs.
    pub const WHOLE: Self = Self { count: 1, number: 1 };

    /// Schedulers count from 0 or from 1, so shard 0 is another name for the last.
    pub fn new(number: u32, count: u32) -> Result<Self> {
        if (1..=MOST_SHARDS).contains(&count) && number <= count {
            return Ok(Self { count, number: if number == 0 { count } else { number } });
        }
        Err(Error::new(Code::Usage, format!("there is no shard {number} of {count}"))
            .help(format!("write `I/N`, with I from 1 to N, and N at most {MOST_SHARDS}")))
    }

    /// Its runs, which are spread over all settings.
    pub fn runs(self, all: u64) -> impl Iterator<Item = u64> + Clone + Send + use<> {
        (u64::from(self.number)..=all).step_by(self.count as usize)
    }

    /// The shards of the same count.
    pub(super) fn siblings(self) -> impl Iterator<Item = Self> {
        (1..=self.count).map(move |number| Self { number, ..self })
    }

    /// How the names of its files begin.
    pub(super) fn stem(self) -> String {
        format!("{}-of-{}.", self.number, self.count)
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts =
            text.split_once('/').and_then(|(own, all)| own.parse().ok().zip(all.parse().ok()));
        let form = || {
            Error::new(Code::Usage, format!("`{text}` is not of the form I/N")).help("write `3/8`")
        };
        parts.ok_or_else(form).and_then(|(number, count)| Self::new(number, count))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}
