//! The words that the engine keeps for each world. The shaders' constants are made from these lists.

macro_rules! fields {
    ($($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident = $wgsl:literal,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        #[allow(dead_code, reason = "some fields are named only in WGSL")]
        pub enum $name {
            $($(#[$field_doc])* $field,)*
        }

        impl $name {
            /// The name in WGSL of each field, in order.
            pub const NAMES: &[&str] = &[$($wgsl),*];
            pub const COUNT: u32 = Self::NAMES.len() as u32;
        }
    )*};
}

fields! {
    /// In the books, once for each world. The host writes up to `End`, and reads from there on.
    WorldField {
        /// Its tick, less the number of the circuit.
        Tick = "TICK",
        /// When it starts to run, counted in steps from the start of the first lap.
        Begin = "BEGIN",
        /// When it stops. A pause or a fault brings this forward.
        End = "END",
        Faulted = "FAULTED",
        /// Whether the driver ended one of its loops early.
        LoopCut = "LOOP_CUT",
        Slots = "SLOTS",
    }

    /// In the books, for each pool of each world. The host reads up to `First`, and writes the rest.
    PoolField {
        Used = "USED",
        /// The size that the last step to ask for room wanted.
        Needed = "NEEDED",
        /// The position of the world's first row.
        First = "FIRST",
        Room = "ROOM",
    }

    /// What the plan of a barrier or of publishing tells its later passes, for each pool of each world. An origin, added
    /// to a count, gives the thing that it names.
    Note {
        Births = "BIRTHS",
        Deaths = "DEATHS",
        /// From the marks before a queue's record, to its number among the births or events.
        RecordOrigin = "RECORD_ORIGIN",
        /// From the marks before a dead row, to its number among the table's deaths.
        DeathOrigin = "DEATH_ORIGIN",
        /// From the marks before a retiring row, to the fresh slot that replaces its own.
        RetiredOrigin = "RETIRED_ORIGIN",
        /// From a death's number, to its id's place in the free list.
        FreedOrigin = "FREED_ORIGIN",
        /// The first birth that finds the free list empty, and the slot that it takes.
        FirstFreshBirth = "FIRST_FRESH_BIRTH",
        FirstFreshSlot = "FIRST_FRESH_SLOT",
        /// Where a queue's events go in the outbox.
        FirstEventWord = "FIRST_EVENT_WORD",
    }

    /// What publishing leaves in the log.
    EventField {
        Count = "EVENT_COUNT",
        /// Where they start in the outbox.
        Start = "EVENT_START",
    }

    /// A receipt, in the log.
    ReceiptField {
        Births = "RECEIPT_BIRTHS",
        Deaths = "RECEIPT_DEATHS",
        Retired = "RECEIPT_RETIRED",
        Rows = "RECEIPT_ROWS",
    }
}

macro_rules! clock {
    ($($(#[$doc:meta])* $member:ident,)*) => {
        /// What the passes of one lap are told, as the uniform `clock`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct Clock {
            $($(#[$doc])* pub $member: u32,)*
        }

        impl Clock {
            const WORDS: usize = [$(stringify!($member)),*].len();
            pub const MEMBERS: [&str; Self::WORDS] = [$(stringify!($member)),*];
            pub const BYTES: u64 = 4 * Self::WORDS.next_power_of_two() as u64;

            pub fn words(self) -> [u32; Self::WORDS] {
                [$(self.$member),*]
            }
        }
    };
}

clock! {
    lap,
    circuit,
    laps_per_circuit,
    /// From a step's entry in the log, to the column that it has in this lap.
    log_origin,
    /// If the lap ends a round: the next lap with that loop, and the one with what follows it.
    next_round,
    after_loop,
    /// One if events go to the outbox, and otherwise zero.
    keeps_events,
}
