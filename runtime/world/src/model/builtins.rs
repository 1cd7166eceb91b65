//! What the built-in functions are. [`super::offers`] gives them their names and signatures.

use std::collections::BTreeMap;

/// What a built-in function does. Numbers are positions in the manifest's sections.
#[derive(Clone, Debug)]
pub(crate) enum Builtin {
    /// A function of the kernel library, by its name there.
    Library(&'static str),
    Categorical,
    Id,
    Tick,
    Index,
    /// The cell of this row, in a grid of so many axes.
    Cell(usize),
    Despawn,
    Spawn(usize),
    DescendFrom,
    Insert(String),
    Remove(String),
    Stop,
    Emit(usize),
    Metric(usize),
    /// How often a clock has pulsed.
    Pulses(usize),
    /// Reads interned content.
    Content(String),
    /// Reads a component from a cell of a grid.
    At(usize, String),
    /// Deposits into a component.
    Add(Recipient, String),
    /// A call about a contest: the claims come first, and then the pairs.
    Claim(usize, ClaimCall),
    Grid(usize, GridCall),
    Space(usize, SpaceCall),
    Network(usize, NetworkCall),
    Reference(ReferenceCall),
    Kind(usize, KindCall),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Recipient {
    World,
    /// A cell of this grid.
    Cell(usize),
    Entity,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ClaimCall {
    Claim {
        on_entities: bool,
    },
    Won,
    Claimed,
    /// Who won this goal, or this entity's partner.
    Winner,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum GridCall {
    Size,
    CellSize,
    Cell,
    Contains,
    RandomCell,
    Rank,
    /// Counts this kind.
    Count(usize),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum SpaceCall {
    Size,
    Place,
    Offset,
    RandomPlace,
    Near,
    Around,
    Next,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum NetworkCall {
    Links,
    LinksOf,
    Next,
}

#[derive(Clone, Debug)]
pub(crate) enum ReferenceCall {
    Alive,
    Has(String),
    Of(String),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum KindCall {
    Count,
    Nth,
    Random,
    Weighted,
}

/// The built-ins that the model's code names.
pub(crate) type Builtins = BTreeMap<String, Builtin>;

impl Builtin {
    /// The component or tag that it inserts or removes.
    pub fn edited_label(&self) -> Option<&String> {
        if let Self::Insert(label) | Self::Remove(label) = self { Some(label) } else { None }
    }

    /// Whether it must find an entity from its id.
    pub fn needs_directory(&self) -> bool {
        matches!(
            self,
            Self::Reference(_)
                | Self::Add(Recipient::Entity, _)
                | Self::Network(..)
                | Self::Claim(_, ClaimCall::Claim { on_entities: true })
        )
    }

    /// Whether it needs only the state as it lies, and changes nothing.
    pub fn only_reads(&self) -> bool {
        match self {
            Self::Library(name) => !(name.starts_with("api_rand") || *name == "api_shuffled"),
            Self::Grid(_, call) => {
                matches!(
                    call,
                    GridCall::Size | GridCall::CellSize | GridCall::Cell | GridCall::Contains
                )
            }
            Self::Space(_, call) => {
                matches!(call, SpaceCall::Size | SpaceCall::Place | SpaceCall::Offset)
            }
            Self::Kind(_, call) => matches!(call, KindCall::Count),
            _ => matches!(
                self,
                Self::Id | Self::Index | Self::Cell(_) | Self::At(..) | Self::Content(_)
            ),
        }
    }
}
