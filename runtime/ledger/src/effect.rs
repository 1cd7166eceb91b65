//! A proposal's effects come in sections: the items of one verb in one topic.

use crate::limits::{self, at_most};
use crate::rights::Rights;
use crate::wire::{Item, Items, Reader};
use crate::{Actor, Code, Error, Result, Standing};

/// What a section does. Within a topic they apply in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verb {
    Grant,
    Fence,
    Store,
    Mint,
    Spend,
    Retract(Standing),
    Assert(Standing),
}

impl Verb {
    pub const ALL: [Self; 11] = [
        Self::Grant,
        Self::Fence,
        Self::Store,
        Self::Mint,
        Self::Spend,
        Self::Retract(Standing::Actual),
        Self::Retract(Standing::Predicted),
        Self::Retract(Standing::Simulated),
        Self::Assert(Standing::Actual),
        Self::Assert(Standing::Predicted),
        Self::Assert(Standing::Simulated),
    ];

    pub fn number(self) -> usize {
        match self {
            Self::Grant => 0,
            Self::Fence => 1,
            Self::Store => 2,
            Self::Mint => 3,
            Self::Spend => 4,
            Self::Retract(standing) => 5 + standing as usize,
            Self::Assert(standing) => 8 + standing as usize,
        }
    }

    pub fn is_about_facts(self) -> bool {
        matches!(self, Self::Retract(_) | Self::Assert(_))
    }

    /// Refuses an item that this verb cannot have.
    #[inline]
    fn check(self, (number, bytes): Item) -> Result<()> {
        let is_well_formed = match self {
            Self::Grant => number == 0 && grant_of(bytes).is_some(),
            Self::Store => number == 0,
            Self::Fence | Self::Spend => bytes.is_empty(),
            Self::Mint | Self::Retract(_) | Self::Assert(_) => {
                return at_most(bytes.len(), limits::VALUE_BYTES, "bytes of a value");
            }
        };
        let misshapen = || Error::malformed(format!("an item of `{self:?}` has the wrong form"));
        is_well_formed.then_some(()).ok_or_else(misshapen)
    }

    /// Refuses neighbours that are out of order, or about the same thing.
    #[inline]
    fn check_pair(self, earlier: Item, later: Item) -> Result<()> {
        let number = later.0;
        let (code, message) = match self {
            Self::Fence => (Code::LedgerConflict, "the fence is taken twice".into()),
            _ if earlier.0 < number => return Ok(()),
            Self::Grant if earlier.1[..32] == later.1[..32] => {
                (Code::LedgerConflict, "an actor's rights are set twice".into())
            }
            Self::Grant | Self::Store if earlier < later => return Ok(()),
            Self::Mint if earlier.0 == number => {
                (Code::LedgerResource, format!("resource {number} is minted twice"))
            }
            Self::Spend if earlier.0 == number => {
                (Code::LedgerDoubleSpend, format!("resource {number} is spent twice"))
            }
            Self::Retract(standing) if earlier.0 == number => (
                Code::LedgerConflict,
                format!("the {standing} fact of {number} is retracted twice"),
            ),
            Self::Assert(standing) if earlier.0 == number => {
                (Code::LedgerConflict, format!("the {standing} fact of {number} is asserted twice"))
            }
            _ => (Code::LedgerMalformed, "the items are out of order".into()),
        };
        Err(Error::new(code, message))
    }
}

fn grant_of(bytes: &[u8]) -> Option<(Actor, Rights)> {
    let (actor, bits) = bytes.split_first_chunk()?;
    let rights = Rights(u32::from_le_bytes(bits.try_into().ok()?));
    (rights.and(Rights::ALL) == Rights::ALL).then_some((Actor(*actor), rights))
}

#[derive(Clone, Copy)]
pub(crate) struct Section<'b> {
    pub topic: &'b str,
    pub verb: Verb,
    pub items: Items<'b>,
}

impl<'b> Section<'b> {
    /// It does not look into the items.
    pub fn read(reader: &mut Reader<'b>) -> Result<Self> {
        let (topic, number) = (reader.text()?, reader.word()?);
        let unknown = || Error::malformed(format!("there is no verb {number}"));
        let verb = *Verb::ALL.get(number).ok_or_else(unknown)?;
        Ok(Self { topic, verb, items: Items(reader.bytes()?) })
    }

    /// Refuses all but the one form that these effects have.
    pub fn check(self) -> Result<()> {
        limits::check_name(self.topic, "a topic")?;
        self.check_items().map_err(|error| error.within(&format!("`{}`", self.topic)))
    }

    fn check_items(self) -> Result<()> {
        let mut reader = Reader(self.items.0);
        let mut earlier = reader.item()?;
        self.verb.check(earlier)?;
        while !reader.0.is_empty() {
            let later = reader.item()?;
            self.verb.check(later)?;
            self.verb.check_pair(earlier, later)?;
            earlier = later;
        }
        Ok(())
    }

    /// The items of a section of [`Verb::Grant`].
    pub fn grants(self) -> impl Iterator<Item = (Actor, Rights)> {
        self.items.map(|(_, bytes)| grant_of(bytes).expect("it has been checked"))
    }

    /// The token of a section of [`Verb::Fence`].
    pub fn token(mut self) -> u64 {
        self.items.next().expect("no section is empty").0
    }
}
